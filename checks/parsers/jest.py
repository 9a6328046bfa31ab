"""jest's default and verbose reporters."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from checks.parsers import incomplete
from checks.parsers.excerpt import read_excerpt
from checks.parsers.javascript import reason, tally
from checks.parsers.namesakes import ListedTest
from checks.parsers.results import Results
from checks.parsers.source import Source

_FILE = re.compile(r" ?(PASS|FAIL) {1,2}(\S.*\.(?:[cm]?[jt]sx?|vue|svelte))(?: \([\d.]+ ?m?s[^)]{0,40}\))?$")
_PROJECT = re.compile(r"([^\s/]+) {1,2}(\S.*)")
_HEADING = re.compile(r"  ● (\S.*)")
_LISTED = re.compile(r"( ++)(?:([✓✕√×○✎]) )?(.+?)(?: \(\d+ ?m?s\))?$")
_NOT_A_TEST = re.compile(r"Console$|Cannot log after tests are done|process\.exit called")
_NOT_LOADED = "Test suite failed to run"
_AFTERWORD = re.compile(r"Snapshots: |Time: |Ran all test suites|Seed: ")
_OTHER_FAULT = re.compile(r"Jest: .*(?:threshold|coverage data)", re.IGNORECASE)


def recognises(start: str) -> bool:
    return bool(_FILE.match(start)) or start.startswith("Test Suites: ")


def parse(source: Source, results: Results) -> None:
    suites: Counter[str] = Counter()
    tests: Counter[str] = Counter()
    file, project, failing = None, "", False
    suite = ""
    failed_suites = seen = 0
    for line in source:
        if header := _FILE.match(line):
            named = _PROJECT.match(header[2])
            project, file = (f" [{named[1]}]", named[2]) if named else ("", header[2])
            failing = header[1] == "FAIL"
            suite = header[2]
            failed_suites += failing
        elif failing and (heading := _HEADING.match(line)) and not _NOT_A_TEST.match(heading[1]):
            block = read_excerpt(source.until(_ends_block))
            records = [block.get_full_text()]
            while source.peek() == line:  # one test with several errors
                next(source)
                next_block = read_excerpt(source.until(_ends_block))
                records.append(next_block.get_full_text())
                block = read_excerpt([*block, *next_block])
            name = "" if heading[1] == _NOT_LOADED else heading[1]
            test = (name + project).lstrip()
            discriminator = source.get_namesakes(_list_tests).pop_discriminator((suite, name))
            results.failed_test(
                test, reason(block), block, file=file, joiner=" › ", records=records, discriminator=discriminator
            )
            seen += bool(name)
        elif line == "Summary of all failing tests" or line.startswith("::group::Errors thrown in"):  # all repeats
            source.skip(until=lambda line: line.startswith("Test Suites: "))
        elif line.startswith("Test Suites: "):
            suites = tally(line)
        elif suites and line.startswith("Tests: "):
            tests = tally(line)
            source.skip(until=lambda line: not _AFTERWORD.match(line))
            if not (source.peek() or "").startswith("Test Suites: "):
                break
            results.mark_incomplete(incomplete.STOPPED_EARLY.format(tool="jest"))  # --bail prints the totals twice
        elif _OTHER_FAULT.match(line):
            results.mark_incomplete(incomplete.COVERAGE_THRESHOLD)

    results.count(passed=tests["passed"], skipped=tests["skipped"] + tests["todo"])
    ran_all = "total" in tests and suites["failed"] + suites["passed"] + suites["skipped"] == suites["total"]
    if not ran_all:
        results.mark_incomplete(incomplete.STOPPED_EARLY.format(tool="jest"))
    results.count_undescribed("jest", tests["failed"] - seen)
    results.finish("jest", complete=failed_suites == suites["failed"])


def _list_tests(lines: Iterable[str]) -> Iterator[ListedTest]:
    """The verbose reporter lists a file's groups and tests between its header and the next empty line."""
    suite = ""
    groups: dict[int, str] = {}  # by indent
    for line in lines:
        if header := _FILE.match(line):
            suite, groups = header[2], {}
        elif suite and (entry := _LISTED.match(line)):
            indent, symbol, title = len(entry[1]), entry[2], entry[3]
            groups = {at: name for at, name in groups.items() if at < indent}
            if symbol:
                yield (suite, " › ".join([*groups.values(), title])), symbol in "✕×"
            else:
                groups[indent] = title
        else:
            suite = ""


def _ends_block(line: str) -> bool:
    return bool(line) and (not line.startswith("  ") or bool(_HEADING.match(line)))
