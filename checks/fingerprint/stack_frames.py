"""Removes library frames from a stack trace, and directories and positions from the other frames."""

import re

from checks.parsers.frames import is_runtime_frame
from checks.paths import is_library

MAX_FRAME_LENGTH = 1_000

_POSITION = r"(?:\.[A-Za-z]\w{0,9}(?:\?[\w=&]*+)?|\bnode:[\w/]++):(?:line )?\d++"
_FRAME = re.compile(
    rf"(?:at|❯|#\d*+) .*{_POSITION}(?::\d++)?(?:\)|:in .*)?(?: \{{|,)?$"
    rf"|(?:(?:async |new )?\S++(?: \[as \S++\])? \(|async )?\S*{_POSITION}(?::\d++\)?|:in .*)$"  # TAP and Ruby
)
_FRAME_WITHOUT_SOURCE = re.compile(
    r"(?:at )?(?:async |new )?\S++ \((?:<anonymous>|native|index \d++)\)$|at (?:System\.|InvokeStub_)"
    r"|\.\.\. \d++ (?:more|common frames omitted|lines matching cause stack trace \.\.\.)$"
)
_RUST_FRAME = re.compile(r"\d++: ++\S|at \S")
_DIRECTORY = re.compile(r"(?<![^\s(])[^\s(]*[/\\]")
_LINE_AND_COLUMN = re.compile(r"(?:\?[\w=&]*+)?:(?:line )?\d++(?::\d++)?")
_WORD_SEPARATOR = re.compile(r"[ (]")


def normalize_frames(lines: list[str]) -> list[str]:
    """Frames lose their indentation. A Rust backtrace is removed whole, since it depends on RUST_BACKTRACE."""
    kept = []
    in_rust_backtrace = False
    for indented_line in lines:
        line = indented_line.strip()
        if line in ("stack backtrace:", "Stack backtrace:") or (in_rust_backtrace and _RUST_FRAME.match(line)):
            in_rust_backtrace = True
            continue
        in_rust_backtrace = False
        if is_runtime_frame(line) or _FRAME_WITHOUT_SOURCE.match(line):
            continue
        if ":" not in line or len(line) > MAX_FRAME_LENGTH or not _FRAME.match(line):
            kept.append(indented_line.rstrip())
        elif not any(map(is_library, filter(_LINE_AND_COLUMN.search, _WORD_SEPARATOR.split(line)))):
            kept.append(_LINE_AND_COLUMN.sub("", _DIRECTORY.sub("", line)).removesuffix(" {"))
    return kept
