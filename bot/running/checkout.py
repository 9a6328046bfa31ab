"""The bot's checkout: its recipes run in the sandbox, and its history is the bot's store."""

from collections.abc import Sequence

from bot import pipeline
from bot.checkout import Checkout
from bot.comparison import Comparison
from bot.executors.executor import WorktreeExecutor
from bot.executors.reproducibility.unversioned_files import TestedCheckout
from bot.git import Repository
from bot.running.aim import Aim
from bot.running.worktree import SandboxedWorktree, Site
from bot.triage import identity
from bot.triage.evidence import History
from bot.watching import verdicts
from bot.watching.history import StoredHistory, ancestry
from bot.watching.watch import Watch
from checks.incomplete import mark_incomplete
from checks.report import Check, Evidence, Report


class SandboxedCheckout(Checkout):
    def __init__(self, watch: Watch, aim: Aim, site: Site) -> None:
        """Runs nothing yet. Raises InputError if the commit's recipes cannot be read."""
        self._watch, self._aim, self._site = watch, aim, site
        self.recipes, self.comparison, self.description = aim.recipes(), aim.comparison, watch.run.description
        self._own = self._create_worktree(None)
        self.workspace = self._own.workspace

    def check(self, names: Sequence[str]) -> Report:
        if not (failed := self._own.ready()):
            return pipeline.check(self, names)
        reason = f"needs {failed.name}, which did not pass"
        blocked = [
            Check(name=recipe.name, status="skipped", skip_reason=reason, blocked_by=[failed.name])
            for recipe in self.recipes.select(names)
        ]
        return self.report([errored(failed, f"{failed.name} failed, so no recipe ran"), *blocked])

    def deepen(self) -> None:
        """The mirror is whole."""

    def report(self, checks: list[Check]) -> Report:
        report = report_of(list(map(self._own.restored, checks)), self._watch, self._aim)
        report.notes += self.recipes.notes
        report.ticket_projects = verdicts.narrowed_projects(self._watch.service.settings.tickets, self.recipes.tickets)
        return report

    def history(self, report: Report, repository: Repository, *, own: bool = False) -> History:
        if own:
            return verdicts.own_runs(ancestry(repository, f"{report.base}..{report.tested_commit}"), self._watch)
        return StoredHistory(self._watch.evidence(report.base_branch or ""), ancestry(repository, f"{report.base}"))

    def create_executor(self, repository: Repository) -> WorktreeExecutor:
        tested = TestedCheckout(self.workspace.root, self.workspace.files, parallel=self.recipes.parallel)
        return WorktreeExecutor(self.recipes, tested, self._create_worktree)

    def _create_worktree(self, sha: str | None) -> SandboxedWorktree:
        return SandboxedWorktree(self._site, self.recipes, self._aim.tested, sha)

    def remember(self, report: Report) -> None:
        """The caller stores it, unless the run was cancelled."""


def report_of(checks: list[Check], watch: Watch, aim: Aim) -> Report:
    report = watch.report(checks)
    report.tested_commit, report.notes = aim.tested, list(aim.notes)
    if isinstance(aim.comparison, Comparison):
        report.base, report.base_branch = aim.comparison.base, aim.comparison.base_branch
    return report


def errored(check: Check, why: str) -> Check:
    """What kept the recipes from running says nothing about the change, and excuses nothing."""
    check.status = "errored"
    mark_incomplete(check, f"{why[:1].upper()}{why[1:]}. Fix that error first.")
    identity.identify(check)
    for failure in check.failures:
        failure.verdict, failure.evidence = "unknown", Evidence(reason=why)
    return check
