"""The directories of a local rerun, and their counterparts in the user's checkout."""

import os
import re
import shutil
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

MIRRORED_ANCESTOR_COUNT = 2
_MAX_TEXT_BYTES = 1 << 20


@dataclass(eq=False)
class Layout:
    original: Path  # the user's checkout
    original_home: Path
    scratch: Path  # holds everything that the rerun writes
    files: frozenset[str] = frozenset()  # of the rerun's checkout
    changed: frozenset[str] = frozenset()  # the files in which the original differs from it
    submodules: frozenset[str] = frozenset()  # of either checkout
    unversioned: tuple[str, ...] = ()  # the files and directories of the original that git does not track
    borrowed_node_modules: list[str] = field(default_factory=list)
    replacements: dict[str, str] = field(default_factory=dict)  # for paths outside the original, as recipes spell them

    @cached_property
    def checkout(self) -> Path:
        # Some tools name things after their directory, and some tests reach `../../name`.
        return self.scratch.joinpath("checkout", *self.original.parts[1:][-MIRRORED_ANCESTOR_COUNT:])

    @property
    def home(self) -> Path:
        return self.scratch / "home"

    @property
    def temporary_directory(self) -> Path:
        return self.scratch / "tmp"

    def to_rerun(self, text: str) -> str:
        """Points the paths in `text` at the rerun's checkout and its replacements."""
        return replace_paths(text, {**self.replacements, str(self.original): str(self.checkout)})

    def to_original(self, text: str) -> str:
        return text.replace(str(self.checkout), str(self.original))

    def get_checkout_name(self, path: str) -> str | None:
        """Returns an absolute `path` relative to the rerun's checkout, or None if it is elsewhere."""
        prefix = f"{self.checkout}/"
        return path.removeprefix(prefix) if path.startswith(prefix) else None

    def find_files(self, basename: str) -> list[Path]:
        """Returns the files of the rerun's checkout that have this name, in any directory."""
        names = [name for name in self.files if name.rpartition("/")[2] == basename]
        return [self.checkout / name for name in sorted(names)]


def replace_paths(text: str, replacements: dict[str, str]) -> str:
    """Replaces whole paths and leading directories, never a part of a name."""
    pattern = "|".join(map(re.escape, replacements))
    return re.sub(rf"(?<![\w.-])(?<![\w.-]/)(?:{pattern})(?![\w.-])", lambda match: replacements[match[0]], text)


def resolve_links(path: Path | str) -> Path:
    """Unlike Path.resolve before Python 3.13, it does not raise on a loop."""
    return Path(os.path.realpath(path))


def read_small_file(file: Path) -> str:
    """Returns no text for a missing, unreadable or large file."""
    with suppress(OSError):
        if file.is_file() and file.stat().st_size <= _MAX_TEXT_BYTES:
            return file.read_text(encoding="utf-8-sig", errors="replace")
    return ""


def copy_path(source: Path, target: Path) -> None:
    if source.is_dir():
        shutil.copytree(source, target, symlinks=True)
    else:
        shutil.copy(source, target)
