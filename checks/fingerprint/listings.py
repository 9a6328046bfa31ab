"""Reduces a numbered source listing to the statement that it marks, and the labels under that."""

import re
from itertools import groupby

_TEST_LISTING = re.compile(r" *+(?P<marker>> ++)?(?P<number>\d++)? *+[|│](?P<text>.*)")
# Linters also number lines without a separator, or with the old and the new number of a fix.
_DIAGNOSTIC_LISTING = re.compile(r" *+(?P<marker>> ++)?(?:(?P<number>\d++ *+\d*+) *+[|│]?|[|│·]|(?=~++$))(?P<text>.*)")
_CONTEXT_LINE = re.compile(r"[ \d]*+[|│]")
_UNDERLINE = re.compile(r"[ |_]*+[\^~]")


def remove_listings(lines: list[str], *, is_test: bool) -> list[str]:
    """Numbered lines that mark no statement may be values, and stay, except for a diagnostic's context lines."""
    pattern = _TEST_LISTING if is_test else _DIAGNOSTIC_LISTING
    if not any(map(pattern.match, lines)):
        return lines
    kept: list[str] = []
    for _, group in groupby(lines, key=lambda line: bool(pattern.match(line))):
        block = list(group)
        rows = [row for row in map(pattern.match, block) if row]
        marked = _get_marked_text(rows, has_diffs=not is_test)
        if marked:
            kept += marked
        elif is_test or not all(map(_CONTEXT_LINE.match, block)):
            kept += block
    return kept


def _get_marked_text(rows: list[re.Match[str]], *, has_diffs: bool) -> list[str]:
    """The marked statements and all labels. It is empty if no statement is marked."""
    statements = []
    labels = []
    for index, row in enumerate(rows):
        following = rows[index + 1] if index + 1 < len(rows) else None
        is_underlined = following and not following["number"] and _UNDERLINE.match(following["text"])
        is_changed = has_diffs and row["text"].lstrip().startswith(("+ ", "- "))
        if not row["number"]:
            labels.append(row["text"].strip(" \t^~|_-"))
        elif row["marker"] or is_underlined or is_changed:
            statements.append(f"> {row['text'].strip()}")
    if not statements:
        return []
    return [*statements, *labels]
