"""What may be kept of the Reports that a change's own run uploaded. Its author can write anything in them."""

from collections.abc import Sequence
from dataclasses import dataclass

from bot.review.legs import Expected, absent, gathered
from checks.report import Report, Run

NOTE = "These results are as the change's own run reported them. Its author can alter them."
_A_MERGE = "0" * 40  # only ever compared with the head


@dataclass(frozen=True)
class Origin:
    """The run that uploaded them, in the words of the forge."""

    repository: str  # where the branch is: a fork, as a rule
    branch: str
    head: str
    run: Run
    succeeded: bool


def relayed(reports: Sequence[Report], origin: Origin, expected: Expected) -> Report:
    """One Report whose commit and links are the forge's, and which is not green unless the run was."""
    report = gathered([_confined(report, origin) for report in reports], expected or 1)
    checks = report.checks
    if not origin.succeeded and not any(check.failed for check in checks):
        checks = [*checks, absent("workflow", "The run did not succeed, and no report says why.")]
    return Report(
        ok=not any(check.failed for check in checks),
        branch=origin.branch,
        commit=origin.head,
        tested_commit=_A_MERGE,
        run=origin.run,
        notes=[NOTE, *report.notes],
        checks=checks,
    )


def _confined(report: Report, origin: Origin) -> Report:
    """Drops whatever would become a link or a one-click edit."""
    report = report.model_copy(deep=True)
    for failure in (failure for check in report.checks for failure in check.failures):
        if report.tested_commit in (None, report.commit):
            failure.head_line = failure.line
        if failure.evidence:
            failure.evidence.url = None
        failure.fix = None
        failure.suspects = [
            suspect.model_copy(update={"change": None, "tickets": []})
            for suspect in failure.suspects
            if suspect.sha == origin.head
        ]
    report.commit = report.tested_commit = None
    return report
