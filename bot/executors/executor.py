"""The executor behind reruns and bisection."""

import signal
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Self

from bot.executors.reproducibility.unversioned_files import TestedCheckout, describe_missing_file, list_missing_files
from bot.executors.worktree import Worktree
from bot.git import GitError
from bot.triage.evidence import CheckRun, NoEvidenceError
from checks.errors import InputError
from checks.process import interruption
from checks.recipes import Recipes
from checks.report import Check, Failure

_MAX_WORKTREES = 3
_TERMINATION_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


class WorktreeExecutor(ExitStack):
    """Creates each revision's worktree on first use, and removes them all on exit."""

    def __init__(
        self, recipes: Recipes, tested: TestedCheckout, create_worktree: Callable[[str | None], Worktree]
    ) -> None:
        super().__init__()
        self._recipes = recipes
        self._tested = tested
        self._create_worktree = create_worktree
        self._worktrees: dict[str | None, Worktree] = {}  # LRU cache keyed by revision; least recently used first
        self._preparation_errors: dict[str | None, str] = {}
        self._input_files: dict[str, list[str]] = {}  # by check name

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            for number in _TERMINATION_SIGNALS:
                if signal.getsignal(number) == signal.SIG_DFL:  # handle it as Ctrl-C, which cleans up
                    self.callback(signal.signal, number, signal.signal(number, signal.default_int_handler))
        self.callback(lambda: self._remove_worktrees(list(self._worktrees)))
        return self

    def run_check(
        self,
        check: Check,
        revision: str | None,
        *,
        timeout: float | None = None,
        only: Sequence[Failure] = (),
        verbose: bool = False,
    ) -> CheckRun:
        if not self._recipes.checks[check.name].rerun:
            raise NoEvidenceError(f"reruns are off for {check.name}")
        try:
            worktree = self._get_worktree(revision)
            run = worktree.run_recipe(check.name, _get_deadline(timeout), only, verbose=verbose)
            doubt = run.doubt or self._find_input_doubt(check, worktree, timeout)
        except (GitError, InputError, OSError) as error:
            raise NoEvidenceError(f"{check.name} could not be rerun ({error})") from error
        run.check.variant, run.check.command = check.variant, check.command
        return replace(run, doubt=doubt)

    def _find_input_doubt(self, check: Check, worktree: Worktree, timeout: float | None) -> str | None:
        """Returns a doubt if the change's run had an unversioned file that a fresh checkout does not reproduce."""
        if check.name not in self._input_files:
            self._input_files[check.name] = self._tested.list_input_files(check)
        input_files = self._input_files[check.name]
        read_files = sorted(set(input_files).intersection(worktree.list_read_files(check.name)))
        missing = list_missing_files(input_files, worktree.workspace.root)
        different = self._tested.list_different_files(read_files, worktree.workspace.root)
        if not missing and not different:
            return None
        # Names and contents differ between revisions, so a fresh checkout of the change decides.
        try:
            control = self._get_worktree(None)
            control.run_needs(check.name, _get_deadline(timeout))
        except NoEvidenceError as error:
            return str(error)
        if missing := list_missing_files(missing, control.workspace.root):
            return describe_missing_file(missing[0])
        if different := self._tested.list_different_files(different, control.workspace.root):
            return f"the rerun's {different[0]} is not the one that the change's run had; have `setup` create that"
        return None

    def _get_worktree(self, revision: str | None) -> Worktree:
        if revision in self._worktrees:
            self._worktrees[revision] = self._worktrees.pop(revision)
        elif revision not in self._preparation_errors:
            self._remove_worktrees(list(self._worktrees)[: 1 - _MAX_WORKTREES])
            self._prepare_worktree(revision)
        if revision in self._preparation_errors:
            raise NoEvidenceError(self._preparation_errors[revision])
        return self._worktrees[revision]

    def _prepare_worktree(self, revision: str | None) -> None:
        worktree = self._worktrees[revision] = self._create_worktree(revision)
        try:
            worktree.prepare()
        except NoEvidenceError as error:
            self._preparation_errors[revision] = str(error)
        except (GitError, OSError) as error:
            self._preparation_errors[revision] = f"{worktree.label} could not be checked out ({error})"
        if revision in self._preparation_errors:
            self._remove_worktrees([revision])

    def _remove_worktrees(self, revisions: list[str | None]) -> None:
        with interruption() as interrupted:  # defers Ctrl-C, which would leave a partial checkout behind
            for revision in revisions:
                self._worktrees.pop(revision).remove()
        if interrupted.is_set():
            raise KeyboardInterrupt


def _get_deadline(timeout: float | None) -> float | None:
    return None if timeout is None else time.monotonic() + timeout
