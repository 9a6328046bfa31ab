"""Decides what to write: a Report, the diff and what is already posted go in, and writes come out."""

import re
from dataclasses import dataclass, field

from bot.review import findings, render
from bot.review.chains import Chains, comparable
from bot.review.change import Change, Comment, Dialect
from bot.review.links import Links
from bot.review.marks import SummaryMark, digest, summary_key
from bot.review.writes import SummaryDelete, SummaryWrite, Write
from checks.report import Report, Run

MAX_SUMMARY_BYTES = 60_000

_VOLATILE = re.compile(
    r"\A<!--.*-->"  # the mark, which names the run
    r"| · \[CI run\]\(https?://[^)\s]*\)"  # it comes and goes with the bot's address
    r"|\]\(https?://[^)\s]*\)"  # where a link leads
    r"|(?<![\w.])(?:\d+m ?)?\d+(?:\.\d+)? ?(?:[mµn]?s|secs?|seconds?)\b"  # a duration
    r"|\d\d?:\d\d:\d\d(?:[.,]\d+)?"  # a time of day
    r"|\b0x[0-9a-f]{8,}"  # an object's address
    r"| · seen [\d,]+ times? by [\d,]+ users?\n"  # how often an error is raised in production
)


@dataclass(frozen=True)
class Writer:
    """Who is posting. Each job has a summary of its own."""

    job: str = ""
    run: Run = field(default_factory=lambda: Run(id=""))
    notify: bool = False  # an edit notifies nobody, so a green summary that turns red is posted afresh
    gathers: bool = False  # it has one summary for every project and variant, whose results arrive one by one
    appendix: str = ""  # Markdown for the end of its summary, already inert

    def key(self, report: Report) -> str:
        return digest(self.job, None, "") if self.gathers else summary_key(report, self.job)


@dataclass(frozen=True)
class Planner:
    report: Report
    writer: Writer
    links: Links
    dialect: Dialect
    chains: Chains | None = None

    def plan(self, change: Change) -> list[Write]:
        """The fewest writes that bring `change` up to date with the Report."""
        if self.superseded(change):
            return self.summary(change)
        return self.summary(change) + findings.writes(self.report, change, self._mark.key, self.links, self.dialect)

    def superseded(self, change: Change) -> str | None:
        """Why another result outranks this Report, if one does."""
        if change.head != self.report.commit:
            return f"the head is now {change.head}, not the commit that was checked"
        return "a later run or attempt has posted" if self._later(change) else None

    def summary(self, change: Change) -> list[Write]:
        """Leaves one summary: the oldest comment, with the latest text."""
        posted = self._posted(change)
        if not posted:
            return [SummaryWrite(self._body())] if self._mark.red and not self.superseded(change) else []
        (oldest, was), *spares = posted
        if change.head != self.report.commit:
            return [SummaryDelete(spare.id) for spare, mark in spares if mark.commit == self._mark.commit]
        deletes: list[Write] = [SummaryDelete(spare.id) for spare, _ in spares]
        later = self._later(change)
        body = later.body if later else self._body()
        filling_in = self.writer.gathers and was.commit == self._mark.commit
        new, old = map(_gist, comparable(body, oldest.body))
        if new == old or not (later or was.red or self._mark.red or filling_in):
            return deletes
        if self.writer.notify and not (later or was.red):
            return [*deletes, SummaryDelete(oldest.id), SummaryWrite(body)]
        return [SummaryWrite(body, replaces=oldest.id), *deletes]

    @property
    def _mark(self) -> SummaryMark:
        return SummaryMark.of(self.report, self.writer.key(self.report), self.writer.run)

    def _body(self) -> str:
        appendix = self.writer.appendix
        text = render.summary(self.report, self.links, MAX_SUMMARY_BYTES - len(appendix.encode()), self.chains)
        return f"{self._mark}\n{text}\n\n{appendix}".rstrip()

    def _posted(self, change: Change) -> list[tuple[Comment, SummaryMark]]:
        key = self._mark.key
        return [(each, mark) for each in change.comments if (mark := SummaryMark.read(each.body)) and mark.key == key]

    def _later(self, change: Change) -> Comment | None:
        return next((comment for comment, mark in reversed(self._posted(change)) if mark.outranks(self._mark)), None)


def _gist(body: str) -> list[str]:
    return _VOLATILE.sub("", body).split()
