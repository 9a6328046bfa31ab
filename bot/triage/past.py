"""What a row of finished runs shows, whether the bot stored them or a forge lists them."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import takewhile
from typing import Literal, NamedTuple

from bot.errors import ProviderError
from bot.triage.gate import fails
from checks.report import Report

Outcome = Literal["passed", "failed", "excused", "void"]  # void: cancelled or skipped, so it says nothing


@dataclass(frozen=True)
class PastRun:
    id: int  # the store's or the forge's; a later attempt has no lower one
    repository: str
    private: bool  # False only where the forge says that anyone may read its runs
    series: str  # the same for a workflow on every commit
    name: str
    commit: str
    started: datetime
    outcome: Outcome
    branch: str | None = None  # only where it ran that branch's own code
    change: str | None = None  # its number
    duration_ms: int | None = None
    url: str | None = None


class Listing(NamedTuple):
    """What a forge lists of its own runs."""

    runs: Sequence[PastRun]
    unread: Mapping[str, ProviderError]  # by owner, group or repository
    covers: str  # which runs count, for people


class Streak(NamedTuple):
    """One workflow's unbroken row of red runs, up to now."""

    first: PastRun
    last: PastRun
    whole: bool  # the green run before it is known


class Tally(NamedTuple):
    runs: int = 0
    passed: int = 0
    mean_ms: float | None = None  # of those that passed, as a failure cuts a run short


def outcome(report: Report) -> Outcome:
    statuses = {check.status for check in report.checks} - {"skipped"}
    if statuses == {"passed"} and report.ok:
        return "passed"
    if statuses <= {"passed", "cancelled"}:
        return "void"
    return "failed" if fails(report, "new") else "excused"


def red_branches(runs: Iterable[PastRun]) -> list[list[Streak]]:
    """The streaks of each red branch. The oldest come first."""
    branches = []
    for branch in _grouped((run for run in runs if run.branch), lambda run: (run.repository, run.branch)):
        spoken = (run for run in _newest_first(branch) if run.outcome != "void")
        streaks = [
            Streak(red[-1], red[0], len(red) < len(series))
            for series in _grouped(spoken, lambda run: run.series)
            if (red := list(takewhile(lambda run: run.outcome != "passed", series)))
        ]
        if streaks:
            branches.append(sorted(streaks, key=lambda streak: streak.first.started))
    return sorted(branches, key=lambda streaks: streaks[0].first.started)


def excused_heads(runs: Iterable[PastRun]) -> list[PastRun]:
    """For each change whose latest head has had an excused run, the last such. The longest waiting come first."""
    found = []
    for change in _grouped((run for run in runs if run.change), lambda run: (run.repository, run.change)):
        ordered = _newest_first(change)
        found += [run for run in ordered if run.commit == ordered[0].commit and run.outcome == "excused"][:1]
    return sorted(found, key=lambda run: run.started)


def tally(runs: Iterable[PastRun], since: datetime, until: datetime) -> Tally:
    counted = [run for run in runs if since <= run.started < until and run.outcome != "void"]
    passed = [run for run in counted if run.outcome == "passed"]
    times = [run.duration_ms for run in passed if run.duration_ms]
    return Tally(len(counted), len(passed), sum(times) / len(times) if times else None)


def _newest_first(runs: list[PastRun]) -> list[PastRun]:
    """By commit: running an old commit again does not make it the newest."""
    by_start = sorted(runs, key=lambda run: (run.started, run.id), reverse=True)
    first_run = {run.commit: (run.started, run.id) for run in by_start}
    return sorted(by_start, key=lambda run: first_run[run.commit], reverse=True)


def _grouped(runs: Iterable[PastRun], key: Callable[[PastRun], Hashable]) -> Iterator[list[PastRun]]:
    groups = defaultdict(list)
    for run in runs:
        groups[key(run)].append(run)
    return iter(groups.values())
