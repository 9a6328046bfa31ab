"""Works out from GitLab's own record which commit, branch and change a pipeline ran for."""

import re
from dataclasses import dataclass, replace
from datetime import datetime

from pydantic import BaseModel

from bot.errors import ProviderError
from bot.providers.gitlab.api import Api
from bot.providers.gitlab.ci import runs_own_code
from bot.providers.gitlab.family import attempt, family_of
from bot.providers.gitlab.forge import MergeRequest
from bot.providers.gitlab.records import Numbered, Pipeline, Project
from bot.providers.host import CiRun
from checks.report import Run

MAX_FORKS = 20  # the merge requests, last updated first, in which a fork's pipeline is looked for
_CHANGE_REF = re.compile(r"refs/merge-requests/(\d+)/(head|merge|train)")


@dataclass(frozen=True, kw_only=True)
class PipelineRun(CiRun):
    ran_in: str  # the number of the project that holds its jobs, which may be a fork


class _Commit(BaseModel):
    parent_ids: list[str]


class _Version(BaseModel):
    head_commit_sha: str
    created_at: datetime


class Pipelines:
    def __init__(self, api: Api, server: str) -> None:
        self._api, self._server = api, server

    def run(self, id: int) -> CiRun:
        project = self._api.get(self._api.project, Project)
        family = family_of(self._api, self._locate(project, id))
        pipeline = family.root
        ref = _CHANGE_REF.fullmatch(pipeline.ref) if pipeline.source == "merge_request_event" else None
        if ref:
            project = self._target(project, int(ref[1]), pipeline)
        run = PipelineRun(
            repository=project.path_with_namespace,
            run=Run(id=str(pipeline.id), attempt=attempt(self._api, family), url=pipeline.web_url),
            name="",  # a commit has one configuration, and `workflow:name` often differs from branch to branch
            commit=pipeline.sha,
            branch=None,
            default_branch=project.default_branch or "",
            started=pipeline.created_at,
            ended=family.ended,
            own_code=False,
            clone_url=f"{self._server}/{project.path_with_namespace}.git",
            private=project.visibility == "private",
            public=project.public,
            ran_in=str(pipeline.project_id),
        )
        if ref:
            return self._of_change(run, f"{project.path}/merge_requests/{ref[1]}", pipeline, ref[2])
        if pipeline.project_id != project.id:
            raise _absent(project, id)
        return run if pipeline.tag else self._of_branch(run, project, pipeline)

    def _locate(self, project: Project, id: int) -> Pipeline:
        """A fork's merge request runs in the fork, unless a member starts it in the target."""
        for home in _with_upstream(project):
            if pipeline := self._api.find(f"/projects/{home}/pipelines/{id}", Pipeline):
                return pipeline
        path = f"{project.path}/merge_requests"
        recent = self._api.get(path, list[MergeRequest], state="opened", order_by="updated_at", per_page="100")
        for change in [each for each in recent if each.source_project_id not in (None, project.id)][:MAX_FORKS]:
            try:
                return self._api.get(f"/projects/{change.source_project_id}/pipelines/{id}", Pipeline)
            except ProviderError as error:
                if error.cause not in ("missing", "forbidden"):  # a fork may keep its pipelines to its members
                    raise
        raise _absent(project, id)

    def _target(self, project: Project, iid: int, pipeline: Pipeline) -> Project:
        """A ref gives a merge request's number and not its project, and a fork has numbers of its own."""
        for home in _with_upstream(project):
            path = f"/projects/{home}/merge_requests/{iid}"
            exists = self._api.find(path, Numbered)
            if exists and Numbered(id=pipeline.id) in self._api.get_all(f"{path}/pipelines", list[Numbered]):
                return project if home == project.id else self._api.get(f"/projects/{home}", Project)
        raise _absent(project, pipeline.id)

    def _of_branch(self, run: CiRun, project: Project, pipeline: Pipeline) -> CiRun:
        run = replace(run, branch=pipeline.ref, own_code=runs_own_code(pipeline.source))
        change = open_change(self._api, project, pipeline.ref)
        return with_change(run, change) if change else run

    def _of_change(self, run: CiRun, path: str, pipeline: Pipeline, kind: str) -> CiRun:
        change = self._api.get(path, MergeRequest)
        run = replace(run, branch=change.source_branch, fork=change.source_project_id != change.target_project_id)
        if kind != "head":
            parents = self._api.get(f"{pipeline.project}/repository/commits/{pipeline.sha}", _Commit).parent_ids
            merged = len(parents) == 2
            # A train may squash or rebase, and then no parent is the head.
            head = parents[1] if merged and kind == "merge" else self._head_at(path, pipeline)
            run = replace(run, commit=head, tested_commit=pipeline.sha, base=parents[0] if merged else None)
        return with_change(run, change)

    def _head_at(self, path: str, pipeline: Pipeline) -> str:
        for version in self._api.get_all(f"{path}/versions", list[_Version]):  # newest first
            if version.created_at <= pipeline.created_at:
                return version.head_commit_sha
        raise ProviderError("missing", f"GitLab does not say which commit pipeline {pipeline.id} merged.")


def open_change(api: Api, project: Project, branch: str) -> MergeRequest | None:
    """The one from this branch of the project itself. The default branch stands for none."""
    if branch == project.default_branch:
        return None
    path = f"{project.path}/merge_requests"
    named = api.get_all(path, list[MergeRequest], state="opened", source_branch=branch)
    ours = [each for each in named if each.source_project_id == project.id]
    first = min(ours, key=lambda each: (each.target_branch != project.default_branch, each.iid), default=None)
    return api.get(f"{path}/{first.iid}", MergeRequest) if first else None


def with_change(run: CiRun, change: MergeRequest) -> CiRun:
    refs = change.diff_refs
    return replace(
        run,
        change=f"{run.repository}!{change.iid}" if change.state in ("opened", "locked") else None,
        description=f"{change.title}\n{change.description or ''}",
        base=run.base or (refs.base_sha if refs and refs.head_sha == run.commit else None),
        base_branch=change.target_branch,
    )


def _with_upstream(project: Project) -> list[int]:
    return [each.id for each in (project, project.forked_from_project) if each]


def _absent(project: Project, id: int) -> ProviderError:
    return ProviderError("missing", f"{project.path_with_namespace} has no pipeline {id} that the bot's token can see.")
