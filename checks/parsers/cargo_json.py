"""cargo's `--message-format=json`, and rustc's own JSON."""

import re
from collections.abc import Iterable

from checks.parsers import incomplete
from checks.parsers.fixes import Edit, Text
from checks.parsers.frames import Place
from checks.parsers.node import Node
from checks.parsers.results import Results
from checks.report import Fix

_REASONS = ("compiler-message", "compiler-artifact", "build-script-executed", "build-finished")
_NOT_OURS = re.compile(r"<|/rustc/|.*[/\\](?:\.cargo|rustlib)[/\\]")


def recognises(record: Node) -> bool:
    return record["reason"].text in _REASONS or record.has("spans", "level", "children")


def parse(records: Iterable[Node], results: Results) -> bool:
    """A build that fails leaves the crates that depend on it unchecked, so it is never complete."""
    seen = set()
    built = failed = errors = False
    for record in records:
        if record["reason"].text == "build-finished":
            built = True
            failed |= not record["success"]
        found = record if record.has("spans") else record["message"]
        message, level = found["message"].text, found["level"].text
        failing = level.startswith("error")
        if not found["spans"] and (not failing or message.startswith("aborting due to ")):
            continue  # totals, and remarks on the build rather than the code
        span = _primary(found)
        file = span["file_name"].text
        place = Place(file, span["line_start"].number, span["column_start"].number) if file else None
        if (identity := (message, place, found["rendered"].text)) in seen:  # once for each target that holds the file
            continue
        seen.add(identity)
        errors |= failing
        results.diagnostic(
            message,
            place,
            severity="error" if failing else "warning",
            rule=found["code"]["code"].text,
            detail=found["rendered"].text.split("\n")[1:],
            fix=_fix(found, file, results),
        )
    if failed and not errors:
        results.unreadable("cargo's build failed, with no error from the compiler.")
    if failed:
        results.mark_incomplete(incomplete.COMPILER_ERRORS)
    return built and not failed


def _primary(found: Node) -> Node:
    """Inside another crate's macro, it is the call that can be changed."""
    span = next((span for span in found["spans"] if span["is_primary"]), found["spans"][0])
    while _NOT_OURS.match(span["file_name"].text) and span["expansion"]["span"]:
        span = span["expansion"]["span"]
    return span


def _fix(found: Node, file: str, results: Results) -> Fix | None:
    offered = (span for part in (found, *found["children"]) for span in part["spans"])
    spans = [span for span in offered if span["suggestion_applicability"].text == "MachineApplicable"]
    if {span["file_name"].text for span in spans} != {file}:
        return None
    quoted = "".join(line["text"].text + "\n" for line in spans[0]["text"])
    if quoted and len({(span["line_start"].number, span["line_end"].number) for span in spans}) == 1:
        text: Text | None = Text(quoted, "utf-32-le", spans[0]["line_start"].number or 1)
    else:
        text = results.source(file, "utf-32-le")
    return text.fix(_edit(span, text) for span in spans) if text else None


def _edit(span: Node, text: Text) -> Edit:
    start, end = (text.offset(span[f"line_{at}"].number, span[f"column_{at}"].number) for at in ("start", "end"))
    return Edit(start, end, span["suggested_replacement"].value)
