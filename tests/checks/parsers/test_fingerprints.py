"""Which differences in a tool's output change a failure's fingerprint, and when it is truncated."""

import json
from xml.sax.saxutils import escape

import pytest

from checks.parsers import junit
from checks.parsers import pytest as pytest_parser


def build_junit(text, *, suite='name="a"', failure="", root=""):
    case = f'<testcase name="a" classname="a.spec.js"><failure {failure}>{escape(text)}</failure></testcase>'
    return f"<testsuites {root}><testsuite {suite}>{case}</testsuite></testsuites>"


def build_pytest(trace):
    return f"=== FAILURES ===\n___ test_a ___\n{trace}\n\ntest_a.py:3: AssertionError\n=== 1 failed in 0.1s ==="


def build_go(output, *, package_output=""):
    return f"{package_output}--- FAIL: TestA (0.00s)\n{output}\nFAIL\nFAIL\tshop\t0.1s\nFAIL\n"


def build_race(first, second, goroutine=7):
    accesses = (
        f"Read at 0x00c00001826{goroutine} by goroutine {goroutine}:\n  shop.{first}()\n      /a.go:4 +0x44\n\n"
        f"Previous write at 0x00c000018260 by goroutine 9:\n  shop.{second}()\n      /a.go:{goroutine} +0x12\n"
    )
    return f"{'=' * 18}\nWARNING: DATA RACE\n{accesses}{'=' * 18}\n"


def build_mocha(error):
    test = {"fullTitle": "a", "err": {"message": "wrong", "stack": "Error: wrong", **error}}
    return json.dumps({"stats": {"passes": 0, "failures": 1}, "tests": [test]})


RACE_DETECTED = "    testing.go:1712: race detected during execution of test"
PADDING = "E   - same\n" * 3_000
JEST = """FAIL ./a.test.js
  ● total

    expect(received).toBe(expected)

      LINE | CONTEXT
    > LINE | expect(STATEMENT).toBe(true)
           |         ^

      at Object.toBe (a.test.js:LINE:33)
      at run (node_modules/jest/LIBRARY.js:1:2)
"""
RUFF = "F821 Undefined name `a`\n --> a.py:LINE:1\n  |\nLINE | CONTEXT\nLINE | STATEMENT\n  | ^ LABEL\n  |\n"


@pytest.mark.parametrize(
    "template",
    [
        build_pytest(f"E   assert a == b\n{PADDING}E   + VALUE\n{PADDING}"),
        build_pytest(f"E   Error: {'x' * 600}VALUE"),
        build_pytest(">   assert is_valid(VALUE)\nE   assert False"),
        build_junit(f"{PADDING}VALUE\n{PADDING * 2}"),
        build_junit("wrong", failure='type="ErrorVALUE"'),
        build_junit("wrong", suite='name="browser VALUE"'),
        build_junit("wrong", suite='name="a.spec.js" hostname="projectVALUE"', failure='type="FAILURE"'),
        build_junit("wrong", suite='name="a.spec.js" hostname="projectVALUE"', root='id=""'),
        build_junit("Error: wrong\n1 | VALUE | 3"),
        build_junit("Error: wrong\n    at addVALUE (/ci/shop/cart.js:1:2)"),
        build_junit("").replace("</failure>", "</failure><system-out>a</system-out><system-err>VALUE</system-err>"),
        build_go(RACE_DETECTED, package_output=build_race("Add", "LogVALUE")),
        build_mocha({"expected": "1", "actual": "VALUE"}),
        build_mocha({"multiple": [{"message": "VALUE"}]}),
        build_mocha({"cause": {"message": "VALUE"}}),
        JEST.replace("LINE", "3").replace("STATEMENT", "VALUE"),
        JEST.replace("LINE", "3") + "  ● total\n\n    Error: VALUE\n",
        RUFF.replace("LINE", "3").replace("LABEL", "found VALUE"),
        "a.py:1:1: E100 VALUE imports are unused",
        "--- a.py\n+++ a.py\n@@ -1 +1 @@\n-a=VALUE\n+a = VALUE\n",
    ],
    ids=lambda template: str(len(template)),
)
def test_any_reported_difference_changes_the_fingerprint(read, template):
    [first], [second] = (read(template.replace("VALUE", value)).failures for value in ("1", "2"))
    assert first.fingerprint != second.fingerprint
    assert not first.truncated


@pytest.mark.parametrize(
    "template",
    [
        build_pytest("seed = VALUE\n\n    def test_a(seed):\n        a = VALUE\n>       assert a\nE       assert 0"),
        build_pytest("E   Error: no /ci/shop/data\n--- Captured stdout call ---\nVALUE"),
        build_junit("@mark(VALUE)\n    def test_a():\n>       assert a\nE       assert 0", suite='name="pytest"'),
        build_junit("wrong", suite='name="a.spec.js" hostname="runner-VALUE"', failure='type="AssertionError"'),
        build_junit("Error: wrong\n\tat shop.Cart.add(Cart.java:VALUE)\n\tat java.base/Run.vVALUE(Run.java:1)"),
        build_junit("Error: wrong\n    at add (/machineVALUE/cart.js:1:2)"),
        build_junit("thread 'a' (VALUE) panicked at src/lib.rs:VALUE:5:\nwrong"),
        JEST.replace("LINE", "VALUE").replace("CONTEXT", "a = VALUE").replace("LIBRARY", "vVALUE"),
        JEST.replace("LINE", "3").replace("a.test.js", "renamedVALUE.test.js"),
        RUFF.replace("LINE", "VALUE").replace("CONTEXT", "a = VALUE"),
        "a.py:9:1: F811 Redefinition of `a` from line VALUE",
    ],
    ids=lambda template: str(len(template)),
)
def test_irrelevant_difference_keeps_the_fingerprint(read, template):
    [first], [second] = (read(template.replace("VALUE", value)).failures for value in ("1", "200"))
    assert first.fingerprint == second.fingerprint


def test_go_races_are_counted_whatever_their_order_and_goroutines(read):
    def get_fingerprint(*races):
        output = build_go(RACE_DETECTED, package_output="".join(races))
        return read(output).failures[0].fingerprint

    original = get_fingerprint(build_race("Add", "Get"), build_race("Log", "Log"))
    assert get_fingerprint(build_race("Log", "Log", 8), build_race("Get", "Add", 8)) == original
    assert get_fingerprint(build_race("Log", "Log")) != original
    assert get_fingerprint(build_race("Add", "Get")) != original


def test_secret_does_not_affect_the_fingerprint(read):
    first, second = (read(build_junit(secret), env={"TOKEN": secret}) for secret in ("hunter2hunter", "correcthorse"))
    assert first.failures[0].fingerprint == second.failures[0].fingerprint


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("E   assert 9 == 10\nE    +  where 9 = len([0, 1, 2, ...])", None),
        ("E   assert [1, 2] == [1, 3]\nE     At index 1 diff: 2 != 3\nE     Use -v to get more diff", None),
        ("E   assert [1, 2, ...] == [1, 3, ...]\nE     At index 1 diff: 2 != 3\nE     Use -v to get more diff", True),
        ("E   assert [1, 2, ...] == [1, 3, ...]\nE     Full diff:\nE     - 3\nE     + 2", None),
        ("E   assert 'a' == 'b'\nE     - a\nE     ...Full output truncated (9 lines hidden), use '-vv' to show", True),
        ("E   assert 'Loading...' is None", None),
        ("AssertionError: Lists differ: [1] != [2]\nDiff is 4589 characters long. Set self.maxDiff to None", True),
        ("AssertionError: 'a[35 chars]b' != 'a[35 chars]c'", True),
        ("AssertionError: 'a[35 chars]b' != 'a[35 chars]c'\n- ab\n+ ac", None),
        ("ExceptionGroup: g\nValueError: 15\nand 2 more exceptions\n+---", True),
        ("AssertionError: expected { a: 1, …(3) } to have property 'b'", True),
        ("AssertionError: expected [ Array(50) ] to deeply equal []\n- Expected\n+ Received\n+ 1", None),
        ("Error: one\n- 1\n+ 2\nError: expected [ Array(50) ] to include 99", True),
        ("Error: toEqual\n- Expected\n+ Received\n+   [Object],", True),
        ("Error: got [ 1, ... 50 more items ]", True),
        ("Error: Not equal:\nexpected: []int{1, <... truncated>", True),
    ],
)
def test_failure_is_truncated_only_if_a_difference_could_hide(read, text, expected):
    assert read(build_junit(text)).failures[0].truncated == expected


@pytest.mark.parametrize(
    "output",
    [
        build_pytest("E   Error: " + "x" * 40_000),
        build_pytest(PADDING * 40),
        build_junit(PADDING * 40),
        build_go(f"    a_test.go:3: {'x' * 1_000}\n" * 2_000),
        "a.c:1:1: error: wrong\n" + "    note\n" * 200,
    ],
    ids=["line", "pytest", "junit", "go", "diagnostic"],
)
def test_failure_beyond_a_size_limit_is_truncated(read, output):
    assert read(output).failures[0].truncated


@pytest.mark.parametrize(("module", "build"), [(junit, build_junit), (pytest_parser, build_pytest)])
def test_failure_beyond_the_limit_of_a_run_is_truncated(read, monkeypatch, module, build):
    monkeypatch.setattr(module, "MAX_RETAINED_SIZE", 100)
    assert read(build(PADDING)).failures[0].truncated
