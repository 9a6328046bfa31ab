"""Which lines of a change can take a comment."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from checks.report import Failure, Report

_HEADER = re.compile(r"@@ -(\d+)\S* \+(\d+)\S* @@")

Hunk = Mapping[int, int | None]
"""The lines of the head that a hunk shows, each with its number in the old file. An added line has none."""


@dataclass(frozen=True)
class FileDiff:
    old_path: str
    hunks: Sequence[Hunk]

    def hunk(self, line: int) -> Hunk:
        """The hunk that shows `line`, or an empty one."""
        return next((hunk for hunk in self.hunks if line in hunk), {})


Diff = Mapping[str, FileDiff]
"""What the forge shows of each file, by its path in the head."""


def hunks(patch: str) -> list[Hunk]:
    """Reads one file's patch, which starts at its first `@@`."""
    found: list[dict[int, int | None]] = []
    old = new = 0
    for line in patch.split("\n"):
        if header := _HEADER.match(line):
            old, new = int(header[1]), int(header[2])
            found.append({})
        elif found and line.startswith("+"):
            found[-1][new] = None
            new += 1
        elif found and line.startswith(" "):
            found[-1][new] = old
            old, new = old + 1, new + 1
        elif line.startswith("-"):
            old += 1
    return list(found)


def head_line(report: Report, failure: Failure) -> int | None:
    """A failure's line in the change's head. CI often tests a merge, whose lines differ."""
    return failure.line if tested_head(report) else failure.head_line


def tested_head(report: Report) -> bool:
    return report.tested_commit in (None, report.commit)
