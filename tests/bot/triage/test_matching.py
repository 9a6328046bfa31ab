import pytest

from bot.git.diff import parse
from bot.triage.evidence import CheckRun
from bot.triage.matching import executed_every_test, match_failures, match_run
from checks.report import Check, Failure, Summary

EXIT = Failure(message="Exited with code 1.")
ADDS_FIRST_LINE = "diff --git a/a.py b/a.py\n@@ -0,0 +1 @@\n+print(x)"
MOVES_FIRST_LINE = "diff --git a/a.py b/a.py\n@@ -1 +0,0 @@\n-print(x)\n@@ -9,0 +9 @@\n+    print(x)"
MOVES_ARGUMENT = "diff --git a/a.py b/a.py\n@@ -5 +5 @@\n-    x,\n+    y,\n@@ -9 +9 @@\n-    y,\n+    x,"
MOVES_TO_OTHER_CLASS = "diff --git a/a.py b/a.py\n@@ -5 +4,0 @@ class A:\n-    f(x)\n@@ -9,0 +9 @@ class B:\n+    f(x)"
RENAMES = "diff --git a/a.py b/b.py\nrename from a.py\nrename to b.py"


def lint(line, file="a.py"):
    return Failure(file=file, line=line, rule="F821", message="Undefined name x")


def failed(name, message="assert 9 == 10", file="a.py"):
    return Failure(file=file, line=3, test=f"{file}::{name}", message=message)


def check(failures, complete=True):
    return Check(name="check", status="failed" if failures else "passed", failures=failures, complete=complete)


@pytest.mark.parametrize(
    ("ours", "theirs", "patch", "expected"),
    [
        ([lint(1), lint(2)], check([lint(1)]), ADDS_FIRST_LINE, ["absent", "same"]),
        ([lint(9)], check([lint(1)]), MOVES_FIRST_LINE, ["same"]),
        ([lint(9)], check([lint(5)]), MOVES_ARGUMENT, ["absent"]),
        ([lint(9)], check([lint(5)]), MOVES_TO_OTHER_CLASS, ["absent"]),
        ([lint(1).model_copy(update={"column": 9})], check([lint(1)]), "", ["absent"]),
        ([lint(5)], check([lint(1)]), "", ["absent"]),
        ([lint(1, "b.py"), failed("t", file="b.py")], check([lint(1), failed("t")]), RENAMES, ["same", "same"]),
        ([failed("t")], check([failed("t", "assert 8 == 10")]), "", ["different"]),
        ([failed("t")], check([failed("other")]), "", ["absent"]),
        ([failed("t")], check([failed("other")], complete=False), "", ["inconclusive"]),
        ([failed("t")], check([Failure(test="a.py", file="a.py", message="ImportError")]), "", ["inconclusive"]),
        ([EXIT], check([EXIT]), "", ["inconclusive"]),
        ([EXIT], check([]), "", ["absent"]),
    ],
)
def test_what_another_run_shows_of_each_failure(ours, theirs, patch, expected):
    assert match_failures(check(ours), theirs, parse(patch)) == expected


def test_unparsed_output_matches_nothing_even_if_it_is_identical():
    failure = Failure(message="Exited with code 1: FAILED: totals")
    unparsed = Check(name="check", status="failed", exit_code=1, output="FAILED: totals", failures=[failure])
    assert match_failures(unparsed, unparsed, ()) == ["inconclusive"]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"fingerprint": "a"}, "same"),
        ({"fingerprint": "b"}, "different"),
        ({"truncated": True}, "similar"),
        ({"fingerprint": None}, "inconclusive"),
    ],
)
def test_fingerprint_decides_between_failures_that_read_the_same(fields, expected):
    ours = failed("t").model_copy(update={"fingerprint": "a"})
    assert match_failures(check([ours]), check([ours.model_copy(update=fields)]), ()) == [expected]


def test_run_that_was_denied_an_access_shows_only_its_passes():
    ours = check([failed("same"), failed("different"), failed("passed")])
    theirs = check([failed("same"), failed("different", "PermissionError")])
    run = CheckRun("abc", theirs, doubt="it needs a service", denied=True)
    assert match_run(ours, run, lambda _: ()) == ["inconclusive", "inconclusive", "absent"]


def test_doubted_run_that_skipped_more_tests_shows_no_pass():
    theirs = check([]).model_copy(update={"summary": Summary(tests_skipped=1)})
    run = CheckRun("abc", theirs, doubt="it needs a service")
    assert match_run(check([failed("t")]), run, lambda _: ()) == ["inconclusive"]


@pytest.mark.parametrize(
    ("parser", "command", "passed_count", "expected"),
    [
        ("pytest", "pytest", 3, True),
        ("pytest", "pytest", 2, False),
        ("generic", "make", 0, False),
        ("generic", "", 0, True),
    ],
)
def test_retry_passes_a_test_only_if_it_executes_as_many(parser, command, passed_count, expected):
    first = Check(name="test", status="failed", summary=Summary(tests_passed=2, tests_failed=1))
    summary = Summary(tests_passed=passed_count)
    retry = Check(name="test", status="passed", parser=parser, command=command, summary=summary)
    assert executed_every_test(retry, first) == expected


@pytest.mark.parametrize(("passed_count", "expected"), [(5, "absent"), (4, "inconclusive")])
def test_incomplete_run_shows_a_pass_only_if_it_passed_more_tests(passed_count, expected):
    ours = check([failed("t")], complete=False)
    theirs = check([failed("other")], complete=False)
    ours.summary = Summary(tests_passed=4, tests_failed=1)
    theirs.summary = Summary(tests_passed=passed_count, tests_failed=1)
    assert match_failures(ours, theirs, ()) == [expected]
