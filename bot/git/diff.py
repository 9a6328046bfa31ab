"""What changed, line by line."""

import re
from bisect import bisect_right
from codecs import escape_decode
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import Literal, get_args

from bot.git.repository import Repository

# Spelt out, because a user's settings could change any of these.
OPTIONS = (
    *("--patch", "--unified=0", "--inter-hunk-context=0", "--find-renames", "--no-color", "--no-ext-diff"),
    *("--no-textconv", "--no-relative", "--submodule=short", "--src-prefix=a/", "--dst-prefix=b/"),
)

_HUNK = re.compile(r"\n@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@ ?(.*)")
_RENAME = re.compile(r"\nrename from (.+)\nrename to (.+)")
_NAME = re.compile(r"""\b(\w++) ?(?=\()|\((["'`])(.{1,500}?)\2""")  # of a function, or the title that a call is given

Side = Literal["old", "new"]


@dataclass(frozen=True)
class Hunk:
    old: range
    new: range
    heading: str  # the line that opens the enclosing function, as far as git can tell
    text: str  # the removed and added lines, with their signs

    @cached_property
    def lines(self) -> dict[Side, list[str]]:
        return {"old": re.findall(r"\n-(.*)", self.text), "new": re.findall(r"\n\+(.*)", self.text)}

    def source(self, line: int, side: Side) -> str:
        return self.lines[side][line - (self.old if side == "old" else self.new).start]


@dataclass(frozen=True)
class FileDiff:
    path: str
    old_path: str
    hunks: list[Hunk]
    created: bool = False

    def hunk_at(self, line: int, side: Side) -> Hunk | None:
        """The hunk that removes an old line, or adds a new one."""
        hunk = self._last_from(line, side)
        return hunk if hunk and line in getattr(hunk, side) else None

    def old_line(self, line: int) -> int | None:
        """Where `line` stood before, if it is not new."""
        hunk = self._last_from(line, "new")
        if self.created or (hunk and line in hunk.new):
            return None
        return line + hunk.old.stop - hunk.new.stop if hunk else line

    @cached_property
    def introduced(self) -> set[str]:
        """The functions and titles that added lines name, and removed lines do not."""
        old, new = (
            {
                name or title
                for hunk in self.hunks
                for line in hunk.lines[side]
                for name, _, title in _NAME.findall(line)
            }
            for side in get_args(Side)
        )
        return new - old

    def _last_from(self, line: int, side: Side) -> Hunk | None:
        after = bisect_right(self.hunks, line, key=attrgetter(f"{side}.start"))
        return self.hunks[after - 1] if after else None


def between(repository: Repository, old: str, new: str | None = None) -> list[FileDiff]:
    """The difference between two commits, or between one and the tracked files of the working tree."""
    command = ("diff-tree", "-r", *OPTIONS, old, new) if new else ("diff-index", *OPTIONS, old)
    return parse(repository.git(*command))


def parse(patch: str) -> list[FileDiff]:
    return [_file(part) for part in f"\n{patch}".split("\ndiff --git ")[1:]]


def _file(part: str) -> FileDiff:
    header, *pieces = _HUNK.split(part)
    hunks = [
        Hunk(_lines(old, old_count), _lines(new, new_count), heading, text)
        for old, old_count, new, new_count, heading, text in zip(*[iter(pieces)] * 6, strict=True)
    ]
    if renamed := _RENAME.search(header):
        return FileDiff(_unquoted(renamed[2]), _unquoted(renamed[1]), hunks)
    both = header.partition("\n")[0]  # `a/NAME b/NAME`, where NAME may hold spaces
    path = _unquoted(both[: len(both) // 2]).removeprefix("a/")
    return FileDiff(path, path, hunks, created="\nnew file mode " in header)


def _lines(start: str, count: str | None) -> range:
    first = int(start) + (count == "0")  # git numbers an empty side by the line before it
    return range(first, first + int(count or 1))


def _unquoted(name: str) -> str:
    return escape_decode(name[1:-1].encode())[0].decode(errors="replace") if name.startswith('"') else name
