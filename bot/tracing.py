"""From a judged failure to its suspects, and from each suspect to its change and tickets."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

from bot.comparison import Comparison
from bot.correlation.changes import Ledger
from bot.git import log
from bot.proving import Prover, outcomes
from bot.triage.bisection import Outcome
from bot.triage.budget import RerunBudget
from bot.triage.classifier import TriageContext
from bot.triage.evidence import CheckRun, History
from bot.triage.suspects import MAX_TRACED, Lineup
from checks.report import Check, Failure, Report, Suspect
from checks.text.redact import Redact

MAX_STORED_RUNS = 50
MAX_OLD_FAILURES = 20  # of a check; each may cost a blame
# Unasked, the search for an old failure's start gets this share of what is left of the budget.
SPARE_SHARE = 1 / 3
SPARE_REPEATS = 2
STEPS_BACK = (1, 4, 16, 64, 256)


class Subject(NamedTuple):
    """The work that is being traced, whether in a checkout or in the bot's mirror."""

    comparison: Comparison
    history: History  # of its own commits, since the base
    description: str  # of its change
    redact: Redact
    uncommitted: frozenset[str] = frozenset()


def trace(
    report: Report, subject: Subject, triage: TriageContext, left: Mapping[str, float], *, prove: bool = False
) -> None:
    """`left` is what remains of each red check's time budget, in seconds."""
    tracer = _Tracer(report, subject, triage, prove=prove)
    red = [check for check in report.checks if check.failed]
    for check in red:
        tracer.trace_new(check)
        tracer.trace_unknown(check)
    for check in red:  # what takes runs comes last, so that Ctrl-C costs only that
        if prove:
            tracer.prove_new(check)
        tracer.trace_old(check, left[check.name])


def prove_suspects(report: Report, subject: Subject, triage: TriageContext, *, old: bool = False) -> None:
    """For the new failures of a Report that was traced earlier, and with `old` for its preexisting ones too."""
    tracer = _Tracer(report, subject, triage, prove=True)
    for check in report.checks:
        if check.failed:
            tracer.prove_new(check)
            if old:
                tracer.trace_old(check, left=0)


class _Range(NamedTuple):
    """Without `bad`, up to the change as it was tested."""

    good: str
    bad: str | None


# For each commit, nearest first, what each run shows of each failure. It costs a diff, so it is worked out on demand.
_Stored = Mapping[str, Sequence[Callable[[], list[Outcome]]]]


class _Tracer:
    def __init__(self, report: Report, subject: Subject, triage: TriageContext, *, prove: bool) -> None:
        self.report, self.subject, self.triage, self.prove = report, subject, triage, prove
        comparison = subject.comparison
        self.repository = repository = comparison.repository
        self.base, self.tested, self.redact = comparison.base, comparison.tested, subject.redact
        self.ours, self.theirs = (
            Ledger(repository, tip, report.repository, report.ticket_projects, self.redact)
            for tip in (self.tested, self.base)
        )
        self.lineup = cache(self._lineup)
        self.precedes = cache(lambda older, newer: repository.merge_base(older, newer) == older)
        self.files_since = cache(lambda sha: {file.path: file for file in triage.diff_since(sha)})
        self.blame = cache(lambda path: log.blame(repository, path, self.theirs.mainline[-1], self.base))
        # The default branch's name and the text of a push to it describe no one commit.
        default = report.base_branch or (repository.default_branch() or "").removeprefix("origin/")
        unmerged = report.change or report.branch != default
        self.context = [report.branch or "", subject.description] if unmerged else []

    def trace_new(self, check: Check) -> None:
        failures = _judged(check, "new")
        stored = self._recall(check, self.subject.history.list_runs(check)) if failures else {}
        for index, failure in failures:
            good, bad = self._narrowed(stored, index, None)
            if not good or not self.precedes(self.base, good) or (good == self.tested and not self.subject.uncommitted):
                good = self.base
            self._accuse(failure, self._rank(failure, _Range(good, bad)))

    def prove_new(self, check: Check) -> None:
        """Over the whole change, since a stored run may have been luck."""
        prover = Prover(self.repository, check, self.triage.executor, self.triage.diff_since)
        for index, failure in _judged(check, "new"):
            found = prover.conclude(index, self.lineup(_Range(self.base, None)).commits, failure.suspects)
            self._accuse(failure, found.suspects)
            self._note(check, found.note)

    def trace_unknown(self, check: Check) -> None:
        """Who wrote the very line of a diagnostic is worth knowing, and claims no more than that."""
        for _, failure in _judged(check, "unknown"):
            file = self.files_since(self.base).get(failure.file or "")
            if file and failure.line and not failure.test and not file.old_line(failure.line):
                best = self._rank(failure, _Range(self.base, None))[:1]
                self._accuse(failure, [suspect.model_copy(update={"confidence": "possible"}) for suspect in best])

    def trace_old(self, check: Check, left: float) -> None:
        failures = _judged(check, "preexisting")[:MAX_OLD_FAILURES]
        stored = self._recall(check, self.triage.history.list_runs(check)) if failures else {}
        executor = self.triage.executor if self.prove else RerunBudget(self.triage.executor, check, left * SPARE_SHARE)
        prover = Prover(self.repository, check, executor, self.triage.diff_since)
        for index, failure in failures:
            good, bad = self._narrowed(stored, index, self.base)
            suspects = self._rank(failure, _Range(good, bad)) if good else self._author(failure)
            if self.prove or not (good or suspects):
                suspects = self._search(prover, index, failure, _Range(good, bad) if good else None) or suspects
            failure.suspects = list(map(self.theirs.credit, suspects))

    def _accuse(self, failure: Failure, suspects: list[Suspect]) -> None:
        failure.suspects = [self.ours.credit(suspect, self.report.change, self.context) for suspect in suspects]

    def _note(self, check: Check, note: str | None) -> None:
        if note and (text := self.redact(f"{check.name}: {note}")) not in self.report.notes:
            self.report.notes.append(text)

    def _recall(self, check: Check, runs: Sequence[CheckRun]) -> _Stored:
        stored = defaultdict(list)
        for run in runs[:MAX_STORED_RUNS]:
            stored[run.sha or ""].append(cache(partial(outcomes, check, run, self.triage.diff_since)))
        return stored

    def _narrowed(self, stored: _Stored, index: int, bad: str | None) -> tuple[str | None, str | None]:
        """The last green commit, if one is stored, and the first red one since, which is `bad` at the latest."""
        for sha, runs in stored.items():
            seen = {run()[index] for run in runs}
            if seen != {"skip"} and sha != bad and (not bad or self.precedes(sha, bad)):
                if "bad" not in seen:
                    return sha, bad
                bad = sha
        return None, bad

    def _lineup(self, span: _Range) -> Lineup:
        edits = frozenset() if span.bad else self.subject.uncommitted
        return Lineup(self.repository, span.good, span.bad or self.tested, edits)

    def _rank(self, failure: Failure, span: _Range) -> list[Suspect]:
        return self.lineup(span).suspects(self._as_at(span.bad, failure) if span.bad else failure)

    def _as_at(self, sha: str, failure: Failure) -> Failure:
        """The failure, at the place that it had in an earlier commit."""
        if not (file := self.files_since(sha).get(failure.file or "")):
            return failure
        return failure.model_copy(update={"file": file.old_path, "line": failure.line and file.old_line(failure.line)})

    def _author(self, failure: Failure) -> list[Suspect]:
        """The commit of the base that wrote a diagnostic's line. A test's own line says little of why it fails."""
        then = self._as_at(self.base, failure)
        if failure.test or not then.file or not (sha := self.blame(then.file).get(then.line or 0)):
            return []
        commit, reason = self.theirs.commits.get(sha), f"last changed {failure.file}:{failure.line}"
        return [Suspect(sha=sha, subject=commit.subject, confidence="possible", reason=reason)] if commit else []

    def _search(self, prover: Prover, index: int, failure: Failure, span: _Range | None) -> list[Suspect]:
        if not (span := span or self._step_back(prover, index)):
            return []
        commits, ranked = self.lineup(span).commits, self._rank(failure, span)
        if self.prove:
            return prover.conclude(index, commits, ranked).suspects
        return prover.conclude(index, commits, ranked, SPARE_REPEATS).suspects

    def _step_back(self, prover: Prover, index: int) -> _Range | None:
        """Runs ever older commits of the base, until one passes."""
        mainline, bad = self.theirs.mainline, self.base
        for sha in dict.fromkeys(mainline[min(step, len(mainline) - 1)] for step in STEPS_BACK if mainline[1:]):
            outcome = prover.test(index, sha)
            if outcome == "good":
                return _Range(sha, bad)
            bad = sha if outcome == "bad" else bad
        return None


def _judged(check: Check, verdict: str) -> list[tuple[int, Failure]]:
    """The failures to trace, each with its index. Errors come before warnings."""
    found = [(index, failure) for index, failure in enumerate(check.failures) if failure.verdict == verdict]
    return sorted(found, key=lambda each: each[1].severity != "error")[:MAX_TRACED]
