"""Finds the changes whose runs ended before their base's did, and so had nothing to be compared with."""

from datetime import timedelta

from bot.store import runs, tables
from bot.store.runs import Stored
from bot.watching.watch import Watch

MAX_SEARCHED = 100
MAX_CHANGES = 5
MAX_LEAD = timedelta(days=1)  # a schedule runs one commit again and again, and old logs expire


def runs_of_changes(base: Watch) -> list[str]:
    """The latest run of each change, where it is based on this run's commit and has a failure with no verdict."""
    columns, run = tables.runs.c, base.run
    query = runs.newest(
        runs.of(run.repository),
        columns.provider == base.provider,
        columns.source == "watched",
        columns.name == run.name,
        columns.change.is_not(None),
        columns.started > run.started - MAX_LEAD,
    )
    latest: dict[str | None, Stored] = {}
    with base.service.database.read() as c:
        for each in runs.load(c, query.limit(MAX_SEARCHED)):
            latest.setdefault(each.report.change, each)
    based = [each.report for each in latest.values() if each.report.base == run.commit != each.report.commit]
    unjudged = [report for report in based if any(failure.verdict == "unknown" for _, failure in report.failures())]
    return [report.run.id for report in unjudged[:MAX_CHANGES] if report.run]
