"""Times every page over HTTP with 100,000 stored runs, beside a bare Flask page on the same server."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

import requests
from sqlalchemy import select, update

from benchmarks.stored_runs import RUNS, chance, load
from bot.store import tables
from bot.store.database import Database
from bot.store.runs import of
from tests.bot.web.signing import sign_in
from tests.e2e.bot_process import Bot

REQUESTS = 60
LIMIT_MS = 100
BARE = "A bare Flask page"
SHAPES: dict[str, Callable[[int], str]] = {
    "One repository": lambda number: "acme/shop0",
    "200 repositories": lambda number: f"acme/shop{number // 20 % 200}",
}


def cases(red: int) -> Iterator[tuple[str, str]]:
    yield "Repositories", "/"
    yield "A repository", "/r/acme/shop0"
    yield "Its runs, a deep page", f"/r/acme/shop0?cursor={red}"
    yield "Flaky tests", "/r/acme/shop0/-/flaky"
    yield "A test that fails in every red run", "/r/acme/shop0/-/test?name=tests/test_cart.py::test_0"
    yield "A run", f"/runs/{red}"
    yield "A branch's newest run", "/r/acme/shop0/-/ref/main"
    yield "What is behind a failure, with no provider", "/r/acme/shop0/-/walk?ref=tests/test_cart.py::test_0"
    yield "Digests", "/digests"
    yield "A digest", "/digests/default"
    yield "Connections", "/connections"
    yield "Deliveries", "/deliveries"


def fill(folder: Path, repository: Callable[[int], str]) -> list[int]:
    """Gives the red runs of acme/shop0."""
    database = Database(f"sqlite:///{folder}/whyred.db")
    database.migrate()
    load(database, repository)
    with database.write() as c:
        c.execute(update(tables.repositories).values(default_branch="main"))
        red = list(c.scalars(select(tables.runs.c.id).where(of("acme/shop0"), ~tables.runs.c.ok)))
    database.engine.dispose()
    return red


def timings(bot: Bot, bare: str, red: list[int]) -> dict[str, list[float]]:
    """Cases take turns, so a busy spell costs them all alike."""
    session, found = sign_in(requests.Session(), bot.token("operator"), bot.url), {}
    for _ in range(REQUESTS):
        for name, url in [(BARE, bare), *((name, bot.url + path) for name, path in cases(chance.choice(red)))]:
            start = time.perf_counter()
            answer = session.get(url, timeout=30)
            found.setdefault(name, []).append((time.perf_counter() - start) * 1_000)
            if not answer.ok or "sign-in" in answer.url:
                sys.exit(f"{url} answered {answer.status_code} from {answer.url}: {answer.text}")
    return found


slow = False
with subprocess.Popen([sys.executable, "-m", "benchmarks.bare_route", ":memory:"], stdout=subprocess.PIPE) as peer:
    try:
        bare = f"http://127.0.0.1:{int(peer.stdout.readline())}/"
        for shape, repository in SHAPES.items():
            with TemporaryDirectory() as folder:
                red = fill(Path(folder), repository)
                with Bot(Path(folder), {"WHYRED_DATA_DIR": folder}) as bot:
                    results = timings(bot, bare, red)
            print(f"| {shape}, {RUNS:,} runs | First | Median | p95 | Median beside bare |\n|---|--:|--:|--:|--:|")
            for name, times in results.items():
                p95, ratio = quantiles(times, n=20)[-1], median(times) / median(results[BARE])
                print(f"| {name} | {times[0]:.0f} ms | {median(times):.1f} ms | {p95:.1f} ms | {ratio:.1f} |")
                slow |= p95 >= LIMIT_MS
            print(flush=True)
    finally:
        peer.kill()
sys.exit(slow)
