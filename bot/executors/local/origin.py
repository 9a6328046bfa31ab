"""The user's checkout, as local reruns need to know it."""

import os
import posixpath
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from bot.executors.local.package_caches import list_package_caches
from bot.executors.reproducibility.changed_files import is_documentation
from bot.executors.reproducibility.ci_inputs import CiInputs
from bot.executors.reproducibility.job_state import list_rewritten_files
from bot.executors.reproducibility.unversioned_files import TestedCheckout
from bot.git import Repository
from checks.recipes import Recipes
from checks.runner import Workspace

_OUTPUT_DESCRIPTORS = (1, 2)
_REPORT_PREFIX = b'{"version":1,"callId":"'


@dataclass(frozen=True)
class Origin:
    repository: Repository
    recipes: Recipes
    workspace: Workspace
    uncommitted: frozenset[str]
    initial_unversioned: Collection[str]  # the files and directories from before the first recipe
    in_ci: bool
    list_ci_config_files: Callable[[Collection[str]], list[str]]

    @cached_property
    def home(self) -> Path:
        return Path(self.workspace.environ.get("HOME") or Path.home())

    @cached_property
    def tested(self) -> TestedCheckout:
        return TestedCheckout(
            root=self.repository.root,
            list_versioned_files=self._list_source_files,
            initial_entries=frozenset(self.initial_unversioned),
            package_caches=list_package_caches(self.workspace.environ, self.home),
            parallel=self.recipes.parallel and len(self.recipes.checks) > 1,
        )

    @cached_property
    def ci_inputs(self) -> CiInputs:
        return CiInputs(self.repository.root, self._tracked_files, self.list_ci_config_files(self._tracked_files))

    @cached_property
    def rewritten_files(self) -> list[str]:
        """Outside CI, the user writes tracked files all the time."""
        if not self.in_ci:
            return []
        index = self.repository.root / self.repository.git("rev-parse", "--git-path", "index").strip()
        names = list_rewritten_files(self.repository.root, index, self._tracked_files)
        is_copied_checkout = len(names) > len(self._tracked_files) / 2
        return [] if is_copied_checkout else names

    @cached_property
    def _tracked_files(self) -> frozenset[str]:
        return frozenset(self.repository.names("ls-files", "--cached", "--recurse-submodules"))

    def _list_source_files(self) -> frozenset[str]:
        """An untracked file is a new source beside tracked files. In a directory of its own it may be build output."""
        tracked_directories = {"", *map(posixpath.dirname, self._tracked_files)}
        added = [
            name
            for name in self.uncommitted
            if posixpath.dirname(name) in tracked_directories or is_documentation(name)
        ]
        return self._tracked_files.union(added, self._own_outputs)

    @cached_property
    def edits(self) -> frozenset[str]:
        return self.uncommitted - self._own_outputs

    @cached_property
    def _own_outputs(self) -> set[str]:
        """The files that hold whyred's output, from this run or an earlier one."""
        return {name for name in self.initial_unversioned if _is_own_output(self.repository.root / name)}


def _is_own_output(file: Path) -> bool:
    with suppress(OSError):
        if not file.is_file():
            return False
        if any(os.path.samestat(file.stat(), os.fstat(descriptor)) for descriptor in _OUTPUT_DESCRIPTORS):
            return True
        with file.open("rb") as stream:
            return stream.read(len(_REPORT_PREFIX)) == _REPORT_PREFIX
    return False
