"""What earlier steps of the job derived from the change, and a rerun would inherit or lack."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from bot.executors.local.layout import Layout, read_small_file
from bot.executors.reproducibility.changed_files import is_documentation, is_manifest

_MIN_VALUE_LENGTH = 3
# The runner or the shell sets these, whatever the checkout holds.
_RUNNER_VARIABLE = re.compile(
    r"(GITHUB|GITLAB|GITEA|RUNNER|CI|ACTIONS|XDG|LC|PYENV|CONDA|SSH|npm)(_.*)?"
    r"|(OLD)?PWD|HOME|USER(NAME)?|LOGNAME|HOSTNAME|SHELL|(COLOR)?TERM.*|LANG(UAGE)?|PATH|TMPDIR|EDITOR|VISUAL|PAGER|_"
)
_COMMON_VALUE = re.compile(r"true|false|yes|off|none|null|auto|always|never|test|development|production", re.IGNORECASE)


def find_variable_doubts(layout: Layout, environ: Mapping[str, str]) -> Iterator[str]:
    """Yields each variable whose value is a literal that the change adds to a file, such as a version."""
    variables = {
        value: name
        for name, value in environ.items()
        if len(value) >= _MIN_VALUE_LENGTH and not (_RUNNER_VARIABLE.fullmatch(name) or _COMMON_VALUE.fullmatch(value))
    }
    for file_name in sorted(layout.changed):
        if is_documentation(file_name):
            continue
        new_text, old_text = read_small_file(layout.original / file_name), read_small_file(layout.checkout / file_name)
        for value, name in variables.items():
            if old_text and value in new_text and _has_literal(new_text, value) and not _has_literal(old_text, value):
                yield f"${name} may come from the change's {file_name}; have the recipe compute it"


def list_rewritten_files(root: Path, index: Path, tracked_files: Collection[str]) -> list[str]:
    """Returns the tracked files that were written after the checkout, even with the content that git has."""
    checked_out_at = index.stat().st_mtime_ns
    names = []
    for name in tracked_files:
        with suppress(OSError):
            if (root / name).lstat().st_mtime_ns > checked_out_at and not is_manifest(name):
                names.append(name)
    return names


def _has_literal(text: str, value: str) -> bool:
    return bool(re.search(rf"(^|[\"'`=:] *){re.escape(value)}( *$|[\"'`])", text, re.MULTILINE))
