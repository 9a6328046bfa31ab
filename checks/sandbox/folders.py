"""Walks and deletes folders that a sandboxed command wrote."""

import os
import stat
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

DEEPEST = 100  # folders


class TooDeepError(Exception):
    pass


def walk(root: Path, towards: str = "") -> Iterator[tuple[str, os.stat_result]]:
    """All below `root` whose path can start with `towards`. No link is followed, and no folder can hide by its mode."""
    return _walk(None, str(root), "", towards)


def _walk(parent: int | None, name: str, path: str, towards: str) -> Iterator[tuple[str, os.stat_result]]:
    if path.count("/") > DEEPEST:
        raise TooDeepError
    with suppress(FileNotFoundError, NotADirectoryError, PermissionError), ExitStack() as stack:
        handle = os.open(name, os.O_PATH | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)
        stack.callback(os.close, handle)
        held, mode = Path(f"/proc/self/fd/{handle}"), os.fstat(handle).st_mode
        if not os.access(held, os.R_OK | os.X_OK):
            held.chmod(mode | stat.S_IRWXU)
            stack.callback(held.chmod, mode)
        for entry in stack.enter_context(os.scandir(held)):
            below = path + entry.name
            if below.startswith(towards) or towards.startswith(f"{below}/"):
                try:
                    status = entry.stat(follow_symlinks=False)
                except FileNotFoundError:
                    continue
                yield below, status
                if stat.S_ISDIR(status.st_mode):
                    yield from _walk(handle, entry.name, f"{below}/", towards)


def remove(folder: Path) -> None:
    """Deletes it whatever its modes and depth, once nothing runs in it. Raises OSError if something is left."""
    path = folder.absolute()
    if not path.is_symlink():
        subprocess.run(["chmod", "-R", "u+rwX", path], capture_output=True, check=False)
    if subprocess.run(["rm", "-rf", "--one-file-system", path], capture_output=True, check=False).returncode:
        raise OSError(f"{folder} cannot be deleted. Check that this user owns all of it.")
