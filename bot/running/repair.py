"""Runs recipes' `fix` in the sandbox. What it did comes out as a patch, which is data and may be forged."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from bot.git.writing import PATCH_OPTIONS
from bot.running.worktree import SandboxedWorktree, Site
from bot.running.yards import CancelledError
from checks import confined
from checks.errors import InputError
from checks.recipes import Recipe, Recipes, with_needs
from checks.report import Check
from checks.runner import run_recipe, run_recipes

_PATCH = ".git/whyred-patch"
# What `setup` and the needed recipes did to tracked files is no part of the fix.
_BEFORE = "git add --update && git write-tree > .git/whyred-before"
_AFTER = f'git diff-index {shlex.join(PATCH_OPTIONS)} --ignore-submodules "$(cat .git/whyred-before)" > {_PATCH}'


def patch(site: Site, recipes: Recipes, sha: str, names: Sequence[str], limit: int) -> bytes:
    """At most `limit` bytes of what the fixes did to tracked files. Raises InputError or CancelledError."""
    with _ready(site, recipes, sha) as worktree:
        ordered = with_needs(names, recipes.checks.values())
        run_recipes([recipe for recipe in ordered if recipe.name not in names], worktree.workspace)
        _git(worktree, _BEFORE)
        ran = [
            worktree.restored(run_recipe(_fixing(each), worktree.workspace)) for each in ordered if each.name in names
        ]
        _git(worktree, _AFTER)
        try:
            made = confined.read(worktree.workspace.root, worktree.workspace.root / _PATCH, limit)
        except OSError as error:
            raise InputError(f"What the fix did cannot be read: {error.strerror}.") from None
        for check in ran:
            # Many tools exit 1 when they have changed a file, or have left a finding.
            if check.failed and not (made and check.status == "failed"):
                raise _refusal(check)
        return made


def recheck(site: Site, recipes: Recipes, sha: str, names: Sequence[str]) -> list[Check]:
    """In a fresh checkout, so that nothing counts but what the commit holds."""
    with _ready(site, recipes, sha) as worktree:
        checks = run_recipes(recipes.select(names), worktree.workspace, parallel=recipes.parallel)
    return [check for check in checks if check.name in names]


@contextmanager
def _ready(site: Site, recipes: Recipes, sha: str) -> Iterator[SandboxedWorktree]:
    worktree = SandboxedWorktree(site, recipes, sha, None)
    try:
        if failed := worktree.ready():
            raise _refusal(failed)
        yield worktree
    finally:
        worktree.remove()
        if site.cancel.is_set():
            raise CancelledError


def _fixing(recipe: Recipe) -> Recipe:
    name = f"The fix of {recipe.name}"
    return recipe.model_copy(update={"name": name, "run": recipe.fix, "format": "generic", "reports": []})


def _git(worktree: SandboxedWorktree, line: str) -> None:
    check = run_recipe(Recipe(name="Reading the checkout", run=line, format="generic"), worktree.workspace)
    if check.failed:
        raise _refusal(worktree.restored(check))


def _refusal(check: Check) -> InputError:
    cause = check.failures[0].message.partition("\n")[0][:300]
    return InputError(f"{check.name} failed: {cause}")
