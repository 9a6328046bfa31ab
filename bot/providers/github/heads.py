"""The head of a branch or a pull request as of now, by GitHub's own record."""

from dataclasses import replace
from datetime import UTC, datetime

from bot.providers.github.api import Api, optional
from bot.providers.github.runs import Pull, Repository, merge_base, open_pull, tip
from bot.providers.host import CiRun, Pushed
from checks.report import Run


def read(api: Api, site: str, pushed: Pushed) -> CiRun | None:
    repository = api.get(f"/repos/{pushed.repository}", Repository)
    if (found := _find(api, repository, pushed)) is None:
        return None
    name, (commit, pull) = repository.full_name, found
    run = CiRun(
        repository=name,
        run=Run(id=""),
        name="",
        commit=commit,
        branch=pull.head.ref if pull else pushed.branch,
        default_branch=repository.default_branch,
        started=datetime.now(UTC),
        ended=False,
        own_code=pull is None,
        clone_url=f"{site}/{name}.git",
        private=repository.private,
        public=not repository.private,
    )
    if pull is None:
        return run
    return replace(
        run,
        change=f"{name}#{pull.number}",
        description=pull.description,
        base=merge_base(api, name, pull.base.sha, commit),
        base_branch=pull.base.ref,
        fork=pull.head.repository.lower() != name.lower(),  # a deleted fork has no name
    )


def _find(api: Api, repository: Repository, pushed: Pushed) -> tuple[str, Pull | None] | None:
    name, branch = repository.full_name, pushed.branch
    with optional():
        if branch is None:
            pull = api.get(f"/repos/{name}/pulls/{pushed.number}", Pull)
            return (pull.head.sha, pull) if pull.state == "open" else None
        # A pull request learns of a push some time after its branch does.
        commit = tip(api, name, branch)
        return commit, None if branch == repository.default_branch else open_pull(api, repository, name, branch)
    return None
