"""pytest's terminal output, at any verbosity and in any traceback style."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import dropwhile, islice, takewhile

from checks.parsers import incomplete
from checks.parsers.excerpt import OMISSION_MARKER, Excerpt, read_excerpt
from checks.parsers.frames import frames
from checks.parsers.pytest_arguments import find_indexed_arguments
from checks.parsers.results import Results
from checks.parsers.source import Source
from checks.report import MAX_FAILURES

MAX_RETAINED_SIZE = 32 << 20  # characters from the middle of all tracebacks, which wait for the summary

_COUNT = r"\d{1,9} (?:subtests )?(?:passed|failed|skipped|deselected|xfailed|xpassed|warnings?|errors?|rerun)"
_TOTALS = re.compile(rf"(?:=+ )?(no tests ran|{_COUNT}(?:, \d{{1,9}} [a-z ]+?)*) in [\d.]+(?:s| seconds)\b[ =():\w,]*$")
_PROGRESS = re.compile(r"(?:\S+\.py )?([.FEsxXRu,-]++) ++\[ *\d+%\]$")
_OPENING = re.compile(r"=+ (?:test session starts|FAILURES|ERRORS|short test summary info) =+$")
_CONFTEST = re.compile(r"\w+ while loading conftest '(.+)'\.$")
_SECTION = re.compile(r"=+ (\S.*) =+$")
_HEADING = re.compile(r"_+ (?!_ )(\S.*) _+$")
_CAPTURED = re.compile(r"-+ (?:Captured|generated|coverage)\b.* -+$")
_CAPTURED_STREAM = re.compile(r"-+ Captured (?P<stream>stdout|stderr|log) (?P<phase>\w+) -+$")
_STOPPED = re.compile(r"!+ .* !+$|INTERNALERROR>|\[gw\d+\] node down|(?:FAIL|ERROR:) (?:Required test c|C)overage")
_ENTRY = re.compile(r"(FAILED|ERROR|SUBFAILED)(?:[(\[].*?[)\]])? (?![(\[])(\S.*)")
_ONE_LINE = re.compile(r"((?:/|[A-Za-z]:\\)[^:]*\.py:\d+): (.+)")
_RERUN = re.compile(r"(?:\[gw\d+\] (?:\[[^]]*\] )?)?RERUN (\S.*)|(\S.*) RERUN\b")
_PHASE = re.compile(r"ERROR (?:at \w+ of|collecting) |\[doctest\] ")
_SUBTEST_TITLE = re.compile(r"[\w.]+(?:\[.*\])? [(\[]")
_ANY_START = re.compile("|".join(shape.pattern for shape in (_OPENING, _PROGRESS, _TOTALS, _CONFTEST)))


def recognises(start: str) -> bool:
    return bool(_ANY_START.match(start))


@dataclass
class _Record:
    """One report of a failure. The short summary gives its id, and the long part its title and traceback."""

    id: str = ""
    reason: str = ""
    title: str = ""
    trace: Excerpt = field(default_factory=Excerpt)
    output: Excerpt = field(default_factory=Excerpt)  # stdout and stderr of the phase that failed
    log: Excerpt = field(default_factory=Excerpt)  # of the same phase
    of_subtest: bool = False

    def get_full_text(self) -> str:
        """Only its title tells one subtest from another."""
        if _SUBTEST_TITLE.match(self.title):
            return f"{self.title}\n{self.trace.get_full_text()}"
        return self.trace.get_full_text()

    def get_phase(self) -> str:
        return self.title.split()[2] if self.title.startswith("ERROR at ") else "call"


@dataclass
class _Run:
    """`entries` and `blocks` each hold FAILURES and ERRORS apart."""

    entries: defaultdict[str, list[_Record]] = field(default_factory=lambda: defaultdict(list))
    blocks: defaultdict[str, list[_Record]] = field(default_factory=lambda: defaultdict(list))
    totals: Counter[str] | None = None
    stop_reason: str = ""
    retained_size: int = 0
    output_size: int = 0
    open_output: Excerpt | None = None  # of the captured section that is being read
    width: int = 0  # of pytest's separators, from the first section of failures on
    hook_line: str = ""
    interleaved: bool = False
    rerun: set[str] = field(default_factory=set)
    recovered: int = 0


def parse(source: Source, results: Results) -> None:
    if conftest := _CONFTEST.match(source.peek() or ""):
        trace = read_excerpt(source.until(lambda line: not line))
        results.failed_test("", reason(trace), trace, file=conftest[1], joiner="::", records=[trace.get_full_text()])
        results.mark_incomplete(incomplete.PYTEST_CONFTEST)
        results.finish("pytest", complete=False)
        return

    run = _read(source)
    failures, errors = (list(_join(run.entries[kind], run.blocks[kind])) for kind in ("FAILURES", "ERRORS"))
    tests: defaultdict[str, list[_Record]] = defaultdict(list)
    for record in (*failures, *errors):
        tests[record.id].append(record)
    for records in tests.values():
        _report_test(records, results)

    totals = run.totals or Counter()
    # pytest also counts as passed a test whose teardown failed, or whose unittest subtests did.
    spoiled = {record.id for record in (*failures, *errors) if record.of_subtest or " at teardown " in record.title}
    spoiled -= {record.id for record in failures if not record.of_subtest}
    passed = max(totals["passed"] + totals["xpassed"] - len(spoiled), 0)
    flaky = min(passed, len(run.rerun - tests.keys()) or run.recovered or int(totals["rerun"] > 0 and not tests))
    unseen = totals["failed"] - len(failures), totals["error"] - len(errors)
    results.count(passed=passed - flaky, flaky=flaky, skipped=totals["skipped"] + totals["xfailed"])
    if run.stop_reason:
        results.mark_incomplete(run.stop_reason)
    if run.totals is None:
        results.mark_incomplete(incomplete.PYTEST_NO_TOTALS)
    results.count_undescribed("pytest", sum(unseen))
    results.mark_hook_output("pytest", run.hook_line)
    results.finish("pytest", complete=not any(unseen))


def _report_test(records: list[_Record], results: Results) -> None:
    """A test has a record for each failed subtest and phase. With --tb=line or --tb=no, a record has no title."""
    first = records[0]
    file, _, name = first.id.partition("::")
    message = _mismatch(first) or reason(first.trace) or first.reason or next(filter(None, first.trace), "")
    results.failed_test(
        name,
        message,
        first.trace,
        file=file or None,
        joiner="::",
        records=[record.get_full_text() for record in records],
        captured_output="\n".join(record.output.get_full_text() for record in records),
        captured_log="\n".join(record.log.get_full_text() for record in records),
        truncated=not all(record.title and record.trace for record in records),
        discriminator=find_indexed_arguments(name, first.trace.get_full_text()),
    )


def _get_stop_reason(line: str) -> str:
    if "during collection" in line:
        return incomplete.PYTEST_COLLECTION
    if "stopping after" in line:
        return incomplete.PYTEST_MAXFAIL
    if line.startswith(("FAIL", "ERROR:")):
        return incomplete.COVERAGE_THRESHOLD
    return incomplete.PYTEST_INTERRUPTED


def reason(trace: Sequence[str]) -> str:
    """The first line of the last exception in a traceback."""
    marked: list[str] = []
    native = previous = ""
    for line in trace:
        if line == "E" or line.startswith("E "):
            if previous != "E" and not previous.startswith("E "):
                marked.clear()
            marked.append(line[1:])
        elif previous.startswith("  ") and line[:1].isalpha() and "Traceback (most recent call last):" in trace[:3]:
            native = line
        previous = line
    return min(filter(str.strip, marked), key=lambda line: len(line) - len(line.lstrip()), default=native).strip()


def _mismatch(record: _Record) -> str:
    """What a doctest got. The numbered source above it shifts with every edit."""
    lines = record.trace if record.title.startswith("[doctest] ") else []
    said = dropwhile(lambda line: not line.startswith(("Expected", "Differences (", "UNEXPECTED EXCEPTION")), lines)
    return "\n".join(takewhile(lambda line: line and not line.startswith("Traceback "), said))


def _read(source: Source) -> _Run:
    run, section, headed = _Run(), "", False
    for line in source:
        if totals := _TOTALS.match(line):
            counts = (part.split(" ", 1) for part in totals[1].split(", ") if part[0].isdecimal())
            run.totals = Counter({word.removesuffix("s"): int(number) for number, word in counts})
            next_line = source.peek() or ""
            if _STOPPED.match(next_line):  # pytest.exit and KeyboardInterrupt may be reported after the totals
                run.stop_reason = run.stop_reason or _get_stop_reason(next_line)
            break
        if run.width:
            _read_report_line(line, section, run)
        elif line.startswith("=") and line.strip("= ") in ("FAILURES", "ERRORS"):
            from checks.parsers.hook_output import find_pytest_hook_output  # a green run does not compile its patterns

            run.width, run.hook_line = len(line), find_pytest_hook_output(list(source.recent_lines))
        else:
            source.recent_lines.append(line)
        if _STOPPED.match(line):
            run.stop_reason = run.stop_reason or _get_stop_reason(line)
        elif banner := _SECTION.match(line):
            if banner[1] == "test session starts" and section:  # a test ran pytest, or this run died and another began
                if not headed:
                    run.stop_reason = incomplete.PYTEST_INTERRUPTED
                for nested_line in source.until(_TOTALS.match):
                    _add_output_line(nested_line, run)
                next(source, None)
            elif not headed or banner[1].isupper() or "summary" in banner[1]:
                section, headed = banner[1], False
        elif section in ("FAILURES", "ERRORS"):
            blocks = run.blocks[section]
            if heading := _HEADING.match(line):
                trace, headed = read_excerpt(source.until(_ends_trace)), True
                run.retained_size += trace.middle_size
                if run.retained_size > MAX_RETAINED_SIZE:
                    trace.discard_middle()
                blocks.append(_Record(title=heading[1], trace=trace if len(blocks) < MAX_FAILURES else Excerpt()))
            elif not headed and (short := _ONE_LINE.match(line)):
                blocks.append(_Record(reason=short[2], trace=Excerpt([f"E   {short[2]}", f"{short[1]}:"])))
        elif section == "short test summary info" and (entry := _ENTRY.match(line)):
            record = _Record(*_split(entry[2]), of_subtest=entry[1] == "SUBFAILED")
            run.entries["ERRORS" if entry[1] == "ERROR" else "FAILURES"].append(record)
        elif "RERUN" in line and (rerun := _RERUN.match(line)):
            run.rerun.add(rerun[1] or rerun[2])
        elif line.startswith(("bringing up nodes", "created: ")):
            run.interleaved = True
        elif not run.interleaved and (progress := _PROGRESS.match(line)):
            run.recovered += progress[1].count("R.")
    return run


def _read_report_line(line: str, section: str, run: _Run) -> None:
    """Collects captured output, and notes a plugin's error section. A test's own separators have another width."""
    from checks.parsers.hook_output import is_pytest_error_section

    is_separator = len(line) == run.width and line.startswith(("=", "-", "!", "*")) and line[0] == line[-1]
    is_separator = is_separator and " " in line and "test session starts" not in line
    blocks = run.blocks.get(section)
    stream = _CAPTURED_STREAM.match(line)
    if stream and blocks and stream["phase"] == blocks[-1].get_phase():
        run.open_output = blocks[-1].log if stream["stream"] == "log" else blocks[-1].output
    elif is_separator or _CAPTURED.match(line) or _HEADING.match(line):
        run.open_output = None
    else:
        _add_output_line(line, run)
    if is_separator and is_pytest_error_section(line):
        run.hook_line = run.hook_line or line.strip("=-!* ")


def _add_output_line(line: str, run: _Run) -> None:
    if run.open_output is None:
        return
    run.output_size += len(line)
    if run.output_size <= MAX_RETAINED_SIZE:
        run.open_output.add_line(line)
    else:
        run.open_output.add_line(OMISSION_MARKER)
        run.open_output = None


def _ends_trace(line: str) -> bool:
    return any(shape.match(line) for shape in (_HEADING, _CAPTURED, _SECTION, _TOTALS, _STOPPED))


def _split(entry: str) -> tuple[str, str]:
    """The id and the reason. " - " parts them, but a parameter in brackets may hold it too."""
    start = entry.find("::") + 1 if re.match(r"(?:(?! - ).)*::|[^:]*\.py::", entry) else 0
    end = f"{entry} - ".index(" - ", start)
    if "[" in entry[start:end]:
        ends = [match.end() for match in islice(re.finditer(r"\](?= - |$)", entry), 20)] or [end]
        end = next((at for at in ends if entry.count("[", 0, at) == entry.count("]", 0, at)), ends[0])
    return entry[:end], entry[end + 3 :]


def _join(entries: list[_Record], blocks: list[_Record]) -> Iterator[_Record]:
    """pytest prints both in the same order, but options can leave out either, and a test can print a heading."""
    if not entries:
        for number, block in enumerate(blocks):
            block.id = _guess_id(block, number)
            yield block
        return
    titled: defaultdict[str, deque[_Record]] = defaultdict(deque)
    for block in blocks:
        titled[_PHASE.sub("", block.title) or block.reason].append(block)
    for number, entry in enumerate(entries):
        name, bracket, parameters = (entry.id.partition("::")[2] or entry.id).partition("[")
        namesakes = titled[name.replace("::", ".") + bracket + parameters] or titled[entry.reason]
        block = blocks[number] if len(blocks) == len(entries) else namesakes.popleft() if namesakes else entry
        entry.title, entry.trace, entry.output = block.title, block.trace, block.output
        entry.log = block.log
        yield entry


def _guess_id(block: _Record, number: int) -> str:
    """With no short summary, the outermost frame is the test's own."""
    title = _PHASE.sub("", block.title)
    if block.title.startswith("ERROR collecting "):
        return title
    name, bracket, parameters = re.sub(r"^([\w.]+) [(\[].*", r"\1", title).partition("[")  # less a subtest's label
    file = next((frame.file for frame in reversed(frames(block.trace))), "")
    return f"{file}::{name.replace('.', '::') or f'failure {number + 1}'}{bracket}{parameters}"
