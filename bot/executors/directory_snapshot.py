"""Removes what one run created, so that the next starts as clean as a CI job does."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

# Compilers and package managers validate the contents of these themselves, and recreating them is slow.
_KEPT_NAMES = frozenset({".git", "__pycache__", "node_modules", "go-build", "go", ".npm", ".cargo", "uv", "pip"})
_KEPT_DIRECTORY_MARKERS = ("pyvenv.cfg", ".rustc_info.json")


class DirectorySnapshot:
    def __init__(self, roots: Sequence[Path]) -> None:
        self._roots = roots
        self._paths = set(self._walk_entries())

    def remove_new_entries(self) -> None:
        for path in sorted(set(self._walk_entries()) - self._paths, reverse=True):  # children first
            with suppress(OSError):  # a directory stays if it holds a kept one
                if path.is_dir() and not path.is_symlink():
                    path.rmdir()
                else:
                    path.unlink()

    def _walk_entries(self) -> Iterator[Path]:
        for root in self._roots:
            for parent, directory_names, file_names in os.walk(root):
                directory_names[:] = [name for name in directory_names if not _is_kept(Path(parent, name))]
                yield from (Path(parent, name) for name in directory_names + file_names)


def _is_kept(directory: Path) -> bool:
    return directory.name in _KEPT_NAMES or any(os.path.lexists(directory / name) for name in _KEPT_DIRECTORY_MARKERS)
