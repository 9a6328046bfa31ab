"""Puts suspects to the test: runs a red check on other commits, and says what that shows."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from bot.git import Repository
from bot.git.log import Commit
from bot.triage import bisection
from bot.triage.bisection import Outcome, Proof
from bot.triage.evidence import CheckRun, Executor, NoEvidenceError
from bot.triage.identity import signature
from bot.triage.matching import DiffSince, match_run
from bot.triage.suspects import MAX_SUSPECTS
from checks.report import Check, Confidence, Failure, Suspect


class Conclusion(NamedTuple):
    """The suspects that the runs leave, and why none is proven, if none is."""

    suspects: list[Suspect]
    note: str | None = None


class _Run(NamedTuple):
    outcomes: list[Outcome]  # one for each failure
    partial: bool = False


def outcomes(check: Check, run: CheckRun, diff_since: DiffSince) -> list[Outcome]:
    """What a run shows of each failure of `check`."""
    seen = match_run(check, run, diff_since)
    ends_alike = (run.check.status, run.check.exit_code) == (check.status, check.exit_code)
    theirs = set(map(signature, run.check.failures))

    def outcome(failure: Failure, match: str) -> Outcome:
        # Too little to excuse a failure, but with a passing parent it does show where the check turned red.
        if match in ("same", "similar") or (ends_alike and not failure.specific and signature(failure) in theirs):
            return "bad"
        return "good" if match == "absent" else "skip"

    return list(map(outcome, check.failures, seen))


class Prover:
    """All the failures of one check share its runs. A failure is known by its index."""

    def __init__(self, repository: Repository, check: Check, executor: Executor, diff_since: DiffSince) -> None:
        self._repository, self._check, self._executor, self._diff_since = repository, check, executor, diff_since
        self._made: defaultdict[tuple[str | None, bool], list[_Run]] = defaultdict(list)
        self._culprits: list[str | None] = []
        self._obstacle = "the runs do not show whether it fails there"
        self._is_confined = True
        self.runs = 0

    def test(self, index: int, sha: str | None) -> Outcome:
        return self._run(sha, narrow=False, nth=0).outcomes[index]

    def conclude(
        self, index: int, commits: Sequence[Commit], suspects: list[Suspect], repeats: int = bisection.REPEATS
    ) -> Conclusion:
        """With fewer `repeats` than a proof takes, a failure that could be flaky gets only a `likely` suspect."""
        failure = self._check.failures[index]
        may_be_luck = bool(failure.test) or not failure.specific
        if not commits[0].sha:
            commits = [replace(commits[0], parents=[self._repository.resolve("HEAD") or ""]), *commits[1:]]
        proof = bisection.prove(
            commits,
            [*self._culprits[-1:], *(suspect.sha for suspect in suspects)],  # trying the last again costs nothing
            lambda sha: self.test(index, sha),
            repeats=repeats if may_be_luck else 0,
            again=self._repeater(index),
        )
        named = [commit for commit in commits if commit.sha in proof.commits]
        if proof.finding != "proven":
            return self._short_of_proof(proof, named, suspects)
        [culprit] = named
        self._culprits.append(culprit.sha)
        reason = f"fails here, and not at {' or '.join(map(_name, culprit.parents))} just before"
        reason += f", in {repeats + 1} runs of each" if may_be_luck else ""
        confidence: Confidence = "likely" if may_be_luck and repeats < bisection.REPEATS else "proven"
        if not self._is_confined:
            confidence = "likely"
            reason += ", but those runs could not be confined"
        return Conclusion([Suspect(sha=culprit.sha, subject=culprit.subject, confidence=confidence, reason=reason)])

    def _short_of_proof(self, proof: Proof, named: list[Commit], suspects: list[Suspect]) -> Conclusion:
        if proof.finding == "gone":
            return Conclusion([], "No commit is shown to have done this: it does not fail again in a fresh checkout.")
        place = _name(proof.commits[0])
        if proof.finding == "older":
            return Conclusion([], f"No commit in the range did this: it already fails at {place}.")
        if proof.finding == "unsteady":
            return Conclusion([], f"No commit is shown to have done this: it comes and goes, as at {place}.")
        place = f"the {len(named)} commits from {_name(named[-1].sha)} to {place}" if named[1:] else place
        note = f"Not proven, since {self._obstacle}. That leaves {place}."
        left = [suspect for suspect in suspects if suspect.sha in proof.commits]
        if len(named) <= MAX_SUSPECTS:
            left += [
                Suspect(sha=each.sha, subject=each.subject, confidence="possible", reason=f"the runs leave {place}")
                for each in named
                if each.sha not in {suspect.sha for suspect in left}
            ]
        return Conclusion(left, note)

    def _repeater(self, index: int) -> bisection.Test:
        """Repeats only the failed tests, if this one fails so. Otherwise a pass would say nothing."""
        used: Counter[tuple[str | None, bool]] = Counter()
        narrow, fails_alone = bool(self._check.failures[index].test), False

        def again(sha: str | None) -> Outcome:
            nonlocal narrow, fails_alone
            run = self._run(sha, narrow=narrow, nth=used[sha, narrow] + (not narrow))
            used[sha, narrow] += 1
            outcome = run.outcomes[index]
            if run.partial and outcome != "bad" and not (outcome == "good" and fails_alone):
                narrow = False
                return again(sha)
            fails_alone |= run.partial
            return outcome

        return again

    def _run(self, sha: str | None, *, narrow: bool, nth: int) -> _Run:
        made = self._made[sha, narrow]
        if nth == len(made):
            made.append(self._make(sha, [each for each in self._check.failures if narrow and each.test]))
        return made[nth]

    def _make(self, sha: str | None, only: Sequence[Failure]) -> _Run:
        try:
            run = self._executor.run_check(self._check, sha, only=only)
        except NoEvidenceError as lack:
            self._obstacle = str(lack)
        else:
            self.runs += 1
            self._is_confined &= run.confined
            if not run.doubt or not run.confined:
                return _Run(outcomes(self._check, run, self._diff_since), run.partial)
            self._obstacle = run.doubt
        return _Run(["skip"] * len(self._check.failures))


def _name(sha: str | None) -> str:
    return sha[:7] if sha else "the uncommitted edits"
