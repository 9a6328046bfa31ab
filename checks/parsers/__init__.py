"""Reads tool output and report files into one Check.

A parser is a module with two functions:

    def recognises(start: str) -> bool
    def parse(source: Source, results: Results) -> None

An XML format is shown the start of a file, and reads all of it. A test runner is shown each line, and reads from the
one it knows to the end of its run. Whatever text is left goes to `diagnostics`.

A JSON format is shown an object, or the first of a list, wherever in a file it starts. It is then given all its objects
in that file, and returns whether the run was complete:

    def recognises(record: Node) -> bool
    def parse(records: Iterable[Node], results: Results) -> bool
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from checks.paths import Paths
    from checks.report import Check
    from checks.text.redact import Redact

XML_REPORTS = ("junit", "trx", "nunit", "xunit", "checkstyle")
JSON_REPORTS = (
    "go-test-json", "cargo-json", "eslint-json", "ruff-json", "biome-json", "jest-json",
    "sarif", "code-quality", "rdjson", "mocha-json", "rspec-json", "dart-json",
)  # fmt: skip
REPORTS = (*XML_REPORTS, *JSON_REPORTS)
RUNNERS = ("pytest", "vitest", "jest", "go-test", "cargo-test", "tap", "diff")
LINTERS = ("tsc", "biome", "eslint", "ruff", "mypy", "diagnostics")
FORMATS = (*REPORTS, *RUNNERS, *LINTERS, "generic")
UNKNOWN = "is cut off, or is in no report format that whyred knows"


class Reading(NamedTuple):
    check: Check
    faults: list[str]  # a sentence for each report that is cut off or malformed
    unknown: list[Path]  # the files in which no parser found anything


def read(files: Sequence[Path], paths: Paths, *, format: str | None = None, redact: Redact) -> Check:
    """One Check for all the files. Without a `format`, each is recognised by its content."""
    return examine(files, paths, format=format, redact=redact).check


def examine(files: Sequence[Path], paths: Paths, *, format: str | None = None, redact: Redact) -> Reading:
    """As `read`, and also says which files could not be read."""
    from checks.parsers.dispatch import read_file
    from checks.parsers.results import Results

    results, unknown = Results(paths, redact), []
    for file in files if format != "generic" else ():
        if not read_file(file, format, results):
            unknown.append(file)
    for file in unknown if len(files) > 1 else ():  # the others must not pass for the whole run
        if not file.stat().st_size:
            results.unreadable(f"{file.name} is cut off: it is empty.")
        elif not format:
            results.unreadable(f"{file.name} {UNKNOWN}.")
    return Reading(results.check(), results.faults, unknown)
