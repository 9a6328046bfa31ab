import pytest

from bot.review.legs import gathered
from bot.review.marks import summary_key
from checks.report import Run
from tests.bot.review.samples import check, failure, report


def leg(variant, *failures, attempt=1, job="CI/unit"):
    return report(check(*failures, variant=variant), run=Run(id="77", attempt=attempt), job=job)


def missing(joined):
    return [each.name for each in joined.checks if each.status == "errored"]


@pytest.mark.parametrize(
    ("expected", "lost"),
    [
        (2, []),
        (3, ["missing"]),
        (["linux", "mac"], []),
        (["unit", "test"], []),
        (["linux", "windows", "lint"], ["windows", "lint"]),
    ],
)
def test_a_missing_leg_is_a_failure(expected, lost):
    joined = gathered([leg("linux"), leg("mac")], expected)
    assert (missing(joined), joined.ok) == (lost, not lost)
    assert [each.verdict for _, each in joined.failures()] == ["unknown"] * len(lost)


def test_no_leg_at_all_is_red():
    assert not gathered([], 2).ok


@pytest.mark.parametrize("order", [1, -1])
def test_the_latest_attempt_of_each_leg_counts(order):
    joined = gathered([leg("linux"), leg("mac", failure()), leg("mac", attempt=2)][::order], 2)
    assert (joined.ok, len(joined.checks), joined.run.attempt) == (True, 2, 2)
    assert joined.notes == ["mac failed in attempt 1, and passed on the same commit in attempt 2."]


def test_neither_a_rerun_nor_a_copy_stands_in_for_another_leg():
    again = leg("mac", attempt=2)
    assert missing(gathered([leg("mac"), again, again], 2)) == ["missing"]


def test_another_jobs_rerun_does_not_hide_a_failure():
    assert not gathered([leg("", failure()), leg("", attempt=2, job="CI/windows")], 2).ok


def test_the_summary_is_the_same_whichever_legs_arrived():
    web = leg("linux").model_copy(update={"project": "web"})
    arrivals = ([], [web], [web, leg("mac")])
    assert len({summary_key(gathered(legs, 1), "review") for legs in arrivals}) == 1
