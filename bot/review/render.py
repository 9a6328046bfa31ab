"""Turns a Report into Markdown. The words are in templates/."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import get_args

from jinja2 import Environment, PackageLoader, StrictUndefined

from bot.review import wording
from bot.review.chains import Chains
from bot.review.diff import head_line
from bot.review.links import Links
from checks.report import EXCUSES, Check, Failure, Report, Suspect, Verdict
from checks.text import markdown
from checks.text.cut import clip, clip_middle

BYTES_PER_FAILURE = 1_000


@dataclass(frozen=True)
class Group:
    """The failures that share a verdict, as far as there is room for them."""

    verdict: Verdict
    total: int
    shown: list[tuple[Check, Failure]]
    suspect: Suspect | None  # the best suspect, if it is that of every failure
    reason: str | None  # likewise, the evidence


def summary(report: Report, links: Links, limit: int, chains: Chains | None = None) -> str:
    """The whole answer in at most `limit` bytes. What is not from this change is cut first."""
    room = folded_room = limit // BYTES_PER_FAILURE
    while True:
        checks = report.checks if len(report.checks) <= room else sorted(report.checks, key=_urgency)[:room]
        groups = _groups(report, room, folded_room)
        shown = replace(chains, lines=chains.lines[:room]) if chains else Chains()
        incomplete = wording.list_incomplete_reasons(report)[:room]
        notes = report.notes[:room]
        text = _render(
            "summary", report, links, groups=groups, checks=checks, notes=notes, chains=shown, incomplete=incomplete
        )
        if len(text.encode()) <= limit or not room:
            return text
        room, folded_room = (room, folded_room // 4) if folded_room else (room * 2 // 3, 0)


def finding(report: Report, links: Links, check: Check, failure: Failure, suggestion: str = "") -> str:
    """One failure, for a comment on its line. `suggestion` is Markdown."""
    return _render("finding", report, links, check=check, failure=failure, suggestion=suggestion)


def fixed(headline: str) -> str:
    """What is left of a finding once it is fixed, given its first line."""
    return f"**Fixed:** {headline.partition(':** ')[2]}"


def broken(
    report: Report, links: Links, found: Sequence[tuple[Check, Failure]], *, alone: bool, proven: bool = False
) -> str:
    """For the change that turned a branch red. `alone`, no other has landed since the last green run."""
    return _render("broken", report, links, found=found, alone=alone, proven=proven)


def cleared(report: Report, links: Links, culprit: Suspect) -> str:
    """What replaces that, once runs have shown another commit to be the cause."""
    return _render("cleared", report, links, culprit=culprit)


def mended(report: Report, links: Links, broken: str) -> str:
    """What replaces it once the branch is green, given the commit that was red."""
    return _render("mended", report, links, broken=broken)


def _groups(report: Report, room: int, folded_room: int) -> list[Group]:
    totals = wording.tally(report)
    groups = []
    for verdict in filter(totals.get, get_args(Verdict)):
        members = [
            (check, failure) for check, failure in report.failures() if (failure.verdict or "unknown") == verdict
        ]
        shown, failures = members[: folded_room if verdict in EXCUSES else room], [failure for _, failure in members]
        groups.append(Group(verdict, totals[verdict], shown, _shared_suspect(failures), _shared_reason(failures)))
    return groups


def _shared_suspect(failures: list[Failure]) -> Suspect | None:
    best = {(each.suspects[0].sha, each.suspects[0].confidence) if each.suspects else None for each in failures}
    return next(iter(failures[0].suspects), None) if len(best) == 1 else None


def _shared_reason(failures: list[Failure]) -> str | None:
    reasons = {failure.evidence.reason if failure.evidence else None for failure in failures}
    return reasons.pop() if len(reasons) == 1 else None


def _urgency(check: Check) -> tuple[bool, bool]:
    return not check.failed, check.status != "skipped"


def fill(name: str, **values: object) -> str:
    return _TEMPLATES.get_template(f"{name}.md.jinja").render(**values).strip()


def _render(name: str, report: Report, links: Links, **values: object) -> str:
    return fill(name, report=report, links=links, **values)


def _html_text(text: str) -> str:
    """Inside a `<summary>` a backslash escapes nothing, so all but plain words is set as code."""
    return text if re.fullmatch(r"[\w ,]{1,120}", text) else markdown.html_code(clip(text, 120))


def _sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:].removesuffix('.')}."


# Every value passes through one of these filters, which bound its size and make it inert.
_TEMPLATES = Environment(
    loader=PackageLoader("bot.review"), undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)
_TEMPLATES.filters |= {
    "text": lambda value: markdown.text(clip(value, 400)),
    "code": lambda value: markdown.code(clip(value, 240)),
    "html_code": lambda value: markdown.html_code(clip(value, 120)),
    "html_text": _html_text,
    "block": lambda value: markdown.block(clip_middle(value, 2_000)),
    "link": markdown.link,
    "sentence": _sentence,
    "plural": wording.plural,
    "shell": shlex.join,
}
_TEMPLATES.globals |= {
    "headline": wording.headline,
    "label": wording.label,
    "short_name": wording.short_name,
    "head_line": head_line,
    "EXCUSES": EXCUSES,
}
