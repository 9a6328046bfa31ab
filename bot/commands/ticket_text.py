"""What a failure's ticket says, as plain text."""

from typing import NamedTuple

from checks.report import Check, Failure, Report
from checks.text.cut import clip, clip_middle
from checks.text.redact import Redact

MAX_TITLE = 200
MAX_FACT = 500
MAX_LOG = 4_000
MAX_SUSPECTS = 3


class Text(NamedTuple):
    title: str
    facts: list[tuple[str, str]]
    log: str


def title(check: Check, failure: Failure, redact: Redact) -> str:
    first = redact(failure.message).strip().partition("\n")[0]
    return _line(f"{redact(failure.test or failure.file or check.name)}: {first}", MAX_TITLE)


def text(report: Report, check: Check, failure: Failure, redact: Redact) -> Text:
    """Secrets are taken out before anything is cut, as a part of one would not be recognised."""
    facts = [
        ("Change", report.change),
        ("Commit", report.commit),
        ("Check", f"{check.name} {check.variant}"),
        ("Test", failure.test),
        ("Rule", failure.rule),
        ("Place", failure.file and failure.file + (f":{failure.line}" if failure.line else "")),
        ("Verdict", failure.verdict),
        ("Evidence", failure.evidence.reason if failure.evidence else None),
        *(
            (f"Suspect ({each.confidence})", f"{each.sha[:7]} {each.subject}: {each.reason}")
            for each in failure.suspects[:MAX_SUSPECTS]
            if each.sha
        ),
        ("Failure", failure.id),
    ]
    log = redact("\n\n".join(filter(None, [failure.message, failure.detail or check.output]))).strip()
    shown = [(name, _line(redact(value), MAX_FACT)) for name, value in facts if value]
    return Text(title(check, failure, redact), shown, clip_middle(log, MAX_LOG).replace("\0", " "))


def _line(value: str, limit: int) -> str:
    return clip(" ".join(value.replace("\0", " ").split()), limit)
