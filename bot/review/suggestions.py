"""Turns a tool's fix into a suggestion that one click applies, where that cannot damage the file."""

from typing import NamedTuple

from bot.review.change import Dialect
from bot.review.diff import Hunk, head_line, tested_head
from checks.report import Failure, Report
from checks.text import markdown
from checks.text.redact import MASK

MAX_CHARACTERS = 10_000


class Suggestion(NamedTuple):
    first: int
    last: int
    markdown: str


def suggestion(report: Report, failure: Failure, hunk: Hunk, dialect: Dialect) -> Suggestion | None:
    """The fix, if its lines are the head's and lie in `hunk`, and its text can be given exactly."""
    fix, line = failure.fix, head_line(report, failure)
    if not (fix and line and failure.line) or len(fix.text) > MAX_CHARACTERS or MASK in fix.text:
        return None
    lines = range(fix.line + line - failure.line, fix.end_line + line - failure.line + 1)
    if not lines or not all(each in hunk for each in lines):
        return None
    # In a merge, the base may have edited any other line, but not the inside of a run of lines that the change added.
    unmixed = line in lines and (len(lines) == 1 or all(hunk[each] is None for each in lines))
    block = markdown.verbatim(fix.text, dialect.suggestion.format(above=len(lines) - 1))
    return Suggestion(lines[0], lines[-1], block) if block and (unmixed or tested_head(report)) else None
