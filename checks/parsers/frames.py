"""Finds the places in a stack trace, whatever language wrote it."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import NamedTuple

from checks.paths import is_library, normalise


class Place(NamedTuple):
    """A path as printed, and a position counted from 1."""

    file: str
    line: int | None = None
    column: int | None = None

    @classmethod
    def of(cls, match: re.Match[str]) -> "Place":
        found = match.groupdict()
        file = found.get("java_package", "").replace(".", "/") + found["file"]
        return cls(file, int(found.get("line") or 0) or None, int(found.get("column") or 0) or None)


_FILE = r"(?P<file>(?:file:///?)?(?:[A-Za-z]:)?[^\s:][^:]*\.\w{1,10})"
_POSITION = r":(?P<line>\d{1,9})(?::(?P<column>\d{1,9}))?"

_CALLER_FIRST = [
    re.compile(r'(?:E |[ |])*+File "(?P<file>[^"]+)", line (?P<line>\d{1,9})'),  # Python
    re.compile(rf"(?![E>] |\s*+thread '){_FILE}{_POSITION}:(?: in \S+| [\w.]*)?$"),  # pytest
]
_CALLER_LAST = [
    re.compile(  # Java, whose folders follow its packages
        r"\s*+at (?:[^\s/(]*+/){0,2}(?P<java_package>(?:\w++\.(?=[\w$]++\.))*+)"
        r"[^\s(]++\((?P<file>[\w$]++\.java):(?P<line>\d{1,9})\)"
    ),
    re.compile(rf"\s*+at [^(]*+\({_FILE}{_POSITION}\)"),  # V8, the rest of the JVM
    re.compile(  # .NET, which translates "at", "in" and "line"
        rf"\s*+\w++ [^(]++\([^)]*+\)(?:\+\w++\(\))?(?: ?\[0x\w++\])? \w++ {_FILE}:(?:\w++ )?(?P<line>\d{{1,9}})\.?\s*+$"
    ),
    re.compile(rf"\t{_FILE}{_POSITION} \+0x"),  # Go
    re.compile(rf"\s*+(?:thread '[^']*+' (?:\(\d++\) )?)?panicked at (?:'.*', )?+{_FILE}{_POSITION}:?$"),  # Rust
    re.compile(rf"#\d++ [^(]++\({_FILE}{_POSITION}\)"),  # Dart
    re.compile(r"\s*+(?P<file>[^\s:]+\.dart) (?P<line>\d{1,9}):(?P<column>\d{1,9})\s"),  # Dart's test runner
    re.compile(rf"\s*+at (?:async )?{_FILE}{_POSITION}$"),
    re.compile(rf"\s*+❯ (?:(?:async |new )?[^\s/]++ )?{_FILE}{_POSITION}$"),  # vitest
    re.compile(rf"\s*+(?:# )?(?=\S+$|/|\S+:in ){_FILE}{_POSITION}(?::in .*)?$"),  # PHP, Ruby
]
_MAY_BE_A_FRAME = re.compile(r':\d|", line \d|:\w++ \d')
_RUNTIME = re.compile(
    r"\s*+at (?:/rustc/|(?:[^\s/(]*+/){0,2}(?:javax?|jdk|sun|junit|kotlin|scala"
    r"|org\.(?:junit|testng|gradle|scalatest|spockframework|apache\.maven\.surefire))\.)"
)
_TEST_FILE = re.compile(r"(?:\b|_)(?:tests?|specs?)(?:\b|_)|(?:Tests?|Specs?|IT)\.")


def frames(trace: Iterable[str]) -> list[Place]:
    """The frames outside libraries, the deepest first."""
    lines = [line for line in trace if _MAY_BE_A_FRAME.search(line) and not is_runtime_frame(line)]
    found = _matches(_CALLER_FIRST, reversed(lines)) + _matches(_CALLER_LAST, lines)
    return [place for place in found if not is_library(place.file)]


def is_runtime_frame(line: str) -> bool:
    """Whether the line is a frame of the Rust or JVM runtime, or of a JVM test framework."""
    return bool(_RUNTIME.match(line))


def own_file(classname: str, trace: Iterable[str]) -> str | None:
    """The file in the trace that is named after the test's class, else the outermost that is named like a test."""
    files = [frame.file for frame in frames(trace)]
    words = set(re.split(r"\W", classname)[-2:])
    named = (file for file in files if PurePosixPath(normalise(file)).stem in words)
    return next(named, None) or next(filter(_TEST_FILE.search, reversed(files)), None)


def _matches(shapes: list[re.Pattern[str]], lines: Iterable[str]) -> list[Place]:
    places = []
    for line in lines:
        for shape in shapes:
            if match := shape.match(line):
                places.append(Place.of(match))
                break
    return places
