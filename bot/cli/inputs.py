"""The files and the checkout that `parse` and `explain` are pointed at."""

import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from bot.git import Repository
from checks.errors import InputError
from checks.paths import Paths


def readable(name: str, spare: Path) -> Path:
    """A file that can be read twice: a pipe is copied to `spare`."""
    file = Path(name)
    try:
        with sys.stdin.buffer if name == "-" else file.open("rb") as stream:
            if name != "-" and file.is_file():
                return file
            with spare.open("wb") as copy:
                shutil.copyfileobj(stream, copy)
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}. Give a file of tool output, or - for standard input.") from error
    return spare


def refuse_if_all_empty(names: Sequence[str], files: Sequence[Path]) -> None:
    if not any(file.stat().st_size for file in files):
        raise InputError(f"{names[0]} is empty. Some tools write to standard error: save that too, with 2>&1.")


def paths_under(root: str | None) -> Paths:
    if root and not Path(root).is_dir():  # the checkout of another machine
        return Paths(root)
    here = Path.cwd().resolve()
    repository = Repository.find(Path(root or here))
    top = Path(root or (repository.root if repository else here)).resolve()
    cwd = here.relative_to(top).as_posix() if here.is_relative_to(top) else ""
    return Paths(str(top), cwd, repository.files if repository and repository.root.resolve() == top else None)
