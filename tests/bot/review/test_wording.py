import pytest

from bot.review.wording import headline, label
from tests.bot.review.samples import check, failure, report

SKIPPED = check(status="skipped")


@pytest.mark.parametrize(
    ("checks", "expected"),
    [
        ([check(failure(None, severity="warning"), status="passed")], "All checks passed"),
        ([check(), SKIPPED], "1 check passed; 1 skipped"),
        ([SKIPPED], "No check ran; 1 skipped"),
        ([check(failure(), failure("flaky"), failure("preexisting"))], "1 failure is from this change; 2 are not"),
        ([check(failure(), failure(), failure("unknown"))], "2 failures are from this change; 1 may be"),
        ([check(failure(), failure(severity="warning"))], "2 failures are from this change"),
        ([check(failure(None, severity="warning"))], "1 failure may or may not be from this change"),
        ([check(failure("flaky"), failure("infrastructure"))], "2 failures, none from this change"),
        ([check(failure("flaky"), failure_total=3)], "2 failures may or may not be from this change; 1 is not"),
        ([check(failure("flaky"), complete=False)], "1 failure is not from this change, but there may be others"),
        (
            [check(failure("preexisting")), check(status="skipped", blocked_by=["test"])],
            "1 failure is not from this change, but there may be others",
        ),
        ([check(status="errored")], "1 check failed"),
    ],
)
def test_the_headline_claims_no_more_than_is_known(checks, expected):
    assert headline(report(*checks)) == expected


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, ""),
        (
            {"status": "failed", "exit_code": 1, "summary": {"tests_passed": 41, "tests_failed": 3}},
            "41 passed, 3 failed",
        ),
        ({"status": "failed", "exit_code": 2, "summary": {"tests_passed": 41}}, "41 passed, exit code 2"),
        ({"status": "timedout", "summary": {"errors": 1, "warnings": 2}}, "timed out, 1 error, 2 warnings"),
        ({"status": "skipped", "skip_reason": "lint failed"}, "skipped: lint failed"),
    ],
)
def test_a_label_sums_up_a_check(fields, expected):
    assert label(check(**fields)) == expected
