"""Logged exceptions, indentation and helper arguments in a failure's fingerprint."""

import pytest

from tests.checks.parsers.test_exit_status import build_captured, build_junit_output
from tests.checks.parsers.test_fingerprints import build_go, build_junit, build_pytest

ASSERTION = "E   assert 500 == 200"
LOG = build_captured(ASSERTION, "log call")
TRACEBACK = 'Traceback (most recent call last):\n  File "a.py", line 1, in f\n    f()\n'
VITEST = """ RUN  v3.0.0
stderr | a.test.js > TEST
VALUE

 ❯ a.test.js (2 tests | 1 failed)
⎯⎯ Failed Tests 1 ⎯⎯
 FAIL  a.test.js > adds
Error: no
⎯⎯[1/1]⎯
 Test Files  1 failed (1)
      Tests  1 failed | 1 passed (2)
"""


def build_helper_failure(*, file="helpers.py", fixture="None"):
    test_frame = f"seed = {fixture}\n\n    def test_a(seed):\n>       check(seed)\n\ntest_a.py:3:\n_ _ _ _ _\n"
    helper_frame = "\ndata = VALUE\n\n    def check(data):\n>       load(data)\nE       KeyError: 'title'"
    return build_pytest(test_frame + helper_frame).replace("test_a.py:3: AssertionError", f"{file}:2: KeyError")


@pytest.mark.parametrize(
    ("template", "first_value", "second_value", "expected_equal"),
    [
        (LOG, "KeyError: 'a'", "NameError: b", False),
        (LOG, f"{TRACEBACK}DoesNotExist: a", f"{TRACEBACK}DoesNotExist: b", False),
        (LOG, "id=1 KeyError: 'a'\nOSError: pid 1", "OSError: pid 2\nOSError: pid 3\nid=2 KeyError: 'a'", True),
        (LOG, "ERROR request 1 failed", "ERROR request 2 failed", True),
        (build_captured(ASSERTION, "stderr call"), "KeyError: 'a'", "KeyError: 'b'", False),
        (build_junit_output(ASSERTION, "--- Captured Log ---\nVALUE"), "KeyError: 'a'", "NameError: b", False),
        (VITEST.replace("TEST", "adds"), "SyntaxError", "ReferenceError", False),
        (VITEST.replace("TEST", "adds"), "request 1", "request 2", True),
        (VITEST.replace("TEST", "passes"), "SyntaxError", "ReferenceError", True),
        (build_go("    a_test.go:3: actual:\n        spec:\n        VALUEreplicas: 2"), "  ", "", False),
        (build_go("    VALUEa_test.go:3: actual:\n        VALUEspec:"), "    ", "", True),
        (build_pytest("E   ValueError: spec:\nE   VALUEreplicas: 2"), "  ", "", False),
        (build_pytest("E   VALUEValueError: spec:\nE   VALUE  replicas: 2"), "    ", "", True),
        (build_junit("Error: wrong\n  2024-01-02 10:00:0VALUE started"), "1", "2", True),
        (build_helper_failure(), "'locales/de.json'", "'locales/fr.json'", False),
        (build_helper_failure(), "PosixPath('/ci/shop/de.json')", "PosixPath('/ci/shop/fr.json')", False),
        (build_helper_failure(), "1", "2", False),
        (build_helper_failure(), "<Cart 1>", "<Cart 2>", True),
        (build_helper_failure(), "41234", "45678", True),
        (build_helper_failure(), "'user-3fa85f64'", "'user-b3fc2c96'", True),
        (build_helper_failure(fixture="VALUE"), "1", "2", True),
        (build_helper_failure(file=".venv/lib/python3.12/site-packages/a.py"), "1", "2", True),
    ],
    ids=lambda value: str(value)[:20],
)
def test_only_stable_context_changes_the_fingerprint(read, template, first_value, second_value, expected_equal):
    [first] = read(template.replace("VALUE", first_value)).failures
    [second] = read(template.replace("VALUE", second_value)).failures
    assert (first.fingerprint == second.fingerprint) == expected_equal
    assert not first.truncated


def test_failure_with_a_log_beyond_the_size_limit_is_truncated(read):
    assert read(LOG.replace("VALUE", f"{'x' * 1_000}\n" * 2_000)).failures[0].truncated
