"""The source of failures: stored Reports, and the suspects that they name."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Protocol

from bot.correlation.chain import FACTS
from bot.correlation.facts import Detail, Fact, Reference
from bot.review import wording
from checks.report import Check, Failure, Report

Found = tuple[Report, Check, Failure]


class Reports(Protocol):
    """Both give the newest first, and may give more than was asked for."""

    def failing(self, repository: str, name: str) -> Iterable[Report]:
        """Those that may have a failure with this id, test name or `file:line`."""

    def of_commit(self, repository: str, sha: str) -> Iterable[Report]: ...


@dataclass
class FailureSource:
    reports: Reports
    name: str = "whyred"
    tracker: bool = False
    forms: Sequence[str] = ("a stored failure: test_total, tests/test_cart.py:12 or its id",)

    def parse(self, typed: str, here: str | None) -> Iterable[Reference]:
        return [Reference("failure", typed, typed, here)] if here else []

    def find(self, text: str, here: str | None) -> Iterable[Reference]:
        return ()

    def answers(self, reference: Reference) -> bool:
        return bool(reference.repository) and (reference.kind, reference.by) in (("failure", None), ("run", "commit"))

    def resolve(self, reference: Reference) -> Sequence[Fact]:
        return [_fact(reference, *found) for found in islice(self._found(reference), FACTS + 1)]

    def show(self, reference: Reference, part: str | None = None) -> Detail | None:
        for report, check, failure in self._found(reference):
            text = "\n".join(filter(None, [failure.message, failure.detail, check.output]))
            return Detail(_fact(reference, report, check, failure), text)
        return None

    def search(self, words: str, repositories: Sequence[str]) -> Sequence[Fact]:
        return ()

    def _found(self, reference: Reference) -> Iterator[Found]:
        repository = reference.repository or ""
        if reference.by:
            yield from _standing(self.reports.of_commit(repository, reference.id), reference.id)
            return
        for report in self.reports.failing(repository, reference.id):
            if found := [(report, *each) for each in report.failures() if is_called(each[1], reference.id)]:
                yield from found
                return


def is_called(failure: Failure, name: str) -> bool:
    test, place = failure.test or "", name.replace("\\", "/").removeprefix("./")
    places = [f"/{failure.file}:{line}" for line in (failure.line, failure.head_line) if line]
    return (
        name in (failure.id, test)
        or any(f"::{each}".endswith((f"::{name}", f".{name}", f"> {name}")) for each in (test, test.partition("[")[0]))
        or any(each.endswith(f"/{place}") for each in places)
        or place == wording.place(failure)
    )


def _standing(reports: Iterable[Report], sha: str) -> Iterator[Found]:
    """The failures of each check's latest run on a commit."""
    seen: set[object] = set()
    for report in reports:
        if sha in (report.commit, report.tested_commit):
            checks = {id(each): (report.project, report.job, each.name, each.variant) for each in report.checks}
            yield from ((report, *each) for each in report.failures() if checks[id(each[0])] not in seen)
            seen.update(checks.values())


def _fact(reference: Reference, report: Report, check: Check, failure: Failure) -> Fact:
    repository, sha = reference.repository, report.commit or report.tested_commit
    label = failure.test or wording.place(failure) or check.name
    leads = [(each.sha, f"{each.confidence}: {each.reason}") for each in failure.suspects if each.sha]
    if sha and not failure.suspects:
        leads = [(sha, "it failed there; no commit is suspected")]
    edits = [f"{each.confidence} from uncommitted edits: {each.reason}" for each in failure.suspects if not each.sha]
    return Fact(
        id=f"whyred:{repository}/{failure.id or label}",
        provider="whyred",
        kind="failure",
        label=label,
        title=failure.message.strip().partition("\n")[0],
        meta=[failure.verdict or "unknown", f"{check.name} failed at {sha[:7]}" if sha else check.name, *edits],
        repository=repository,
        references=[Reference("commit", sha, sha[:7], repository, why=why) for sha, why in leads],
    )
