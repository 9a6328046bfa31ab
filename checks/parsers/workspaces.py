"""Untangles the output of pnpm and Turborepo, which run packages at once and prefix each line."""

import re
from collections.abc import Iterable, Iterator
from tempfile import TemporaryFile
from typing import IO

MOST_PACKAGES = 200  # each holds a file open

# A prefix counts only once the runner has announced it, so that ordinary output is never taken for one.
_ANNOUNCEMENTS = [
    re.compile(r"(?P<prefix>(?P<package>[\w@.][\w@./\\-]*+) [\w:.-]++)\$ "),
    re.compile(r"(?P<prefix>(?P<package>[\w@./-]++):\S+): cache (?:miss|hit|bypass)\b"),
]
_PREFIX = re.compile(r"(\S+?(?: \S+?)??):(?: |$)")


def by_package(lines: Iterable[str]) -> Iterator[tuple[str, Iterator[str]]]:
    """The lines with no prefix, then those of each package's script. Read each before asking for the next."""
    scripts: dict[str, tuple[str, IO[str]]] = {}
    try:
        yield "", _divert(lines, scripts)
        for package, spool in scripts.values():
            spool.seek(0)
            yield package, (line.removesuffix("\n") for line in spool)
    finally:
        for _, spool in scripts.values():
            spool.close()


def _announced(line: str) -> re.Match[str] | None:
    return next(filter(None, (shape.match(line, 0, 300) for shape in _ANNOUNCEMENTS)), None)


def _divert(lines: Iterable[str], scripts: dict[str, tuple[str, IO[str]]]) -> Iterator[str]:
    for line in lines:
        if scripts and (prefix := _PREFIX.match(line, 0, 300)) and prefix[1] in scripts:
            scripts[prefix[1]][1].write(line[prefix.end() :] + "\n")
        elif ("$ " in line or ": cache " in line) and len(scripts) < MOST_PACKAGES and (new := _announced(line)):
            if new["prefix"] not in scripts:
                scripts[new["prefix"]] = new["package"], TemporaryFile("w+", encoding="utf-8", newline="\n")  # noqa: SIM115
        else:
            yield line
