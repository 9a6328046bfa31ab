"""Turns a tool's edits into whole lines, which a review can offer as a suggestion. In doubt there is no fix."""

from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate
from typing import Literal, NamedTuple

from checks.report import Fix

Unit = Literal["utf-8", "utf-16-le", "utf-32-le"]  # what a tool counts: bytes, UTF-16 units or characters
WIDEST = 16_384  # bytes of source under one fix


class Edit(NamedTuple):
    """`text` replaces what is between two offsets. None is a position that the source does not have."""

    start: int | None
    end: int | None
    text: object


class Text:
    """A file's source, or its lines from `first` on."""

    def __init__(self, content: str, unit: Unit, first: int = 1) -> None:
        self._unit = unit
        self._first = first
        self._width = len("\n".encode(unit))
        self._content = content.encode(unit)
        self._lines = content.split("\n")
        self._starts = [0, *accumulate(len(line.encode(unit)) // self._width + 1 for line in self._lines)]
        self._size = self._starts[-1] - 1
        self._lines_agree = "\r" not in content.replace("\r\n", "")  # to some tools a lone CR ends a line

    def offset(self, line: int | None, column: int | None) -> int | None:
        """Both count from 1."""
        index = (line or 0) - self._first
        if not column or not 0 <= index < len(self._lines):
            return None
        offset = self._starts[index] + column - 1
        return offset if offset < self._starts[index + 1] else None

    def end_of(self, line: int | None) -> int | None:
        index = (line or 0) - self._first
        if not 0 <= index < len(self._lines):
            return None
        return self._starts[index + 1] - 1 - self._lines[index].endswith("\r")

    def fix(self, edits: Iterable[Edit]) -> Fix | None:
        spans = []
        for start, end, text in edits:
            if start is None or end is None or not isinstance(text, str) or not start <= end <= self._size:
                return None
            spans.append((start, end, text))
        if not (spans and self._size and self._lines_agree):
            return None
        spans.sort(key=lambda span: span[:2])
        first, last = self._line_at(spans[0][0]), self._line_at(spans[-1][1])
        new = self._edited(spans, first, last)
        if new is not None and last > first and spans[-1][1] == self._starts[last]:
            shorter = self._edited(spans, first, last - 1) or ""
            if shorter[-1:] in ("", "\n"):  # the edit ends with a line, and leaves the next alone
                new, last = shorter, last - 1
        if new is None or (new[-1:] not in ("", "\n") and last < len(self._lines) - 1):
            return None
        new = new.replace("\r\n", "\n")
        text = new.removesuffix("\n") + "\n" if new else ""
        return Fix(line=first + self._first, end_line=last + self._first, text=text)

    def _line_at(self, offset: int) -> int:
        return bisect_right(self._starts, min(offset, self._size - 1)) - 1

    def _edited(self, spans: list[tuple[int, int, str]], first: int, last: int) -> str | None:
        at, stop = self._starts[first], min(self._starts[last + 1], self._size)
        if (stop - at) * self._width > WIDEST:
            return None
        parts = []
        for start, end, text in [*spans, (stop, stop, "")]:
            if start < at:
                return None
            try:
                parts += [self._content[at * self._width : start * self._width].decode(self._unit), text]
            except UnicodeDecodeError:  # the offset is inside a character
                return None
            at = end
        return "".join(parts)
