"""reviewdog's diagnostic format: rdjson, and rdjsonl with one diagnostic a line."""

from collections.abc import Iterable

from checks.parsers.fixes import Edit, Text
from checks.parsers.frames import Place
from checks.parsers.node import Node
from checks.parsers.results import Results
from checks.report import Fix


def recognises(record: Node) -> bool:
    if record.has("diagnostics"):
        return (
            record["source"].has("name")
            or _is_diagnostic(record["diagnostics"][0])
            or record.value == {"diagnostics": []}
        )
    return _is_diagnostic(record)


def _is_diagnostic(record: Node) -> bool:
    return bool(record["message"].text and record["location"]["path"].text) and not record.has("category")


def parse(records: Iterable[Node], results: Results) -> bool:
    for record in records:
        for found in record["diagnostics"] if record.has("diagnostics") else [record]:
            file, start = found["location"]["path"].text, found["location"]["range"]["start"]
            level = (found["severity"] or record["severity"]).value
            text = results.source(file, "utf-8") if found["suggestions"] else None
            results.diagnostic(
                found["message"].text,
                Place(file, start["line"].number, start["column"].number) if file else None,
                severity="warning" if level in ("WARNING", "INFO", 2, 3) else "error",
                rule=found["code"]["value"].text,
                fix=_fix(found["suggestions"], text, results.source(file, "utf-32-le")) if text else None,
            )
    return True


def _fix(suggestions: Node, in_bytes: Text, in_characters: Text | None) -> Fix | None:
    """The format counts columns in bytes, and some tools that write it count characters. Both must agree."""
    fixes = [text.fix(_edit(each, text) for each in suggestions) for text in (in_bytes, in_characters) if text]
    return fixes[0] if fixes[0] == fixes[-1] else None


def _edit(suggestion: Node, text: Text) -> Edit:
    start, new = suggestion["range"]["start"], suggestion["text"].text
    end = suggestion["range"]["end"] or start
    if start["column"] or end["column"]:
        offsets = [text.offset(at["line"].number, at["column"].number or 1) for at in (start, end)]
        return Edit(offsets[0], offsets[1], new)
    first, last = text.offset(start["line"].number, 1), end["line"].number or 0  # without columns, whole lines
    return Edit(first, text.end_of(last) if new else text.offset(last + 1, 1), new)
