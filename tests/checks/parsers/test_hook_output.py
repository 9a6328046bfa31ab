"""Output of a suite-level hook beside a failed test makes the check incomplete."""

import json

import pytest

FAILURES = f"{' FAILURES ':=^80}\n___ test_a ___\nE   assert 0\n"
TOTALS = "1 failed, 1 passed in 0.1s\n"
GO = "--- FAIL: TestA (0.00s)\n    a_test.go:3: wrong\nFAIL\n%s\nFAIL\tshop\t0.1s\nFAIL\n"
JEST = "FAIL ./a.test.js\n  ● a\n\n    wrong\n\nTest Suites: 1 failed, 1 total\nTests: 1 failed, 1 total\n%s\n"
VITEST = (
    "⎯⎯ Failed Tests 1 ⎯⎯\n FAIL  a.test.js > a\nError: wrong\n"
    " Test Files  1 failed (1)\n Tests  1 failed (1)\n Duration  1s\n\n%s\n"
)
TAP = "TAP version 13\nnot ok 1 - a\n1..1\n%s\n"
CARGO = (
    "running 1 test\ntest a ... FAILED\ntest result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured\n\n%s\n"
    "error: test failed, to rerun pass `--lib`\nerror: 1 target failed:\n"
)


def build_pytest(progress, summary=""):
    return f"{progress}\n{FAILURES}{summary}\n{TOTALS}"


def build_go_json(line):
    events = [{"Action": "fail", "Test": "TestA"}]
    events += [{"Action": "output", "Output": f"{text}\n"} for text in ("setup", "FAIL", line, "FAIL\tshop\t0.1s")]
    events.append({"Action": "fail"})
    return "\n".join(json.dumps({"Package": "shop", **event}) for event in events)


@pytest.mark.parametrize(
    "output",
    [
        build_pytest("F.   [100%]\nleaked 2"),
        build_pytest("F.   [100%]leaked 2"),
        build_pytest("[gw0] [100%] PASSED a.py::test_b[a b] leaked 2"),
        build_pytest("F.\nleaked 2"),
        build_pytest("a.py::test_b PASSEDleaked 2"),
        build_pytest("F.   [100%]" + "\nleaked 2" * 2_000),
        build_pytest("F.   [100%]", f"{' leaked 2 ':=^80}"),
        GO % "leaked 2",
        GO % "leaked 2\nFAIL",
        build_go_json("leaked 2"),
        CARGO % "leaked 2",
        JEST % "closing\nleaked 2",
        VITEST % "leaked 2",
        TAP % "leaked 2",
    ],
    ids=lambda output: str(len(output)),
)
def test_hook_output_is_quoted_in_the_reason(read, output):
    check = read(output)
    assert not check.complete
    assert "`leaked 2`" in check.incomplete_reason


@pytest.mark.parametrize(
    "output",
    [
        build_pytest("F.   [100%]/lib/control.py:9: CoverageWarning: No data was collected.\n  self._warn(text)\n"),
        build_pytest("a.py::test_b PASSED [100%]\n--- live log teardown ---\nINFO closing\n"),
        build_pytest("error in a test\nF.closing the database"),
        build_pytest("F.   [100%]", f"{' XFAILURES ':=^80}\n{' tests coverage ':=^80}\nerrors.py 1 0 100%"),
        build_pytest("F.   [100%]", "--- Captured stdout call ---\n=== error ==="),
        GO % "coverage: 50.0% of statements\nexit status 1",
        "--- FAIL: TestB (0.00s)\nPASS\nprinted by a test\n" + GO % "",
        build_go_json("coverage: 50.0% of statements"),
        CARGO % "",
        JEST % "Stopping the server\nnpm error Lifecycle script `test` failed with error:",
        VITEST % "JUNIT report written to /ci/out.xml\nmake: *** [Makefile:2: test] Error 1",
    ],
    ids=lambda output: str(len(output)),
)
def test_harmless_output_keeps_the_check_complete(read, output):
    check = read(output)
    assert (check.failed, check.complete) == (True, True)


def test_cargo_target_that_fails_without_a_failed_test_is_incomplete(read):
    check = read((CARGO % "").replace("1 target", "2 targets"))
    assert "failed target that has no failed test" in check.incomplete_reason


def test_error_after_a_node_test_ended_is_incomplete(read):
    check = read(TAP % '# Error: Test "b" at a.js:1:1 generated asynchronous activity after the test ended.')
    assert "asynchronous activity" in check.incomplete_reason


def test_quoted_line_is_redacted(read):
    reason = read(GO % "leaked hunter2hunter", env={"TOKEN": "hunter2hunter"}).incomplete_reason
    assert "leaked" in reason
    assert "hunter2" not in reason
