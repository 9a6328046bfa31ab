"""Looks for a check's failures in another run of the same check."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import Literal

from bot.git.diff import FileDiff, Hunk, Side
from bot.triage.evidence import CheckRun
from bot.triage.identity import get_fingerprint, is_truncated
from checks.report import Check, Failure

MatchResult = Literal[
    "same",
    "similar",  # the same as far as it is shown, but the runner truncated it
    "different",  # the test failed there too, in another way
    "absent",  # that run would have shown the failure, and did not
    "inconclusive",
]

DiffSince = Callable[[str], Sequence[FileDiff]]  # from a commit to the change as it was tested
_Position = tuple[Hashable, Hashable]


def match_run(check: Check, run: CheckRun, diff_since: DiffSince) -> list[MatchResult]:
    """Returns what `run` shows of each failure of `check`. Only a run that has failures costs a diff."""
    diff = diff_since(run.sha) if run.sha and run.check.failures else ()
    results = match_failures(check, run.check, diff)
    # A test skips itself when it lacks a service or a file.
    may_have_skipped = run.doubt and run.check.summary.tests_skipped > check.summary.tests_skipped
    for index, failure in enumerate(check.failures):
        is_absent = results[index] == "absent"
        if (run.denied and not is_absent) or (may_have_skipped and is_absent and failure.test):
            results[index] = "inconclusive"
    return results


def match_failures(check: Check, other: Check, diff: Sequence[FileDiff]) -> list[MatchResult]:
    """Returns a result for each failure of `check`. `diff` leads from the code of `other` to that of `check`."""
    candidates = other.failures
    if not other.failed:  # an error that a passing run printed did not fail that run, so it is not the same
        candidates = [failure for failure in other.failures if failure.severity != "error"]
    counterparts = _pair_failures(check.failures, candidates, diff)
    renames = {file.old_path: file.path for file in diff}
    failed_tests = {_get_subject(failure, renames) for failure in other.failures if failure.test}
    # Their stored text may be shortened, so a mismatch shows nothing.
    unfingerprinted_subjects = {_get_subject(failure, renames) for failure in other.failures if not failure.fingerprint}
    files = {file.path: file for file in diff}
    lists_every_failure = other.complete and not other.failure_total
    # A run that is incomplete for another reason, such as an opaque script, can still show that a test ran.
    ran_further = other.summary.tests_passed > check.summary.tests_passed and not other.failure_total
    ran_further &= _count_executed_tests(other) >= _count_executed_tests(check)
    ran_further &= other.summary.tests_failed == sum(bool(failure.test) for failure in other.failures)
    was_linted = other.status == "failed" and any(failure.file and not failure.test for failure in other.failures)

    def match_failure(index: int, failure: Failure) -> MatchResult:
        if index in counterparts:
            return "similar" if is_truncated(failure) or is_truncated(counterparts[index]) else "same"
        if not other.failed:
            return "absent"
        if failure.fingerprint and _get_subject(failure, {}) in unfingerprinted_subjects:
            return "inconclusive"
        if failure.test in failed_tests:
            return "different"
        if not failure.specific or (failure.test and failure.file in failed_tests):  # its file did not load
            return "inconclusive"
        file = files.get(failure.file or "")
        is_on_added_line = file and failure.line and file.old_line(failure.line) is None
        if lists_every_failure or (ran_further if failure.test else was_linted and is_on_added_line):
            return "absent"
        return "inconclusive"

    return [match_failure(index, failure) for index, failure in enumerate(check.failures)]


def executed_every_test(other: Check, check: Check) -> bool:
    """Whether a test that failed in `check`, and is absent from `other`, passed there instead of not running."""
    if other.parser == "generic":
        return not other.command  # a CI job that passed, whose log is not read
    return _count_executed_tests(other) >= _count_executed_tests(check) or _reports_no_passes(other, check)


def _count_executed_tests(check: Check) -> int:
    return check.summary.tests_passed + check.summary.tests_flaky + check.summary.tests_failed


def _reports_no_passes(other: Check, check: Check) -> bool:
    """`go test` without -v names only its failures."""
    return other.parser == "go-test" and not (other.summary.tests_passed or check.summary.tests_passed)


def _get_subject(failure: Failure, renames: dict[str, str]) -> str:
    """Returns the test, or else the file, under the name that the file has after `renames`."""
    subject = failure.test or failure.file or ""
    if failure.file in renames:
        return subject.replace(failure.file, renames[failure.file])
    return subject


def _pair_failures(ours: Sequence[Failure], theirs: Sequence[Failure], diff: Sequence[FileDiff]) -> dict[int, Failure]:
    """Maps indices of `ours` to equal failures of `theirs`, one to one, so that an extra copy has no counterpart."""
    files_by_new_path = {file.path: file for file in diff}
    files_by_old_path = {file.old_path: file for file in diff}
    renames = {file.old_path: file.path for file in diff}
    candidates: list[defaultdict[Hashable, list[int]]] = [defaultdict(list), defaultdict(list)]
    for index, failure in enumerate(theirs):
        key = (_get_subject(failure, renames), failure.rule, get_fingerprint(failure))
        positions = _get_positions(files_by_old_path.get(failure.file or ""), failure, "old")
        for candidates_by_key, position in zip(candidates, positions, strict=True):
            candidates_by_key[key, position].append(index)
    counterparts: dict[int, Failure] = {}
    paired_indices: set[int] = set()
    for position_index, candidates_by_key in enumerate(candidates):
        for index, failure in enumerate(ours):
            if index in counterparts or not failure.specific:
                continue
            key = (_get_subject(failure, {}), failure.rule, get_fingerprint(failure))
            position = _get_positions(files_by_new_path.get(failure.file or ""), failure, "new")[position_index]
            queue = candidates_by_key.get((key, position), [])
            while queue and index not in counterparts:
                candidate_index = queue.pop()
                if candidate_index not in paired_indices:
                    counterparts[index] = theirs[candidate_index]
                    paired_indices.add(candidate_index)
    return counterparts


def _get_positions(file: FileDiff | None, failure: Failure, side: Side) -> _Position:
    """Returns two names for a position that both sides share: a changed line was either moved or edited in place."""
    line = failure.line
    if file and line:
        if hunk := file.hunk_at(line, side):
            return _get_moved_text(hunk, line, side), hunk.old
        line = line if side == "old" else file.old_line(line)
    position = line, failure.column
    return position, position


def _get_moved_text(hunk: Hunk, line: int, side: Side) -> Hashable:
    """An indented line reads the same in other functions and calls, so its context has to move with it."""
    source = hunk.source(line, side)
    text = source.strip()
    if not source[:1].isspace():
        return "", text
    if line - 1 in getattr(hunk, side):
        return hunk.source(line - 1, side).strip(), text
    if text.endswith(","):  # an argument
        return side, line
    return hunk.heading, text
