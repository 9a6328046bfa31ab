"""What pytest reports after its totals, or only by omission, makes a failed run incomplete."""

import pytest

RUN = "=== FAILURES ===\n___ test_a ___\nE   assert 0\n\ntest_a.py:3: AssertionError\n=== 1 failed in 0.1s ===\n"
TRACEBACK = 'Traceback (most recent call last):\n  File "a.py", line 3, in close\n    error()\nValueError: closed\n'


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("!!!!! _pytest.outcomes.Exit: schema mismatch !!!!!", "interrupted"),
        (TRACEBACK, "Traceback"),
        (f"Exception ignored in: <function close>\n{TRACEBACK}{TRACEBACK}", "Traceback"),
        ("Exit: schema mismatch", "schema mismatch"),
        ("2 connections leaked", "leaked"),
    ],
)
def test_error_after_the_totals_is_incomplete(read, text, reason):
    check = read(RUN + text)
    assert not check.complete
    assert reason in check.incomplete_reason


@pytest.mark.parametrize(
    "text", ["", f"Exception ignored in: <function close>\n{TRACEBACK}", "make: *** [Makefile:2: test] Error 1"]
)
def test_harmless_text_after_the_totals_is_complete(read, text):
    assert read(RUN + text).complete


def test_junit_case_without_a_name_is_an_interrupted_run(read):
    cases = '<testcase classname="a" name="test_a"><failure message="wrong"/></testcase><testcase time="0.000"/>'
    check = read(f'<testsuite name="pytest" tests="1" failures="1">{cases}</testsuite>')
    assert not check.complete
    assert "interrupted" in check.incomplete_reason
