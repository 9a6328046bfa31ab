"""Hands each file, or each stretch of a tool's output, to the parser that knows it."""

import re
from collections import deque
from collections.abc import Callable, Iterator
from functools import cache, partial
from importlib import import_module
from mmap import ACCESS_READ, mmap
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Protocol, cast

from checks.errors import InputError
from checks.parsers import LINTERS, RUNNERS, XML_REPORTS
from checks.parsers.json import LARGEST, TooLargeError
from checks.parsers.json_reports import JsonReports
from checks.parsers.results import Results
from checks.parsers.source import Source, as_utf8, read_lines, read_start
from checks.parsers.workspaces import by_package
from checks.paths import Paths

_JSON_TWINS = {"vitest": "jest-json", "cargo-test": "cargo-json"}  # any other's is its name and "-json"
_RUNNERS_WITH_LATE_TEARDOWN = ("pytest", "vitest", "jest", "tap")  # a global teardown prints after the totals
# Most lines open no run. This one look spares them a question from each of RUNNERS, and so must let all of theirs by.
_MAY_OPEN_A_RUN = re.compile(
    r" *+(?:[-=⎯?]|RUN|DEV|PASS|FAIL|ok\s|Test [FS]|panic: |[Rr]unning |Doc-tests|Diff in |Checking formatting"
    r"|WARNING: DATA|TAP v|no tests|\d++ [a-z]|\w++ while loading)"
)


class Parser(Protocol):
    def recognises(self, start: str) -> bool: ...
    def parse(self, source: Source, results: Results) -> None: ...


def read_file(file: Path, format: str | None, results: Results) -> bool:
    """Returns whether any parser knew the file."""
    runs, status = results.runs, file.stat()
    results.package, results.written = "", status.st_mtime
    unwanted = Results(Paths(""), redact=str) if format else results  # what tools other than `format` found

    def results_of(name: str) -> Results:
        return results if _wanted(name, format) else unwanted

    start = read_start(file)
    if start.lstrip().startswith("<") and (name := _recogniser(XML_REPORTS)(start)):
        _module(name).parse(Source(file, read_lines(file)), results_of(name))
    elif status.st_size > 2 or start:  # not empty, nor a bare UTF-16 mark
        with TemporaryDirectory() as folder:
            reports = _read_output(as_utf8(file, Path(folder, file.name)), results_of)
        if results.runs == runs and (reports.fault or reports.empty_list):  # JSON that names no format
            if reports.fault:
                results.unreadable(f"{file.name} {reports.fault}.")
            results.finish("json", complete=not reports.fault)

    rest = unwanted.check() if format else None
    known = results.runs > runs
    if not known or (rest and (rest.failed or (unwanted.runs and not rest.complete))):
        results.finish("generic", complete=False)
    return known


def _wanted(name: str, format: str | None) -> bool:
    """A tool's name stands for its JSON too. The names of linters stand for each other, as they do for text."""
    if format in LINTERS:
        return name.removesuffix("-json") in LINTERS or name in ("sarif", "rdjson", "code-quality", "checkstyle")
    return format is None or name in (format, _JSON_TWINS.get(format, f"{format}-json"))


def _read_output(file: Path, results_of: Callable[[str], Results]) -> JsonReports:
    """The JSON reports in the file, then the text round them."""
    with file.open("rb") as stream, mmap(stream.fileno(), 0, access=ACCESS_READ) as data:
        try:
            reports = JsonReports(data)
        except TooLargeError:
            why = f"{file.name} holds a JSON value of more than {LARGEST >> 20} MiB. Write several smaller reports."
            raise InputError(why) from None
        for name in reports.found:
            reports.read(name, file.name, results_of(name))
        if reports.found and reports.has_rest():
            with TemporaryDirectory() as folder:
                rest = Path(folder, file.name)
                with rest.open("wb") as copy:
                    reports.write_rest(copy)
                _read_text(rest, results_of, echoed="jest-json" in reports.found)
    if not reports.found:
        _read_text(file, results_of, echoed=False)
    return reports


def _read_text(file: Path, results_of: Callable[[str], Results], *, echoed: bool) -> None:
    """`echoed` says that the JSON of jest or vitest was read, which print the same run as text."""
    for package, lines in by_package(read_lines(file)):
        for name in (*RUNNERS, "diagnostics"):
            results_of(name).package = package
        source = Source(file, lines, partial(_read_package_lines, file, package))
        failed_runner = ""  # of the run that precedes the line
        while (line := source.peek()) is not None:
            runner = _runner_of(line)
            if not runner:
                _read_diagnostics(source, failed_runner, results_of)
                continue
            results = results_of(runner)
            if echoed and runner in ("jest", "vitest"):
                _read_echo(runner, source, results_of("jest-json"))
            else:
                _module(runner).parse(source, results)
            failed_runner = runner if results.tests_failed else ""
            source.recent_lines.clear()


def _read_package_lines(file: Path, package: str) -> Iterator[str]:
    for name, lines in by_package(read_lines(file)):
        if name == package:
            yield from lines
        else:
            deque(lines, 0)  # by_package finds the packages while their predecessors are read


def _read_diagnostics(source: Source, failed_runner: str, results_of: Callable[[str], Results]) -> None:
    """Reads up to the next run. Text that belongs to no other tool may come from a teardown of `failed_runner`."""
    results = results_of("diagnostics")
    run_count = results.runs
    _module("diagnostics").parse(Source(source.file, source.record_until(_runner_of)), results)
    if failed_runner not in _RUNNERS_WITH_LATE_TEARDOWN:
        return
    from checks.parsers import hook_output  # a green run does not compile its patterns

    has_diagnostics = results.runs > run_count
    if failed_runner == "pytest":
        line = hook_output.find_pytest_late_error(source.recent_lines, has_diagnostics=has_diagnostics)
    else:
        line = "" if has_diagnostics else hook_output.find_error_line(source.recent_lines)
    results_of(failed_runner).mark_hook_output(failed_runner, line)


def _read_echo(runner: str, source: Source, results: Results) -> None:
    echo = Results(Paths(""), redact=str)
    _module(runner).parse(source, echo)
    printed = echo.check()
    unseen = printed.summary.tests_failed - results.tests_failed
    results.count(failed=unseen)
    if unseen > 0 or not printed.complete:
        results.finish("generic", complete=False)


def _runner_of(line: str) -> str | None:
    return _recogniser(RUNNERS)(line) if _MAY_OPEN_A_RUN.match(line) or line.endswith("%]") else None


@cache
def _recogniser(names: tuple[str, ...]) -> Callable[[str], str | None]:
    tests = [(name, _module(name).recognises) for name in names]
    return lambda start: next((name for name, recognises in tests if recognises(start)), None)


@cache
def _module(name: str) -> Parser:
    return cast("Parser", import_module(f"checks.parsers.{name.replace('-', '_')}"))
