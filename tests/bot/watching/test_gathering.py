"""Which of a job's uploads still count after a rerun."""

from datetime import UTC, datetime

import pytest

from bot.review.legs import absent
from bot.store.runs import Stored
from bot.watching.gathering import gathered
from checks.report import Check, Failure, Report, Run

MISSING = absent("missing", "No report came from 1 of 2 legs.")


def leg(variant, status="passed"):
    failures = [] if status == "passed" else [Failure(message="no")]
    return Check(name="test", variant=variant, status=status, failures=failures)


def upload(attempt, checks):
    ok = not any(check.failed for check in checks)
    report = Report(ok=ok, job="CI/report", commit="a" * 40, run=Run(id="7", attempt=attempt), checks=checks)
    return Stored(attempt, report, "github", "uploaded", "CI/report", False, datetime.now(UTC))


@pytest.mark.parametrize(
    ("first", "rerun", "ok"),
    [
        ([leg("3.11"), MISSING], [leg("3.11"), leg("3.12")], True),
        ([MISSING], [leg("3.11"), leg("3.12")], True),
        ([leg("3.11", "failed")], [leg("3.11")], True),
        ([leg("3.11", "failed")], [leg("3.12")], False),
        ([leg("", "errored")], [leg("3.12")], False),
        ([leg("3.11"), leg("3.12", "failed")], [leg("3.11")], False),
        ([leg("3.11"), leg("3.12")], [leg("3.11"), MISSING], False),
    ],
)
def test_a_rerun_replaces_an_upload_only_if_it_has_all_its_legs(first, rerun, ok):
    assert gathered([upload(2, rerun), upload(1, first)]).ok == ok
