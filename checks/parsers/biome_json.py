"""biome's `json` and `json-pretty` reporters."""

from collections.abc import Iterable

from checks.parsers.frames import Place
from checks.parsers.node import Node
from checks.parsers.results import Results


def recognises(record: Node) -> bool:
    return (
        record["summary"].has("unchanged")
        or record["diagnostics"][0].has("category", "severity")
        or (record.has("diagnostics") and record["summary"].has("errors"))
    )


def parse(records: Iterable[Node], results: Results) -> bool:
    complete = [_report(report, results) for report in records]
    return all(complete)


def _report(report: Node, results: Results) -> bool:
    errors = 0
    for found in report["diagnostics"]:
        failing = found["severity"].text not in ("warning", "information", "info", "hint")
        errors += failing
        results.diagnostic(
            found["message"].text or found["description"].text,
            _place(found["location"]),
            severity="error" if failing else "warning",
            rule=found["category"].text,
        )
    summary = report["summary"]
    if not errors and summary["errors"].number:
        results.unreadable(f"biome counts {summary['errors'].number} errors, and does not say which.")
    return errors >= (summary["errors"].number or 0) and not summary["diagnosticsNotPrinted"]


def _place(location: Node) -> Place | None:
    file = location["path"].text or location["path"]["file"].text
    offset, source = location["span"][0].number, location["sourceCode"].text
    if file and source and offset is not None:  # older versions give a byte offset
        before = source.encode()[:offset].decode(errors="ignore")
        return Place(file, before.count("\n") + 1, len(before) - before.rfind("\n"))
    return Place(file, location["start"]["line"].number, location["start"]["column"].number) if file else None
