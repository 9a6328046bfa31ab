"""GitLab Code Quality, and the Code Climate issues that it comes from."""

from collections.abc import Iterable

from checks.parsers.frames import Place
from checks.parsers.node import Node
from checks.parsers.results import Results


def recognises(record: Node) -> bool:
    return record.has("description") and (record["location"].has("path") or record.has("fingerprint", "severity"))


def parse(records: Iterable[Node], results: Results) -> bool:
    for issue in records:
        if issue["type"].text.lower() not in ("", "issue"):
            continue
        location = issue["location"]
        file, begin = location["path"].text, location["positions"]["begin"]
        line = location["lines"]["begin"].number or begin["line"].number
        results.diagnostic(
            issue["description"].text,
            Place(file, line, begin["column"].number) if file else None,
            severity="warning" if issue["severity"].text.lower() in ("info", "minor") else "error",
            rule=issue["check_name"].text,
        )
    return True
