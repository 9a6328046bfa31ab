"""Runs recipes, one at a time or at once, and gives a Check for each."""

import os
import posixpath
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event

from checks import globs, outcome, process
from checks.browser import handover
from checks.detect.project import Project
from checks.dotenv_files import read_dotenv_files
from checks.errors import InputError
from checks.incomplete import mark_incomplete
from checks.paths import Paths
from checks.recipes import FILE_NAME, Recipe, with_needs
from checks.report import Check, Failure, Status
from checks.spool import BLOCK, Spool
from checks.text.clean import clean
from checks.text.redact import Redact, extend_redactor


@dataclass(frozen=True)
class Workspace:
    """A checkout. `folder` holds the recipes file, and is "" at the top; `files` lists its files from `root`."""

    root: Path
    folder: str
    environ: Mapping[str, str]
    files: Callable[[], Collection[str]]
    redact: Redact
    shell: process.Shell = process.run
    cancel: Event | None = None
    is_own_code: bool = False  # `shell` guards against accidents only: the recipes are the user's own

    @property
    def sandboxed(self) -> bool:
        """Whether the recipes are untrusted, and with them the files that they leave behind."""
        return self.shell is not process.run and not self.is_own_code


class Progress:
    """Hears of each recipe, from any thread. This one says nothing."""

    def started(self, recipe: Recipe) -> None:
        pass

    def ended(self, check: Check, output: Spool | None) -> None:
        """`output` lasts until this returns. A recipe that never started has none."""


SILENT = Progress()


def run_recipe(
    recipe: Recipe, workspace: Workspace, *, timeout: float | None = None, progress: Progress = SILENT
) -> Check:
    """Runs one recipe, whatever it needs. `timeout`, in seconds, can only shorten the recipe's own."""
    if timeout is not None:
        recipe = recipe.model_copy(update={"timeout_ms": min(recipe.timeout_ms, round(timeout * 1000))})
    with process.interruption(workspace.cancel) as interrupted:
        return _run(recipe, workspace, interrupted, progress)


def run_recipes(
    recipes: Sequence[Recipe],
    workspace: Workspace,
    *,
    parallel: bool = False,
    changed: Collection[str] | None = None,
    progress: Progress = SILENT,
) -> list[Check]:
    """One Check for each recipe, in their order, even after Ctrl-C. Without `changed`, `paths` skips nothing.

    A name in `changed` with a trailing slash stands for everything below it.
    """
    affected = [recipe.name for recipe in recipes if _affected(recipe, workspace.folder, changed)]
    wanted = {recipe.name for recipe in with_needs(affected, recipes)}
    futures: dict[str, Future[Check]] = {}

    def settle(recipe: Recipe, needs: list[Future[Check]]) -> Check:
        unmet = [check.name for check in map(Future.result, needs) if check.status != "passed"]
        if recipe.name not in wanted:
            check = _not_run(recipe, workspace, "skipped", f"no changed file matches {', '.join(recipe.paths)}")
        elif interrupted.is_set():
            check = _not_run(recipe, workspace, "cancelled", "Cancelled before it started.")
        elif unmet:
            check = _not_run(recipe, workspace, "skipped", f"needs {', '.join(unmet)}, which did not pass")
            check.blocked_by = unmet
        else:
            return _run(recipe, workspace, interrupted, progress)
        progress.ended(check, None)
        return check

    workers = max(1, len(recipes)) if parallel else 1
    with process.interruption(workspace.cancel) as interrupted, ThreadPoolExecutor(workers) as pool:
        for recipe in with_needs([recipe.name for recipe in recipes], recipes):
            needs = [futures[need] for need in recipe.needs if need in futures]
            futures[recipe.name] = pool.submit(settle, recipe, needs)
        while wait(futures.values(), process.POLL_SECONDS).not_done:
            pass  # Windows delivers no Ctrl-C during an endless wait
    return [futures[recipe.name].result() for recipe in recipes]


def _affected(recipe: Recipe, folder: str, changed: Collection[str] | None) -> bool:
    if changed is None or not recipe.paths or posixpath.join(folder, FILE_NAME) in changed:
        return True
    return globs.any_match(recipe.paths, folder, changed)


def _not_run(recipe: Recipe, workspace: Workspace, status: Status, reason: str) -> Check:
    redact = extend_redactor(workspace.redact, recipe.env)
    check = Check(name=recipe.name, command=redact(recipe.run), status=status)
    if check.failed:
        check.failures = [Failure(message=redact(reason))]
        mark_incomplete(check, "The command did not run to its end. Fix its error, and run it again.")
    else:
        check.skip_reason = reason
    return check


def _run(recipe: Recipe, workspace: Workspace, interrupted: Event, progress: Progress) -> Check:
    progress.started(recipe)
    with TemporaryDirectory(prefix="whyred-", ignore_cleanup_errors=True) as scratch:
        spool = Spool(Path(scratch, "output"))
        try:
            with closing(spool):
                check = _execute(recipe, workspace, interrupted, spool)
        except InputError as error:
            check = _not_run(recipe, workspace, "errored", str(error))
        if check.failed and (recipe.env or recipe.cwd or recipe.needs):
            check.prepared = True
        progress.ended(check, spool)
    return check


def _execute(recipe: Recipe, workspace: Workspace, interrupted: Event, spool: Spool) -> Check:
    folder = posixpath.join(workspace.folder, recipe.cwd)
    cwd = Path(os.path.realpath(workspace.root / folder))
    root = workspace.root.resolve()
    if workspace.sandboxed and not cwd.is_relative_to(root):
        raise InputError(f"Could not start: its cwd, {folder}, is outside the checkout.")
    earlier = _stamps(recipe, workspace, cwd)
    started_at, began = time.time(), time.monotonic()
    try:
        with closing(spool):
            environ = {**workspace.environ, "PWD": str(cwd), **recipe.env}
            if not workspace.sandboxed:
                environ |= handover.offer(recipe.run, environ, spool.path.parent)
            seconds = recipe.timeout_ms / 1000
            ending = workspace.shell(
                recipe.run, cwd, environ, write=spool.write, timeout=seconds, interrupted=interrupted
            )
    except (OSError, ValueError) as error:
        cause = error if cwd.is_dir() else f"its cwd, {folder}, is not a folder"
        return _not_run(recipe, workspace, "errored", f"Could not start: {cause}.")
    duration_ms = round((time.monotonic() - began) * 1000)
    reports = [file for file, stamp in _stamps(recipe, workspace, cwd).items() if earlier.get(file) != stamp]
    if workspace.sandboxed:
        from checks.sandbox.reports import copies

        reports = copies(reports, root, spool.path.parent)
    paths = Paths(str(root), folder, workspace.files, confined=workspace.sandboxed)
    project = Project(cwd, workspace.root, workspace.sandboxed)
    redact = build_redactor(workspace, cwd, recipe.env)  # after the run, as the command may write a `.env` file
    spool.redact_recipe_secrets = redact
    check = outcome.assess(recipe, ending, spool, reports, project, paths, redact)
    check.started_at, check.duration_ms = started_at, duration_ms
    if check.output and not _shows_last_line(check.output, spool, redact):
        check.output += "\n…"  # otherwise its last line would pass for what ended the command
    return check


def _shows_last_line(excerpt: str, spool: Spool, redact: Redact) -> bool:
    """Compares only the ends of the lines, as an excerpt strips a line's time prefix and shortens its middle."""
    with spool.path.open("rb") as file:
        file.seek(max(spool.path.stat().st_size - BLOCK, 0))
        tail = clean(file.read().decode(errors="replace"))
    last_line = redact(tail.rstrip().rpartition("\n")[2])
    return last_line.endswith(excerpt.rpartition("\n")[2][-100:])


def build_redactor(workspace: Workspace, cwd: Path, env: Mapping[str, str]) -> Redact:
    """The workspace's redactor, extended with a recipe's `env` and the ignored `.env` files around `cwd`."""
    redact = extend_redactor(workspace.redact, env)
    for variables in read_dotenv_files(workspace.root.resolve(), cwd, workspace.files, is_confined=workspace.sandboxed):
        redact = extend_redactor(redact, variables)
    return redact


def _stamps(recipe: Recipe, workspace: Workspace, cwd: Path) -> dict[Path, tuple[int, int]]:
    if not workspace.sandboxed:
        return globs.stamps(recipe.reports, cwd)
    from checks.sandbox.reports import stamps

    root = workspace.root.resolve()
    return stamps(recipe.reports, root, cwd.relative_to(root).as_posix())
