"""Checkstyle XML, which many linters write."""

from checks.parsers.frames import Place
from checks.parsers.results import Results
from checks.parsers.source import Source
from checks.parsers.xml import Element, number, root_tag, walk


def recognises(start: str) -> bool:
    return root_tag(start) == "checkstyle"


def parse(source: Source, results: Results) -> None:
    crashed = False

    def visit(element: Element, parent: Element) -> None:
        nonlocal crashed
        if element.tag in ("error", "exception"):
            crashed |= element.tag == "exception"
            file, line, column = parent.get("name"), number(element.get("line")), number(element.get("column"))
            results.diagnostic(
                element.get("message") or element.text(),
                Place(file, line or None, column or None) if file else None,
                severity="error" if element.get("severity").lower() in ("error", "fatal", "") else "warning",
                rule=element.get("source") or None,
            )

    if fault := walk(source.file, visit, texts=("error", "exception")):
        results.unreadable(fault)
    results.finish("checkstyle", complete=not fault and not crashed)
