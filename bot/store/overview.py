"""Lists of runs, branches and repositories. No Report is unpacked for them."""

from collections import defaultdict
from datetime import datetime, timedelta

from sqlalchemy import Connection, func, select

from bot.review.answers import KnownRepository, RunSummary, Standing
from bot.store import history, search, trends
from bot.store.runs import NEWEST_FIRST, of
from bot.store.tables import failures, runs


def run_list(c: Connection, where: search.Where, after: int | None, limit: int) -> list[RunSummary]:
    columns = runs.c["id", "name", "source", "attempt", "branch", "change", "commit", "started", "outcome"]
    query = select(*columns, runs.c.duration_ms).where(search.older(c, where, after)).order_by(*NEWEST_FIRST)
    rows = c.execute(query.limit(limit)).mappings().all()
    counts = select(failures.c.run, failures.c.verdict, func.count()).group_by(failures.c.run, failures.c.verdict)
    verdicts: defaultdict[int, defaultdict[str, int]] = defaultdict(lambda: defaultdict(int))
    for run, verdict, count in c.execute(counts.where(failures.c.run.in_([row["id"] for row in rows]))):
        verdicts[run][verdict or "unknown"] += count
    return [RunSummary.model_validate({**row, "verdicts": verdicts[row["id"]]}) for row in rows]


def branches(c: Connection, repository: str) -> list[str]:
    """The default branch, then those whose own code is among the recent runs, by how often."""
    query = select(*runs.c["branch", "evidence"]).where(of(repository)).order_by(*NEWEST_FIRST)
    recent = query.limit(search.RECENT_RUNS).subquery()
    own = select(recent.c.branch).where(recent.c.evidence).group_by(recent.c.branch)
    names = [search.default_branch(c, repository), *c.scalars(own.order_by(func.count().desc(), recent.c.branch))]
    return list(dict.fromkeys(filter(None, names)))


def standing(c: Connection, known: KnownRepository, now: datetime) -> Standing:
    branch = search.default_branch(c, known.name) or next(iter(branches(c, known.name)), None)
    return Standing(
        **dict(known),
        health=history.health(c, known.name, branch) if branch else None,
        **trends.tally(c, known.name, now - timedelta(days=7), now)._asdict(),
    )
