import pytest

from bot.triage.gate import fails
from checks.report import Check, Failure, Report


def red(*verdicts, complete=True, **fields):
    failures = [Failure(message="no", verdict=verdict) for verdict in verdicts]
    return Check(name="test", status="failed", complete=complete, failures=failures, **fields)


@pytest.mark.parametrize(
    ("checks", "failing"),
    [
        ([Check(name="test", status="passed")], []),
        ([red("preexisting", "flaky", "infrastructure")], ["any"]),
        ([red("preexisting", "new")], ["any", "new"]),
        ([red("preexisting"), red("unknown")], ["any", "new"]),
        ([red(None)], ["any", "new"]),
        ([red("preexisting", complete=False)], ["any", "new"]),
        ([red("preexisting", failure_total=5001)], ["any", "new"]),
        ([red("preexisting"), Check(name="e2e", status="skipped", blocked_by=["test"])], ["any", "new"]),
    ],
)
def test_settings_of_fail_on_that_fail_the_job(checks, failing):
    report = Report(ok=False, checks=checks)
    assert [fail_on for fail_on in ("any", "new", "never") if fails(report, fail_on)] == failing
