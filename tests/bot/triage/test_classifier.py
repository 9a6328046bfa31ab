from types import SimpleNamespace

import pytest

from bot.triage.classifier import TriageContext, classify_check, get_default_budget
from bot.triage.evidence import CheckRun
from checks.report import Check, Failure


def create_check(outcome, seconds=10):
    """`outcome` is "x" for a failure and "." for a pass."""
    failures = [Failure(test="test_total", message="assert 9 == 10")] if outcome == "x" else []
    status = "failed" if failures else "passed"
    return Check(name="test", status=status, complete=True, failures=failures, duration_ms=seconds * 1000)


@pytest.mark.parametrize(
    ("stored", "stored_doubt", "base", "change", "budget", "verdict"),
    [
        ("x", None, "", "", 60, "preexisting"),
        ("x.", None, "", ".", 60, "flaky"),
        ("x.", None, "", "xx.", 60, "flaky"),
        ("x.", None, "", "x" * 10, 600, "unknown"),
        ("x.", None, "", "", 0, "unknown"),
        (".", None, "", "x", 60, "new"),
        ("x", "not made by CI", ".", "x", 60, "new"),
        (".", "not made by CI", "", "x", 60, "new"),
        ("", None, "x", "", 60, "preexisting"),
        ("", None, ".", "x", 60, "new"),
        ("", None, "..x", ".", 60, "flaky"),
        ("", None, "...", ".", 45, "unknown"),
        ("", None, "", "", 0, "unknown"),
    ],
)
def test_only_the_needed_runs_are_made_within_the_budget(stored, stored_doubt, base, change, budget, verdict):
    planned = {"abc": list(base), None: list(change)}
    stored_runs = [CheckRun("abc", create_check(outcome), doubt=stored_doubt) for outcome in stored]
    history = SimpleNamespace(list_runs=lambda _: stored_runs)
    executor = SimpleNamespace(run_check=lambda _, sha, **__: CheckRun(sha, create_check(planned[sha].pop(0))))
    check = create_check("x")

    remaining = classify_check(check, TriageContext("abc", "main", lambda _: [], history, executor), budget)

    assert check.failures[0].verdict == verdict
    assert not any(planned.values())
    assert remaining == budget - 10 * len(base + change)


@pytest.mark.parametrize(("seconds", "budget"), [(1, 60), (100, 200)])
def test_default_budget_is_twice_the_run_and_at_least_a_minute(seconds, budget):
    assert get_default_budget(create_check("x", seconds)) == budget
