"""Detects that a test runner omitted part of the compared values, where a new difference could hide."""

import re
from collections.abc import Sequence

_ERROR_START = re.compile(r"^(?=assert |(?:Caused by: )?[\w.]*(?:Error|Exception)(?: \[\w++\])?: )", re.MULTILINE)
# Statements, and the lines in which pytest explains where a value came from.
_NOT_A_VALUE = re.compile(r"^(?:> |\+ ++(?:where|and) ).*", re.MULTILINE)
_TRUNCATION_NOTICE = re.compile(
    r"Full output truncated"  # pytest
    r"|Diff is \d++ characters long"  # unittest
    r"|\nand \d++ more exceptions?\n|\(max_group_depth is "  # an exception group
    r"|Diff result is truncated"  # vitest
    r"|Gomega truncated this representation"
    r"|test output was removed since it exceeds"  # CTest
    r"|\n\.\.\.\n\.\.\.(?:\n|$)"  # node:assert
    r"|\n[-+] .*(?:\[(?:Object|Array)\]|…\(\d++\)|\.\.\. \d++ more )"  # a diff beyond its depth or width limit
)
_ABBREVIATION = re.compile(
    r"\[\d++ chars\]|\[truncated\]|<\.\.\. truncated>"  # unittest, testify
    r"|…|\[ Array\(\d++\) \]|\{ Object \(|\[(?:Object|Array)\]"  # chai, vitest, jest
    r"|\.\.\. \d++ more (?:item|character|line|byte)"  # node:assert
    r"|, ?\.\.\.(?:[\]}),>]| >|\n|$)|\[\.\.\.\]|\{\.\.\.\}"  # reprlib, NumPy, pandas, NUnit
    r"|···|(?:Expected|But was): .*(?:\"\.\.\.|\.\.\.\")"  # xUnit.net, NUnit
    r"|\n(?:expected|got): .{50,}\.\.\..{50}"  # RSpec
)
_DIFF = re.compile(r"^(?:Full diff:|\+\+\+ |\+ )", re.MULTILINE)
_REMOVED_LINE = re.compile(r"^- ", re.MULTILINE)

_PYTEST_ASSERTION = re.compile(r"(?:AssertionError: )?assert (.*)")
_PYTEST_ELLIPSIS = re.compile(r"(?<=.{11})\.\.\..{12}")  # it keeps at least 12 characters of each end
_PYTEST_ITEM_DIFF = re.compile(
    r"^(?:Differing items|Extra items in the \w++ set|\w++ contains \d++ more items?):$", re.MULTILINE
)


def has_truncated_values(message_entries: Sequence[str], record_entries: Sequence[str]) -> bool:
    """A message is often a summary of the diff in a record, so it is examined only if no record has a diff."""
    errors = _split_errors(record_entries)
    if not any(map(_has_diff, errors)):
        errors += _split_errors(message_entries)
    elif any(map(_TRUNCATION_NOTICE.search, message_entries)):
        return True
    return any(map(_is_truncated_error, errors))


def _split_errors(entries: Sequence[str]) -> list[str]:
    return [error for entry in entries for error in _ERROR_START.split(_NOT_A_VALUE.sub("", entry)) if error]


def _is_truncated_error(error: str) -> bool:
    if _TRUNCATION_NOTICE.search(error):
        return True
    if _has_diff(error):
        return False
    assertion = _PYTEST_ASSERTION.match(error)
    if not assertion:
        return "Use -v to get more diff" in error or bool(_ABBREVIATION.search(error))
    if not _is_abbreviated_repr(assertion[1]):
        return False
    # For sets and dicts, pytest lists every item that differs. For a sequence, it gives only the first.
    explanation = error[assertion.end() :]
    lists_all_items = _PYTEST_ITEM_DIFF.search(explanation) and "Drill down" not in explanation
    return not lists_all_items or _is_abbreviated_repr(explanation)


def _has_diff(error: str) -> bool:
    """Playwright's call log is a list whose items also start with a hyphen."""
    return bool(_DIFF.search(error) or _REMOVED_LINE.search(error.partition("Call log:")[0]))


def _is_abbreviated_repr(text: str) -> bool:
    return "..." in text and bool(_PYTEST_ELLIPSIS.search(text) or _ABBREVIATION.search(text))
