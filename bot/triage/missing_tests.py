"""Notices tests that ran on the base and have no result on the change, such as those behind an early exit."""

import re
from collections.abc import Iterable, Sequence

from bot.git.diff import FileDiff
from checks.report import Check

_TEST_FILE = re.compile(r"(\b|_)(tests?|specs?|testdata|fixtures)(\b|_)|(Tests?|Specs?)\.|CMakeLists")
_INLINE_TEST = re.compile(r"#\[\w*(::)?test|^\s*(>>> |//[/!] ```)")


def find_missing_tests(check: Check, base_checks: Iterable[Check], diff: Sequence[FileDiff]) -> str | None:
    """Returns an incomplete reason if `check` has fewer tests than every base run, and the change removes none."""
    base_counts = filter(None, map(_count_tests, base_checks))  # a job that passed has no counts
    missing_count = min(base_counts, default=0) - _count_tests(check)
    if not check.complete or missing_count <= 0 or any(map(_may_remove_tests, diff)):
        return None
    return (
        f"It has results for {missing_count:,} fewer of its tests than on the base, although the change removes none."
        " Look for an early exit, or a suite that did not run."
    )


def _count_tests(check: Check) -> int:
    summary = check.summary
    return summary.tests_passed + summary.tests_failed + summary.tests_flaky + summary.tests_skipped


def _may_remove_tests(file: FileDiff) -> bool:
    """A new test file can move others to another shard."""
    removed_lines = [line for hunk in file.hunks for line in hunk.lines["old"]]
    if _TEST_FILE.search(file.old_path):
        return bool(removed_lines) or file.created or file.path != file.old_path
    return any(map(_INLINE_TEST.search, removed_lines))
