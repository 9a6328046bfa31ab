"""The inline half of a plan: which findings are posted, which threads are resolved, and which are reopened."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

from bot.review import render
from bot.review.change import Change, Dialect, Thread
from bot.review.diff import Diff, FileDiff, head_line
from bot.review.links import Links
from bot.review.marks import FindingMark, check_key, fingerprint
from bot.review.suggestions import suggestion
from bot.review.wording import unlisted
from bot.review.writes import Finding, FindingDelete, FindingEdit, ResolveWrite, ReviewWrite, Write
from checks.report import Check, Failure, Report

MAX_FINDINGS = 30

_T = TypeVar("_T")


class Place(NamedTuple):
    """A failure from this change, and where it is in the head."""

    check: Check
    failure: Failure
    path: str
    line: int


@dataclass(frozen=True)
class _Posted:
    thread: Thread
    mark: FindingMark

    @property
    def retired(self) -> bool:
        """We called it fixed. A thread that a person resolved stays as they left it."""
        return self.mark.fixed or self.thread.resolved_by_us


def places(report: Report) -> dict[str, Place]:
    """The failures that belong inline, by fingerprint. One that several legs share is there once."""
    found: dict[str, Place] = {}
    for check, failure in report.failures():
        if failure.verdict == "new" and failure.file and (line := head_line(report, failure)):
            found.setdefault(fingerprint(failure), Place(check, failure, failure.file, line))
    return found


def unplaced(report: Report) -> int:
    """How many failures would belong inline, if their line in the tested merge were known in the head."""
    new = {fingerprint(each) for _, each in report.failures() if each.verdict == "new" and each.file and each.line}
    return len(new - places(report).keys())


def writes(report: Report, change: Change, key: str, links: Links, dialect: Dialect) -> list[Write]:
    """What the writer of the summary `key` does inline."""
    posted = _posted(change.threads)
    shown = {each.mark.failure for each in posted if not each.retired}
    ours = {each.mark.failure: each for each in posted if each.mark.key == key}
    placed = _in_diff(report, change.diff)
    fresh: list[Finding] = []
    edits: list[Write] = []
    reopened: list[Thread] = []
    # The cap comes before the repeats are dropped, or each rerun would post thirty more.
    for name, place in placed[:MAX_FINDINGS]:
        if name in shown:
            continue
        mark = FindingMark(name, key, check_key(place.check))
        if earlier := ours.get(name):
            body = f"{mark}\n{render.finding(report, links, place.check, place.failure)}"
            edits += [FindingEdit(earlier.thread, body)] if earlier.mark.fixed else []
            reopened += [earlier.thread] if earlier.thread.resolved else []
        else:
            fresh.append(_finding(report, place, mark, change.diff[place.path], links, dialect))
    text = "From this change."
    if len(placed) > MAX_FINDINGS:
        text += f" Inline comments stop at {MAX_FINDINGS}; the summary counts all {len(placed):,}."
    spare = repeats(change.threads)
    fixed = [thread for thread in _fixed(report, posted, key) if FindingDelete(thread) not in spare]
    return [
        *(ReviewWrite(change.head or "", text, batch) for batch in _batches(fresh, dialect)),
        *edits,
        *(ResolveWrite(batch, resolved=False) for batch in _batches(reopened, dialect)),
        *(ResolveWrite(batch) for batch in _batches(fixed, dialect)),
        *spare,
    ]


def repeats(threads: Sequence[Thread]) -> list[Write]:
    """Removes the younger of two comments on one failure, which runs that post at the same moment can leave."""
    first: dict[str, Thread] = {}
    return [
        FindingDelete(each.thread)
        for each in _posted(threads)
        if not each.retired
        and first.setdefault(each.mark.failure, each.thread) is not each.thread
        and not each.thread.answered
    ]


def marked_fixed(threads: Sequence[Thread]) -> list[Write]:
    """What stands in for resolving, which takes more rights than editing our own comment."""
    edits: list[Write] = []
    for each in _posted(threads):
        headline = each.thread.comment.body.partition("\n")[2].partition("\n")[0]
        edits.append(FindingEdit(each.thread, f"{replace(each.mark, fixed=True)}\n{render.fixed(headline)}"))
    return edits


def uncommented(report: Report, change: Change, done: Sequence[Write]) -> list[Place]:
    """The failures that belong inline and have no comment, once the writes in `done` are made."""
    bodies = [each.thread.comment.body for each in _posted(change.threads) if not each.retired]
    for write in done:
        match write:
            case ReviewWrite(findings=findings):
                bodies += [finding.body for finding in findings]
            case ResolveWrite(threads, resolved=False):
                bodies += [thread.comment.body for thread in threads]
            case FindingEdit(body=body):
                bodies.append(body)
    shown = {mark.failure for mark in map(FindingMark.read, bodies) if mark}
    return [place for name, place in places(report).items() if name not in shown]


def _posted(threads: Sequence[Thread]) -> list[_Posted]:
    return [_Posted(thread, mark) for thread in threads if (mark := FindingMark.read(thread.comment.body))]


def _in_diff(report: Report, diff: Diff) -> list[tuple[str, Place]]:
    return [(name, at) for name, at in places(report).items() if at.path in diff and diff[at.path].hunk(at.line)]


def _finding(
    report: Report, place: Place, mark: FindingMark, file: FileDiff, links: Links, dialect: Dialect
) -> Finding:
    hunk = file.hunk(place.line)
    fix = suggestion(report, place.failure, hunk, dialect)
    first, last = (fix.first, fix.last) if fix else (place.line, place.line)
    body = f"{mark}\n{render.finding(report, links, place.check, place.failure, fix.markdown if fix else '')}"
    return Finding(place.path, last, body, file.old_path, hunk[last], first if first < last else None)


def _fixed(report: Report, posted: Sequence[_Posted], key: str) -> list[Thread]:
    """A failure is gone only if its check listed everything that is wrong."""
    failing = {fingerprint(failure) for _, failure in report.failures()}
    whole = {
        check_key(check)
        for check in report.checks
        if check.status == "passed" or (check.status == "failed" and check.complete and not unlisted(check))
    }
    return [
        each.thread
        for each in posted
        if each.mark.key == key and each.mark.check in whole and each.mark.failure not in failing
        if not (each.mark.fixed or each.thread.resolved)
    ]


def _batches(items: list[_T], dialect: Dialect) -> Iterator[list[_T]]:
    return (items[start : start + dialect.batch] for start in range(0, len(items), dialect.batch))
