import pytest

from checks.completeness import assess_completeness
from checks.detect.project import Project
from checks.recipes import Recipe

TAPE = """TAP version 13
# totals
ok 1 should be equal
not ok 2 should be equal
  ---
    operator: equal
    expected: 10
    actual:   '10'
    at: Test.<anonymous> (/ci/shop/test/cart.js:7:4)
    stack: |-
      Error: should be equal
          at Test.assert (/ci/shop/node_modules/tape/lib/test.js:1:1)
          at Test.<anonymous> (/ci/shop/test/cart.js:7:4)
  ...
ok 3 later # SKIP

1..3
# tests 3
"""
NODE = """TAP version 13
# Subtest: cart
    # Subtest: adds
    not ok 1 - adds
      ---
      location: '/ci/shop/cart.test.js:3:1'
      failureType: 'testCodeFailure'
      error: '9 == 10'
      stack: |-
        TestContext.<anonymous> (/ci/shop/cart.test.js:5:9)
      ...
    # Subtest: empties
    ok 2 - empties
    1..2
not ok 1 - cart
  ---
  location: '/ci/shop/cart.test.js:2:1'
  failureType: 'subtestsFailed'
  ...
# Error: Cannot find module 'tax'
# Subtest: /ci/shop/tax.test.js
not ok 2 - /ci/shop/tax.test.js
  ---
  location: '/ci/shop/tax.test.js:1:1'
  exitCode: 1
  error: 'test failed'
  ...
1..2
"""


def found(check):
    return [(failure.test, failure.line, failure.message) for failure in check.failures]


def test_tape_failure_has_its_test_place_and_values(read):
    check = read(TAPE)
    assert found(check) == [("test/cart.js › totals › should be equal", 7, "expected: 10\nactual: '10'")]
    assert (check.complete, check.summary.tests_passed, check.summary.tests_skipped) == (True, 1, 1)


def test_node_suite_does_not_repeat_its_tests_failure(read):
    check = read(NODE)
    assert found(check) == [
        ("cart.test.js › cart › adds", 5, "9 == 10"),
        ("tax.test.js", 1, "Error: Cannot find module 'tax'"),
    ]
    assert (check.complete, check.summary.tests_passed) == (True, 1)


def test_file_that_exits_without_a_reason_leaves_the_run_incomplete(read):
    assert not read(NODE.replace("# Error: Cannot find module 'tax'\n", "")).complete


def test_suite_that_also_fails_by_itself_is_a_failure(read):
    assert len(read(NODE.replace("subtestsFailed", "hookFailed")).failures) == 3


@pytest.mark.parametrize("ending", ["", "1..4", "Bail out!\n1..3"])
def test_run_that_stops_short_is_incomplete(read, ending):
    assert not read(TAPE.replace("1..3", ending)).complete


@pytest.mark.parametrize(("command", "early"), [("eslint . && nyc tape a.js", False), ("tape a.js && eslint .", True)])
def test_tap_output_shows_that_the_steps_before_it_let_it_run(read, tmp_path, command, early):
    check = read(TAPE)
    check.parser = "tap" if early else "eslint+tap"
    assess_completeness(check, Recipe(run=command), Project(tmp_path, tmp_path), tmp_path / "output", (), str)
    assert check.complete != early


@pytest.mark.parametrize(("margin", "key"), [("  ", "diff"), ("    ", "actual")], ids=["node-tap", "vitest"])
def test_failure_is_told_by_its_values_and_not_by_its_timing(read, margin, key):
    block = "".join(f"{margin}{line}\n" for line in ("---", f"{key}: 9", "..."))
    (failure,) = read(f"TAP version 13\n1..1\nnot ok 1 - adds # time=3.20ms\n{block}").failures
    assert (failure.test, failure.message) == ("adds", f"{key}: 9")
