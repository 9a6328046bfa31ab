"""The globs of a recipe's `paths` and `reports`: `*`, `**`, `{a,b}`, and a leading `!` to leave out."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from itertools import groupby, takewhile
from pathlib import Path

from checks.errors import InputError

MAX_PATTERNS = 5000  # once braces are expanded


def any_match(patterns: Sequence[str], folder: str, files: Collection[str]) -> bool:
    """Whether `patterns`, relative to `folder`, match one of `files`. True if that cannot be decided.

    A pattern that matches a directory matches everything below it. A name in `files` with a trailing slash stands for
    every possible path below it.
    """
    import bracex

    try:
        expanded = [each for pattern in patterns for each in bracex.expand(pattern, True, MAX_PATTERNS)]
        rooted = [_root_pattern(pattern, folder) for pattern in expanded]
        return any(_match_group(included, excluded, files) for included, excluded in _group_patterns(rooted))
    except (InputError, bracex.ExpansionLimitException):  # to run a recipe is always safe
        return True


def _root_pattern(pattern: str, folder: str) -> str:
    from wcmatch import glob

    sign = "!" if pattern.startswith("!") else ""
    relative = pattern.removeprefix(sign).lstrip("/")
    depth = "**" if relative.startswith("*") and "/" not in pattern else ""  # `*.py` is any depth, as in git
    path = posixpath.normpath(posixpath.join(glob.escape(folder, unix=True), depth, relative))
    if path == ".":
        return f"{sign}**"
    return f"{sign}{path}"


def _group_patterns(patterns: Sequence[str]) -> Iterator[tuple[list[str], list[str]]]:
    """Each run of positive patterns, with the negations that restrict it: those after it, and any that come first."""
    leading = list(takewhile(_is_negation, patterns))
    if leading and len(leading) == len(patterns):
        yield ["**"], leading
    end = 0
    for negated, group in groupby(patterns, _is_negation):
        run = list(group)
        end += len(run)
        if not negated:
            yield run, [*leading, *filter(_is_negation, patterns[end:])]


def _is_negation(pattern: str) -> bool:
    return pattern.startswith("!")


def _match_group(included: list[str], excluded: list[str], files: Collection[str]) -> bool:
    if any(pattern.partition("/")[0] == ".." for pattern in included):  # git reports nothing outside the repository
        return True
    recursive = [each for pattern in included + excluded for each in (pattern, f"{pattern}/**")]
    if any(map(_compile(recursive), files)):
        return True
    # A pattern can match below a directory if its leading segments match that directory.
    directories = [file for file in files if file.endswith("/")]
    prefixes = [pattern[: slash.start()] for pattern in included for slash in re.finditer("/", pattern)]
    return bool(directories) and any(map(_compile(prefixes + recursive), directories))


def matcher(patterns: Sequence[str], folder: str) -> Callable[[str], bool]:
    """Tells whether `stamps` in `folder` would find a path, which is given from the top."""
    from wcmatch import glob

    rooted = []
    for pattern in patterns:
        sign = "!" if pattern.startswith("!") else ""
        rooted.append(sign + posixpath.normpath(posixpath.join(glob.escape(folder), pattern.removeprefix(sign))))
    return _compile(rooted)


def _compile(patterns: Sequence[str]) -> Callable[[str], bool]:
    from wcmatch import glob
    from wcmatch._wcparse import PatternLimitException

    try:
        return glob.compile(patterns, flags=_flags() | glob.FORCEUNIX, limit=MAX_PATTERNS).match
    except PatternLimitException:
        raise InputError(f"The globs expand to more than {MAX_PATTERNS} patterns. Use `*` for braces.") from None


def stamps(patterns: Sequence[str], folder: Path) -> dict[Path, tuple[int, int]]:
    """The files that match, in order, each with a stamp that differs once it has been written again."""
    if not patterns:
        return {}
    from wcmatch import glob

    found = {}
    for name in sorted(glob.glob(patterns, root_dir=folder, flags=_flags() | glob.NODIR, limit=0)):
        with suppress(OSError):
            stat = (file := (folder / name).resolve()).stat()
            found[file] = (stat.st_mtime_ns, stat.st_size)
    return found


def _flags() -> int:
    from wcmatch import glob

    return glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE | glob.NEGATE
