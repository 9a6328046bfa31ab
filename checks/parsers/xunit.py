"""The XML reports of xUnit.net, versions 1 to 3."""

from collections import Counter

from checks.parsers import dotnet
from checks.parsers.results import Results
from checks.parsers.source import Source
from checks.parsers.xml import Element, number, root_tag, walk


def recognises(start: str) -> bool:
    root = root_tag(start)
    return root == "assemblies" or (root == "assembly" and " total=" in start)


def parse(source: Source, results: Results) -> None:
    tests: Counter[str] = Counter()

    def visit(element: Element, _parent: Element) -> None:
        if element.tag == "test":
            tests["read"] += 1
            if element.get("result") == "Pass":
                results.count(passed=1)
            elif element.get("result") in ("Skip", "NotRun"):
                results.count(skipped=1)
            else:
                tests["described"] += 1
                _failure(element, results)
        elif element.tag == "error" or (element.tag == "class" and "failure" in element.children):  # a fixture broke
            tests["described"] += 1
            _failure(element, results)
        elif element.tag == "assembly":
            tests["declared"] += number(element.get("total"))
            tests["failed"] += number(element.get("failed")) + number(element.get("errors"))

    if fault := walk(source.file, visit, texts=("message", "stack-trace")):
        results.unreadable(fault)
    results.count_undescribed("xunit", max(tests["failed"] - tests["described"], 0))
    results.finish("xunit", complete=not fault and tests["declared"] <= tests["read"])


def _failure(element: Element, results: Results) -> None:
    # Version 2 spells out line ends.
    message, stack = (element.text("failure", part).replace("\\r\\n", "\n") for part in ("message", "stack-trace"))
    name, group = element.get("name"), element.get("type")
    if element.tag == "test" and not name.startswith(group):
        name = f"{group}.{name}"
    file, line = element.get("source-file"), number(element.get("source-line"))
    error_type = element.children.get("failure", element).get("exception-type")
    dotnet.failure(name, message, stack, results, file=file, line=line, error_type=error_type)
