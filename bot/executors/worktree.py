"""A temporary checkout of one revision, in which recipes run."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from functools import cache, partial
from pathlib import Path
from typing import NoReturn

from bot.executors.directory_snapshot import DirectorySnapshot
from bot.executors.runner_options import CacheHitDetector, add_runner_options
from bot.executors.selection import select_tests
from bot.triage.evidence import CheckRun, NoEvidenceError
from checks.recipes import Recipe, Recipes, with_needs
from checks.report import Check, Failure
from checks.runner import SILENT, Progress, Workspace

_PYTEST_UNKNOWN_TEST_EXIT_CODES = (4, 5)


class Worktree(ABC):
    workspace: Workspace

    def __init__(self, revision: str | None, recipes: Recipes) -> None:
        """A `revision` of None is the change as it was tested."""
        self.label = revision[:7] if revision else "the change"
        self._revision = revision
        self._recipes = recipes
        self._passed_recipes: set[str] = set()
        self._snapshot: DirectorySnapshot | None = None  # from before the latest run

    @abstractmethod
    def prepare(self) -> None:
        """Creates the checkout and runs `setup`. Raises NoEvidenceError, GitError or OSError."""

    @abstractmethod
    def remove(self) -> None: ...

    @abstractmethod
    def _execute_recipe(self, recipe: Recipe, timeout: float | None, progress: Progress) -> Check: ...

    @abstractmethod
    def _read_file(self, cwd: str, name: str) -> bytes | None:
        """`name` is relative to a recipe's `cwd`."""

    @abstractmethod
    def _list_writable_directories(self) -> list[Path]: ...

    def _assess_run(self, run: CheckRun) -> CheckRun:
        """Adds whatever limits the use of the latest run as evidence."""
        return run

    def list_read_files(self, recipe_name: str) -> Collection[str]:
        """Returns the files of the checkout that the recipe's latest run is known to have read."""
        return ()

    def run_needs(self, name: str, deadline: float | None) -> None:
        """Removes what the previous run left, and runs the recipes that `name` needs, once each."""
        self._restore_snapshot()
        for recipe in with_needs([name], self._recipes.checks.values())[:-1]:
            if recipe.name not in self._passed_recipes:
                self._require_pass(recipe, deadline)
                self._passed_recipes.add(recipe.name)

    def run_recipe(self, name: str, deadline: float | None, only: Sequence[Failure], *, verbose: bool) -> CheckRun:
        """`deadline` is a value of time.monotonic()."""
        self.run_needs(name, deadline)
        recipe = self._recipes.checks[name]
        selected = select_tests(recipe, only, cache(partial(self._read_file, recipe.cwd)))
        check = self._run_uncached(selected or recipe, deadline, verbose=verbose)
        if selected and check.exit_code in _PYTEST_UNKNOWN_TEST_EXIT_CODES:
            selected = None
            check = self._run_uncached(recipe, deadline, verbose=verbose)
        return self._assess_run(CheckRun(self._revision, check, partial=bool(selected)))

    def _run_uncached(self, recipe: Recipe, deadline: float | None, *, verbose: bool) -> Check:
        self._restore_snapshot()
        self._snapshot = DirectorySnapshot(self._list_writable_directories())
        detector = CacheHitDetector()
        check = self._run_until_deadline(
            add_runner_options(recipe, self.workspace.environ, verbose=verbose), deadline, detector
        )
        if detector.found_cache_hit:
            raise NoEvidenceError(f"{recipe.name} reused a cached result at {self.label}; turn off its result cache")
        return check

    def _restore_snapshot(self) -> None:
        if self._snapshot:
            self._snapshot.remove_new_entries()
            self._snapshot = None

    def _require_pass(self, recipe: Recipe, deadline: float | None) -> None:
        if not recipe.rerun:
            raise NoEvidenceError(f"reruns are off for {recipe.name}")
        check = self._run_until_deadline(recipe, deadline)
        if check.failed:
            self._raise_unusable(check)

    def _raise_unusable(self, failed: Check) -> NoReturn:
        if failed.status == "cancelled":
            raise KeyboardInterrupt
        cause = failed.failures[0].message.partition("\n")[0]
        raise NoEvidenceError(f"{failed.name} fails at {self.label} ({cause})")

    def _run_until_deadline(self, recipe: Recipe, deadline: float | None, progress: Progress = SILENT) -> Check:
        timeout = None if deadline is None else max(0, deadline - time.monotonic())
        check = self._execute_recipe(recipe, timeout, progress)
        if check.status == "cancelled":
            raise KeyboardInterrupt
        return check


def rewrite_check_paths(check: Check, rewrite_paths: Callable[[str], str]) -> Check:
    """Removes a worktree's own paths from a check, so that it reads the same in every checkout."""
    check.output = check.output and rewrite_paths(check.output)
    for failure in check.failures:
        failure.message = rewrite_paths(failure.message)
        failure.detail = failure.detail and rewrite_paths(failure.detail)
        failure.test = failure.test and rewrite_paths(failure.test)
        failure.file = failure.file and rewrite_paths(failure.file)
    return check
