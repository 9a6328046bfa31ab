"""Gathers the Reports of a run's jobs and matrix legs into one, in which a leg that left none is a failure."""

from collections import defaultdict
from collections.abc import Sequence

from bot.review.reports import merged
from checks.report import Check, Evidence, Failure, Report

Expected = int | Sequence[str]
"""How many legs there should be, or their names."""


def gathered(reports: Sequence[Report], expected: Expected = 0) -> Report:
    legs = _latest(reports)
    missing = [Report(ok=False, checks=[check]) for check in _missing(legs, expected)]
    report = merged(legs + missing)
    if expected:  # a summary is found by its project and sole variant, so neither may depend on the legs that arrived
        report.project = None
        if len({check.variant for check in report.checks}) == 1:
            report.checks = [check.model_copy(update={"variant": ""}) for check in report.checks]
    return report


def absent(name: str, message: str) -> Check:
    """Stands for a result that never came."""
    evidence = Evidence(reason="the job may have crashed, or been cancelled or skipped; see its log")
    failure = Failure(message=message, verdict="unknown", evidence=evidence)
    reason = "The job left no report. See its log, and run it again."
    return Check(name=name, status="errored", failures=[failure], incomplete_reason=reason)


def _latest(reports: Sequence[Report]) -> list[Report]:
    """Rerunning the failed jobs leaves their earlier Reports beside the new ones."""
    by_leg = defaultdict(list)
    for report in {report.call_id: report for report in reports}.values():
        by_leg[report.job, report.project, *((check.name, check.variant) for check in report.checks)].append(report)
    legs = []
    for attempts in by_leg.values():
        last = max(map(_attempt, attempts))
        failed = [_attempt(report) for report in attempts if not report.ok and _attempt(report) < last]
        for report in attempts:
            if _attempt(report) == last:
                notes = [_recovery(report, max(failed))] if failed and report.ok else []
                legs.append(report.model_copy(update={"notes": report.notes + notes}))
    return legs


def _attempt(report: Report) -> int:
    return report.run.attempt if report.run else 1


def _recovery(report: Report, failed: int) -> str:
    name = report.checks[0].variant or ", ".join(check.name for check in report.checks)
    return f"{name} failed in attempt {failed}, and passed on the same commit in attempt {_attempt(report)}."


def _missing(legs: Sequence[Report], expected: Expected) -> list[Check]:
    if isinstance(expected, int):
        lost = expected - len(legs)
        return [absent("missing", f"No report came from {lost} of {expected} legs.")] if lost > 0 else []
    arrived = {name for leg in legs for name in _names(leg)}
    return [absent(name, f"Missing: no report came from {name}.") for name in expected if name not in arrived]


def _names(leg: Report) -> set[str]:
    """A leg answers to its variant, its job and its checks."""
    job = leg.job or ""
    return {job, *job.split("/"), *(name for check in leg.checks for name in (check.name, check.variant))}
