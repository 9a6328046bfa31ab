"""Gathers evidence about a failed check, cheapest first, until the verdicts are settled or the budget is spent."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from bot.git.diff import FileDiff
from bot.triage import infrastructure
from bot.triage.evidence import CheckRun, Executor, History, NoEvidenceError
from bot.triage.identity import get_fingerprint
from bot.triage.matching import DiffSince, MatchResult, executed_every_test, match_run
from bot.triage.missing_tests import find_missing_tests
from bot.triage.verdicts import FailureEvidence, RunKind, classify_failure
from checks.incomplete import mark_incomplete
from checks.report import Check, Evidence, Failure

MIN_BUDGET_SECONDS = 60.0
QUICK_RERUN_SECONDS = 5.0  # a rerun that takes less is worth making twice


@dataclass(frozen=True)
class TriageContext:
    """A change, and the sources of evidence about it."""

    base: str
    base_name: str
    diff_since: DiffSince
    history: History
    executor: Executor
    edited_recipes: Collection[str] = ()
    other_shards: Mapping[str, Sequence[Check]] = field(default_factory=dict)  # by check name


def get_default_budget(check: Check) -> float:
    return max(MIN_BUDGET_SECONDS, 2 * check.duration_ms / 1000)


def classify_check(check: Check, context: TriageContext, budget: float) -> float:
    """Gives each failure its verdict, and returns the seconds left of `budget`. Verdicts survive Ctrl-C."""
    return _Classifier(check, context, budget).classify_failures()


class _Classifier:
    def __init__(self, check: Check, context: TriageContext, budget: float) -> None:
        self._check = check
        self._context = context
        self._remaining_seconds = budget
        self._last_duration: dict[str | None, float] = defaultdict(float)  # in seconds, by revision
        self._run_errors: dict[RunKind, str] = {}
        self._select_tests = True
        self._is_recipe_edited = check.name in context.edited_recipes
        files = {file.path: file for file in context.diff_since(context.base)}
        self._evidence = []
        for failure in check.failures:
            evidence = FailureEvidence(failure, context.base_name, _is_added(failure, files), check.output)
            evidence.run_errors = self._run_errors
            if not self._is_recipe_edited:
                evidence.infrastructure_sign = infrastructure.find_sign(failure, check)
            self._evidence.append(evidence)

    def classify_failures(self) -> float:
        self._load_history()
        try:
            self._gather_evidence()
        finally:
            self._check_test_count()
        return self._remaining_seconds

    def _check_test_count(self) -> None:
        runs = (run for evidence in self._evidence for run, _ in evidence.base_runs)
        base_checks = [run.check for run in runs if not run.doubt and run.check.name == self._check.name]
        reason = find_missing_tests(self._check, base_checks, self._context.diff_since(self._context.base))
        if reason:
            mark_incomplete(self._check, reason)

    def _gather_evidence(self) -> None:
        while pending := self._update_verdicts():
            kind = min(pending)  # "base" first: its result decides which other runs matter
            try:
                if kind == "base":
                    self._run_base()
                elif kind == "change":
                    self._retry_change(pending[kind])
                else:
                    self._compare_verbose_runs(pending[kind])
            except NoEvidenceError as error:
                self._run_errors[kind] = str(error)
        for shard in self._context.other_shards.get(self._check.name, ()):
            with suppress(NoEvidenceError):
                self._search_shard(shard)

    def _update_verdicts(self) -> dict[RunKind, list[int]]:
        """Records the verdicts so far. Returns the indices of the failures that each kind of run could still change."""
        confirmations = 2 if self._last_duration[None] < QUICK_RERUN_SECONDS else 1
        pending = defaultdict(list)
        for index, evidence in enumerate(self._evidence):
            result = classify_failure(evidence, confirmations)
            evidence.failure.verdict = result.verdict
            reason = result.reason
            if result.verdict == "unknown" and evidence.history_doubt:
                reason = f"also fails in CI's run of {evidence.base_name}, but {evidence.history_doubt}"
            evidence.failure.evidence = Evidence(reason=reason, url=result.url)
            if result.next_run and result.next_run not in self._run_errors:
                pending[result.next_run].append(index)
        return pending

    def _load_history(self) -> None:
        stored_runs = self._context.history.list_runs(self._check)
        runs_by_commit = defaultdict(list)
        for run in stored_runs:
            runs_by_commit[run.sha or ""].append(run)
        for run in runs_by_commit.pop(self._context.base, []):
            for evidence, result in zip(self._evidence, self._match_run(run), strict=True):
                # A stored run that settles nothing must not prevent a rerun that could.
                is_informative = result != "inconclusive" or evidence.is_added
                if result == "absent" or (is_informative and not run.doubt):
                    self._add_base_run(evidence, run, result)
                elif result == "same" and run.url:
                    evidence.history_doubt = run.doubt
        self._update_base_stability()
        if not self._is_recipe_edited:
            self._find_earlier_flakes(runs_by_commit, len(stored_runs))

    def _find_earlier_flakes(self, runs_by_commit: dict[str, list[CheckRun]], run_count: int) -> None:
        failed_runs: defaultdict[int, list[CheckRun]] = defaultdict(list)  # by failure index
        for sha, all_runs in runs_by_commit.items():
            runs = [run for run in all_runs if not run.doubt]
            if len(set(map(_get_outcome, runs))) < 2 or not self._predates_change(sha):
                continue
            for index, results in enumerate(zip(*map(self._match_run, runs), strict=True)):
                if "absent" in results and self._check.failures[index].test:
                    matches = zip(runs, results, strict=True)
                    failed_runs[index] += [run for run, result in matches if result in ("same", "similar")]
        for index, runs in failed_runs.items():
            if runs:
                last_sha = runs[0].sha or ""
                count = f"{len(runs)} of the last {run_count} runs before this change, last at {last_sha[:7]}"
                reason = f"failed the same way, and passed on the same commit, in {count}"
                self._evidence[index].earlier_flake = Evidence(reason=reason, url=runs[0].url)

    def _predates_change(self, sha: str) -> bool:
        """An ancestor holds the change if it landed once and was reverted, so its files must equal the base's."""

        def get_edits(start: str) -> dict[str, object]:
            return {file.path: [hunk.lines for hunk in file.hunks] for file in self._context.diff_since(start)}

        return get_edits(self._context.base).items() <= get_edits(sha).items()

    def _run_base(self) -> None:
        run = self._run_within_budget(self._check, self._context.base)
        for evidence, result in zip(self._evidence, self._match_run(run), strict=True):
            self._add_base_run(evidence, run, result)
        self._update_base_stability()

    def _add_base_run(self, evidence: FailureEvidence, run: CheckRun, result: MatchResult) -> None:
        if self._is_recipe_edited and not run.denied:
            run = replace(run, doubt="the change edits this recipe, and cannot excuse itself")
        evidence.base_runs.append((run, result))

    def _update_base_stability(self) -> None:
        failing_tests = {failure.test for failure in self._check.failures}
        stability: dict[tuple[int, ...], bool] = {}  # most failures share their runs
        for evidence in self._evidence:
            runs = [run for run, _ in evidence.base_runs]
            key = tuple(id(run.check) for run in runs)
            if key not in stability:
                stability[key] = _is_stable(runs, failing_tests)
            evidence.is_base_stable = stability[key]

    def _retry_change(self, indices: list[int]) -> None:
        """A test that fails again alone is confirmed. One that passes alone may still fail in the suite."""
        only = [self._check.failures[index] for index in indices] if self._select_tests else []
        run = self._run_within_budget(self._check, None, only=only)
        results = self._match_run(run)
        if run.denied and "absent" not in results:
            raise NoEvidenceError(run.doubt)
        for index in indices:
            result = results[index]
            if run.partial and result not in ("same", "similar"):
                self._select_tests = False
                self._last_duration[None] = self._check.duration_ms / 1000
            elif result == "absent" and run.doubt:
                self._run_errors["change"] = self._evidence[index].retry_doubt = run.doubt
            elif result == "absent" and self._check.failures[index].test:
                passed = executed_every_test(run.check, self._check)
                self._evidence[index].retries.append("absent" if passed else "inconclusive")
            else:
                self._evidence[index].retries.append(result)

    def _compare_verbose_runs(self, indices: list[int]) -> None:
        """Runs every test, since an earlier one may cause the difference that the runner truncates."""
        failures = [self._check.failures[index] for index in indices]
        if not all((failure.test or "").partition("::")[0].endswith(".py") for failure in failures):
            raise NoEvidenceError("only pytest can be asked for the whole difference")
        change_run = self._run_within_budget(self._check, None, verbose=True)
        base_run = self._run_within_budget(self._check, self._context.base, verbose=True)
        if doubt := change_run.doubt or base_run.doubt:
            raise NoEvidenceError(doubt)
        results = match_run(change_run.check, base_run, self._context.diff_since)
        if "different" in results:  # it may be a value that varies between runs
            repeated_run = self._run_within_budget(self._check, self._context.base, verbose=True)
            if _get_outcome(repeated_run) != _get_outcome(base_run):
                results = ["inconclusive" if result == "different" else result for result in results]
        results_by_test = {
            failure.test: result for failure, result in zip(change_run.check.failures, results, strict=True)
        }
        for index, failure in zip(indices, failures, strict=True):
            self._evidence[index].verbose_match = results_by_test.get(failure.test, "inconclusive")

    def _search_shard(self, shard: Check) -> None:
        """A test that did not fail in the base's shard may have run in another."""
        blamed = [
            evidence for evidence in self._evidence if evidence.failure.verdict == "new" and evidence.failure.test
        ]
        is_edited = self._is_recipe_edited or shard.name in self._context.edited_recipes
        if is_edited or all(evidence.is_added for evidence in blamed):
            return
        stored_runs = self._context.history.list_runs(shard)
        run = next((run for run in stored_runs if run.sha == self._context.base and not run.doubt), None)
        timing = {"started_at": self._check.started_at, "duration_ms": self._check.duration_ms}
        run = run or self._run_within_budget(shard.model_copy(update=timing), self._context.base)
        for evidence, result in zip(self._evidence, self._match_run(run), strict=True):
            if result in ("same", "similar") and evidence.failure.test and evidence.failure.verdict == "new":
                evidence.base_runs = [(run, result)]
        self._update_verdicts()

    def _match_run(self, run: CheckRun) -> list[MatchResult]:
        return match_run(self._check, run, self._context.diff_since)

    def _run_within_budget(
        self, check: Check, revision: str | None, *, only: Sequence[Failure] = (), verbose: bool = False
    ) -> CheckRun:
        if self._remaining_seconds <= self._last_duration[revision]:
            raise NoEvidenceError("the time budget is spent")
        executor = self._context.executor
        run = executor.run_check(check, revision, timeout=self._remaining_seconds, only=only, verbose=verbose)
        self._last_duration[revision] = run.check.duration_ms / 1000
        self._remaining_seconds -= self._last_duration[revision]
        return run


def _get_outcome(run: CheckRun) -> frozenset[object]:
    return frozenset((failure.test, failure.file, get_fingerprint(failure)) for failure in run.check.failures)


def _is_stable(runs: list[CheckRun], failing_tests: Collection[str | None]) -> bool:
    if len(runs) < 2 or len(set(map(_get_outcome, runs))) > 1 or runs[-1].doubt:
        return False
    # An assertion that fails only on the base was fixed. Any other error may mean that its checkout lacks something.
    base_only = [failure for failure in runs[-1].check.failures if failure.test not in failing_tests]
    return all(infrastructure.is_assertion(failure.message) for failure in base_only)


def _is_added(failure: Failure, files: dict[str, FileDiff]) -> bool:
    """Whether the change adds the test's file, or the test's name to its file."""
    file = files.get(failure.file or "")
    if not file or not failure.test:
        return False
    name = re.split(r"::| > | › |/", failure.test.partition("[")[0])[-1]
    return file.created or name in file.introduced
