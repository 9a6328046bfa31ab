"""The JSON reporter of `dart test` and `flutter test`."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from checks.parsers.namesakes import Namesakes
from checks.parsers.node import Node
from checks.parsers.results import Results

_KEYS = {"start": "protocolVersion", "allSuites": "count", "suite": "suite", "group": "group", "testStart": "test"}
_FRAME = re.compile(r"^(\S+\.dart) (\d+:\d+) .*")


@dataclass
class _Test:
    start: Node
    file: str
    errors: list[Node] = field(default_factory=list)
    printed: list[str] = field(default_factory=list)
    done: Node | None = None

    def get_key(self) -> tuple[str, str]:
        return self.file, self.start["name"].text

    def has_failed(self) -> bool:
        return not self.done or self.done["result"].text != "success" or bool(self.errors)


def recognises(record: Node) -> bool:
    kind = record["type"].text
    return record.has("time", "success" if kind == "done" else _KEYS.get(kind, "testID")) or record.has(
        "protocolVersion", "runnerVersion"
    )


def parse(records: Iterable[Node], results: Results) -> bool:
    """Tests are counted at the end, since an error can come after its test is done."""
    suites: dict[int | None, str] = {}
    tests: dict[int | None, _Test] = {}
    complete, ended = True, False
    for event in records:
        kind = event["type"].text
        ended = kind == "done"
        if kind == "suite":
            suites[event["suite"]["id"].number] = event["suite"]["path"].text
        elif kind == "testStart":
            tests[event["test"]["id"].number] = _Test(event["test"], suites.get(event["test"]["suiteID"].number, ""))
        elif kind in ("start", "done"):
            failed = _report_all(tests.values(), results)
            complete &= event["success"].value is (not failed) if ended else not tests
            tests = {}
        elif test := tests.get(event["testID"].number):
            _note(event, test)
    _report_all(tests.values(), results)
    if not ended:
        results.unreadable("The report is cut off before the end of the run.")
    return complete and ended


def _note(event: Node, test: _Test) -> None:
    match event["type"].text:
        case "error":
            test.errors.append(event)
        case "print":
            test.printed.append(event["message"].text)
        case "testDone":
            test.done = event
            if event["result"].text == "success":  # any errors so far were those of earlier attempts
                test.errors.clear()


def _report_all(tests: Collection[_Test], results: Results) -> int:
    """Returns the number of failed tests."""
    namesakes = Namesakes((test.get_key(), test.has_failed()) for test in tests)
    return sum(_report(test, namesakes, results) for test in tests)


def _report(test: _Test, namesakes: Namesakes, results: Results) -> bool:
    """Whether it failed."""
    done = test.done
    if done and not test.has_failed():
        if not done["hidden"]:
            skipped = bool(done["skipped"])
            flaky = not skipped and any(text.startswith("Retry: ") for text in test.printed)
            results.count(passed=not (skipped or flaky), skipped=skipped, flaky=flaky)
        return False
    stack = (line for error in test.errors for line in error["stackTrace"].text.splitlines())
    trace = [*test.printed, *(_FRAME.sub(r"at \1:\2", line) for line in stack)]
    results.failed_test(
        test.start["name"].text,
        test.errors[0]["error"].text if test.errors else "It did not finish.",
        trace,
        file=test.file or None,
        joiner=" › ",
        line=(test.start["root_line"] or test.start["line"]).number,
        records=["\n".join(trace), *(error["error"].text for error in test.errors)],
        discriminator=namesakes.pop_discriminator(test.get_key()),
    )
    return True
