"""Reads a folder that another process may be changing, without being led out of it."""

import os
import stat
import sys
from pathlib import Path
from typing import BinaryIO


def open_file(root: Path, file: Path) -> BinaryIO:
    """Raises OSError unless `file` is a regular file below `root`. A link that stays below `root` is followed."""
    root, file = Path(os.path.realpath(root)), Path(os.path.realpath(file))
    if not file.is_relative_to(root) or not file.is_file():
        raise FileNotFoundError(2, "It is not a regular file of the checkout", str(file))
    if sys.platform != "linux":  # no sandbox there, so whoever could swap the file could also read its target
        return file.open("rb")
    handle = os.open(file, os.O_PATH)  # names the file without opening it, which a FIFO or a device would notice
    try:
        held = Path(f"/proc/self/fd/{handle}")
        if held.readlink() != file or not stat.S_ISREG(os.fstat(handle).st_mode):
            raise FileNotFoundError(2, "It was replaced while it was read", str(file))
        return held.open("rb")
    finally:
        os.close(handle)


def read(root: Path, file: Path, limit: int) -> bytes:
    """At most `limit` bytes of what `open_file` allows."""
    with open_file(root, file) as stream:
        return stream.read(limit)
