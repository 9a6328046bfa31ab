"""How soon the bot reacts to a command, idle and with every sandbox slot busy. Exits 1 on a missed target."""

import sys
import threading
import time
from contextlib import suppress
from statistics import median

import psutil

from benchmarks.bench_recipes import LISTED, change
from benchmarks.stage import eventually, stage

ROUNDS, SLOTS, MOST_SECONDS = 10, 2, 1.0
SPIN = "while :; do :; done"
COMMANDS = ("help", "run")  # the second needs a slot, and its reaction must not wait for one


def main() -> bool:
    with stage(settings=LISTED | {"WHYRED_SANDBOX_SLOTS": str(SLOTS)}) as (bot, repo, *fakes):
        repo.git("switch", "-qc", "asked", "main")
        repo.commit("Add a recipe", {"dsh-checks.json": {"checks": {"test": {"run": "true"}}}})
        pulls = {fake: fake.open_pull("asked") for fake in fakes}
        for fake in fakes:
            fake.add_user("writer")

        def react(fake, command):
            """Seconds from sending the webhook until it is acknowledged, and until the reaction reaches the forge."""
            webhook, seen = fake.say(pulls[fake], "writer", f"/whyred {command}"), threading.Event()
            fake.before("POST", "/(reactions|award_emoji)$", seen.set)
            start = time.perf_counter()
            bot.post(fake.NAME, *webhook).raise_for_status()
            acknowledged = time.perf_counter() - start
            assert seen.wait(30), bot.log
            reacted = time.perf_counter() - start
            time.sleep(0.3)
            return acknowledged, reacted

        def rounds():
            return {fake.NAME: [react(fake, COMMANDS[n % 2]) for n in range(ROUNDS)] for fake in fakes}

        first = react(fakes[0], "help")[1]  # the queues are served only about a second after the port is
        idle = rounds()
        bot.settle()
        for _ in range(SLOTS):
            bot.post(fakes[0].NAME, *change(repo, fakes[0], SPIN)[1]).raise_for_status()
        eventually(lambda: _spinning(bot) == SLOTS, explain=lambda: bot.log)
        busy = rounds()
        assert _spinning(bot) == SLOTS, "The recipes ended before the last command."
        bot.stop()

    print(f"| Median of {ROUNDS} | Acknowledged | Reaction | Slowest | Ratio to idle |\n|---|--:|--:|--:|--:|")
    met = True
    for state, figures in (("idle", idle), (f"{SLOTS} recipes running", busy)):
        for forge, pairs in figures.items():
            acknowledged, reacted = zip(*pairs, strict=True)
            ratio = median(reacted) / median(each for _, each in idle[forge])
            times = " | ".join(f"{each:.2f} s" for each in (median(acknowledged), median(reacted), max(reacted)))
            print(f"| {forge}, {state} | {times} | {ratio:.1f} |")
            met &= max(reacted) <= MOST_SECONDS
    print(f"\nA command sent as the bot starts: {first:.2f} s")
    return met


def _spinning(bot) -> int:
    """How many recipes are in their loop: the shell is the last process of each sandbox."""
    found = 0
    for process in psutil.Process(bot.process.pid).children(recursive=True):
        with suppress(psutil.Error):
            found += SPIN in " ".join(process.cmdline()) and not process.children()
    return found


if __name__ == "__main__":
    sys.exit(not main())
