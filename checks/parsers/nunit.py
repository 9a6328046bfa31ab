"""The XML reports of NUnit 2 and 3."""

from checks.parsers import dotnet
from checks.parsers.results import Results
from checks.parsers.source import Source
from checks.parsers.xml import Element, number, root_tag, walk

_ROOTS = ("test-run", "test-results", "test-suite")
_FAILED = frozenset({"Failed", "Failure", "Error", "Cancelled"})
_NOT_RUN = frozenset({"Skipped", "Ignored", "Inconclusive", "NotRunnable"})


def recognises(start: str) -> bool:
    return root_tag(start) in _ROOTS


def parse(source: Source, results: Results) -> None:
    run = _Run(results)
    if fault := walk(source.file, run.visit, texts=("message", "stack-trace")):
        results.unreadable(fault)
    elif run.declared_failures > run.failure_count:
        results.unreadable(
            f"{source.file.name} counts {run.declared_failures} failed, and describes {run.failure_count}."
        )
    results.finish("nunit", complete=not fault and run.complete)


class _Run:
    def __init__(self, results: Results) -> None:
        self.results = results
        self.tests = self.declared_failures = self.failure_count = 0
        self.complete = True
        self.explained: set[int] = set()  # the open elements that hold a failure, by identity

    def visit(self, element: Element, parent: Element) -> None:
        explained = id(element) in self.explained
        self.explained.discard(id(element))
        if element.tag == "test-case":
            explained = self._case(element)
        elif element.tag in _ROOTS:
            self.complete &= number(element.get("total")) <= self.tests
            declared = sum(number(element.get(key)) for key in ("failed", "failures", "errors", "invalid"))
            self.declared_failures = max(self.declared_failures, declared)
            # A fixture that broke in its teardown, or an assembly that did not load, may fail no test.
            broke = element.get("site") == "TearDown" or (not explained and element.get("site") != "Child")
            if broke and _failed(element) and "failure" in element.children:
                self._report(element)
                explained = True
        if "Cancelled" in (element.get("label"), element.get("result")):
            self.complete = False
        if explained:
            self.explained.add(id(parent))

    def _case(self, case: Element) -> bool:
        self.tests += 1
        if _failed(case):
            self._report(case)
            return True
        skipped = _skipped(case)
        self.results.count(passed=int(not skipped), skipped=int(skipped))
        return False

    def _report(self, element: Element) -> None:
        self.failure_count += 1
        message = element.text("failure", "message") or element.text("reason", "message")
        name = element.get("fullname") or element.get("name")
        dotnet.failure(name, message, element.text("failure", "stack-trace"), self.results)


def _skipped(element: Element) -> bool:
    return element.get("result") in _NOT_RUN or element.get("executed").lower() == "false"


def _failed(element: Element) -> bool:
    """Before 2.5, NUnit wrote only `success`."""
    return element.get("result") in _FAILED or (element.get("success").lower() == "false" and not _skipped(element))
