"""Finds the JSON values in a file, whatever text is round them, and reads what it can of a broken one."""

import re
from collections.abc import Iterator
from contextlib import suppress
from mmap import mmap
from typing import NamedTuple

from pydantic_core import from_json

LARGEST = 128 << 20
DEEPEST = 200

_OPENER = rb'(?:\x1b\[[\d;]{0,20}m){0,5}+(\{\s*+(?:"|\Z)|\[\s*+(?:[{\]]|\Z))'
_HERE = re.compile(rb"(?:\xef\xbb\xbf)?\s*+" + _OPENER)
_ON_A_LATER_LINE = re.compile(rb"\n" + _OPENER)
_TO_A_BRACKET = re.compile(rb'(?:[\s\d,:.eE+-]++|"(?:[^"\\\n]++|\\.)*+"|true|false|null|NaN)*+([\[{])?(?(1)|([\]}])?)')
_ESCAPES = re.compile(r"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..", re.IGNORECASE)
_POSITION = re.compile(r"line (\d+) column (\d+)$")
_CUT = "is cut off or is not valid JSON"


class TooLargeError(Exception):
    pass


class Value(NamedTuple):
    start: int
    end: int
    content: object
    fault: str = ""


def values(data: mmap, start: int, stop: int) -> Iterator[Value]:
    """Each object, or list of objects, that starts a line or follows another."""
    while opener := _HERE.match(data, start, stop) or _ON_A_LATER_LINE.search(data, start, stop):
        value = _value(data, opener.start(1), stop)
        yield value
        start = value.end


def _value(data: mmap, start: int, stop: int) -> Value:
    # Most values are one line. One that follows another on its line would make this look quadratic.
    if start <= 3 or data[start - 1] == ord("\n"):
        end = _line_end(data, start, stop)
        with suppress(ValueError):
            return Value(start, end, from_json(data[start:end]))
    end, fault = _extent(data, start, stop)
    # JavaScript writes half a surrogate pair as an escape, which is not Unicode.
    text = _ESCAPES.sub(lambda match: match[1] or r"\ufffd", data[start:end].decode(errors="replace")).encode()
    try:
        return Value(start, end, from_json(text, allow_partial=bool(fault)), fault)
    except ValueError as error:
        return Value(start, end, _before(error, text), fault or _CUT)


def _line_end(data: mmap, start: int, stop: int) -> int:
    end = data.find(b"\n", start, stop)
    end = stop if end < 0 else end
    if end - start > LARGEST:
        raise TooLargeError
    return end


def _extent(data: mmap, start: int, stop: int) -> tuple[int, str]:
    """Where the brackets close, or else where the text stops being JSON, and why."""
    depth = 0
    for step in _TO_A_BRACKET.finditer(data, start, stop):
        end = step.end()
        depth += 1 if step[1] else -1
        if end - start > LARGEST:
            raise TooLargeError
        if not step.lastindex or not 0 < depth <= DEEPEST:
            break
    if depth > DEEPEST:
        return _line_end(data, end, stop), f"is nested more than {DEEPEST} deep"
    if step.lastindex:
        return end, ""
    return _line_end(data, end, stop) if data[end : end + 1] == b'"' else end, _CUT


def _before(error: ValueError, text: bytes) -> object:
    """What can be read up to the place that the error names."""
    with suppress(ValueError):
        if position := _POSITION.search(str(error)):
            *above, line = text.split(b"\n")[: int(position[1])]
            return from_json(b"\n".join([*above, line[: max(int(position[2]) - 1, 0)]]), allow_partial=True)
    return None
