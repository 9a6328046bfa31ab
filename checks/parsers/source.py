"""What a parser reads: a file, or a stretch of it, as clean lines."""

from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from shutil import copyfileobj
from typing import TextIO

from checks.parsers.namesakes import ListedTest, Namesakes
from checks.text.clean import clean

LONGEST_LINE = 32_768
BLOCK = 262_144
MAX_RECENT_LINES = 1_000


class Source:
    """Lines that can be read once, with a look at the next. A report format streams `file` instead."""

    def __init__(self, file: Path, lines: Iterable[str], reread: Callable[[], Iterable[str]] = tuple) -> None:
        """`reread` returns `lines` again, from the first."""
        self.file = file
        self._reread = reread
        self._namesakes: dict[object, Namesakes] = {}
        self._console_output: dict[object, dict[str, str]] = {}
        self._lines = iter(lines)
        self._ahead: list[str] = []
        self.recent_lines: deque[str] = deque(maxlen=MAX_RECENT_LINES)

    def __iter__(self) -> "Source":
        return self

    def __next__(self) -> str:
        return self._ahead.pop() if self._ahead else next(self._lines)

    def peek(self) -> str | None:
        if not self._ahead and (line := next(self._lines, None)) is not None:
            self._ahead.append(line)
        return self._ahead[0] if self._ahead else None

    def until(self, stops: Callable[[str], object]) -> Iterator[str]:
        """The lines before the one that `stops` accepts, which is left unread."""
        ahead, lines = self._ahead, self._lines
        while (line := ahead.pop() if ahead else next(lines, None)) is not None:
            if stops(line):
                ahead.append(line)
                return
            yield line

    def record_until(self, stops: Callable[[str], object]) -> Iterator[str]:
        """As `until`, and appends the lines to `recent_lines`."""
        for line in self.until(stops):
            self.recent_lines.append(line)
            yield line

    def get_namesakes(self, list_tests: Callable[[Iterable[str]], Iterator[ListedTest]]) -> Namesakes:
        """The tests that `list_tests` finds in a second pass over all the lines. Only a failure starts that pass."""
        if list_tests not in self._namesakes:
            self._namesakes[list_tests] = Namesakes(list_tests(self._reread()))
        return self._namesakes[list_tests]

    def get_console_output(self, read_console: Callable[[Iterable[str]], dict[str, str]]) -> dict[str, str]:
        """What `read_console` finds for each test in a second pass over all the lines, started only by a failure."""
        if read_console not in self._console_output:
            self._console_output[read_console] = read_console(self._reread())
        return self._console_output[read_console]

    def skip(self, until: Callable[[str], object]) -> None:
        deque(self.until(until), 0)


def read_start(file: Path) -> str:
    with _open(file) as stream:
        return clean(stream.read(LONGEST_LINE))


def read_lines(file: Path) -> Iterator[str]:
    return chain.from_iterable(_blocks(file))


def _blocks(file: Path) -> Iterator[list[str]]:
    """Cleaning many lines at once is several times quicker than cleaning each."""
    with _open(file) as stream:
        while block := stream.read(BLOCK):
            block += (rest := stream.readline(LONGEST_LINE))
            while rest and not rest.endswith("\n"):
                rest = stream.readline(BLOCK)
            yield [line[:LONGEST_LINE].rstrip() for line in clean(block.removesuffix("\n")).split("\n")]


def as_utf8(file: Path, spare: Path) -> Path:
    """For readers of bytes: the file itself, or a copy at `spare` if it is UTF-16."""
    if not _is_utf16(file):
        return file
    with _open(file) as stream, spare.open("w", encoding="utf-8", newline="") as copy:
        copyfileobj(stream, copy)
    return spare


def _open(file: Path) -> TextIO:
    return file.open(encoding="utf-16" if _is_utf16(file) else "utf-8", errors="replace", newline="\n")


def _is_utf16(file: Path) -> bool:
    """As `>` writes it in Windows PowerShell."""
    with file.open("rb") as stream:
        return stream.read(2) in (BOM_UTF16_LE, BOM_UTF16_BE)
