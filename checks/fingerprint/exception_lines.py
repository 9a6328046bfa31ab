"""Finds the exceptions that a test logged or printed."""

import re

from checks.parsers.excerpt import OMISSION_MARKER, has_omitted_text

# The match starts at the type, since a logger's prefix may have a timestamp or a request id.
_NAMED_EXCEPTION = re.compile(
    r"(?<![\w.])(?=[\w.]*+(?:(?<=Error)|(?<=Exception)))[\w.]++(?: \[\w++\])?(?:: .*|\(['\"].*|$)", re.MULTILINE
)
# A Python exception's type may have any name, such as `DoesNotExist`.
_TRACEBACK_END = re.compile(r"^Traceback \(most recent call last\):\n(?: .*+\n)++(\w.*)", re.MULTILINE)


def find_exception_lines(output: str) -> set[str]:
    """The type and message of each exception in `output`, and OMISSION_MARKER if `output` was cut."""
    lines = {*_NAMED_EXCEPTION.findall(output), *_TRACEBACK_END.findall(output)}
    if has_omitted_text(output):
        lines.add(OMISSION_MARKER)
    return lines
