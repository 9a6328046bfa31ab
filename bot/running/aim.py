"""Fetches a head, and works out what to test and what to compare it with."""

from dataclasses import dataclass

from bot.comparison import Comparison, NoBaseError
from bot.errors import ProviderError
from bot.git import GitError, Repository, mirror, sources
from bot.watching.history import ancestry
from bot.watching.watch import Watch
from checks import recipes
from checks.errors import InputError

CONFLICT = "This change cannot be merged with its target as it is, so its head was tested alone."


@dataclass(frozen=True)
class Aim:
    mirror: Repository
    tested: str
    comparison: Comparison | NoBaseError
    notes: tuple[str, ...] = ()

    def recipes(self) -> recipes.Recipes:
        """Read from the commit, where a link leads nowhere. Raises InputError."""
        name = recipes.FILE_NAME
        size = sources.sizes(self.mirror, self.tested, name).get(name)
        if size is None:
            raise InputError(f"There is no file {name} at the top of this commit. `whyred init --write` drafts one.")
        if size > recipes.MAX_BYTES:
            raise InputError(f"{name} is larger than {recipes.MAX_BYTES >> 20} MiB. Move long commands into scripts.")
        return recipes.loads(sources.blob(self.mirror, self.tested, name), name)


def take(watch: Watch) -> Aim:
    """A change is tested as merged with its target, and a branch as it is. Raises ProviderError."""
    run, head = watch.run, watch.run.commit
    branch = run.base_branch or run.default_branch
    code = fetch(watch, [head], None if watch.on_default_branch else branch)
    tip = _last_run(code, watch) if watch.on_default_branch else code.resolve(mirror.tip(branch))
    if not tip or not (base := code.merge_base(tip, head)):
        return Aim(code, head, NoBaseError(f"it has no earlier commit in common with {branch}"))
    if not run.change or base == tip:
        return Aim(code, head, Comparison(code, head, head, base, branch))
    try:
        merge = mirror.merge(code, tip, head)
    except GitError:
        return Aim(code, head, Comparison(code, head, head, base, branch), (CONFLICT,))
    return Aim(code, merge, Comparison(code, merge, head, tip, branch))


def fetch(watch: Watch, shas: list[str], branch: str | None = None) -> Repository:
    try:
        return watch.mirror().fetch(shas, branch)
    except GitError as error:
        raise ProviderError("unavailable", f"Could not fetch {watch.run.repository}: {error}") from error


def _last_run(code: Repository, watch: Watch) -> str | None:
    """The nearest earlier commit of the default branch on which recipes ran, or else the one just before."""
    earlier, stored = ancestry(code, watch.run.commit)[1:], watch.evidence(watch.run.default_branch)
    ran = {
        each.report.commit for each in stored for check in each.report.checks if check.status in ("passed", "failed")
    }
    return next((sha for sha in earlier if sha in ran), None) or next(iter(code.parents(watch.run.commit)), None)
