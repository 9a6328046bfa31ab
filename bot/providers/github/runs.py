"""What a workflow run tested, and for which pull request, by GitHub's own record."""

import re
from dataclasses import replace
from urllib.parse import quote

from pydantic import AliasPath, AwareDatetime, BaseModel, Field

from bot.providers.github.api import Api, optional
from bot.providers.host import CiRun
from checks.report import Run

REPOSITORY = r"^[\w-][\w.-]*/\.*[\w-][\w.-]*$"

_QUEUED = re.compile(r"gh-readonly-queue/(?P<branch>.+)/pr-[0-9]+-(?P<base>[0-9a-f]{40,64})")
SHA = "^[0-9a-f]{40,64}$"


class Repository(BaseModel):
    id: int
    full_name: str = Field(pattern=REPOSITORY)
    default_branch: str
    private: bool = False


class _Run(BaseModel):
    id: int
    run_attempt: int = 1
    name: str | None = None
    workflow_id: int | None = None
    event: str
    status: str | None = None
    head_sha: str = Field(pattern=SHA)
    head_branch: str | None = None
    source: str = Field(default="", validation_alias=AliasPath("head_repository", "full_name"))  # none once deleted
    created_at: AwareDatetime
    run_started_at: AwareDatetime | None = None


class _Workflow(BaseModel):
    id: int
    name: str
    path: str


class _Side(BaseModel):
    ref: str
    sha: str = Field(pattern=SHA)
    repository: str = Field(default="", validation_alias=AliasPath("repo", "full_name"))


class Pull(BaseModel):
    number: int
    state: str = ""
    title: str = ""
    body: str | None = None
    head: _Side
    base: _Side

    @property
    def description(self) -> str:
        return f"{self.title}\n{self.body or ''}"


class _Ref(BaseModel):
    sha: str = Field(validation_alias=AliasPath("object", "sha"), pattern=SHA)


class _Comparison(BaseModel):
    merge_base: str = Field(validation_alias=AliasPath("merge_base_commit", "sha"), pattern=SHA)


def read(api: Api, site: str, repository: Repository, id: str, ref: str = "") -> CiRun:
    """`ref` is the one that the run checked out, where an identity token tells it."""
    name = repository.full_name
    record = api.get(f"/repos/{name}/actions/runs/{id}", _Run)
    fork = record.source.lower() != name.lower()
    queued = None if fork else _QUEUED.fullmatch(record.head_branch or "")
    on_branch = not (fork or queued or ref.startswith("refs/tags/")) and bool(record.head_branch)
    run = CiRun(
        repository=name,
        run=Run(id=str(record.id), attempt=record.run_attempt, url=f"{site}/{name}/actions/runs/{record.id}"),
        name=_workflow(api, name, record),
        commit=record.head_sha,
        branch=record.head_branch,
        default_branch=repository.default_branch,
        started=record.run_started_at or record.created_at,
        ended=record.status == "completed",
        own_code=on_branch and record.event in ("push", "schedule") and (bool(ref) or _in_branch(api, name, record)),
        clone_url=f"{site}/{name}.git",
        private=repository.private,
        public=not repository.private,
        fork=fork,
    )
    if queued:
        return replace(run, base=queued["base"], base_branch=queued["branch"])
    pushed = on_branch and record.event in ("push", "workflow_dispatch") and run.branch != run.default_branch
    if not (pushed or record.event in ("pull_request", "pull_request_target")):
        return run
    if (pull := open_pull(api, repository, record.source, record.head_branch, ref)) is None:
        return run
    return replace(
        run,
        change=f"{name}#{pull.number}",
        description=pull.description,
        base=merge_base(api, name, pull.base.sha, run.commit) if pushed else pull.base.sha,
        base_branch=pull.base.ref,
    )


def tip(api: Api, repository: str, branch: str) -> str:
    return api.get(f"/repos/{repository}/git/ref/heads/{quote(branch)}", _Ref).sha


def _in_branch(api: Api, repository: str, record: _Run) -> bool:
    """The record gives a tag's name as the branch, so the branch has to hold the commit."""
    with optional():
        newest, commit = tip(api, repository, record.head_branch or ""), record.head_sha
        return newest == commit or merge_base(api, repository, newest, commit) == commit
    return False


def _workflow(api: Api, repository: str, record: _Run) -> str:
    """A run's own name varies with `run-name`, and two workflows may share a name."""
    workflows: list[_Workflow] = []
    with optional():
        workflows = api.get_all(f"/repos/{repository}/actions/workflows", list[_Workflow], under="workflows")
    if (ours := next((each for each in workflows if each.id == record.workflow_id), None)) is None:
        return record.name or ""
    older_namesake = any(each.name == ours.name and each.id < ours.id for each in workflows)
    return ours.path if older_namesake else ours.name


def open_pull(api: Api, repository: Repository, source: str, branch: str | None, ref: str = "") -> Pull | None:
    """The run's own `pull_requests` is empty for a fork, and may hold those of other repositories."""
    if not source:
        return None
    head = f"{source.partition('/')[0]}:{branch}"
    listed = api.get_all(f"/repos/{repository.full_name}/pulls", list[Pull], {"head": head, "state": "open"})
    pulls = [pull for pull in listed if (pull.head.repository, pull.head.ref) == (source, branch)]
    if ref.startswith("refs/pull/"):
        pulls = [pull for pull in pulls if ref.startswith(f"refs/pull/{pull.number}/")]
    return min(pulls, key=lambda pull: (pull.base.ref != repository.default_branch, pull.number), default=None)


def merge_base(api: Api, repository: str, base: str, head: str) -> str | None:
    with optional():
        return api.get(f"/repos/{repository}/compare/{base}...{head}", _Comparison, per_page="1").merge_base
    return None
