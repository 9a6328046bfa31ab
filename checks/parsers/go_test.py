"""The text of `go test`, with or without -v: one package after another."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from checks.parsers import incomplete
from checks.parsers.excerpt import Excerpt
from checks.parsers.frames import frames
from checks.parsers.results import Results
from checks.parsers.source import Source

_TURN = re.compile(r"=== (?P<event>RUN|PAUSE|CONT|NAME|ATTR|ARTIFACTS) *+(?P<test>\S*+)")
_RESULT = re.compile(r"(?P<indent> *+)--- (?P<outcome>PASS|FAIL|SKIP): (?P<test>\S++)(?: \([\d.]++ ?s\w*+\))?$")
_PACKAGE = re.compile(
    r"(?P<outcome>ok|FAIL|\?)[ \t]++(?P<name>\S++)[ \t]++"
    r"(?:[\d.]++s\b|\(cached\)|\[(?P<note>build failed|setup failed|no test files)\])"
)
_BETWEEN = re.compile(r"FAIL$|\t\S++\t++coverage: ")
_CRASH = ("panic: ", "fatal error: ")
_RACE_START = "WARNING: DATA RACE"
_RACE_END = "=" * 18
_TIMEOUT = "panic: test timed out after "
_TIMED_OUT = re.compile(r"\t\t(\S++) \(\d\S*\)$")
_LOGGED = re.compile(r"\s*+(?P<file>[^\s:]+\.go):(?P<line>\d{1,9}):(?: |$)")


def recognises(start: str) -> bool:
    return start == _RACE_START or _is_status_line(start)


def _is_status_line(line: str) -> bool:
    return bool(line.startswith(("=== RUN   ", _TIMEOUT)) or _RESULT.match(line) or _PACKAGE.match(line))


def parse(source: Source, results: Results) -> None:
    complete, awaits_verdict = True, False
    while (line := source.peek()) is not None:
        if _BETWEEN.match(line):
            awaits_verdict &= next(source) != "FAIL"
        elif recognises(line):
            package = _Package()
            for text in source.until(_is_status_line):  # without -v, race reports precede the first result
                package.collect_race_line(text)
            for text in source.until(_PACKAGE.match):
                package.read(text)
            end = _PACKAGE.match(next(source, ""))
            complete &= package.report(end, results)
            awaits_verdict |= bool(end and end["outcome"] == "FAIL" and not package.alone)
        else:
            break
    # A red run of several packages ends in a line of its own, and a log without that was cut.
    results.finish("go-test", complete=complete and not (awaits_verdict and line is None))


def failure(package: str, test: str, output: Sequence[str], results: Results, *, records: Sequence[str]) -> None:
    """Records one failed test from an excerpt of its output. Without a `test`, the package itself failed."""
    lines = _remove_status_lines(output)
    logged = [(index, match) for index, line in enumerate(lines) if (match := _LOGGED.match(line))]
    file, number, reason = None, None, lines
    if crash := next((line for line in lines if line.startswith(_CRASH)), None):
        file = next((frame.file for frame in frames(lines) if frame.file.endswith("_test.go")), None)
        reason = [crash.partition(" [recovered")[0]]
    elif logged:  # t.Log and t.Error print alike, and the last entry is the likeliest to be the error
        last, match = next((entry for entry in reversed(logged) if entry[1]["file"].endswith("_test.go")), logged[-1])
        file, number = _in_package(match["file"], package, results), int(match["line"])
        reason = [*lines[last:], *(entry.string for index, entry in logged if index < last)]
    said = (line[entry.end() :] if (entry := _LOGGED.match(line)) else line for line in reason)
    message = "\n".join(text for line in said if (text := line.strip()) and not text.startswith("Error Trace:"))
    name = " > ".join(filter(None, [package, test]))
    results.failed_test(
        name,
        message or "It failed with no output of its own.",
        lines,
        file=file,
        joiner=" > ",
        line=number,
        records=["\n".join(_remove_status_lines(record.split("\n"))) for record in records],
    )


def report_hook_output(package_lines: Sequence[str], results: Results) -> None:
    """Marks the check incomplete if TestMain printed after the tests of a failed package."""
    from checks.parsers.hook_output import find_go_hook_output  # a green run does not compile its patterns

    results.mark_hook_output("go test", find_go_hook_output(package_lines))


def _remove_status_lines(lines: Sequence[str]) -> list[str]:
    return [line for line in lines if not _TURN.match(line) and not _RESULT.match(line)]


def _in_package(file: str, package: str, results: Results) -> str:
    """Go prints a bare file name. The import path ends in the folder, so it is tried as another machine's path."""
    path = f"/{package}/{file}"
    return path if "/" not in file and results.place(path) != path else file


@dataclass
class _Package:
    output: defaultdict[str, Excerpt] = field(
        default_factory=lambda: defaultdict(Excerpt)
    )  # by test; "" is the package's own
    running: dict[str, bool] = field(default_factory=dict)  # false while paused
    failed: dict[str, list[Excerpt]] = field(default_factory=dict)
    headings: list[tuple[int, str]] = field(default_factory=list)  # the results that indented lines belong to
    crash: Excerpt = field(default_factory=Excerpt)
    # Without -v, nothing attributes a race report or an example's mismatch to its test.
    races: Excerpt = field(default_factory=Excerpt)
    in_race: bool = False
    mismatches: defaultdict[str, Excerpt] = field(default_factory=lambda: defaultdict(Excerpt))
    failed_example: str = ""
    final_lines: Excerpt = field(default_factory=Excerpt)  # from the line PASS or FAIL that ends the tests
    current: str = ""
    passed: int = 0
    skipped: int = 0
    ended: bool = False
    alone: bool = False  # `go test` was given no list of packages

    def read(self, line: str) -> None:
        if line in ("PASS", "FAIL"):
            self.ended, self.current, self.failed_example = True, "", ""
            self.final_lines.add_line(line)
        elif line.startswith("exit status "):
            self.alone = True
        elif turn := _TURN.match(line):
            self._go_on()
            self.current = turn["test"]
            self.headings.clear()
            if turn["event"] in ("RUN", "PAUSE", "CONT"):
                self.running[self.current] = turn["event"] != "PAUSE"
        elif result := _RESULT.match(line):
            self._go_on()
            self._result(result["test"], result["outcome"], len(result["indent"]))
        elif self.crash or line.startswith(_CRASH):
            self.crash.add_line(line)
        else:
            self._leave(len(line) - len(line.lstrip()))
            self.output[self.headings[-1][1] if self.headings else self.current].add_line(line)
            self.collect_race_line(line)
            if self.ended:
                self.final_lines.add_line(line)
            if self.failed_example:
                self.mismatches[self.failed_example].add_line(line)

    def collect_race_line(self, line: str) -> None:
        if self.in_race or line == _RACE_START:
            self.in_race = line != _RACE_END
            self.races.add_line(line)

    def report(self, end: re.Match[str] | None, results: Results) -> bool:
        """Returns whether the package's output reached its last line."""
        red = bool(end and end["outcome"] == "FAIL")
        if end and not red:  # whatever looked like a failure was printed by a test that passed
            self.failed.clear()
        elif red or self.crash:
            self._blame()
        results.count(passed=self.passed, skipped=self.skipped)
        name = end["name"] if end else ""
        racing = {test for test, parts in self.failed.items() if "race detected" in parts[0].get_full_text()}
        for test, parts in self.failed.items():
            output = [line for part in parts for line in part]
            records = [part.get_full_text() for part in (*parts, self.mismatches[test])]
            if test in racing or not racing:
                records.append(self.races.get_full_text())
            failure(name, test, output or ([end["note"]] if end and end["note"] else []), results, records=records)
        if red and self.crash:
            results.mark_incomplete(incomplete.GO_PANIC)
        elif red and (not self.ended or "" in self.failed):
            results.mark_incomplete(incomplete.GO_PACKAGE)
        elif red:
            report_hook_output(self.final_lines, results)
        return bool(end)

    def _go_on(self) -> None:
        """The run goes on, so what looked like its end was a test's output."""
        if self.crash:
            self.output[self.current].extend(self.crash.get_full_lines())
            self.crash = Excerpt()
        if self.ended:
            self.final_lines = Excerpt()
        self.ended, self.failed_example = False, ""

    def _result(self, test: str, outcome: str, indent: int) -> None:
        self._leave(indent)
        self.headings.append((indent, test))
        self.running.pop(test, None)
        self.current = ""
        self.passed += outcome == "PASS"
        self.skipped += outcome == "SKIP"
        output = self.output.pop(test, None)
        if outcome == "FAIL":
            parts = self.failed.setdefault(test, [output or Excerpt()])
            self.output[test] = parts[0]
            if test.startswith("Example"):
                self.failed_example = test

    def _leave(self, indent: int) -> None:
        while self.headings and self.headings[-1][0] >= indent:
            self.headings.pop()

    def _blame(self) -> None:
        """Gives a crash or an early exit to the tests that it stopped, or else to the package."""
        if self.crash and "[recovered" in self.crash[0] and self.headings:
            stopped = [self.headings[-1][1]]
        else:
            stopped = [match[1] for match in map(_TIMED_OUT.match, self.crash) if match]
            stopped = stopped or [test for test, active in self.running.items() if active]
        if not stopped and (self.crash or not self.failed or not self.ended):
            stopped = [""]
        for test in stopped:
            self.failed[test] = [self.output[test], self.crash]
