"""Reduces a Python traceback, in pytest's styles or the interpreter's, to its statements and its errors."""

import re
from itertools import groupby
from textwrap import dedent

from checks.paths import is_library

_PYTHON_OUTPUT = re.compile(r'\.py:\d++:(?: |$)|File "[^"\n]++", line \d|^E   ', re.MULTILINE)
_DOCTEST = re.compile(r":\d++: (?:DocTestFailure|UnexpectedException)$", re.MULTILINE)
_DOCTEST_LINE_NUMBER = re.compile(r"^\d{3,}+\b", re.MULTILINE)
_GROUP_MARGIN = re.compile(r"^ *+\|(?: |$)", re.MULTILINE)
_FRAME = re.compile(
    r' *+File "(?P<native>[^"]++)", line \d++|(?![E>] )(?P<short>\S[^:]*+(?::\\[^:]*+)?):\d++: in \S++$'
)
_LOCATION = re.compile(r"(?![E>] )\S.*\.\w++:\d++:(?: \w++)? *+$")
_VARIABLE = re.compile(r"[\w@.]++ ++= ")
_IRRELEVANT_LINE = re.compile(
    r"(?:_ ){3,}+_?$|> ++available fixtures: |\[gw\d++\] \w++ -- Python |E ++\? [ \t^+-]*+$|\? [ \t^+-]*+$"
)
# pytest and unittest print the items under these headings in the iteration order of a set.
_UNORDERED_HEADING = re.compile(r"(?:Differing items|Extra items in the \w++ set|.*Items in the \w++ set but .*):$")
_SET = re.compile(r"\{('[^'\n]*+'(?:, '[^'\n]*+')++)\}")


def normalize_python_output(text: str) -> list[str]:
    """Each frame becomes `> statement`. Output of any other language is only split into lines."""
    if not _PYTHON_OUTPUT.search(text):
        return text.split("\n")
    if _DOCTEST.search(text):
        text = _DOCTEST_LINE_NUMBER.sub("", text)
    if "Exception Group Traceback" in text:
        text = _GROUP_MARGIN.sub("", text)
    if text.startswith(("def ", "async def ", "@")):  # JUnit XML strips the indent of a listing's first line
        text = f"    {text}"
    text = _SET.sub(_sort_set, text)
    lines = [line for line in text.split("\n") if not _IRRELEVANT_LINE.match(line)]
    lines = _reduce_long_frames(_reduce_short_frames(lines))
    return _sort_unordered_items(_remove_error_markers(lines))


def _reduce_short_frames(lines: list[str]) -> list[str]:
    """A short frame is a location, followed by its statement at a deeper indent."""
    kept = []
    frame_indent = None
    in_library = False
    for line in lines:
        indent = len(line) - len(line.lstrip())
        if frame := _FRAME.match(line):
            frame_indent = indent
            in_library = is_library(frame["native"] or frame["short"])
        elif frame_indent is None or indent <= frame_indent:
            frame_indent = None
            kept.append(line)
        elif not in_library and line.strip(" ^~"):
            kept.append(f"> {line.strip()}")
    return kept


def _reduce_long_frames(lines: list[str]) -> list[str]:
    """A long frame is its arguments, a listing, the statement, the error, the locals and the location."""
    kept: list[str] = []
    frame_start = 0
    for line in lines:
        if line.startswith(">   "):
            while len(kept) > frame_start and _is_listing_or_variable(kept[-1]):
                kept.pop()
            kept.append(f"> {line[1:].strip()}")
            frame_start = len(kept)
        elif frame_start and _LOCATION.match(line):
            variables = (index for index in range(frame_start, len(kept)) if _VARIABLE.match(kept[index]))
            del kept[next(variables, len(kept)) :]
            frame_start = len(kept)
        else:
            kept.append(line)
            if line.startswith("E "):
                frame_start = len(kept)
    return kept


def _is_listing_or_variable(line: str) -> bool:
    return not line or line.startswith("    ") or bool(_VARIABLE.match(line))


def _remove_error_markers(lines: list[str]) -> list[str]:
    """Also removes each error's margin, which follows the indentation of the failing statement."""
    kept: list[str] = []
    for is_error, block in groupby(lines, key=lambda line: line == "E" or line.startswith("E ")):
        if is_error:
            kept += dedent("\n".join(line[1:].rstrip() for line in block)).split("\n")
        else:
            kept += block
    return kept


def _sort_set(match: re.Match[str]) -> str:
    return "{" + ", ".join(sorted(match[1].split(", "))) + "}"


def _sort_unordered_items(lines: list[str]) -> list[str]:
    for heading_index, heading in enumerate(lines):
        if heading.endswith(":") and _UNORDERED_HEADING.match(heading.strip()):
            start = end = heading_index + 1
            while end < len(lines) and lines[end] and not lines[end].endswith(":"):
                end += 1
            lines[start:end] = sorted(lines[start:end])
    return lines
