"""What a web client draws beside a tool's answer. All of it is plain text, and none of it reaches the model."""

import re
from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from bot.agents import reproduce
from bot.correlation.chain import Chain
from bot.review import agents, wording
from bot.review.answers import StoredReport
from bot.review.excerpts import title
from checks.report import Check, Failure, Model, Status, Suspect, Verdict
from digest.model import Digest, Item

MOST_CHECKS = 30
MOST_ITEMS = 10

State = Literal["passed", "failed", "running", "none"]

_PLAIN_PLACE = re.compile(r"[\w./@+:\[\]()-]{1,200}")


class CheckRow(Model):
    name: str
    status: Status
    label: str


class FailureRow(Model):
    id: str
    report: int
    verdict: Verdict
    file: str | None
    line: int | None
    name: str
    message: str
    reason: str | None
    suspect: Suspect | None
    reproduce: str | None
    prompt: str


class ReportCard(Model):
    kind: Literal["report"] = "report"
    state: State
    headline: str
    repository: str
    branch: str | None = None
    change: str | None = None
    commit: str | None = None
    stale: bool = False
    url: str | None = None
    checks: list[CheckRow] = Field(default_factory=list)
    failures: list[FailureRow] = Field(default_factory=list)
    more: int = 0


class ChainCard(Chain):
    kind: Literal["chain"] = "chain"


class SectionRow(Model):
    title: str
    items: list[Item]
    more: int
    unavailable: str | None


class DigestCard(Model):
    kind: Literal["digest"] = "digest"
    title: str
    sections: list[SectionRow]


class Answer(Model):
    """`text` is for the model, and `card` for a person."""

    text: str
    card: ReportCard | ChainCard | DigestCard | None = None


def report(
    repository: str, reports: Sequence[StoredReport], offset: int, *, stale: bool, running: bool, awaited: bool = False
) -> ReportCard:
    whole, found = agents.joined(reports), agents.ranked(reports)
    shown = found[offset : offset + agents.FAILURES_A_PAGE]
    red = [each for each in reports if not each.ok]
    state: State = "passed" if any(check.status == "passed" for check in whole.checks) else "none"
    if red or running:
        state = "running" if running and (stale or not red) else "failed"
    elif awaited:  # a workflow has not reported on this commit, and is not known to be running
        state = "none"
    run = (red or reports)[0].run
    return ReportCard(
        state=state,
        headline=wording.headline(whole),
        repository=repository,
        branch=whole.branch and _short(whole.branch),
        change=whole.change,
        commit=whole.commit,
        stale=stale,
        url=run.url if run and re.match("https?://", run.url or "") else None,
        checks=[_check(each) for each in sorted(whole.checks, key=lambda each: not each.failed)[:MOST_CHECKS]],
        failures=[_failure(repository, *each) for each in shown],
        more=len(found[offset + len(shown) :]),
    )


def digest(whole: Digest) -> DigestCard:
    sections = [
        SectionRow(
            title=each.title,
            items=each.items[:MOST_ITEMS],
            more=max(each.total or 0, len(each.items)) - len(each.items[:MOST_ITEMS]),
            unavailable=each.unavailable,
        )
        for each in whole.sections
    ]
    return DigestCard(title=whole.title, sections=sections)


def _check(check: Check) -> CheckRow:
    name = _short(title(check.name, check.variant))
    return CheckRow(name=name, status=check.status, label=_short(wording.label(check)))


def _failure(repository: str, report: StoredReport, check: Check, failure: Failure) -> FailureRow:
    suspects = [
        each.model_copy(update={"subject": _short(each.subject), "reason": _short(each.reason)})
        for each in failure.suspects[:1]
    ]
    return FailureRow(
        id=failure.id,
        report=report.id,
        verdict=failure.verdict or "unknown",
        file=failure.file and _short(failure.file),
        line=failure.head_line or failure.line,
        name=_short(wording.short_name(failure) or check.name),
        message=_short(failure.message),
        reason=_short(failure.evidence.reason) if failure.evidence else None,
        suspect=next(iter(suspects), None),
        reproduce=reproduce.command(report, check, failure),
        prompt=_prompt(repository, report.id, failure),
    )


def _prompt(repository: str, report: int, failure: Failure) -> str:
    """It is sent as the user's own words, so it takes nothing from CI that could hold a sentence."""
    place = agents.place(failure)
    where = f" at {place}" if _PLAIN_PLACE.fullmatch(place) else ""
    call = agents.call("ci_failure", id=failure.id, report=report, repository=repository)
    if not all(map(_PLAIN_PLACE.fullmatch, (failure.id, repository))):
        call = "ci_report"
    return f"Fix the CI failure{where}. Read it with {call}, reproduce it, and fix its cause."


def _short(text: str) -> str:
    return agents.fit([text]).strip()
