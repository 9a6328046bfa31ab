"""A confined worktree on the machine that ran the change."""

import os
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NoReturn

from bot.executors.confinement.protocol import AccessLog, NetworkAccess, Policy
from bot.executors.confinement.shell import ConfinedShell
from bot.executors.local import package_caches, untracked_properties
from bot.executors.local.dependencies import Dependencies
from bot.executors.local.home import create_private_home
from bot.executors.local.install_directories import redirect_installs
from bot.executors.local.layout import Layout, replace_paths
from bot.executors.local.origin import Origin
from bot.executors.local.python_environments import list_environments, remove_bypass_options
from bot.executors.local.toolchains import Toolchains
from bot.executors.reproducibility import job_state, missing_files
from bot.executors.reproducibility.changed_files import find_changed_file_doubts, is_documentation
from bot.executors.reproducibility.installed_files import InstalledFiles
from bot.executors.reproducibility.python_packages import get_site_directory
from bot.executors.worktree import Worktree, rewrite_check_paths
from bot.git.repository import unaimed
from bot.git.worktree import check_out, copy_edits, list_shared_git_paths, unversioned
from bot.triage.evidence import PUSH_RUN_REMEDY, CheckRun, NoEvidenceError
from checks.recipes import Recipe, Recipes, with_needs
from checks.report import Check
from checks.runner import Progress, run_recipe


class LocalWorktree(Worktree):
    def __init__(self, origin: Origin, revision: str | None) -> None:
        super().__init__(revision, origin.recipes)
        self._origin = origin
        runner_directory = origin.workspace.environ.get("RUNNER_TEMP", "")
        parent = runner_directory if os.access(runner_directory, os.W_OK) else None
        self._scratch = tempfile.TemporaryDirectory(prefix="whyred-", dir=parent, ignore_cleanup_errors=True)
        self._layout = Layout(origin.repository.root, origin.home, Path(self._scratch.name).resolve())
        self._preparation_logs: list[AccessLog] = []
        self._recipe_logs: dict[str, AccessLog] = {}  # of each recipe's latest run
        self._is_prepared = False
        self._service_denials: dict[str, list[str]] = {}  # by command: what it was denied before it got the services

    def remove(self) -> None:
        self._scratch.cleanup()

    def prepare(self) -> None:
        self._check_out()
        self._create_workspace()
        if self._recipes.setup:
            self._require_pass(Recipe(name="setup", run=self._recipes.setup), None)
        self._dependencies.provide_workspace_outputs(self._run_build_script)
        self._is_prepared = True

    def _check_out(self) -> None:
        layout, repository = self._layout, self._origin.repository
        layout.unversioned = tuple(unversioned(repository))
        environments = tuple(f"{name}/" for name in list_environments(layout.original, layout.unversioned))
        edits = frozenset(name for name in self._origin.edits if not name.startswith(environments))
        head = repository.resolve("HEAD") or "HEAD"
        checkout = check_out(repository, self._revision or head, layout.checkout)
        if self._revision:
            layout.changed = repository.changed(self._revision, head) | edits
            layout.submodules = frozenset([*repository.list_submodules(), *checkout.list_submodules()])
        else:
            copy_edits(repository, edits, layout.checkout)
        layout.files = checkout.files()
        untracked_properties.copy_file_modes(layout)

    def _create_workspace(self) -> None:
        layout, original = self._layout, self._origin.workspace
        commands = _join_commands(self._recipes)
        environ = {name: layout.to_rerun(value) for name, value in unaimed(original.environ).items()}
        self._dependencies = Dependencies(layout, self._recipes.setup, commands, original.environ)
        environ = redirect_installs(layout, self._dependencies.borrow_packages(environ), commands)
        if sys.platform == "linux":
            untracked_properties.link_siblings(layout)
            environ |= create_private_home(layout, original.environ)
            environ |= package_caches.get_cache_variables(original.environ, layout.original_home)
            environ |= package_caches.COPY_VARIABLES
        self._toolchains = Toolchains(layout, original.environ, commands)
        self._toolchains.add_config_files(list_shared_git_paths(self._origin.repository))
        python = self._dependencies.python.environments
        self._toolchains.add_python_installations(python.base_prefixes, python.import_paths)
        self.workspace = replace(
            original, root=layout.checkout, environ=environ, files=lambda: layout.files, redact=self._normalize_text
        )

    def _normalize_text(self, text: str) -> str:
        """Fingerprints are computed from the result, so it must not show where the rerun's directories are."""
        layout, original = self._layout, self._origin.workspace
        text = text.replace(str(layout.home), str(layout.original_home))
        text = text.replace(str(layout.temporary_directory), original.environ.get("TMPDIR", "/tmp").rstrip("/"))
        if str(layout.original) in text:  # a borrowed package
            text = replace_paths(text, {str(layout.original): str(layout.checkout)})
        return original.redact(text)

    def _run_build_script(self, package: Path) -> bool:
        cwd = os.path.relpath(package, self.workspace.root / self.workspace.folder)
        return not self._run_until_deadline(Recipe(name="build", run="npm run build", cwd=cwd), None).failed

    def _execute_recipe(self, recipe: Recipe, timeout: float | None, progress: Progress) -> Check:
        layout = self._layout
        env = {name: layout.to_rerun(value) for name, value in recipe.env.items()}
        recipe = recipe.model_copy(update={"run": remove_bypass_options(layout.to_rerun(recipe.run)), "env": env})
        check, log = self._run_confined(recipe, timeout, progress)
        if self._origin.in_ci and log["denied_services"] and check.status in ("failed", "errored"):
            self._service_denials[recipe.run] = log["denied_services"]
            check, log = self._run_confined(recipe, timeout, progress)
        # The change may have modified the job's services, so only a pass with them is evidence.
        log["denied_services"] += self._service_denials.get(recipe.run, [])
        if self._is_prepared:
            self._recipe_logs[recipe.name] = log
        else:
            self._preparation_logs.append(log)
        return rewrite_check_paths(check, layout.to_original)

    def _run_confined(self, recipe: Recipe, timeout: float | None, progress: Progress) -> tuple[Check, AccessLog]:
        network: NetworkAccess = "packages" if self._is_prepared else "downloads"
        # The change has already run against the job's services, so running it again does no new harm.
        if recipe.run in self._service_denials or (self._origin.in_ci and self._revision is None):
            network = "services"
        shell = ConfinedShell(Policy(paths=self._toolchains.get_access_rules(), network=network))
        workspace = replace(self.workspace, shell=shell, is_own_code=True)
        check = run_recipe(recipe, workspace, timeout=timeout, progress=progress)
        return check, shell.log

    def _list_writable_directories(self) -> list[Path]:
        return [self._layout.checkout, self._layout.home, self._layout.temporary_directory]

    def _read_file(self, cwd: str, name: str) -> bytes | None:
        file = self.workspace.root / self.workspace.folder / cwd / name
        return file.read_bytes() if file.is_file() else None

    def list_read_files(self, recipe_name: str) -> set[str]:
        return set(filter(None, map(self._layout.get_checkout_name, self._recipe_logs[recipe_name]["read_paths"])))

    def _raise_unusable(self, failed: Check) -> NoReturn:
        denial = _describe_denial(self._recipe_logs.get(failed.name) or self._preparation_logs[-1])
        if denial and failed.status != "cancelled":
            raise NoEvidenceError(self._origin.workspace.redact(f"{failed.name} cannot run at {self.label}: {denial}"))
        super()._raise_unusable(failed)

    def _assess_run(self, run: CheckRun) -> CheckRun:
        recipes = with_needs([run.check.name], self._recipes.checks.values())
        recipe_logs = [self._recipe_logs[recipe.name] for recipe in recipes]
        logs = self._preparation_logs + recipe_logs
        redact = self._origin.workspace.redact
        denial = next(filter(None, map(_describe_denial, logs)), None)
        if denial:
            return replace(run, doubt=redact(denial), denied=True)
        if self._revision is None:
            return run
        unconfined_reason = next(filter(None, (log["unconfined_reason"] for log in logs)), None)
        if unconfined_reason:
            doubt = f"that run could not be confined ({unconfined_reason}); {PUSH_RUN_REMEDY}"
            return replace(run, doubt=doubt, confined=False)
        doubt = next(self._find_doubts(run.check, recipes[-1], recipe_logs), "")
        return replace(run, doubt=redact(doubt) or None)

    def _find_doubts(self, check: Check, recipe: Recipe, recipe_logs: list[AccessLog]) -> Iterator[str]:
        layout, origin = self._layout, self._origin
        read_paths = dict.fromkeys(path for log in recipe_logs for path in log["read_paths"])
        missing_paths = dict.fromkeys(path for log in recipe_logs for path in log["missing_paths"])
        if origin.in_ci and origin.uncommitted:
            yield f"an earlier step modified {min(origin.uncommitted)}, which git tracks; {PUSH_RUN_REMEDY}"
        for name in origin.rewritten_files:
            if str(layout.checkout / name) in read_paths:
                yield f"an earlier step rewrote {name}; do that in `setup`; otherwise {PUSH_RUN_REMEDY}"
        yield from self._dependencies.find_doubts(check, read_paths)
        # An installer may run from the user's environment, and read the metadata of all its packages.
        for log in self._preparation_logs:
            read_paths |= dict.fromkeys(path for path in log["read_paths"] if not get_site_directory(path))
        yield from find_changed_file_doubts(layout, origin.ci_inputs, read_paths)
        yield from job_state.find_variable_doubts(layout, origin.workspace.environ)
        if not all(map(is_documentation, layout.changed)):
            yield from self._installed_files.find_doubts(read_paths)
        yield from missing_files.find_initial_file_doubts(layout, origin.tested, missing_paths)
        cwd = Path(self.workspace.folder, recipe.cwd)
        yield from missing_files.find_named_file_doubts(layout, check, cwd, missing_paths)
        for log in recipe_logs:
            for port in log["closed_ports"]:
                yield f"no server listened on localhost:{port}; have the recipe start it; otherwise {PUSH_RUN_REMEDY}"

    @cached_property
    def _installed_files(self) -> InstalledFiles:
        """No file older than the revision and every commit since can have been built from those commits."""
        timestamps = self._origin.repository.git("log", "--format=%at", f"{self._revision}..HEAD").split()
        timestamps += self._origin.repository.git("log", "-1", "--format=%ct", f"{self._revision}").split()
        return InstalledFiles(self._layout, self._toolchains, min(map(int, timestamps)))


def _join_commands(recipes: Recipes) -> str:
    lines = [recipes.setup or ""]
    for recipe in recipes.checks.values():
        lines += [f"{name}={value}" for name, value in recipe.env.items()]
        lines.append(recipe.run)
    return "\n".join(lines)


def _describe_denial(log: AccessLog) -> str | None:
    if log["denied_services"]:
        return f"it needs the service at {log['denied_services'][0]}, which a rerun may not use; {PUSH_RUN_REMEDY}"
    if log["denied_paths"]:
        return f"it needs {log['denied_paths'][0]}, which is outside a rerun's directories; {PUSH_RUN_REMEDY}"
    return None
