"""A failure that is a child process's exit status is identified by the child's output."""

import pytest

from tests.checks.parsers.test_fingerprints import JEST, build_go, build_junit, build_pytest

CALLED_PROCESS_ERROR = "E   subprocess.CalledProcessError: Command 'lint' returned non-zero exit status 1."
RETURN_CODE = ">   assert result.returncode == 0\nE   assert 1 == 0\nE    +  where 1 = CompletedProcess(%s).returncode"
CARGO = """running 1 test
test a ... FAILED
failures:
---- a stdout ----
thread 'a' panicked at src/lib.rs:3:5:
%s
failures:
    a
test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured
"""
TAP = "TAP version 13\nnot ok 1 - a\n  ---\n  failureType: 'testCodeFailure'\n  error: |-\n    %s\n  ...\n1..1\n"


def build_captured(trace, section):
    captured = f"--- Captured {section} ---\nVALUE\n"
    return build_pytest(trace).replace("=== 1 failed", f"{captured}=== 1 failed")


def build_junit_output(text, output):
    report = build_junit(text, suite='name="pytest"')
    return report.replace("</failure>", f"</failure><system-out>{output}</system-out>")


@pytest.mark.parametrize(
    ("template", "expected_equal"),
    [
        (build_captured(CALLED_PROCESS_ERROR, "stderr call"), False),
        (build_captured(RETURN_CODE % "returncode=1", "stdout call"), False),
        (build_junit_output(CALLED_PROCESS_ERROR, "--- Captured Out ---\nVALUE"), False),
        (build_junit_output(CALLED_PROCESS_ERROR, "--- Captured Log ---\nVALUE\n--- Captured Out ---\nbad"), True),
        (build_captured(CALLED_PROCESS_ERROR, "stderr call ---\nbad\n--- Captured log call"), True),
        (build_captured(CALLED_PROCESS_ERROR, "stderr call").replace("VALUE", "took VALUE.5s"), True),
        (build_captured(">   assert response.status == 200\nE   assert 500 == 200", "stdout call"), True),
        (build_junit_output("E   assert 1 == 0", "VALUE"), True),
    ],
)
def test_captured_output_counts_only_for_an_exit_status(read, template, expected_equal):
    [first], [second] = (read(template.replace("VALUE", value)).failures for value in ("1", "2"))
    assert (first.fingerprint == second.fingerprint) == expected_equal
    assert (first.message, first.detail, first.truncated) == (second.message, second.detail, None)


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        (build_pytest(CALLED_PROCESS_ERROR), True),
        (build_captured(CALLED_PROCESS_ERROR, "stdout setup"), True),
        (
            build_captured(f">   run(lint, check=True, capture_output=True)\n{CALLED_PROCESS_ERROR}", "stdout call"),
            True,
        ),
        (build_pytest(RETURN_CODE % "stdout='', stderr=''"), True),
        (build_pytest(RETURN_CODE % "stdout='a...z', stderr=''"), True),
        (build_pytest(RETURN_CODE % "stdout='bad price', stderr=''"), None),
        (build_pytest(">   assert not p.returncode, 'lint broke'\nE   AssertionError: lint broke"), True),
        (build_pytest(">   assert not p.returncode, p.stderr\nE   AssertionError: bad price"), None),
        (build_junit_output(CALLED_PROCESS_ERROR, "--- Captured Out ---\n"), True),
        (build_go("    a_test.go:3: lint: exit status 1"), True),
        (build_go('    a_test.go:3: lint: exit status 1, output: ""'), True),
        (build_go("    a_test.go:3: lint: exit status 1: bad price"), None),
        (build_go("    a_test.go:3: lint: exit status 1\n        bad price"), None),
        (CARGO % "assertion failed: output.status.success()", True),
        (CARGO % "lint: exit status: 1\nbad price", None),
        (JEST.replace("LINE", "3").replace("STATEMENT).toBe(true", "result.status).toBe(0"), True),
        (build_junit("Error: Command failed: lint\n    at run (/ci/shop/a.js:1:2)"), True),
        (TAP % "Command failed: lint", True),
        (TAP % "Command failed: lint\n    bad price", None),
    ],
)
def test_exit_status_without_child_output_is_truncated(read, output, expected):
    assert read(output).failures[0].truncated == expected
