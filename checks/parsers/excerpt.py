"""Bounded storage for a failure's output: both ends for display, and the middle for its fingerprint."""

from collections import deque
from collections.abc import Iterable
from itertools import islice

from checks.parsers.source import LONGEST_LINE

KEPT_LINES = 200  # at each end
MAX_RECORD_SIZE = 1 << 20  # characters
OMISSION_MARKER = "[text omitted by whyred]"

# A line that was cut at LONGEST_LINE may have lost a prefix and trailing whitespace since.
_CUT_LINE_LENGTHS = range(LONGEST_LINE - 500, LONGEST_LINE + 500)


class Excerpt(list[str]):
    """The first and last lines of an output. `Failure.id` depends on exactly which lines these are."""

    # Class defaults, since an __init__ would run for every passing test.
    _middle: list[str] | None = None
    middle_size = 0

    def add_line(self, line: str) -> None:
        self.append(line)
        if len(self) > 3 * KEPT_LINES:
            for removed in self[KEPT_LINES:-KEPT_LINES]:
                self.add_middle_line(removed)
            del self[KEPT_LINES:-KEPT_LINES]

    def add_middle_line(self, line: str) -> None:
        if self._middle is None:
            self._middle = []
        if self.middle_size <= MAX_RECORD_SIZE:
            self.middle_size += len(line) + 1
            self._middle.append(line if self.middle_size <= MAX_RECORD_SIZE else OMISSION_MARKER)

    def discard_middle(self) -> None:
        if self._middle:
            self._middle = [OMISSION_MARKER]

    def get_full_lines(self) -> list[str]:
        return [*self[:KEPT_LINES], *(self._middle or ()), *self[KEPT_LINES:]]

    def get_full_text(self) -> str:
        return "\n".join(self.get_full_lines())


def read_excerpt(lines: Iterable[str]) -> Excerpt:
    """Consumes `lines`. The excerpt holds the first and the last KEPT_LINES."""
    rest = iter(lines)
    excerpt = Excerpt(islice(rest, KEPT_LINES))
    tail = deque(islice(rest, KEPT_LINES))
    for line in rest:
        tail.append(line)
        excerpt.add_middle_line(tail.popleft())
    excerpt.extend(tail)
    return excerpt


def has_omitted_text(text: str) -> bool:
    """Whether MAX_RECORD_SIZE or LONGEST_LINE cut the text."""
    if OMISSION_MARKER in text:
        return True
    return len(text) >= _CUT_LINE_LENGTHS.start and any(len(line) in _CUT_LINE_LENGTHS for line in text.split("\n"))
