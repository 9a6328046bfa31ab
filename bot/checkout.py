"""What the pipeline needs of a checkout, and the one that whyred was started in."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from bot.comparison import Comparison, NoBaseError, compare, deepen, head_of
from bot.git import GitError, Repository
from bot.git.repository import WorkingTreeStatus
from bot.providers import list_ci_config_files
from bot.providers.ci import Job
from bot.store import local
from bot.triage.evidence import History
from checks import detect, environment, recipes
from checks.errors import InputError
from checks.report import Check, Report
from checks.runner import Workspace, build_redactor
from checks.text.redact import redactor

if TYPE_CHECKING:
    from bot.executors.executor import WorktreeExecutor


class Checkout(ABC):
    """Its recipes, its commit and its base, and where evidence about them comes from."""

    recipes: recipes.Recipes
    workspace: Workspace
    comparison: Comparison | NoBaseError
    job: Job | None = None
    description = ""  # of its change
    uncommitted: frozenset[str] = frozenset()
    runs = True
    unchanged = "nothing differs from the base"  # why there is no verdict then

    def changed(self) -> frozenset[str]:
        """The files that differ from the base. Empty, too, if that is not known."""
        if isinstance(found := self.comparison, NoBaseError):
            return frozenset()
        return found.changed | self.uncommitted

    @abstractmethod
    def deepen(self) -> None:
        """Fetches the history that verdicts need."""

    @abstractmethod
    def report(self, checks: list[Check]) -> Report: ...

    @abstractmethod
    def history(self, report: Report, repository: Repository, *, own: bool = False) -> History:
        """The stored runs of the Report's base and its ancestors, or of its `own` commits."""

    @abstractmethod
    def create_executor(self, repository: Repository) -> "WorktreeExecutor":
        """Returns an executor that runs the recipes on another commit, or on this one again."""

    @abstractmethod
    def remember(self, report: Report) -> None: ...


class LocalCheckout(Checkout):
    unchanged = f"{Checkout.unchanged}; give --base"

    def __init__(
        self, start: Path, environ: Mapping[str, str], job: Job | None, base: str | None, *, runs: bool = True
    ) -> None:
        """Without `runs` it has no recipes: others have run their commands in it, and left their files."""
        if runs and job and job.refusal:
            raise InputError(job.refusal)
        self.runs = runs
        self.repository = repository = Repository.find(start)
        locate = detect.locate if runs else _no_recipes
        folder, self.recipes, self._notes = locate(start, repository.root if repository else start)
        root = repository.root if repository else folder
        self.workspace = Workspace(
            root=root,
            folder="/".join(folder.resolve().relative_to(root.resolve()).parts),
            environ=environment.for_recipes(environ, root),
            files=cache(repository.files) if repository else frozenset,
            redact=redactor(environ),
        )
        if not runs:
            self.workspace = replace(self.workspace, redact=build_redactor(self.workspace, folder.resolve(), {}))
        self.history_folder = local.folder(repository, environ) if repository else None
        self.job, self._base, self._variant = job, base, environ.get("WHYRED_VARIANT", "")
        self.description = job.description if job else ""
        status = repository.get_status() if repository else WorkingTreeStatus()  # before recipes add their own files
        self._initial_unversioned = status.untracked | status.ignored
        self._edited = bool(job and status.edited)
        # In CI, an untracked file is the output of an earlier step, like an ignored one.
        self.uncommitted = status.edited if job else status.edited | status.untracked
        self.comparison = self._compare(fetching=bool(base))

    def deepen(self) -> None:
        """Gives a shallow clone its base and the commits since, as far as that works without a token."""
        self.comparison = self._compare(fetching=not self._base)

    def _compare(self, *, fetching: bool) -> Comparison | NoBaseError:
        if fetching and self.repository:
            with suppress(GitError):  # `compare` says what is still missing
                deepen(self.repository, self.job, self._base)
        try:
            return compare(self.repository, self.job, self._base)
        except NoBaseError as lack:
            return lack

    def report(self, checks: list[Check]) -> Report:
        setting = {"variant": self._variant, "edited": self._edited or None}
        report = Report(
            ok=not any(check.failed for check in checks),
            project=self.workspace.folder or None,
            ticket_projects=self.recipes.tickets,
            notes=[*map(self.workspace.redact, self._notes + self.recipes.notes)],
            checks=[check.model_copy(update=setting) for check in checks],
        )
        if self.repository and (tested := self.repository.resolve("HEAD")):
            report.repository, report.branch = self.repository.name(), self.repository.branch()
            report.tested_commit, report.commit = tested, head_of(self.repository, tested, self.job)
        if job := self.job:
            report.repository, report.branch = job.repository, job.branch
            report.change, report.run, report.job = job.change, job.run, job.name
        if isinstance(self.comparison, Comparison):
            report.base, report.base_branch = self.comparison.base, self.comparison.base_branch
        return report

    def history(self, report: Report, repository: Repository, *, own: bool = False) -> History:
        job_doubt = _find_history_doubt(repository, self.job) if self.job else None
        return local.LocalHistory(self.history_folder, repository, report, own=own, job_doubt=job_doubt)

    def create_executor(self, repository: Repository) -> "WorktreeExecutor":
        from bot.executors.executor import WorktreeExecutor  # a green run imports none of these
        from bot.executors.local.origin import Origin
        from bot.executors.local.worktree import LocalWorktree

        origin = Origin(
            repository=repository,
            recipes=self.recipes,
            workspace=self.workspace,
            uncommitted=self.uncommitted,
            initial_unversioned=self._initial_unversioned,
            in_ci=bool(self.job),
            list_ci_config_files=partial(list_ci_config_files, self.job),
        )
        return WorktreeExecutor(self.recipes, origin.tested, partial(LocalWorktree, origin))

    def remember(self, report: Report) -> None:
        """Keeps a Report as evidence about its commit, if it is the commit alone that ran."""
        # Outside CI, report files may be left from another commit.
        if self.history_folder and not self.uncommitted and (self.job.own_code if self.job else self.runs):
            local.save(self.history_folder, report)
        elif self.repository and not report.ok:
            local.save_latest(self.repository, report)


def _find_history_doubt(repository: Repository, job: Job) -> str | None:
    if not job.find_history_doubt:
        return None
    for name in list_ci_config_files(job, repository.names("ls-files")):
        if doubt := job.find_history_doubt(repository.read("HEAD", name) or ""):
            return doubt
    return None


def _no_recipes(start: Path, stop: Path) -> tuple[Path, recipes.Recipes, list[str]]:
    file = recipes.find(start, stop)
    return start, recipes.Recipes.model_construct(checks={}, tickets=recipes.load(file).tickets if file else []), []
