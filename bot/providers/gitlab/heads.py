"""The head of a branch or a merge request as of now, by GitLab's own record."""

from dataclasses import replace
from datetime import UTC, datetime
from urllib.parse import quote, urlencode

from pydantic import BaseModel, Field

from bot.providers.gitlab.api import Api
from bot.providers.gitlab.forge import MergeRequest
from bot.providers.gitlab.pipelines import open_change, with_change
from bot.providers.gitlab.records import Project
from bot.providers.host import CiRun, Pushed
from checks.report import Run


class _Commit(BaseModel):
    id: str = Field(pattern="^[0-9a-f]{40,64}$")


class _Branch(BaseModel):
    commit: _Commit


def read(api: Api, server: str, pushed: Pushed) -> CiRun | None:
    project = api.get(api.project, Project)
    if (found := _find(api, project, pushed)) is None:
        return None
    commit, change = found
    run = CiRun(
        repository=project.path_with_namespace,
        run=Run(id=""),
        name="",
        commit=commit,
        branch=change.source_branch if change else pushed.branch,
        default_branch=project.default_branch or "",
        started=datetime.now(UTC),
        ended=False,
        own_code=change is None,
        clone_url=f"{server}/{project.path_with_namespace}.git",
        private=project.visibility == "private",
        public=project.public,
    )
    if change is None:
        return run
    run = with_change(replace(run, fork=change.source_project_id != project.id), change)
    return replace(run, base=run.base or _merge_base(api, project, change.target_branch, commit))


def _find(api: Api, project: Project, pushed: Pushed) -> tuple[str, MergeRequest | None] | None:
    if pushed.branch is None:
        change = api.find(f"{project.path}/merge_requests/{pushed.number}", MergeRequest)
        return (change.sha, change) if change and change.sha and change.state == "opened" else None
    # A merge request learns of a push some time after its branch does.
    branch = api.find(f"{project.path}/repository/branches/{quote(pushed.branch, safe='')}", _Branch)
    return (branch.commit.id, open_change(api, project, pushed.branch)) if branch else None


def _merge_base(api: Api, project: Project, target: str, commit: str) -> str | None:
    """For a merge request whose diff GitLab is still working out."""
    query = urlencode({"refs[]": [f"refs/heads/{target}", commit]}, doseq=True)
    base = api.find(f"{project.path}/repository/merge_base?{query}", _Commit)
    return base.id if base else None
