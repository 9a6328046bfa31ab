"""What vitest and jest print alike."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import takewhile

_STACK_OR_SOURCE = re.compile(r"\s*+(?:at \S.*[\d)>]$|❯ |>? *+\d+ ?\|)")


def reason(block: Iterable[str]) -> str:
    """The error with its expected and received values: all that comes before the source and the stack."""
    lines = takewhile(lambda line: not _STACK_OR_SOURCE.match(line), block)
    return "\n".join(line for line in lines if line)


def tally(line: str) -> Counter[str]:
    """`2 failed | 1 passed` as counts by word."""
    return Counter({word: int(number) for number, word in re.findall(r"\b(\d{1,9}) ([a-z]+)", line)})
