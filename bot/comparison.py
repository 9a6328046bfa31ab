"""Works out which commit is being checked, and which to compare it with."""

import re
from dataclasses import dataclass
from functools import cached_property

from bot.git import Repository
from bot.git.fetch import boundary, fetch, find
from bot.providers.ci import Job
from checks.errors import InputError

DEPTHS = (32, 512, 8192)


class NoBaseError(Exception):
    """There is nothing to compare with. The message says why, and what would help."""


@dataclass(frozen=True)
class Comparison:
    """A checkout and its base."""

    repository: Repository
    tested: str
    head: str
    base: str
    base_branch: str | None

    @cached_property
    def changed(self) -> frozenset[str]:
        return self.repository.changed(self.base, self.tested)

    @property
    def base_name(self) -> str:
        return f"{self.base_branch or 'the base'} at {self.base[:7]}"


def head_of(repository: Repository, tested: str, job: Job | None) -> str:
    """The change's own last commit. CI often checks out a merge of it into the base instead."""
    return job.head if job and job.head and (tested == job.merge or _merges_head(repository, tested, job)) else tested


def compare(repository: Repository | None, job: Job | None, asked: str | None) -> Comparison:
    """Compares with where the checkout left `asked`, the CI event's base, or the default branch."""
    tested = repository.resolve("HEAD") if repository else None
    if not repository or not tested:
        lack = (
            "the repository has no commits" if repository else "git can read no repository here (`git status` says why)"
        )
        raise InputError(f"--base {asked}: {lack}.") if asked else NoBaseError(f"{lack}, so there is no base")
    head = head_of(repository, tested, job)
    branch = job.base_branch if job else None
    if asked:
        target, _ = find(repository, "--base", asked)
        branch = repository.ask("rev-parse", "--abbrev-ref", "--verify", "--quiet", "--end-of-options", target)
        branch = None if branch == "HEAD" else branch
    elif _merges_head(repository, tested, job):
        target = repository.parents(tested)[0]  # the event's base may be older than what was merged
    elif job and job.base:
        target = job.base
    elif default := (f"origin/{branch}" if branch else repository.default_branch()):
        target = branch = default
    else:
        raise NoBaseError("there is no default branch to compare with; give --base")
    tip = repository.resolve(target)
    base = repository.merge_base(tip, tested) if tip else None
    if not base:
        cause = "the clone is too shallow to reach" if boundary(repository) else "the clone shares no history with"
        raise NoBaseError(f"{cause} {branch or target}; fetch more history, or give --base")
    return Comparison(repository, tested, head, base, branch and branch.removeprefix("origin/"))


def deepen(repository: Repository, job: Job | None, asked: str | None) -> None:
    """Fetches history until a clone holds its base, every commit since, and the head. Raises GitError."""
    if not (tested := repository.resolve("HEAD")):
        return
    login = job.login if job else None
    for depth in DEPTHS:
        if not boundary(repository) or _is_whole(repository, job, asked):
            break
        fetch(repository, [tested, *_base_refs(repository, tested, job, asked)], depth, login)
    if not repository.resolve(head := head_of(repository, tested, job)):  # a squash or a rebase leaves it behind
        fetch(repository, [head], 1 if boundary(repository) else None, login)


def _merges_head(repository: Repository, tested: str, job: Job | None) -> bool:
    """Only then is the first parent the base. After a rebase it is part of the change, and could excuse its faults."""
    return bool(job and repository.parents(tested)[1:] == [job.head])


def _base_refs(repository: Repository, tested: str, job: Job | None, asked: str | None) -> list[str]:
    """What to fetch for the base, beyond the tested commit's own ancestors."""
    if not asked and _merges_head(repository, tested, job):
        return []
    name = (asked or (job and (job.base or job.base_branch)) or "HEAD").removeprefix("origin/")
    if re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", name):
        return [name]
    if re.fullmatch(r"[0-9a-f]{7,}|.*[~^@:*].*", name):  # git cannot ask for these; they may be ancestors
        return []
    return [f"+{name}:refs/remotes/origin/{name}"]


def _is_whole(repository: Repository, job: Job | None, asked: str | None) -> bool:
    try:
        found = compare(repository, job, asked)
    except (NoBaseError, InputError):
        return False
    return boundary(repository).isdisjoint(repository.git("rev-list", f"{found.base}..{found.tested}").split())
