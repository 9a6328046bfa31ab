"""The Reports that the bot keeps."""

import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, bindparam, delete, exists, func, insert, select, update

from bot.review.answers import Source as Source
from bot.store import attachments
from bot.store.database import lock
from bot.store.tables import failures, repositories, runs
from bot.triage.matching import match_failures
from bot.triage.past import outcome
from checks.report import Report

Rows = Select[*tuple[Any, ...]]

MAX_INTEGER = 2**31 - 1
MAX_COMPARED = 10  # a schedule can run one commit hundreds of times
NEWEST_FIRST = (runs.c.started.desc(), runs.c.attempt.desc(), runs.c.id.desc())


@dataclass(frozen=True)
class Stored:
    id: int
    report: Report
    provider: str
    source: Source
    name: str  # the workflow, or the uploading job
    evidence: bool
    started: datetime


def save(
    c: Connection, report: Report, *, provider: str, source: Source, name: str, evidence: bool, started: datetime
) -> int:
    """Saving the same attempt of the same job and variant again replaces it, and keeps its id."""
    row = run_row(report, provider=provider, source=source, name=name, evidence=evidence, started=started)
    repository = str(row["repository"])
    lock(c, f"runs of {repository}")
    known = update(repositories).where(repositories.c.repository == repository)
    if not c.execute(known.values(name=report.repository)).rowcount:
        c.execute(insert(repositories).values(repository=repository, name=report.repository))
    same = [runs.c[key] == row[key] for key in ("series", "run", "attempt")]
    id: int | None = c.scalar(update(runs).where(*same).values(row).returning(runs.c.id))
    if id is None:
        id = int(c.execute(insert(runs).returning(runs.c.id), row).scalar_one())
    else:
        c.execute(delete(failures).where(failures.c.run == id))
    attachments.save(c, id, report)
    if rows := failure_rows(id, report, source=source, started=started):
        c.execute(insert(failures), rows)
    if row["evidence"] and row["commit"]:
        alike = [runs.c[key] == row[key] for key in ("repository", "commit", "tested_commit", "series", "evidence")]
        for other in list(load(c, newest(*alike, runs.c.id != id).limit(MAX_COMPARED))):
            _mark_flaky(c, id, report, other.report)
            _mark_flaky(c, other.id, other.report, report)
    _count_once(c, row)
    return id


def describe(c: Connection, repository: str, *, provider: str, public: bool, default_branch: str) -> None:
    """Notes what the forge says of a saved run's repository. A name that two forges use stays private."""
    row = repositories.c.repository == repository.lower()
    alone = c.scalar(select(repositories.c.provider).where(row)) in (None, provider)
    values = {"provider": provider if alone else "", "private": not (public and alone)}
    c.execute(update(repositories).where(row).values(**values, default_branch=default_branch))


def on_two_forges(c: Connection) -> frozenset[str]:
    """The names whose runs are not one repository's."""
    return frozenset(c.scalars(select(repositories.c.repository).where(repositories.c.provider == "")))


def at_commit(c: Connection, provider: str, repository: str, commit: str) -> list[Stored]:
    """The latest attempt of each job of each run, from every source, newest first."""
    rank = func.row_number().over(partition_by=(runs.c.series, runs.c.run), order_by=runs.c.attempt.desc())
    here = (runs.c.provider == provider, of(repository), runs.c.commit == commit.lower())
    ranked = select(runs.c.id, rank.label("rank")).where(*here).subquery()
    return list(load(c, newest(runs.c.id.in_(select(ranked.c.id).where(ranked.c.rank == 1)))))


def evidence(c: Connection, provider: str, repository: str, branch: str, limit: int = 200) -> list[Stored]:
    """The branch's own runs, with every attempt, newest first."""
    query = newest(runs.c.provider == provider, of(repository), runs.c.branch == branch, runs.c.evidence)
    return list(load(c, query.limit(limit)))


def get(c: Connection, id: int) -> Stored | None:
    return next(load(c, newest(runs.c.id == id)), None)


def whole(c: Connection, id: int) -> Stored | None:
    """With its attachments, which nothing else here loads."""
    if stored := get(c, id):
        attachments.put_back(c, id, stored.report)
    return stored


def prune(c: Connection, before: datetime) -> int:
    """Forgets the runs that started earlier, and gives their number."""
    pruned = c.execute(delete(runs).where(runs.c.started < before)).rowcount
    c.execute(delete(repositories).where(~exists().where(runs.c.repository == repositories.c.repository)))
    return pruned


def of(repository: str) -> ColumnElement[bool]:
    return runs.c.repository == repository.lower()


def newest(*conditions: ColumnElement[bool]) -> Rows:
    return select(runs).where(*conditions).order_by(*NEWEST_FIRST)


def load(c: Connection, query: Rows) -> Iterator[Stored]:
    """Each Report is unpacked only when it is asked for."""
    for row in c.execute(query).all():
        report = Report.model_validate_json(zlib.decompress(row.report))
        yield Stored(row.id, report, row.provider, row.source, row.name, row.evidence, row.started)


def run_row(
    report: Report, *, provider: str, source: Source, name: str, evidence: bool, started: datetime
) -> dict[str, object]:
    if not report.repository:
        raise ValueError("A Report needs a repository to be stored under.")
    repository = report.repository.lower()
    # A watched run holds all its legs, and a rerun may add some. An upload is one leg among others of its name.
    variants = [] if source == "watched" else sorted({check.variant for check in report.checks})
    series = repr((provider, repository, source, name, report.project, variants))
    number = re.search(r"[0-9]+\Z", (report.change or "")[-20:])
    run = report.run.id if report.run else report.call_id
    if source == "outside":  # no forge has said that its run is of one commit only
        run = repr((run, report.branch, report.change, report.commit))
    return {
        "series": sha256(series.encode()).hexdigest()[:24],
        "run": run,
        "attempt": min(max(report.run.attempt, 0), MAX_INTEGER) if report.run else 1,
        "provider": provider,
        "repository": repository,
        "source": source,
        "name": name,
        # A change from `main` into `main` comes from a fork, and says nothing of this repository's `main`.
        "branch": None if number and not evidence and report.branch == report.base_branch else report.branch,
        "change": number[0] if number else None,
        "commit": (report.commit or report.tested_commit or "").lower() or None,
        "tested_commit": (report.tested_commit or report.commit or "").lower() or None,
        "evidence": evidence and source != "outside",
        "ok": report.ok and not any(check.failed for check in report.checks),
        "started": started,
        "outcome": outcome(report),
        "counted": source != "outside",
        "duration_ms": _duration_ms(report) or None,
        "report": zlib.compress(report.without_attachments().model_dump_json().encode()),
    }


def failure_rows(run: int, report: Report, *, source: Source, started: datetime) -> list[dict[str, object]]:
    rows: list[dict[str, object]] = [
        {
            "run": run,
            "position": position,
            "repository": (report.repository or "").lower(),
            "started": started,
            "id": failure.id,
            "check": check.name,
            "variant": check.variant,
            "test": failure.test,
            "test_name": failure.test and test_name(failure.test),
            "file_name": failure.file and file_name(failure.file),
            "verdict": failure.verdict,
            "flaky": bool(failure.test) and failure.verdict == "flaky" and source != "outside",
            "repeated": False,
        }
        for position, (check, failure) in enumerate(report.failures())
    ]
    lost = _share_ms(report) if rows and all(row["flaky"] for row in rows) else None
    return [row | {"lost_ms": lost} for row in rows]


def test_name(test: str) -> str:
    """What every way to write a test's name ends in."""
    return re.split(r"::|\.|> ", test.partition("[")[0])[-1]


def file_name(place: str) -> str:
    """Likewise for a path, with or without a line."""
    return re.split(r"[/\\]", place)[-1].partition(":")[0]


def _mark_flaky(c: Connection, run: int, report: Report, other: Report) -> None:
    """Marks the tests that failed in `report` and passed in `other`, a run of the same commit."""
    if passed := [{"at": position} for position, flaky in enumerate(_passed_in(other, report)) if flaky]:
        found = update(failures).where(failures.c.run == run, failures.c.position == bindparam("at"))
        c.execute(found.values(flaky=True), passed)
        if not c.scalar(select(exists().where(failures.c.run == run, ~failures.c.flaky))):
            c.execute(update(failures).where(failures.c.run == run).values(lost_ms=_share_ms(report)))


def _count_once(c: Connection, row: dict[str, object]) -> None:
    """A run may be both watched and uploaded. The watched one speaks for the whole, and an upload for its tests."""
    query = select(*runs.c["id", "run", "source"]).where(*(runs.c[key] == row[key] for key in ("repository", "commit")))
    parts = c.execute(query.where(runs.c.source.in_(("watched", "uploaded")))).all()
    watched = {each.run for each in parts if each.source == "watched"}
    if uploads := [each.id for each in parts if each.source == "uploaded" and each.run in watched]:
        c.execute(update(runs).where(runs.c.id.in_(uploads), runs.c.counted).values(counted=False))
        charged = set(
            c.scalars(select(runs.c.run).join(failures).where(runs.c.id.in_(uploads), failures.c.lost_ms >= 0))
        )
        twins = [each.id for each in parts if each.source == "watched" and each.run in charged]
        c.execute(update(failures).where(failures.c.run.in_(twins)).values(lost_ms=None))
        for run in watched:
            whole, part = ([it.id for it in parts if it[1:] == (run, source)] for source in ("watched", "uploaded"))
            flaked = select(failures.c.test).where(failures.c.run.in_(whole), failures.c.flaky).correlate(None)
            repeated = failures.c.flaky & failures.c.test.in_(flaked)
            c.execute(update(failures).where(failures.c.run.in_(part)).values(repeated=repeated))


def _duration_ms(report: Report) -> int:
    return min(sum(max(check.duration_ms, 0) for check in report.checks), MAX_INTEGER)


def _share_ms(report: Report) -> int | None:
    """Each failure's part of the run's time. None if something that is not listed may have failed too."""
    red = [check for check in report.checks if check.failed]
    if not all(check.complete and check.failures and not check.failure_total for check in red):
        return None
    return _duration_ms(report) // sum(len(check.failures) for check in red)


def _passed_in(other: Report, report: Report) -> Iterator[bool]:
    """For each failure of `report`, whether it is a test that `other` ran and did not fail."""
    ran = {(check.name, check.variant): check for check in other.checks if check.status in ("passed", "failed")}
    for check in (check for check in report.checks if check.failed):
        twin = ran.get((check.name, check.variant))
        seen = match_failures(check, twin, ()) if twin else ["inconclusive"] * len(check.failures)
        yield from (bool(each.test) and how == "absent" for each, how in zip(check.failures, seen, strict=True))
