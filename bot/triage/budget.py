"""Limits the reruns that nobody asked for."""

import time
from collections.abc import Sequence

from bot.triage.evidence import CheckRun, Executor, NoEvidenceError
from checks.report import Check, Failure

MIN_USEFUL_RERUNS, MAX_RERUNS = 6, 14


class RerunBudget:
    """An executor that makes a few reruns, and only while the next, with its `setup`, should fit in `seconds`."""

    def __init__(self, executor: Executor, check: Check, seconds: float) -> None:
        self._executor = executor
        self._remaining_seconds = seconds
        self._slowest_seconds = check.duration_ms / 1000
        self._remaining_runs = MAX_RERUNS if self._slowest_seconds * MIN_USEFUL_RERUNS < seconds else 0

    def run_check(
        self,
        check: Check,
        revision: str | None,
        *,
        timeout: float | None = None,
        only: Sequence[Failure] = (),
        verbose: bool = False,
    ) -> CheckRun:
        if not self._remaining_runs or self._remaining_seconds <= self._slowest_seconds:
            raise NoEvidenceError("the time budget is spent")
        timeout = min(self._remaining_seconds, timeout or self._remaining_seconds)
        started_at = time.monotonic()
        try:
            return self._executor.run_check(check, revision, timeout=timeout, only=only, verbose=verbose)
        finally:
            elapsed = time.monotonic() - started_at
            self._remaining_runs -= 1
            self._remaining_seconds -= elapsed
            self._slowest_seconds = max(self._slowest_seconds, elapsed)
