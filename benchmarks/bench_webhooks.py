"""How soon the bot answers webhooks and posts its comment, and what it holds when idle. On SQLite."""

import argparse
import json
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from http.client import HTTPConnection
from multiprocessing import get_context
from pathlib import Path
from statistics import median, quantiles

import psutil

from benchmarks.stage import RED, Bot, eventually, open_red_change, stage

Webhook = tuple[dict[str, str], bytes]

RATE = 50
PAYLOAD_BYTES = 26_000  # as large as GitHub's own `workflow_run`


def send(port: int, webhooks: list[Webhook], rate: float | None) -> tuple[list[float], float]:
    """Gives each answer's delay and the rate. A delay counts from when its request was due, not from when it left."""
    connections, start = 25 if rate else 8, time.perf_counter()

    def over_one_connection(first: int) -> list[float]:
        connection, delays = HTTPConnection("127.0.0.1", port, timeout=60), []
        for index in range(first, len(webhooks), connections):
            due = start + index / rate if rate else time.perf_counter()
            time.sleep(max(due - time.perf_counter(), 0))
            headers, body = webhooks[index]
            connection.request("POST", "/webhooks/github", body, headers)
            answer = connection.getresponse()
            text = answer.read()
            assert answer.status == 202, text
            delays.append(time.perf_counter() - due)
        return delays

    with ThreadPoolExecutor(connections) as pool:
        delays = [delay for some in pool.map(over_one_connection, range(connections)) for delay in some]
    return delays, len(delays) / (time.perf_counter() - start)


def load(port: int, webhooks: list[Webhook], rate: float | None = None) -> tuple[list[float], float]:
    """From a process of its own, so that the fakes' work is not counted as the bot's delay."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(send, port, webhooks, rate).result()


def green_webhooks(github, count: int) -> list[Webhook]:
    _, body = github.webhook(github.finish_run("main", {"test": None}))
    padding = {f"link_{number}_url": "x" * 80 for number in range((PAYLOAD_BYTES - len(body)) // 100)}
    padded = json.dumps(json.loads(body) | {"sender": padding}).encode()
    return [github.signed("workflow_run", padded) for _ in range(count)]


def large_log(megabytes: float) -> str:
    lines = (f"[{n % 100:3}%] Building object src/module_{n % 977}/part_{n}.c.o in {n % 89} ms\n" for n in range(10**6))
    size, kept = 0, []
    while size < megabytes * 10**6:
        kept.append(next(lines))
        size += len(kept[-1])
    return "".join(kept) + RED


def port_of(bot: Bot) -> int:
    return int(bot.url.rpartition(":")[2])


def mib(bot: Bot) -> str:
    return f"{psutil.Process(bot.process.pid).memory_info().rss / 2**20:.0f} MiB"


def spread(delays: list[float]) -> str:
    p99 = quantiles(delays, n=100, method="inclusive")[98]
    return f"p50 {median(delays) * 1000:.0f} ms, p99 {p99 * 1000:.0f} ms, worst {max(delays) * 1000:.0f} ms"


def comment(rounds: int) -> None:
    with stage() as (bot, repo, github, _):
        time.sleep(2)
        print(f"| Memory, idle | {mib(bot)} | 150 MiB |")
        log, seconds = large_log(5), []
        for number in range(rounds):
            pull, run = open_red_change(repo, github, f"change-{number}", log)
            start = time.perf_counter()
            bot.deliver(github, run)
            (posted,) = eventually(lambda pull=pull: pull.comments)
            seconds.append(time.perf_counter() - start)
            assert "test_total" in posted["body"]
            bot.settle()
        print(f"| Webhook to comment, 5 MB log | median {median(seconds):.2f} s, worst {max(seconds):.2f} s | 2 s |")
        print(f"| Memory, idle after those | {mib(bot)} | 150 MiB |")


def steady(seconds: int) -> None:
    with stage() as (bot, _, github, _):
        delays, _ = load(port_of(bot), green_webhooks(github, RATE * seconds), RATE)
        print(f"| Answer at {RATE} a second, jobs running | {spread(delays)} | p99 100 ms |")


def while_parsing(seconds: int) -> None:
    with stage() as (bot, repo, github, gitlab):
        log, webhooks = large_log(20), green_webhooks(github, RATE * seconds)
        runs = {
            fake: [open_red_change(repo, fake, f"{fake.NAME}-{number}", log)[1] for number in range(3)]
            for fake in (github, gitlab)
        }
        large = [bot.deliver(fake, run) for _ in range(seconds) for fake in runs for run in runs[fake]]
        time.sleep(1)  # so that they are ahead in the queue
        delays, _ = load(port_of(bot), webhooks, RATE)
        done = sum(id in large for (id,) in bot.sql("select id from deliveries where state = 'done'"))
        assert done < len(large), "The logs ran out before the load did."
        print(f"| The same, while 20 MB logs are parsed, two at a time ({done} done) | {spread(delays)} | p99 1 s |")


def peak(count: int, rounds: int) -> None:
    ours, bare = [], []
    for _ in range(rounds):
        with stage() as (bot, _, github, _):
            webhooks = green_webhooks(github, count)
            ours.append(load(port_of(bot), webhooks)[1])
            bot.kill()
            command = [sys.executable, Path(__file__).with_name("bare_route.py"), bot.data / "bare.db"]
            with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as peer:
                try:
                    bare.append(load(int(peer.stdout.readline()), webhooks)[1])
                finally:
                    peer.kill()
    rates = f"{median(ours):.0f} a second; a bare route {median(bare):.0f}; ratio {median(ours) / median(bare):.2f}"
    print(f"| Peak rate, jobs running | {rates} | about 0.5 |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=20, help="of each steady load")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    print("| What | Measured | Target |\n|---|---|---|")
    comment(options.rounds)
    steady(options.seconds)
    while_parsing(options.seconds)
    peak(options.seconds * 100, options.rounds)
