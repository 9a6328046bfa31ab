"""JUnit XML. Test cases are counted at any depth; the totals that suites declare are often wrong."""

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import takewhile

from checks.parsers import go_test, incomplete, pytest
from checks.parsers.excerpt import OMISSION_MARKER
from checks.parsers.frames import frames, own_file
from checks.parsers.namesakes import ListedTest, Namesakes
from checks.parsers.pytest_arguments import find_indexed_arguments
from checks.parsers.results import Results
from checks.parsers.source import Source
from checks.parsers.xml import KEPT_TEXT, Document, check_depth, number, root_tag
from checks.report import MAX_FAILURES
from checks.text.clean import clean

MAX_RETAINED_SIZE = 32 << 20  # characters of the records in a file that exceed KEPT_TEXT

_BATCH = 512
_NOT_RUN = frozenset({"disabled", "skipped", "skip", "notrun", "ignored", "pending"})
_FAILED = frozenset({"failed", "fail", "failure", "errored", "error"})
_SUITES = ("testsuites", "testsuite", "testrun")
_OUTPUT = ("system-out", "system-err")
_SCRIPT = re.compile(r"\.[cm]?[jt]sx?$")
_BROWSER = re.compile(r"(?:mobile |google |microsoft )?(?:chromium|chrome|firefox|webkit|safari|edge)", re.IGNORECASE)
_PYTEST_LOG_OR_HEADING = re.compile(
    r"^-++ Captured (?:Log -++$.*?(?=^-++ Captured Out |\Z)|(?:Out|Err) -++$)", re.MULTILINE | re.DOTALL
)
_GO = re.compile(r" *+(?:--- FAIL: |=== RUN )| *+\w++_test\.go:\d++: ")


def recognises(start: str) -> bool:
    return root_tag(start) in _SUITES


def parse(source: Source, results: Results) -> None:
    document = Document(source.file)
    reader = _Reader(document, results)
    fault = document.read(reader.start, reader.end)
    reader.close()
    if fault:
        results.unreadable(fault)
    results.finish("junit", complete=not fault)


@dataclass(slots=True)
class _Record:
    """One element that describes a failure, with all its text."""

    attributes: dict[str, str]
    text: str = ""


@dataclass(slots=True)
class _Failed:
    key: int
    case: dict[str, str]
    message: str = ""
    text: str = ""
    records: list[_Record] = field(default_factory=list)
    captured_output: str = ""
    captured_log: str = ""  # captured_output with pytest's log sections
    has_description: bool = False  # a failure or error element has text
    pass_count: int = 0  # of the suite, before this test
    discriminator: str = ""

    def add(self, message: str = "", text: str = "") -> None:
        """A test may fail in several ways, and a known one must not hide the rest."""
        if message and len(self.message) < KEPT_TEXT and message not in self.message:
            self.message = f"{self.message}\n{message}".lstrip()
        if text.strip() and len(self.text) < KEPT_TEXT:
            self.text += f"\n{text}" if self.text else text


@dataclass(slots=True)
class _Suite:
    attributes: dict[str, str]
    failures_before: int = 0
    recent: list[dict[str, str]] = field(default_factory=list)  # passes; most suites never need their keys
    keys: "array[int]" = field(default_factory=lambda: array("q"))  # of the passes before those
    failed: list[_Failed] = field(default_factory=list)
    last_failure: dict[int, int] = field(default_factory=dict)  # by key, how many passes came before it
    skipped: int = 0
    flaky: int = 0

    @property
    def passed(self) -> int:
        return len(self.keys) + len(self.recent)

    def compact(self) -> None:
        self.keys.extend(map(_key, self.recent))
        self.recent.clear()


class _Reader:
    """`start` and `end` run for every test, so a plain pass takes the shortest way through them."""

    def __init__(self, document: Document, results: Results) -> None:
        self.document, self.results = document, results
        self.suites = [_Suite({})]
        self.by_pytest = False
        self.has_run_id = False
        self.retained_size = 0
        self.output_size = 0
        self.failures_seen = 0
        self.depth = 0  # of every element but the outermost test case
        self.case: dict[str, str] | None = None
        self.case_depth = 0
        self.outcome = ""
        self.failure: _Failed | None = None

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "testcase" and self.case is None:
            self.case, self.case_depth = attributes, self.depth
            return
        self.depth += 1
        check_depth(self.depth)
        if tag in ("failure", "error"):
            self.failures_seen += 1
            self._add_record(attributes)
            self.document.capture()
        elif self.case is None:
            if tag in _SUITES:
                self.by_pytest |= attributes.get("name") in ("pytest", "pytest tests")
                self.has_run_id |= tag == "testsuites" and "id" in attributes
                self.suites.append(_Suite(attributes, self.failures_seen))
        elif tag == "skipped" and _is_ctest_failure(self.case, attributes):
            self._add_record(attributes)
        elif tag == "skipped":
            self.outcome = self.outcome or "skipped"
        elif tag in ("flakyFailure", "flakyError"):
            self.failures_seen += 1
            self.outcome = self.outcome or "flaky"
        elif tag in ("rerunFailure", "rerunError") and self.failure:
            self.failure.records.append(_Record(attributes))
        elif tag in _OUTPUT and self.failure:
            self.document.capture()

    def end(self, tag: str) -> None:
        case = self.case
        if case is not None and self.depth == self.case_depth:
            if not (self.outcome or "status" in case) or self._end_case(case):
                recent = self.suites[-1].recent
                recent.append(case)
                if len(recent) == _BATCH:
                    self.suites[-1].compact()
            self.case = None
            return
        self.depth -= 1
        if self.failure and tag in ("failure", "error", *_OUTPUT):
            self._add_captured_text(self.failure, is_output=tag in _OUTPUT)
            if case is None:  # the suite itself failed
                self._end_failure()
        elif case is None and tag in _SUITES:
            self._end_suite(self.suites.pop())

    def close(self) -> None:
        """Keeps what a cut-off file left open."""
        if self.failure:
            self._add_captured_text(self.failure, is_output=False)
        self._end_failure()
        while self.suites:
            self._end_suite(self.suites.pop())

    def _fail(self) -> _Failed:
        if not self.failure:
            case = self.case or {"name": self.suites[-1].attributes.get("name", "")}
            self.failure, self.outcome = _Failed(_key(case), case), "failed"
        return self.failure

    def _add_record(self, attributes: dict[str, str]) -> None:
        failure = self._fail()
        failure.add(message=attributes.get("message", ""))
        failure.records.append(_Record(attributes))

    def _add_captured_text(self, failure: _Failed, *, is_output: bool) -> None:
        text, full_text = self.document.captured()
        if is_output and failure.has_description:  # without one, as from CTest, the output is the reason
            self.output_size += len(full_text)
            if self.output_size > MAX_RETAINED_SIZE:
                full_text = OMISSION_MARKER
            failure.captured_log += full_text + "\n"
            failure.captured_output += _PYTEST_LOG_OR_HEADING.sub("", full_text) + "\n"
            return
        if len(full_text) > KEPT_TEXT:
            self.retained_size += len(full_text)
            if self.retained_size > MAX_RETAINED_SIZE:
                full_text = OMISSION_MARKER
        if is_output or not failure.records:
            failure.records.append(_Record({}))
        failure.records[-1].text = full_text
        if not (is_output and failure.text):
            failure.add(text=text)
        failure.has_description |= not is_output and bool(text.strip())

    def _end_case(self, case: dict[str, str]) -> bool:
        """Records any outcome but a plain pass, for which it returns True."""
        suite, status = self.suites[-1], case.get("status", "").lower()
        if status in _FAILED and not self.failure:
            self.failures_seen += 1
            self._fail()
        if self.failure:
            self._end_failure()
        elif self.outcome == "skipped" or status in _NOT_RUN:
            suite.skipped += 1
        elif self.outcome == "flaky":
            suite.flaky += 1
        else:
            return True
        self.outcome = ""
        return False

    def _end_failure(self) -> None:
        suite, failure = self.suites[-1], self.failure
        self.failure, self.outcome = None, ""
        if failure:
            suite.failed.append(failure if len(suite.failed) < 2 * MAX_FAILURES else _Failed(failure.key, {}))
            suite.failed[-1].pass_count = suite.passed
            suite.last_failure[failure.key] = suite.passed

    def _end_suite(self, suite: _Suite) -> None:
        declared = number(suite.attributes.get("failures")) + number(suite.attributes.get("errors"))
        passed, recovered, failed = _outcomes(suite, self.by_pytest)
        self.results.count(passed=passed, skipped=suite.skipped, flaky=suite.flaky + recovered)
        for failure in failed:
            self._report(failure, suite)
        undescribed_count = declared - (self.failures_seen - suite.failures_before)
        if undescribed_count > 0:
            self.failures_seen += undescribed_count  # the enclosing suites count them too
            message = f"The suite's totals count {undescribed_count} more failed than its test cases show."
            self.results.failed_test(suite.attributes.get("name", ""), message, (), file=None, joiner=" > ")
            self.results.mark_incomplete(incomplete.TOTALS_DISAGREE.format(tool="junit"))
        if self.by_pytest and failed:
            self._detect_pytest_stop(suite, failed, has_other_tests=bool(passed or recovered))

    def _detect_pytest_stop(self, suite: _Suite, failed: list[_Failed], *, has_other_tests: bool) -> None:
        messages = {failure.message for failure in failed}
        suite.compact()
        has_unfinished_test = _key({}) in suite.keys  # pytest names a test case only when its test ends
        if "internal error" in messages or has_unfinished_test:
            self.results.mark_incomplete(incomplete.PYTEST_INTERRUPTED)
        elif messages == {"collection failure"} and not has_other_tests:
            self.results.mark_incomplete(incomplete.PYTEST_COLLECTION)

    def _get_records(self, failure: _Failed, suite: _Suite) -> list[str]:
        """The text of each record, and whatever else tells this failure from another of the same name."""
        records = [_get_record_text(record, by_pytest=self.by_pytest) for record in failure.records]
        if self.by_pytest:
            return records
        qualified_name = " ".join(failure.case.get(key, "") for key in ("classname", "name", "file"))
        for parent in (*self.suites[2:], suite):  # the first two are the placeholder and the root element
            name = parent.attributes.get("name", "")
            if name not in qualified_name:
                records.append(f"suite {name}")
        if self._has_project_as_hostname(failure, suite):
            project = suite.attributes.get("hostname", "")
            if not any(f"[{project}] › " in record for record in records):
                records.append(f"project {project}")
        return records

    def _has_project_as_hostname(self, failure: _Failed, suite: _Suite) -> bool:
        """Playwright writes its project there, where other tools write the machine's name."""
        if _BROWSER.fullmatch(suite.attributes.get("hostname", "")):
            return True
        has_playwright_type = any(record.attributes.get("type") == "FAILURE" for record in failure.records)
        return bool(_SCRIPT.search(suite.attributes.get("name", ""))) and (self.has_run_id or has_playwright_type)

    def _report(self, failure: _Failed, suite: _Suite) -> None:
        trace = clean(failure.text or failure.message).split("\n")
        name, group = failure.case.get("name", ""), failure.case.get("classname", "")
        records = self._get_records(failure, suite)
        report_test = partial(
            self.results.failed_test,
            records=records,
            captured_output=failure.captured_output,
            captured_log=failure.captured_log,
        )
        if self.by_pytest:
            module, name = _node_id(group, name)
            message = pytest.reason(trace) or failure.message
            report_test(
                name, message, trace, file=module, joiner="::", discriminator=find_indexed_arguments(name, failure.text)
            )
            return
        if name.startswith(("Test", "Example", "Fuzz")) and any(map(_GO.match, trace)):
            go_test.failure(suite.attributes.get("name") or group, name, trace, self.results, records=records)
            if any(line.startswith("panic: ") for line in trace):
                self.results.mark_incomplete(incomplete.GO_PANIC)
            return
        named = group if _SCRIPT.search(group) else None
        file = failure.case.get("file") or suite.attributes.get("file") or named or own_file(group, trace)
        if group and group != file and not name.startswith(group):
            name = f"{group} > {name}"
        opening = takewhile(lambda line: not line.lstrip().startswith("at ") and not frames([line]), trace)
        message = failure.message or "\n".join(filter(None, opening)) or "\n".join(trace)
        line = number(failure.case.get("line")) or None
        report_test(name, message, trace, file=file, joiner=" > ", line=line, discriminator=failure.discriminator)


def _is_ctest_failure(case: dict[str, str], skipped: dict[str, str]) -> bool:
    """CTest writes a test that it could not start as skipped. For a requested skip, the message names the property."""
    if case.get("status") != "notrun" or case.get("classname") != case.get("name"):
        return False
    message = skipped.get("message", "")
    return bool(message) and not message.startswith(("SKIP_", "Disabled"))


def _get_record_text(record: _Record, *, by_pytest: bool) -> str:
    """The element's text, after its type and message unless the text repeats them."""
    text = clean(record.text)
    if by_pytest and text.strip():
        return text
    attributes = (clean(record.attributes.get(key, "")).strip() for key in ("type", "message"))
    return "\n".join([*(value for value in attributes if value not in text), text])


def _key(case: dict[str, str]) -> int:
    return hash((case.get("classname"), case.get("name"), case.get("file")))


def _outcomes(suite: _Suite, by_pytest: bool) -> tuple[int, int, list[_Failed]]:
    """How many tests passed at once, how many on a retry, and those that failed.

    Two tests may share a name. Records are attempts at one test only if pytest wrote them or the suite's total says so.
    """
    others = suite.skipped + suite.flaky
    declared = number(suite.attributes.get("tests"))
    if declared != suite.passed + len(suite.failed) + others:
        suite.compact()
        once, again = _repeats(suite)
        if by_pytest:  # it writes a failed attempt as an empty record, so no pass follows a failure
            return once, again, _merged(suite.failed)
        if declared == once + again + len(suite.last_failure) + others:
            recovered = {key for index, key in enumerate(suite.keys) if suite.last_failure.get(key, index + 1) <= index}
            return once, again + len(recovered), _merged([one for one in suite.failed if one.key not in recovered])
    if not by_pytest:
        namesakes = Namesakes(_list_tests(suite))
        for failure in suite.failed:
            failure.discriminator = namesakes.pop_discriminator(failure.key)
    return suite.passed, 0, _merged(suite.failed, by_line=not by_pytest)


def _list_tests(suite: _Suite) -> Iterator[ListedTest]:
    """The failed tests and their passed namesakes, in the order of the report."""
    suite.compact()
    start = 0
    for failure in suite.failed:
        yield from ((key, False) for key in suite.keys[start : failure.pass_count] if key in suite.last_failure)
        yield failure.key, True
        start = failure.pass_count
    yield from ((key, False) for key in suite.keys[start:] if key in suite.last_failure)


def _repeats(suite: _Suite) -> tuple[int, int]:
    """Of the names that never failed, how many have one record, and how many have more."""
    buckets: defaultdict[int, array[int]] = defaultdict(lambda: array("q"))  # counted apart, to save memory
    for key in suite.keys:
        buckets[key & 63].append(key)
    once = again = 0
    for bucket in buckets.values():
        times = [count for key, count in Counter(bucket).items() if key not in suite.last_failure]
        once += times.count(1)
        again += len(times) - times.count(1)
    return once, again


def _merged(failed: list[_Failed], *, by_line: bool = False) -> list[_Failed]:
    """One failure for each name. With `by_line`, namesakes are one test only if they declare the same line."""
    tests: dict[object, _Failed] = {}
    for index, one in enumerate(failed):
        line = one.case.get("line") or index if by_line else None
        first = tests.setdefault((one.key, line), one)
        if first is not one:
            first.add(one.message, one.text if by_line else "")
            first.discriminator += one.discriminator
            first.records += one.records
            first.captured_output += one.captured_output
            first.captured_log += one.captured_log
    return list(tests.values())


def _node_id(classname: str, name: str) -> tuple[str | None, str]:
    """`tests.test_cart.TestTotal` is the class TestTotal in tests/test_cart.py."""
    if not classname:  # a module that could not be collected
        return (name.replace(".", "/") + ".py" if name else None), ""
    module = classname.split(".")
    classes: list[str] = []
    while len(module) > 1 and module[-1][:1].isupper():
        classes.append(module.pop())
    return "/".join(module) + ".py", "::".join([*reversed(classes), name])
