"""Failures that a report does not describe, and the reasons given for an incomplete check."""

import json

import pytest

PYTEST = "=== short test summary info ===\nFAILED a.py::test_a - no\n"
CARGO = "running 1 test\ntest a ... FAILED\ntest result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured\n"
COLLECTION = '<testcase classname="" name="test_a"><error message="collection failure"/></testcase>'


def build_vitest_json(*, message="", failed_suite_count=1):
    test = {"title": "a", "status": "failed", "failureMessages": ["Error: wrong"]}
    file = {"name": "a.test.js", "status": "failed", "message": message, "assertionResults": [test]}
    totals = {"numFailedTestSuites": failed_suite_count, "numFailedTests": 1, "numTotalTests": 1}
    return json.dumps({**totals, "testResults": [file]})


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        (PYTEST + "!!! stopping after 1 failures !!!\n1 failed in 0.1s", "Remove -x"),
        (PYTEST + "!!! Interrupted: 1 error during collection !!!\n1 failed in 0.1s", "collection error"),
        (f'<testsuite name="pytest">{COLLECTION}</testsuite>', "collection error"),
        (PYTEST, "no totals"),
        (PYTEST + "2 failed in 0.1s", "totals in the pytest output differ"),
        (CARGO, "--no-fail-fast"),
        ("--- FAIL: TestA (0.00s)\npanic: no [recovered]\nFAIL\tshop\t0.1s\nFAIL", "A panic"),
        ("FAIL\tshop [build failed]\nFAIL", "did not build"),
        ("<testsuite><testc", "cut off"),
        ("a.c:1:1: error: wrong", "no closing totals"),
        (build_vitest_json(failed_suite_count=2), "failed suite"),
        ('<assemblies><assembly total="0" errors="1"/></assemblies>', "totals in the xunit output differ"),
        ('<TestRun><ResultSummary outcome="Completed"><Counters error="1"/></ResultSummary></TestRun>', "trx output"),
        ('<test-results total="0" errors="1"/>', "counts 1 failed"),
    ],
)
def test_incomplete_check_gives_the_cause(read, output, expected):
    check = read(output)
    assert (check.failed, check.complete) == (True, False)
    assert expected in check.incomplete_reason


def test_complete_check_has_no_reason(read):
    check = read(build_vitest_json())
    assert (check.failed, check.complete, check.incomplete_reason) == (True, True, None)


def test_file_error_is_reported_beside_the_failed_tests_of_that_file(read):
    check = read(build_vitest_json(message="afterAll failed"))
    assert [failure.message for failure in check.failures] == ["Error: wrong", "afterAll failed"]


def test_error_in_the_totals_of_nested_suites_is_one_failure(read):
    check = read('<testsuites errors="1"><testsuite name="cart" errors="1"><testcase/></testsuite></testsuites>')
    assert ([failure.test for failure in check.failures], check.failed, check.complete) == (["cart"], True, False)


@pytest.mark.parametrize(
    ("message", "counts"),
    [
        ("Unable to find executable", (1, 0)),
        ("Fixture dependency failed", (1, 0)),
        ("Required Files Missing", (1, 0)),
        ("SKIP_RETURN_CODE=7", (0, 1)),
        ("SKIP_REGULAR_EXPRESSION_MATCHED", (0, 1)),
    ],
)
def test_ctest_test_that_could_not_start_is_a_failure(read, message, counts):
    case = f'<testcase name="a" classname="a" status="notrun"><skipped message="{message}"/></testcase>'
    summary = read(f'<testsuite tests="1" failures="0" skipped="1">{case}</testsuite>').summary
    assert (summary.tests_failed, summary.tests_skipped) == counts
