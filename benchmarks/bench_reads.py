"""Times the read API over HTTP with 100,000 stored runs, nearly all of one repository.

With WHYRED_DATABASE_URL, in that database, which must be empty.
"""

import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

import requests

from benchmarks.stored_runs import RUNS, chance, load, sha
from bot.settings import Settings
from bot.store import search
from bot.store.database import Database
from tests.e2e.bot_process import Bot

REQUESTS = 100
LIMIT_MS = 50


def cases() -> Iterator[tuple[str, str, dict[str, object]]]:
    number = chance.randrange(RUNS - 200)
    yield "reports of a repository", "reports", {}
    yield "reports of main", "reports", {"ref": "main"}
    yield "reports of main, a deep page", "reports", {"ref": "main", "cursor": number // 20 * 20 + 21}
    yield "reports of a branch", "reports", {"ref": f"branch-{number // 20}"}
    yield "reports of a change", "reports", {"ref": f"#{number // 20}"}
    yield "reports of a commit's prefix", "reports", {"ref": sha(number)[:10]}
    yield "reports of a change, as text", "reports", {"ref": f"#{number // 20}", "format": "text"}
    yield "reports of main, as text", "reports", {"ref": "main", "format": "text"}
    yield "report by id", f"reports/{number + 1}", {}
    yield "log", f"reports/{number + 1}/log", {}
    yield "failure", f"failures/f{number % 1_999 + 1}", {}
    yield "failure seen in 20,000 runs", "failures/f0", {}
    yield "flaky tests", "flaky", {}
    yield "branch health", "health", {"branch": "main"}
    yield "repositories", "repositories", {}


def timings(bot: Bot) -> dict[str, list[float]]:
    """Cases take turns, so a busy spell costs them all alike."""
    session, found = requests.Session(), {}
    session.headers["Authorization"] = f"Bearer {bot.token('read')}"
    for _ in range(REQUESTS):
        for name, route, query in [("/healthz", "", {}), *cases()]:
            url = f"{bot.url}/api/v1/{route}" if route else bot.url + name
            start = time.perf_counter()
            answer = session.get(url, params={"repository": "acme/shop", **query}, timeout=30)
            found.setdefault(name, []).append((time.perf_counter() - start) * 1_000)
            if not answer.ok or answer.text.startswith(('{"reports":[]', "No report")):
                sys.exit(f"{answer.url} found nothing: {answer.text}")
    return found


with TemporaryDirectory() as folder:
    url = Settings(database_url=os.environ.get("WHYRED_DATABASE_URL", f"sqlite:///{folder}/whyred.db")).database_url
    database = Database(url)
    database.migrate()
    with database.read() as c:
        if search.known(c):
            sys.exit("The database holds Reports already. Give an empty one.")
    load(database)
    database.engine.dispose()
    size = f", {database.file.stat().st_size >> 20} MiB" if database.file else ""
    with Bot(Path(folder), {"WHYRED_DATABASE_URL": url}) as bot:
        results = timings(bot)

print(f"| {RUNS:,} runs, {database.engine.name}{size} | Median | p95 | Median beside /healthz |\n|---|--:|--:|--:|")
p95 = {name: quantiles(times, n=20)[-1] for name, times in results.items()}
for name, times in results.items():
    print(
        f"| {name} | {median(times):.1f} ms | {p95[name]:.1f} ms | {median(times) / median(results['/healthz']):.1f} |"
    )
sys.exit(any(time >= LIMIT_MS for name, time in p95.items() if name.startswith("report")))
