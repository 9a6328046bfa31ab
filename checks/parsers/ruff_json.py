"""ruff's `json` and `json-lines` output."""

from collections.abc import Iterable

from checks.parsers.fixes import Edit, Text
from checks.parsers.frames import Place
from checks.parsers.node import Node
from checks.parsers.results import Results


def recognises(record: Node) -> bool:
    return record.has("code") and (
        record["location"].has("row") or record["end_location"].has("row") or record.has("cell")
    )


def parse(records: Iterable[Node], results: Results) -> bool:
    for found in records:
        file, start = found["filename"].text, found["location"]
        in_cell = bool(found["cell"])  # a notebook's rows are not lines of its file
        place = Place(file) if in_cell else Place(file, start["row"].number, start["column"].number)
        safe = found["fix"]["applicability"].text.lower() in ("safe", "automatic") and not in_cell
        text = results.source(file, "utf-32-le") if safe else None
        results.diagnostic(
            found["message"].text,
            place if file else None,
            severity="warning" if found["severity"].text in ("warning", "info") else "error",
            rule=found["code"].text or found["name"].text,
            fix=text.fix(_edit(edit, text) for edit in found["fix"]["edits"]) if text else None,
        )
    return True


def _edit(edit: Node, text: Text) -> Edit:
    start, end = (text.offset(edit[at]["row"].number, edit[at]["column"].number) for at in ("location", "end_location"))
    return Edit(start, end, edit["content"].value)
