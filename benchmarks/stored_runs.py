"""Fills a database with 100,000 runs, a minute apart, for the benchmarks of the read API and the pages."""

import random
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from hashlib import sha1

from sqlalchemy import insert

from bot.store import runs, tables
from bot.store.database import Database
from checks.report import Check, Evidence, Failure, Report, Run, Summary, Suspect

RUNS = 100_000
BATCH = 5_000
WORKFLOWS = ("CI", "Docs")
START = datetime.now(UTC) - timedelta(minutes=RUNS)

chance = random.Random(1)


def sha(number: int) -> str:
    return sha1(str(number // len(WORKFLOWS)).encode()).hexdigest()


def failure(test: int, commit: str) -> Failure:
    return Failure(
        id=f"f{test}",
        file="tests/test_cart.py",
        line=test + 1,
        test=f"tests/test_cart.py::test_{test}",
        message="assert 9 == 10",
        detail="".join(f"  cart.py:{chance.getrandbits(9)}: in step_{chance.getrandbits(24)}\n" for _ in range(25)),
        verdict="flaky" if test % 5 == 0 else "new",
        evidence=Evidence(reason="does not fail on main"),
        suspects=[Suspect(sha=commit, subject="Round totals", confidence="likely", reason="changed total()")],
    )


def report(number: int, repository: str) -> Report:
    """Of each twenty runs, four are on main and sixteen on one change. One in five fails, with five failures."""
    change = number // 20 if number % 20 >= 4 else None
    tests = {0, *chance.sample(range(2_000), 4)} if chance.random() < 0.2 else ()  # test 0 is in every red run
    failures = [failure(test, sha(number)) for test in tests]
    summary = Summary(tests_passed=5_000, tests_failed=len(failures))
    test = Check(name="test", status="failed" if failures else "passed", summary=summary, failures=failures)
    test.duration_ms = 60_000 + number % 997 * 100
    return Report(
        ok=not failures,
        repository=repository,
        branch="main" if change is None else f"branch-{change}",
        change=None if change is None else f"{repository}#{change}",
        commit=sha(number),
        run=Run(id=str(number)),
        checks=[Check(name="lint", status="passed"), Check(name="types", status="passed"), test],
    )


def mostly_one(number: int) -> str:
    return "acme/shop" if number < RUNS - 200 else f"acme/small{number}"


def load(database: Database, repository: Callable[[int], str] = mostly_one, newest: int = RUNS) -> None:
    """The rows that `runs.save` would write, in batches."""
    for first in range(RUNS - newest, RUNS, BATCH):
        rows, failures = [], []
        for number in range(first, min(first + BATCH, RUNS)):
            made, name = report(number, repository(number)), WORKFLOWS[number % len(WORKFLOWS)]
            origin = {"source": "watched", "started": START + timedelta(minutes=number)}
            row = runs.run_row(made, provider="github", name=name, evidence=not made.change, **origin)
            rows.append(row | {"id": number + 1})
            failures += runs.failure_rows(number + 1, made, **origin)
        with database.write() as c:
            c.execute(insert(tables.runs), rows)
            c.execute(insert(tables.failures), failures)
    with database.write() as c:
        names = "SELECT DISTINCT repository, repository FROM runs"
        c.exec_driver_sql(f"INSERT INTO repositories (repository, name) {names}")
        if not database.file:
            c.exec_driver_sql("ANALYZE")  # as autovacuum would have, over the months
