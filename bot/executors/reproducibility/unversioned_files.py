"""The files outside version control that the change's run had, and that a rerun therefore needs."""

import os
import posixpath
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from checks.report import Check

# No test result depends on these: tool caches, reports of earlier runs, and the state of editors.
_CACHE_NAME = re.compile(
    r"__pycache__|\.(pytest|mypy|ruff|rumdl|import_linter|grimp)_cache|\.(hypothesis|tox|nox|benchmarks|pytype|pyre)"
    r"|\.(cache|turbo|nx|parcel-cache|vite|vitest|gradle|npm|pnpm-store|(es|style)lintcache|phpunit\..*cache)"
    r"|htmlcov|coverage|\.nyc_output|test-results|playwright-report|\.coverage(\..*)?|lcov\.info|cover(age)?\.(out|xml)"
    r"|junit[\w.-]*\.xml|.*\.(py[co]|log|tsbuildinfo|sw[op]|orig|rej|iml)|.*~"
    r"|\.(git|idea|vscode|zed|history|direnv|envrc|husky|DS_Store|python-version)|Thumbs\.db"
)
# `pip install .` leaves these behind, and nothing imports from them.
_SETUPTOOLS_BUILD_DIRECTORY = re.compile(r"(.*/)?build/(lib|(lib|temp|bdist|scripts)[.-][^/]+)")
_SQLITE_HEADER = b"SQLite format 3\0"
_MAX_COMPARED_BYTES = 16 << 20
_CLOCK_TOLERANCE_SECONDS = 0.05


@dataclass(frozen=True)
class TestedCheckout:
    """The checkout in which the change's recipes ran."""

    root: Path
    list_versioned_files: Callable[[], Collection[str]]
    initial_entries: Collection[str] = ()  # the unversioned files and directories from before the first recipe
    package_caches: Collection[Path] = ()
    parallel: bool = False

    def list_input_files(self, check: Check) -> list[str]:
        """Returns the unversioned files that may have existed when `check` started, without known caches."""
        if check.started_at is None:  # it comes from a stored Report
            return []
        finished_at = check.started_at + check.duration_ms / 1000 + _CLOCK_TOLERANCE_SECONDS
        versioned = self.list_versioned_files()
        versioned_directories = {"", *map(posixpath.dirname, versioned)}
        names = set()
        for name in self._walk_unversioned("", versioned):
            modified_at = _get_change_time(self.root / name)
            is_older = self.parallel or modified_at < check.started_at
            was_replaced_later = modified_at > finished_at and self.existed_initially(name)
            is_existing_directory = (self.root / name).is_dir() and self.existed_initially(name)
            if is_older or was_replaced_later or is_existing_directory:
                names.add(name)
            elif modified_at <= finished_at and posixpath.dirname(name) not in versioned_directories:
                names.add(_get_outermost_directory(name, versioned_directories))  # it may have been there, empty
        return sorted(names)

    def list_different_files(self, names: Sequence[str], other_root: Path) -> list[str]:
        """Compares text files and SQLite databases. Compiled output differs between any two builds."""
        different = []
        for name in names:
            content = _read_data_file(self.root, name)
            other_content = _read_data_file(other_root, name)
            if content is not None and other_content is not None and content != other_content:
                different.append(name)
        return different

    def existed_initially(self, name: str) -> bool:
        """Whether the file, or an unversioned directory that holds it, was there before the first recipe."""
        while name and name not in self.initial_entries:
            name = posixpath.dirname(name)
        return bool(name)

    def _walk_unversioned(self, directory: str, versioned: Collection[str]) -> Iterator[str]:
        """Yields files, and the directories that count as a whole. Symbolic links are not followed."""
        try:
            entries = list(os.scandir(self.root / directory))
        except OSError:
            yield directory
            return
        if not entries:
            yield directory
        if directory and {"CACHEDIR.TAG", ".rustc_info.json"} <= {entry.name for entry in entries}:
            yield from self._list_cargo_profiles(directory)
            return
        for entry in entries:
            name = posixpath.join(directory, entry.name)
            if name in versioned or _CACHE_NAME.fullmatch(entry.name) or self._is_dependency(name):
                continue
            if entry.is_dir(follow_symlinks=False) and entry.name != "node_modules":
                yield from self._walk_unversioned(name, versioned)
            else:
                yield name

    def _is_dependency(self, name: str) -> bool:
        path = self.root / name
        if _SETUPTOOLS_BUILD_DIRECTORY.fullmatch(name):
            return any(os.path.lexists(path.parent.parent / file) for file in ("pyproject.toml", "setup.py"))
        return path in self.package_caches or os.path.lexists(path / "pyvenv.cfg")

    def _list_cargo_profiles(self, target_directory: str) -> list[str]:
        """`target` is a cache for the profiles that the recipe builds. A test may run a program of another profile."""
        target = self.root / target_directory
        markers = [*target.glob("*/.fingerprint"), *target.glob("*/*/.fingerprint")]
        return [marker.parent.relative_to(self.root).as_posix() for marker in markers]


def is_cache(name: str) -> bool:
    return any(map(_CACHE_NAME.fullmatch, name.split("/")))


def list_missing_files(names: Sequence[str], root: Path) -> list[str]:
    return [name for name in names if not os.path.lexists(root / name)]


def _get_outermost_directory(name: str, versioned_directories: Collection[str]) -> str:
    """Returns the outermost ancestor of `name` that holds no versioned file of its own."""
    parent = posixpath.dirname(name)
    while parent and parent not in versioned_directories:
        name, parent = parent, posixpath.dirname(parent)
    return name


def _read_data_file(root: Path, name: str) -> bytes | None:
    """Returns the content without the path of `root`, or None for any other kind of file."""
    file = root / name
    if not file.is_file() or file.stat().st_size > _MAX_COMPARED_BYTES:
        return None
    content = file.read_bytes()
    if b"\0" in content and not content.startswith(_SQLITE_HEADER):
        return None
    return content.replace(bytes(root), b"")


def _get_change_time(path: Path) -> float:
    """Unlike the modification time, it is never preserved by a copy or an archive."""
    try:
        return path.lstat().st_ctime
    except OSError:
        return 0


def describe_missing_file(name: str) -> str:
    return f"the rerun lacks {name}, which git does not track; have `setup` or a recipe in `needs` create it"
