"""Reads the git-ignored `.env` files that a recipe may load, so that their secrets can be redacted."""

import os
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from checks import confined

MAX_FILE_BYTES = 64 << 10
MAX_FILE_COUNT = 32
MAX_DEPTH = 2  # below the recipe's directory: `apps/web/.env.local`

_FILE_NAME = re.compile(r"\.env(?:[.-].+)?|.+\.env|\.envrc|\.flaskenv|\.dev\.vars")
_SKIPPED_DIRECTORIES = {"node_modules", "__pycache__", "venv", "target"}
_ASSIGNMENT = re.compile(
    r"""^[ \t]*(?:export[ \t]+)?(?P<name>[\w.-]+)[ \t]*(?:=|:[ ])[ \t]*
        (?:"(?P<double>(?:\\.|[^"\\])*+)"|'(?P<single>[^']*+)'|`(?P<backtick>[^`]*+)`|(?P<bare>[^\r\n]*))""",
    re.MULTILINE | re.VERBOSE,
)
_ESCAPES = {"n": "\n", '"': '"', "\\": "\\", "$": "$"}


def read_dotenv_files(
    root: Path, cwd: Path, list_files: Callable[[], Collection[str]], *, is_confined: bool = False
) -> Iterator[dict[str, str]]:
    """The variables of each such file in `cwd`, above it up to `root`, and up to MAX_DEPTH directories below it.

    Files in `list_files()` are left out: they are part of the change, and masking would hide what it changed.
    """
    if not cwd.is_relative_to(root):
        return
    candidates = [file for parent in cwd.parents if parent.is_relative_to(root) for file in _find_files(parent, 0)]
    candidates += _find_files(cwd, MAX_DEPTH)
    ignored = (file for file in candidates if file.relative_to(root).as_posix() not in list_files())
    for file in islice(ignored, MAX_FILE_COUNT):
        boundary = root if is_confined else file.resolve().parent  # a user's `.env` may link to a shared one
        try:
            content = confined.read(boundary, file, MAX_FILE_BYTES)
        except OSError:
            continue
        yield parse_dotenv(content.decode("utf-8-sig", errors="replace"))


def parse_dotenv(text: str) -> dict[str, str]:
    variables = {}
    for match in _ASSIGNMENT.finditer(text):
        if match["double"] is not None:
            value = re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[0]), match["double"])
        elif match["bare"] is not None:
            value = match["bare"].partition(" #")[0].strip()
        else:
            value = match["single"] or match["backtick"] or ""
        variables[match["name"]] = value
    return variables


def _find_files(directory: Path, max_depth: int) -> list[Path]:
    files, subdirectories = [], []
    with suppress(OSError), os.scandir(directory) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                if max_depth and not entry.name.startswith(".") and entry.name not in _SKIPPED_DIRECTORIES:
                    subdirectories.append(Path(entry))
            elif _FILE_NAME.fullmatch(entry.name) and os.path.isfile(entry):  # noqa: PTH113 (never raises)
                files.append(Path(entry))
    files.sort()
    for subdirectory in sorted(subdirectories):
        files += _find_files(subdirectory, max_depth - 1)
    return files
