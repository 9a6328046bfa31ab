"""Reads a log of any size into a bounded number of clean, numbered lines."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from checks.text.clean import clean
from checks.text.redact import MASK

MAX_LINES = 40_000
MAX_BYTES = 6 << 20
BLOCK = 1 << 14
KEY_LINES = 120

# What makes a block of an oversized log worth reading. Literals, because they are found ten times as fast as a pattern.
_CLUES = (
    *(
        b"##[error]",
        b"exited with",
        b"after_script",
        b"FAIL",
        b"ERR",
        b"rror:",
        b"rror[",
        b"error ",
        b"ailed",
        b"ailure",
    ),
    *(b"Exception", b"Traceback", b"panic", b"atal", b"not ok", b"xpected", b"imed out", b"fault (", b"Killed"),
)
# GitLab's time and stream, Actions' time, and Jenkins' time.
_PREFIX = re.compile(
    r"^\ufeff?(?:\d{4}-\d\d-\d\dT[\d:.]{8,18}Z(?: [0-9a-f]{2}[OE][ +]| |(?=\r?$))|\[\d{4}-\d\d-\d\dT[\d:.]{8,18}Z\] )",
    re.MULTILINE,
)
_JENKINS_NOTE = re.compile(r"\x1b\[8mha:[^\x1b\n]*+")
_SECTION = re.compile(r"section_start:\d+:([\w.-]+)")
_BARE_MARKER = re.compile(r"(?:section_(?:start|end):\d+:|travis_(?:time|fold):)\S*$")
_KEY = re.compile(r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY")


class Line(NamedTuple):
    """`section` is the GitLab section that this line opens."""

    number: int
    text: str
    section: str = ""


class _Block(NamedTuple):
    offset: int
    first_line: int
    lines: int
    size: int
    clues: list[bytes]


def read(log: Path) -> list[Line]:
    """All the lines or, past the limits, those of the end and around the rarest signs of failure."""
    with log.open("rb") as file:
        lines: list[Line] = []
        for block in _worth_reading(list(_survey(file))):
            file.seek(block.offset)
            lines += _lines(_next_block(file), block.first_line)
        return lines


def texts(log: Path) -> Iterator[str]:
    """The whole log, a block at a time, without the runner's prefixes."""
    with log.open("rb") as file:
        while data := _next_block(file):
            yield clean(_unprefixed(data))


def _next_block(file: BinaryIO) -> bytes:
    """Ends neither inside a line nor inside a private key. A very long line loses its middle."""
    data = file.read(BLOCK)
    if data.rfind(b"-----BEGIN") > data.rfind(b"-----END"):
        data += file.read(BLOCK)
    data += file.readline(BLOCK)
    end = b""
    while not (end or data).endswith(b"\n") and (more := file.readline(BLOCK)):
        end = end[-BLOCK:] + more
    return data + end


def _survey(file: BinaryIO) -> Iterator[_Block]:
    offset, first_line = 0, 1
    while data := _next_block(file):
        count = data.count(b"\n")
        yield _Block(offset, first_line, count, len(data), [clue for clue in _CLUES if clue in data])
        offset, first_line = file.tell(), first_line + count


def _worth_reading(blocks: list[_Block]) -> list[_Block]:
    seen = Counter(clue for block in blocks for clue in block.clues)
    own = [0.0, *(sum(1 / seen[clue] for clue in block.clues) for block in blocks), 0.0]
    worth = [max(own[at] / 2, own[at + 1], own[at + 2] / 2) + 4 / (len(blocks) - at) for at in range(len(blocks))]
    kept, lines, size = [], 0, 0
    for _, block in sorted(zip(worth, blocks, strict=True), reverse=True):
        if lines >= MAX_LINES or size >= MAX_BYTES:
            break
        kept.append(block)
        lines, size = lines + block.lines, size + block.size
    return sorted(kept)


def _unprefixed(data: bytes) -> str:
    return _JENKINS_NOTE.sub("", _PREFIX.sub("", data.decode(errors="replace")))


def _lines(data: bytes, first: int) -> Iterator[Line]:
    raw = _unprefixed(data).removesuffix("\n")
    key_ends = 0
    for number, (source, text) in enumerate(zip(raw.split("\n"), clean(raw).split("\n"), strict=True), first):
        # Lines are redacted one by one, which would not recognise the body of a key.
        if "-----END" in text:
            key_ends = 0
        elif number < key_ends:
            text = MASK
        elif _KEY.search(text):
            key_ends = number + KEY_LINES
        section = _SECTION.search(source)
        yield Line(number, "" if _BARE_MARKER.match(text) else text.rstrip(), section[1] if section else "")
