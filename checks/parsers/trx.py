"""TRX, the report of `dotnet test` and Visual Studio."""

from checks.parsers import dotnet
from checks.parsers.results import Results
from checks.parsers.source import Source
from checks.parsers.xml import Element, number, root_tag, walk
from checks.report import MAX_FAILURES

_RESULTS = frozenset({"UnitTestResult", "WebTestResult", "GenericTestResult", "ManualTestResult", "TestResult"})
_PASSED = frozenset({"Passed", "PassedButRunAborted", "Completed", "Warning"})
_NOT_RUN = frozenset({"NotExecuted", "NotRunnable", "Inconclusive", "Pending"})


def recognises(start: str) -> bool:
    return root_tag(start) == "TestRun"


def parse(source: Source, results: Results) -> None:
    run = _Run(results)
    if fault := walk(source.file, run.visit, texts=("Message", "StackTrace", "Text")):
        results.unreadable(fault)
    run.report()
    ended = run.outcome in (*_PASSED, "Failed") and not run.crash
    results.finish("trx", complete=not fault and ended and run.declared <= run.tests)


class _Run:
    """Failures wait for the end, because the classes of the tests are listed after their results."""

    def __init__(self, results: Results) -> None:
        self.results = results
        self.failed: list[Element] = []
        self.classes: dict[str, str] = {}
        self.tests = self.declared = self.declared_failures = self.failure_count = 0
        self.outcome = self.crash = ""

    def visit(self, element: Element, parent: Element) -> None:
        if element.tag in _RESULTS:
            self._result(element)
        elif element.tag == "TestMethod":
            self.classes[parent.get("id")] = element.get("className").partition(",")[0]
        elif element.tag == "Counters":
            self.declared = number(element.get("total"))
            self.declared_failures = sum(number(element.get(key)) for key in ("failed", "error", "timeout", "aborted"))
        elif element.tag == "ResultSummary":
            self.outcome = element.get("outcome")
        elif element.tag == "RunInfo" and element.get("outcome") == "Error":
            text = element.text("Text")
            if not text.rstrip().endswith("[FAIL]"):  # xUnit repeats each failed test here
                self.crash = self.crash or text

    def report(self) -> None:
        for result in self.failed:
            name, group = result.get("testName"), self.classes.get(result.get("testId"), "")
            message, stack = (result.text("Output", "ErrorInfo", part) for part in ("Message", "StackTrace"))
            name = name if name.startswith(group) else f"{group}.{name}"
            dotnet.failure(name, message or result.get("outcome"), stack, self.results)
        if not self.failed and self.outcome in ("Failed", "Error", "Aborted", "Timeout"):
            self.crash = self.crash or f"The run ended as {self.outcome}, and no test failed."
            dotnet.failure("", self.crash, "", self.results)
        else:
            self.results.count_undescribed("trx", max(self.declared_failures - self.failure_count, 0))

    def _result(self, result: Element) -> None:
        self.tests += 1
        if result.get("outcome") in _PASSED:
            self.results.count(passed=1)
        elif result.get("outcome") in _NOT_RUN:
            self.results.count(skipped=1)
        else:
            self.failure_count += 1
            if len(self.failed) < MAX_FAILURES:
                self.failed.append(result)
            else:
                self.results.count(failed=1)
