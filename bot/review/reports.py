"""Makes one Report, fit to be shown, out of those that were handed in."""

from collections.abc import Sequence
from functools import cache

from pydantic import ValidationError

from checks.errors import InputError
from checks.report import MAX_ATTACHMENT_CHARS, Report
from checks.text.redact import Redact

# Compared, never shown. A variable such as CACHE_KEY may well hold the commit.
_KEPT = {"status", "severity", "verdict", "confidence", "commit", "testedCommit"}


def merged(reports: Sequence[Report]) -> Report:
    commits = {(report.commit, report.tested_commit) for report in reports} - {(None, None)}
    if len(commits) > 1:
        names = ", ".join(sorted(str(tested or commit)[:7] for commit, tested in commits))
        raise InputError(f"The reports are of different commits ({names}). Publish those of one commit together.")
    return reports[0].model_copy(
        update={
            "ok": all(report.ok for report in reports),
            "run": max((report.run for report in reports if report.run), key=lambda run: run.attempt, default=None),
            "project": reports[0].project if len({report.project for report in reports}) == 1 else None,
            "checks": [check for report in reports for check in report.checks],
            "notes": list(dict.fromkeys(note for report in reports for note in report.notes)),
            "ticket_projects": sorted({key for report in reports for key in report.ticket_projects}),
        }
    )


def redacted(report: Report, redact: Redact) -> Report:
    """Secrets go before text is cut or escaped, after which they could not be recognised."""
    redact = cache(redact)

    def walk(value: object) -> object:
        if isinstance(value, dict):
            return {key: each if key in _KEPT else walk(each) for key, each in value.items()}
        if isinstance(value, list):
            return list(map(walk, value))
        return redact(value) if isinstance(value, str) else value

    safe = Report.model_validate(walk(report.without_attachments().model_dump()))
    for check, original in zip(safe.checks, report.checks, strict=True):
        check.attachments = [
            each.model_copy(update={"data": redact(each.data)[:MAX_ATTACHMENT_CHARS]})
            if each.media_type == "text/plain"
            else each  # base64 can look like a token
            for each in original.attachments
        ]
    return safe


def first_fault(error: ValidationError) -> str:
    """Why some JSON is not a Report, and where."""
    first = error.errors()[0]
    return ": ".join(filter(None, (".".join(map(str, first["loc"])), first["msg"])))
