"""The evidence that triage works from: runs of a check on other commits, stored or made now."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from checks.report import Check, Failure

PUSH_RUN_REMEDY = "a stored run of the base would settle it: run the CI workflow on pushes to the base branch too"


class NoEvidenceError(Exception):
    """A check could not be run. The message gives the cause and the remedy."""


@dataclass(frozen=True)
class CheckRun:
    """One run of a check on one commit. A `sha` of None is the change as it was tested."""

    sha: str | None
    check: Check
    url: str | None = None
    doubt: str | None = None  # why it can neither excuse nor prove, and the remedy; a pass still supports `new`
    denied: bool = False  # confinement denied it an access, so its failures are no evidence at all
    confined: bool = True
    partial: bool = False  # only some tests ran, so a pass says nothing about the suite


class Executor(Protocol):
    def run_check(
        self,
        check: Check,
        revision: str | None,
        *,
        timeout: float | None = None,
        only: Sequence[Failure] = (),
        verbose: bool = False,
    ) -> CheckRun:
        """Runs a check's recipe in a temporary checkout. Raises NoEvidenceError, or KeyboardInterrupt on Ctrl-C.

        `timeout`, in seconds, excludes `setup`. The run is restricted to the tests of `only` where that is certain to
        be right. `verbose` asks the runner not to truncate its failures.
        """


class History(Protocol):
    def list_runs(self, check: Check) -> Sequence[CheckRun]:
        """Returns the stored runs of the same recipe and variant on the base and its ancestors, nearest first."""
