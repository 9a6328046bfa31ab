"""vitest's default, verbose and dot reporters."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from checks.parsers import incomplete
from checks.parsers.excerpt import Excerpt, read_excerpt
from checks.parsers.frames import frames
from checks.parsers.javascript import reason, tally
from checks.parsers.namesakes import ListedTest
from checks.parsers.results import Results
from checks.parsers.source import Source

_OPENING = re.compile(r" *(?:RUN|DEV) +v\d+\.\d|⎯+ (?:Failed|Unhandled) | *Test Files  (?:\d|no tests)")
_SECTION = re.compile(r"⎯+ (Failed Suites|Failed Tests|Unhandled Errors|[A-Z][\w ]*[a-z])(?: \d+)? ⎯")
_FAIL = re.compile(r" ?FAIL  +(?:\|(?P<project>[^|]+)\| |(?P<label>\S+)  )?(?P<test>\S.*)")
_TOTAL = re.compile(r" *(Test Files|Tests|Errors)  (\d.*|no tests)")
_ORIGIN = re.compile(r'This error originated in "(.+?)" test file')
_RETRIED = re.compile(r" *✓ .*\(retry x\d+\)")
_LISTED_FILE = re.compile(r" [❯✓↓] ( *+\S.*) \(\d+ tests?\b")
_LISTED_GROUP = re.compile(r"(  ++)[❯✓↓] (.+) \(\d+\)$")
_LISTED_TEST = re.compile(r"( ++)([✓×]) ( *+\S.*?)(?: \d+ms)?(?: \(re(?:try|peat) x\d+\))*(?: \d+ MB heap used)?$")
_CONSOLE_HEADING = re.compile(r"[·x*-]*+std(?:out|err) \| (.+)")  # the dot reporter's marks may precede it
_AFTERWORD = re.compile(
    r"$|::error | *% Coverage|[^|:]*\|[^|]*\|"  # annotations repeat the failures
    r"|[ A-Za-z]{10}[a-z ]  \S"  # a performance hint, aligned with the totals
)


def recognises(start: str) -> bool:
    return bool(_OPENING.match(start))


def parse(source: Source, results: Results) -> None:
    totals: dict[str, str] = {}
    seen: Counter[str] = Counter()
    section, flaky = "", 0
    pending: list[tuple[str, list[Excerpt]]] = []  # headings and their blocks; the last may get more blocks
    failed_files: set[tuple[str, str]] = set()
    for line in source:
        if banner := _SECTION.match(line):
            section = banner[1]
            if section not in ("Failed Suites", "Failed Tests", "Unhandled Errors"):
                _report_pending(pending, source, results)
                _unhandled(section, read_excerpt(source.until(_ends_block)), results)
                seen["Errors"] += 1
        elif section and _FAIL.match(line):
            # Tests that fail alike share one block, and a test with several errors has a block for each.
            headings = [line, *source.until(lambda line: not _FAIL.match(line))]
            block = read_excerpt(source.until(_ends_block))
            if pending and headings == [pending[-1][0]]:
                pending[-1][1].append(block)
                continue
            _report_pending(pending, source, results)
            pending += [(heading, [block]) for heading in headings]
            seen[section] += len(headings)
            failed_files.update(_parse_heading(heading)[:2] for heading in headings)
        elif total := _TOTAL.match(line):
            totals[total[1]] = total[2]
        elif totals and line.lstrip().startswith("Duration "):
            source.skip(until=lambda line: not _AFTERWORD.match(line))
            break
        elif _RETRIED.match(line):
            flaky += 1
    _report_pending(pending, source, results)

    tests = tally(totals.get("Tests", ""))
    flaky = min(flaky, tests["passed"])
    unseen = tests["failed"] - seen["Failed Tests"], sum(tally(totals.get("Errors", "")).values()) - seen["Errors"]
    skipped = tests["skipped"] + tests["todo"]
    results.count(passed=tests["passed"] + tests["expected"] - flaky, flaky=flaky, skipped=skipped)
    ran_all = all(_adds_up(totals.get(row, "")) for row in ("Test Files", "Tests"))
    if not ran_all:
        results.mark_incomplete(incomplete.STOPPED_EARLY.format(tool="vitest"))
    results.count_undescribed("vitest", sum(unseen))
    if tally(totals.get("Test Files", ""))["failed"] > len(failed_files) + seen["Errors"]:
        results.mark_incomplete(incomplete.TOTALS_DISAGREE.format(tool="vitest"))
    results.finish("vitest", complete=not any(unseen))


def _ends_block(line: str) -> bool:
    return line.startswith("⎯") or bool(_FAIL.match(line) or _TOTAL.match(line))


def _adds_up(total: str) -> bool:
    """After --bail, the parts fall short of the number in brackets."""
    return total == "no tests" or total.endswith(f"({tally(total).total()})")


def _parse_heading(heading: str) -> tuple[str, str, str]:
    """The project, the file and the test's name."""
    match = _FAIL.match(heading)
    assert match
    file, _, name = match["test"].partition(" > ")
    return match["project"] or match["label"] or "", file.partition(" [ ")[0], name


def _list_tests(lines: Iterable[str]) -> Iterator[ListedTest]:
    """The default reporter lists the tests of a failed file below it. The verbose one puts the file on each line."""
    project = file = ""
    groups: dict[int, str] = {}  # by indent
    for line in lines:
        if listed_file := _LISTED_FILE.match(line):
            project, file, _ = _parse_heading(f"FAIL  {listed_file[1]}")
            groups = {}
            continue
        entry = _LISTED_GROUP.match(line) or _LISTED_TEST.match(line)
        if not entry:
            continue
        indent = len(entry[1])
        groups = {at: name for at, name in groups.items() if at < indent}
        if entry.re is _LISTED_GROUP:
            groups[indent] = entry[2]
        elif indent == 1:
            yield _parse_heading(f"FAIL  {entry[3]}"), entry[2] == "×"
        else:
            yield (project, file, " > ".join([*groups.values(), entry[3]])), entry[2] == "×"


def _read_console_exceptions(lines: Iterable[str]) -> dict[str, str]:
    """The exception lines in each test's console sections, by `file > name`."""
    from checks.fingerprint.exception_lines import find_exception_lines  # a green run does not compile its patterns

    exceptions: defaultdict[str, set[str]] = defaultdict(set)
    test = ""
    for line in lines:
        heading = _CONSOLE_HEADING.match(line)
        if heading:
            test = heading[1]
        elif test and any(pattern.match(line) for pattern in (_LISTED_FILE, _LISTED_TEST, _SECTION, _TOTAL)):
            test = ""
        elif test:
            exceptions[test] |= find_exception_lines(line)
    return {test: "\n".join(found) for test, found in exceptions.items()}


def _report_pending(pending: list[tuple[str, list[Excerpt]]], source: Source, results: Results) -> None:
    """Reports each test in `pending`, and clears it."""
    namesakes = source.get_namesakes(_list_tests)
    for heading, blocks in pending:
        project, file, name = _parse_heading(heading)
        console_output = source.get_console_output(_read_console_exceptions).get(f"{file} > {name}", "")
        discriminator = namesakes.pop_discriminator((project, file, name))
        if not discriminator and " > " in name:  # some versions list a test without its groups
            discriminator = namesakes.pop_discriminator((project, file, name.rpartition(" > ")[2]))
        if project:
            name = f"{name} [{project}]".lstrip()
        records = [block.get_full_text() for block in blocks]
        results.failed_test(
            name,
            reason(blocks[0]),
            blocks[0],
            file=file,
            joiner=" > ",
            records=records,
            captured_log=console_output,
            discriminator=discriminator,
        )
    pending.clear()


def _unhandled(kind: str, block: Excerpt, results: Results) -> None:
    origins = [match[1] for line in block if (match := _ORIGIN.match(line))]
    file = next(iter(origins or [frame.file for frame in frames(block)]), None)
    results.failed_test(kind, reason(block), block, file=file, joiner=" > ", records=[block.get_full_text()])
