import subprocess
import sys

import pytest

RUFF = "a.py:1:8: F401 [*] `os` imported but unused\nFound 1 error.\n"
MYPY = "b.py:2: error: Bad  [misc]\nFound 1 error in 1 file (checked 2 source files)\n"
PYTEST = "=== short test summary info ===\nFAILED t.py::test[[1] - a] - assert 0\n1 failed in 0.1s\n"
JEST = "FAIL a.test.js\n  ● Console\n\n  ● adds\n\n    Expected: 1\n    Received: 2\n\n      at f (a.test.js:3:1)\n"
JEST_TOTALS = "Test Suites: 1 failed, 1 total\nTests:       1 failed, 1 total\n"
VITEST = """\
 RUN  v4.1.0 /ci/shop
⎯⎯ Failed Tests 2 ⎯⎯
 FAIL  a.test.ts > one
 FAIL  a.test.ts > two
Error: no
 ❯ a.test.ts:5:3
⎯⎯[1/2]⎯
 Test Files  1 failed (1)
      Tests  2 failed (2)
   Duration  1s

::error file=/ci/shop/a.test.ts,line=5::Error: no
"""


@pytest.mark.parametrize("options", ["", "-q --tb=line", "-v --tb=short", "--tb=native", "-rs"])
def test_real_pytest_is_read_in_each_style(read, tmp_path, options):
    (tmp_path / "test_a.py").write_text("def test_ok(): pass\ndef test_bad():\n    assert 9 == 10\n")
    done = subprocess.run([sys.executable, "-m", "pytest", *options.split()], cwd=tmp_path, capture_output=True)
    check = read(done.stdout, root=str(tmp_path))
    [failure] = check.failures
    assert (failure.test, failure.line) == ("test_a.py::test_bad", 3)
    assert failure.message.endswith("assert 9 == 10")
    assert (check.complete, check.summary.tests_passed) == (True, 1)


def test_tools_run_in_turn_give_all_their_failures(read):
    check = read(RUFF + PYTEST + MYPY)
    assert [f.test or f.rule for f in check.failures] == ["F401", "t.py::test[[1] - a]", "misc"]
    assert (check.parser, check.complete) == ("ruff+pytest+mypy", True)


@pytest.mark.parametrize(
    ("output", "tests"),
    [
        (VITEST, ["a.test.ts > one", "a.test.ts > two"]),
        (JEST + "Summary of all failing tests\n" + JEST + JEST_TOTALS, ["a.test.js › adds"]),
        ("::error file=/ci/shop/a.py,line=1::unused\n" + RUFF, [None]),
    ],
)
def test_what_a_tool_says_twice_counts_once(read, output, tests):
    check = read(output)
    assert ([f.test for f in check.failures], check.complete) == (tests, True)


@pytest.mark.parametrize(
    ("output", "format"),
    [
        (PYTEST.replace("1 failed", "!!! stopping after 1 failures !!!\n1 failed"), None),
        (PYTEST.replace("1 failed", "2 failed"), None),
        (PYTEST + MYPY, "pytest"),
        (MYPY.replace("checked 2 source files", "errors prevented further checking"), None),
        (RUFF.replace("1 error", "2 errors"), None),
        (VITEST.replace("failed (2)", "failed (8)"), None),
        (JEST + JEST_TOTALS.replace("1 total", "1 of 2 total", 1) + JEST_TOTALS, None),
    ],
)
def test_a_run_that_may_hide_a_failure_is_incomplete(read, output, format):
    check = read(output, format=format)
    assert (check.failed, check.complete) == (True, False)


def test_a_jest_message_holds_both_values(read):
    assert read(JEST).failures[0].message == "Expected: 1\nReceived: 2"


def test_a_turbo_prefix_names_the_package(read):
    output = "web:types: cache miss, executing 1a\nweb:types: a.ts(1,2): error TS1: No.\n"
    assert read(output, files=lambda: {"apps/web/package.json", "apps/web/a.ts", "api/a.ts"}).failures[0].file == (
        "apps/web/a.ts"
    )


@pytest.mark.parametrize("output", ["", "app.py:12: started\n", b"\xff\x00\x81"])
def test_unknown_output_is_generic_and_lists_no_files(read, output):
    check = read(output, files=pytest.fail)
    assert (check.parser, check.complete, check.failures) == ("generic", False, [])


def test_failures_past_the_cap_are_counted(read):
    check = read("a.py:1:1: E501 Long\n" * 5_001)
    assert (len(check.failures), check.failure_total, check.summary.errors) == (5_000, 5_001, 5_001)


def test_a_secret_is_hidden_before_text_is_cut(read):
    check = read(f"a.py:1:1: E1 {'x' * 490}hunter2-and-more\n", env={"API_TOKEN": "hunter2-and-more"})
    assert check.failures[0].message.endswith("x***")


def test_vitest_annotations_after_a_performance_hint_are_not_more_failures(read):
    check = read(
        "⎯⎯⎯ Failed Tests 1 ⎯⎯⎯\n\n FAIL  a.test.js > total\nAssertionError: expected 9 to be 10\n\n"
        " Test Files  1 failed (1)\n      Tests  1 failed (1)\n   Duration  1.91s\n\n"
        "    Isolate  2 workers spawned\n             at least 400ms faster with isolate: false\n\n"
        "::error file=/ci/shop/a.test.js,title=total,line=4,column=3::AssertionError: expected 9 to be 10\n"
    )
    assert (check.complete, check.parser, len(check.failures)) == (True, "vitest", 1)
