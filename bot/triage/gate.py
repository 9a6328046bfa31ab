"""Whether a Report should fail the job."""

from typing import Literal

from checks.report import EXCUSES, Check, Report

FailOn = Literal["any", "new", "never"]


def fails(report: Report, fail_on: FailOn) -> bool:
    red = [check for check in report.checks if check.failed]
    match fail_on:
        case "any":
            return bool(red)
        case "new":
            # An old failure that kept another recipe from running may be hiding a new one.
            return not all(map(is_excused, red)) or any(check.blocked_by for check in report.checks)
        case "never":
            return False


def is_excused(check: Check) -> bool:
    """Every failure was seen, and each has evidence that it is not the change's."""
    seen = check.complete and not check.failure_total and bool(check.failures)
    return seen and all(failure.verdict in EXCUSES for failure in check.failures)
