"""The report files of a sandboxed recipe. They are parsed from copies, which no recipe can change."""

import os
import posixpath
import re
import stat
from collections.abc import Sequence
from pathlib import Path

from checks import confined, globs
from checks.errors import InputError
from checks.sandbox.folders import DEEPEST, TooDeepError, walk

MAX_BYTES = 256 << 20
MAX_FILES = 20_000


def stamps(patterns: Sequence[str], root: Path, folder: str) -> dict[Path, tuple[int, int]]:
    """As `globs.stamps` from `folder` of `root`, for the regular files below `root` alone."""
    starts = [
        re.split(r"[*?\[{\\]", posixpath.normpath(posixpath.join(folder, pattern)))[0]
        for pattern in patterns
        if not pattern.startswith("!")
    ]
    if not starts:
        return {}
    matches = globs.matcher(patterns, folder)
    try:
        found = {
            root / path: (status.st_mtime_ns, status.st_size)
            for path, status in walk(root, posixpath.commonprefix(starts))
            if stat.S_ISREG(status.st_mode) and matches(path)
        }
    except TooDeepError:
        raise InputError(f"The checkout is more than {DEEPEST} folders deep, so no report is read.") from None
    return dict(sorted(found.items()))


def copies(files: Sequence[Path], root: Path, to: Path) -> list[Path]:
    if len(files) > MAX_FILES:
        raise InputError(f"The command wrote more than {MAX_FILES} reports. Narrow `reports`.")
    room, made = MAX_BYTES, []
    for number, file in enumerate(files):
        copy = to / str(number) / file.name
        copy.parent.mkdir()
        try:
            with confined.open_file(root, file) as stream:
                status = os.fstat(stream.fileno())
                if (room := room - status.st_size) < 0:
                    raise InputError(f"The reports are larger than {MAX_BYTES >> 20} MiB together. Narrow `reports`.")
                copy.write_bytes(stream.read(status.st_size))
        except OSError as error:
            raise InputError(f"{file.name} cannot be read: {error.strerror}.") from None
        os.utime(copy, ns=(status.st_atime_ns, status.st_mtime_ns))  # a fix is only for a source older than its report
        made.append(copy)
    return made
