"""eslint's `json` and `json-with-metadata` formatters."""

from collections.abc import Iterable

from checks.parsers.fixes import Edit, Text
from checks.parsers.frames import Place
from checks.parsers.node import Node
from checks.parsers.results import Results


def recognises(record: Node) -> bool:
    return (record["results"][0] or record).has("filePath", "messages") or record["metadata"].has("rulesMeta")


def parse(records: Iterable[Node], results: Results) -> bool:
    files = (file for record in records for file in (record["results"] if record.has("results") else [record]))
    complete = [_file(file, results) for file in files]
    return all(complete)


def _file(report: Node, results: Results) -> bool:
    file, messages = report["filePath"].text, list(report["messages"])
    source = report["output"].text or report["source"].text  # after --fix, what remains is about `output`
    text = None
    if any(message["fix"] for message in messages):
        text = Text(source.removeprefix("\ufeff"), "utf-16-le") if source else results.source(file, "utf-16-le")
    for message in messages:
        fix = message["fix"]
        results.diagnostic(
            message["message"].text,
            Place(file, message["line"].number, message["column"].number) if file else None,
            severity="warning" if message["severity"].number == 1 else "error",
            rule=message["ruleId"].text,
            fix=text.fix([Edit(fix["range"][0].number, fix["range"][1].number, fix["text"].value)]) if text else None,
        )
    return len(messages) >= (report["errorCount"].number or 0) + (report["warningCount"].number or 0)
