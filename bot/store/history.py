"""What the stored runs show over time: one failure's past, the flaky tests, and a branch's health."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from itertools import islice, takewhile

from sqlalchemy import Connection, case, false, func, select, tuple_

from bot.review.answers import BranchHealth, FailureHistory, FlakyTest, Occurrence, TestHistory, Workflow
from bot.store.runs import get, of
from bot.store.search import RunRow, Where, recent
from bot.store.tables import failures, runs

_NEWEST_FIRST = (failures.c.started.desc(), failures.c.run.desc())


def failure(
    c: Connection, repository: str, id: str, *, report: int | None, after: int | None, limit: int
) -> FailureHistory | None:
    """The failure as `report` has it, or else as it was last seen, and a page of the runs that have it."""
    same = (failures.c.repository == repository.lower()) & (failures.c.id == id)
    return _history(c, repository, same, report, after, limit)


def test(c: Connection, repository: str, name: str, *, after: int | None, limit: int) -> TestHistory | None:
    """The test's latest failure, and a page of the runs that failed it in any way."""
    named = (failures.c.repository == repository.lower()) & (failures.c.test == name)
    indexed = failures.c.flaky.in_((False, True))  # the index of tests has this column first
    if not (found := _history(c, repository, named & indexed, None, after, limit)):
        return None
    return TestHistory(**dict(found), test=name, flaky=next(iter(_costs(c, named & failures.c.flaky, 0, 1)), None))


def _history(
    c: Connection, repository: str, same: Where, report: int | None, after: int | None, limit: int
) -> FailureHistory | None:
    wanted = same if report is None else same & (failures.c.run == report)
    at = c.execute(select(*failures.c["run", "position"]).where(wanted).order_by(*_NEWEST_FIRST).limit(1)).first()
    if not at or not (stored := get(c, at.run)):
        return None
    check, found = next(islice(stored.report.failures(), at.position, None))
    span = select(func.count(failures.c.run.distinct()), func.min(failures.c.started), func.max(failures.c.started))
    count, first, last = c.execute(span.where(same)).one()
    ids = _runs_with(c, same, after, limit + 1)
    return FailureHistory(
        repository=repository,
        report=stored.id,
        commit=stored.report.commit,
        check=check.name,
        variant=check.variant,
        failure=found,
        runs=count,
        first_seen=first,
        last_seen=last,
        history=_occurrences(c, same, ids[:limit]),
        next=str(ids[limit - 1]) if ids[limit:] else None,
    )


def flaky(
    c: Connection, repository: str, offset: int, limit: int | None, within: tuple[datetime, datetime] | None = None
) -> list[FlakyTest]:
    """Costliest first: tests that failed and passed on one commit in evidence runs, or that CI judged flaky."""
    flaked = (failures.c.repository == repository.lower()) & failures.c.flaky
    if within:
        flaked &= (failures.c.started >= within[0]) & (failures.c.started < within[1])
    return _costs(c, flaked, offset, limit)


def _costs(c: Connection, flaked: Where, offset: int, limit: int | None) -> list[FlakyTest]:
    count = func.count(case((~failures.c.repeated, failures.c.run)).distinct()).label("runs")
    red = func.count(case((failures.c.lost_ms.is_not(None), failures.c.run)).distinct()).label("red_runs")
    lost = func.coalesce(func.sum(failures.c.lost_ms), 0).label("lost_ms")
    ranked = select(failures.c.test, count, red, lost).where(flaked).group_by(failures.c.test)
    page = ranked.order_by(lost.desc(), count.desc(), failures.c.test).offset(offset).limit(limit).subquery()
    last = [
        select(column).where(flaked, failures.c.test == page.c.test).order_by(*_NEWEST_FIRST).limit(1).label(name)
        for name, column in {
            "last_seen": failures.c.started,
            "report": failures.c.run,
            "failure": failures.c.id,
        }.items()
    ]
    rows = c.execute(select(page, *last).order_by(page.c.lost_ms.desc(), page.c.runs.desc(), page.c.test))
    return [FlakyTest(**row) for row in rows.mappings()]


def health(c: Connection, repository: str, branch: str) -> BranchHealth | None:
    """From the branch's own recent runs or, where it has none, from its change's. Red workflows come first."""
    rows = recent(c, of(repository) & (runs.c.branch == branch) & (runs.c.source != "outside"))
    if not (rows := [row for row in rows if row.evidence] or rows):
        return None
    last_words: defaultdict[str, dict[str, RunRow]] = defaultdict(dict)
    for row in rows:
        last_words[row.series].setdefault(row.commit, row)
    workflows = [_workflow(list(by_commit.values())) for by_commit in last_words.values()]
    return BranchHealth(
        repository=repository,
        branch=branch,
        ok=all(each.ok for each in workflows),
        runs=len(rows),
        failed_runs=sum(not row.ok for row in rows),
        workflows=sorted(workflows, key=lambda each: (each.ok, each.name)),
        next=None,
    )


def _runs_with(c: Connection, same: Where, after: int | None, limit: int) -> list[int]:
    place = select(*failures.c["started", "run"]).distinct().where(same)
    if after is not None:
        last = c.execute(place.where(failures.c.run == after)).first()
        place = place.where(tuple_(failures.c.started, failures.c.run) < tuple(last) if last else false())
    return [row.run for row in c.execute(place.order_by(*_NEWEST_FIRST).limit(limit))]


def _occurrences(c: Connection, same: Where, reports: Sequence[int]) -> list[Occurrence]:
    columns = (*runs.c["source", "started", "branch", "commit"], *failures.c["check", "variant", "verdict"])
    query = select(runs.c.id.label("report"), *columns).join_from(runs, failures)
    query = query.where(failures.c.run.in_(reports), same).order_by(*_NEWEST_FIRST, failures.c.position)
    return [Occurrence(**row) for row in c.execute(query).mappings()]


def _workflow(commits: Sequence[RunRow]) -> Workflow:
    red = list(takewhile(lambda row: not row.ok, commits))
    return Workflow(
        name=commits[0].name,
        ok=not red,
        report=commits[0].id,
        commit=commits[0].commit,
        started=commits[0].started,
        red_since=red[-1].commit if red else None,
        last_green=next((row.commit for row in commits if row.ok), None),
    )
