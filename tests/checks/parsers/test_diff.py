import subprocess
import sys
from difflib import unified_diff

import pytest
from hypothesis import given
from hypothesis import strategies as st

DIFF = "--- a.go.orig\n+++ a.go\n@@ -4,2 +4,2 @@\n one\n-two\n+2\n"
FILES = st.lists(st.sampled_from(["a\n", "b\n", "\n", "-- c.sql\n", "  d\n"]), min_size=1, max_size=30)


def repaired(lines, check):
    lines = list(lines)
    for failure in reversed(check.failures):
        lines[failure.fix.line - 1 : failure.fix.end_line] = [failure.fix.text]
    return "".join(lines)


@given(FILES, FILES)
def test_the_fixes_together_give_the_formatted_file(read, before, after):
    assert repaired(before, read("".join(unified_diff(before, after, "a/x.py", "b/x.py")))) == "".join(after)


def test_real_ruff_gives_a_finding_for_each_hunk(read, tmp_path):
    (tmp_path / "a.py").write_text("x=1\n" + "y = 2\n" * 9 + "z=3\n")
    command = [sys.executable, "-m", "ruff", "format", "--diff", "--no-cache"]
    check = read(subprocess.run(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout)
    assert [(f.file, f.line, f.fix.text) for f in check.failures] == [("a.py", 1, "x = 1\n"), ("a.py", 11, "z = 3\n")]
    assert check.complete


@pytest.mark.parametrize(
    ("output", "places", "complete"),
    [
        (DIFF, [("a.go", 5)], False),
        (DIFF + "2 files would be reformatted\n", [("a.go", 5)], False),
        ("Diff in /ci/shop/a.rs:3:\n one\n-two\n+2\n", [("a.rs", 4)], False),
        (
            "Checking formatting...\n[warn] a b.js\n[warn] Code style issues found in the above file.\n",
            [("a b.js", None)],
            True,
        ),
        (DIFF.replace("a.go.orig", "expected.txt"), [], False),
        ("=== FAILURES ===\n___ test ___\n" + DIFF + "1 failed in 0.1s\n", [(None, None)], True),
    ],
)
def test_only_a_formatters_changes_are_findings(read, output, places, complete):
    check = read(output)
    assert ([(f.file, f.line) for f in check.failures], check.complete) == (places, complete)


def test_a_cut_off_hunk_has_no_fix(read):
    assert read(DIFF.removesuffix("+2\n")).failures[0].fix is None
