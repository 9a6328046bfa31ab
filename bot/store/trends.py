"""Pass rates, durations and recent runs, read from columns alone. Nothing uploaded from outside CI counts."""

from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, case, func, select

from bot.store.runs import of
from bot.store.search import Where
from bot.store.tables import repositories, runs
from bot.triage.past import PastRun, Tally

_IN_CI = runs.c.source != "outside"
_PASSED = runs.c.outcome == "passed"
_TALLY = select(func.count(), func.count(case((_PASSED, 1))), func.avg(case((_PASSED, runs.c.duration_ms)))).where(
    runs.c.repository == bindparam("repository"),
    runs.c.started >= bindparam("since"),
    runs.c.started < bindparam("until"),
    runs.c.outcome != "void",
    runs.c.counted,
)


class Place(NamedTuple):
    """A repository, as its forge described it at its last stored run."""

    name: str
    private: bool
    default_branch: str | None


def places(c: Connection) -> list[Place]:
    query = select(*repositories.c["name", "private", "default_branch"]).order_by(repositories.c.repository)
    return [Place(*row) for row in c.execute(query)]


def tally(c: Connection, repository: str, since: datetime, until: datetime) -> Tally:
    """A run is an attempt of a workflow or, where that is not watched, an upload. Its duration is its checks'."""
    count, passed, mean = c.execute(_TALLY, {"repository": repository.lower(), "since": since, "until": until}).one()
    return Tally(count, passed, None if mean is None else float(mean))


def daily(c: Connection, repository: str, first: date, days: int, zone: tzinfo = UTC) -> dict[date, Tally]:
    """With every day in order, those without a run too."""
    midnights = (datetime.combine(first + timedelta(days=day), time(), zone) for day in range(days))
    return {start.date(): tally(c, repository, start, start + timedelta(days=1)) for start in midnights}


def of_branch(c: Connection, place: Place, branch: str, since: datetime) -> Sequence[PastRun]:
    return _past(c, place, runs.c.branch == branch, runs.c.evidence, runs.c.started >= since)


def failing_branches(c: Connection, place: Place, since: datetime) -> Sequence[str]:
    """Those whose own code has failed since then, outside any change."""
    failed = runs.c.outcome.in_(("failed", "excused")) & runs.c.evidence & runs.c.change.is_(None)
    query = select(runs.c.branch).where(of(place.name), runs.c.started >= since, failed)
    return sorted({branch for branch in c.scalars(query) if branch})


def of_excused_changes(c: Connection, place: Place, since: datetime) -> Sequence[PastRun]:
    """Every run of the changes that have had an excused one since then."""
    excused = select(runs.c.change).where(of(place.name), runs.c.started >= since, runs.c.outcome == "excused", _IN_CI)
    return _past(c, place, runs.c.change.in_(excused.correlate(None)))


def _past(c: Connection, place: Place, *conditions: Where) -> list[PastRun]:
    columns = runs.c["id", "series", "name", "commit", "started", "outcome", "change", "duration_ms"]
    query = select(*columns, case((runs.c.evidence, runs.c.branch)).label("branch"))
    rows = c.execute(query.where(of(place.name), _IN_CI, *conditions)).mappings()
    # Asked for `commit IS NOT NULL`, SQLite would read the whole repository through the index of commits.
    return [PastRun(repository=place.name, private=place.private, **row) for row in rows if row["commit"]]
