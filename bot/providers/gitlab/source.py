"""GitLab as a source of facts."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar
from urllib.parse import quote

from pydantic import AliasPath, BaseModel, Field

from bot.correlation.facts import Kind, Source
from bot.errors import ProviderError
from bot.providers.gitlab.api import Access, Api
from bot.providers.lookup.notation import ID, NUMBER, SEGMENT, SHA, Notation
from bot.providers.lookup.records import MAX_FILE_BYTES, Commit, File, Item, Numbered, Place, Project, Remark, Run, each
from bot.providers.lookup.source import ForgeSource

_T = TypeVar("_T")
_LISTS = {"change": "merge_requests", "task": "issues"}


def source(site: str, access: Access) -> Source:
    """The project of `access` is not used: each reference names its own."""
    notation = Notation(
        provider="gitlab",
        site=site,
        repository=f"{SEGMENT}(?:/{SEGMENT}){{1,21}}",
        signs={"!": "change", "#": "task"},
        pages=[
            ("commit", f"-/commit/({SHA})"),
            ("change", f"-/merge_requests/({NUMBER})"),
            ("task", f"-/(?:issues|work_items)/({NUMBER})"),
            ("run", f"-/pipelines/({ID})"),
            ("run", f"-/(jobs/{ID})"),
        ],
        paths={
            "commit": "-/commit/{id}",
            "change": "-/merge_requests/{id}",
            "task": "-/issues/{id}",
            "run": "-/pipelines/{id}",
            "job": "-/jobs/{job}",
        },
        forms=["group/project!12", "group/project#12", "group/project@1a2b3c4", f"{site}/group/project/-/pipelines/77"],
    )
    return ForgeSource(notation, _Reader(access))


class Visibility(BaseModel):
    path_with_namespace: str
    visibility: str | None = None
    repository_access_level: str | None = None
    merge_requests_access_level: str | None = None
    issues_access_level: str | None = None
    builds_access_level: str | None = None
    public_jobs: bool = False

    def read(self) -> Place:
        """A public project can keep each feature to its members."""
        levels: dict[Kind, str | None] = {
            "repository": self.repository_access_level,
            "commit": self.repository_access_level,
            "change": self.merge_requests_access_level,
            "task": self.issues_access_level,
            "run": self.builds_access_level if self.public_jobs else None,
        }
        public = (kind for kind, level in levels.items() if level == "enabled" and self.visibility == "public")
        closed = (kind for kind, level in levels.items() if level == "private")
        return Place(self.path_with_namespace, frozenset(public), frozenset(closed))


class _Project(BaseModel):
    description: str | None = None
    default_branch: str | None = None
    visibility: str | None = None
    archived: bool = False


class _Entry(BaseModel):
    name: str
    type: str


class _Authored(BaseModel):
    login: str = Field(default="", validation_alias=AliasPath("author", "username"))
    confidential: bool | None = None


class _Item(_Authored):
    iid: int
    title: str
    description: str | None = None
    state: str
    name: str = Field(default="", validation_alias=AliasPath("references", "full"))
    source_branch: str = ""
    sha: str | None = None
    merged_at: str | None = None
    merge_commit_sha: str | None = None
    squash_commit_sha: str | None = None

    def read(self, kind: Numbered) -> Item:
        return Item(
            kind=kind,
            number=self.iid,
            title=self.title,
            body=self.description or "",
            state="open" if self.state in ("opened", "locked") else self.state,
            author=self.login,
            repository=re.split("[#!]", self.name)[0],
            branch=self.source_branch,
            head=self.sha or "",
            merged_at=self.merged_at or "",
            merged_as=[self.merge_commit_sha, self.squash_commit_sha],
            confidential=bool(self.confidential),
        )


class _Note(_Authored):
    body: str
    system: bool = False
    internal: bool = False
    path: str | None = Field(default=None, validation_alias=AliasPath("position", "new_path"))
    line: int | None = Field(default=None, validation_alias=AliasPath("position", "new_line"))


class _Discussion(BaseModel):
    notes: list[_Note]


class _Commit(BaseModel):
    id: str
    message: str
    author_name: str = ""
    authored_date: str = ""


class _Pipeline(BaseModel):
    id: int
    sha: str
    status: str
    ref: str = ""
    name: str | None = None

    def read(self) -> Run:
        return Run(str(self.id), self.name or "Pipeline", self.status, self.sha, self.status == "failed")


class _Job(BaseModel):
    id: int
    name: str
    status: str
    allow_failure: bool = False
    pipeline: _Pipeline

    def read(self) -> Run:
        failed = self.status == "failed" and not self.allow_failure
        status = "allowed to fail" if self.status == "failed" and not failed else self.status
        return Run(f"{self.pipeline.id}/job/{self.id}", self.name, status, self.pipeline.sha, failed)


class _File(BaseModel):
    old_path: str
    new_path: str
    diff: str | None = None


class _Reader:
    def __init__(self, access: Access) -> None:
        self._access = access

    def place(self, repository: str) -> Place:
        if self._access.is_job_token:  # which may not read the project's own record
            return Place(repository)
        return self._get(repository, "", Visibility).read()

    def project(self, repository: str) -> Project:
        found = self._get(repository, "", _Project)
        traits = [found.visibility or "", "archived" if found.archived else ""]
        return Project(found.description or "", found.default_branch or "", traits)

    def content(self, repository: str, path: str, ref: str) -> File | Sequence[str]:
        api, query = self._api(repository), {"ref": ref} if ref else {}
        try:
            if path:
                data = b""
                for chunk in api.stream(f"{api.project}/repository/files/{quote(path, safe='')}/raw", **query):
                    if len(data := data + chunk) > MAX_FILE_BYTES:
                        break
                return File(len(data), data)
        except ProviderError as error:
            if error.cause != "missing":  # as a folder is
                raise
        if not (entries := api.get_all(f"{api.project}/repository/tree", list[_Entry], path=path, **query)):
            raise ProviderError("missing", "GitLab lists nothing there.")  # before 17.7, in place of a 404
        return [entry.name + ("/" if entry.type == "tree" else "") for entry in entries]

    def log(self, repository: str, job: str, limit: int) -> bytes:
        api, data = self._api(repository), bytearray()
        for chunk in api.stream(f"{api.project}/jobs/{job}/trace"):
            data += chunk
            del data[:-limit]
        return bytes(data)

    def commit(self, repository: str, sha: str) -> Commit:
        found = self._get(repository, f"/repository/commits/{sha}", _Commit)
        return Commit(found.id, found.message, found.author_name, found.authored_date)

    def changes_of(self, repository: str, sha: str) -> Sequence[Item]:
        found = self._all(repository, f"/repository/commits/{sha}/merge_requests", list[_Item])
        return [change.read("change") for change in found]

    def item(self, repository: str, kind: Numbered, number: str) -> Item:
        return self._get(repository, f"/{_LISTS[kind]}/{number}", _Item).read(kind)

    def run(self, repository: str, id: str) -> Run:
        if "/" in id:
            return self._get(repository, f"/jobs/{id.rpartition('/')[2]}", _Job).read()
        return self._get(repository, f"/pipelines/{id}", _Pipeline).read()

    def runs_of(self, repository: str, sha: str) -> Sequence[Run]:
        pipelines = self._all(repository, "/pipelines", list[_Pipeline], sha=sha)
        if not pipelines:  # a merged results pipeline is listed under a commit of its own
            changes = [change for change in self.changes_of(repository, sha) if change.head == sha]
            paths = [f"/merge_requests/{change.number}/pipelines" for change in changes]
            pipelines = each(lambda path: self._get(repository, path, list[_Pipeline])[:1], paths)
        latest = {pipeline.ref: pipeline for pipeline in sorted(pipelines, key=lambda pipeline: pipeline.id)}
        return [pipeline.read() for pipeline in latest.values()]

    def jobs(self, repository: str, run: Run) -> Sequence[Run]:
        return [job.read() for job in self._all(repository, f"/pipelines/{run.id}/jobs", list[_Job])[::-1]]

    def patches(self, repository: str, change: Item) -> Sequence[tuple[str, str, str]]:
        files = self._all(repository, f"/merge_requests/{change.number}/diffs", list[_File])
        return [(file.old_path, file.new_path, file.diff or "") for file in files]

    def remarks(self, repository: str, item: Item) -> Sequence[Remark]:
        """Internal notes are left out, as not everyone who may read the rest may read them."""
        discussions = self._all(repository, f"/{_LISTS[item.kind]}/{item.number}/discussions", list[_Discussion])
        return [
            Remark(note.login, note.body, f"{note.path}:{note.line}" if note.line else note.path or "")
            for discussion in discussions
            for note in discussion.notes
            if not (note.system or note.internal or note.confidential)
        ]

    def search(
        self, scope: str, kind: Numbered, words: Sequence[str], only_open: bool = False
    ) -> Sequence[tuple[Place | None, Item]]:
        query = {"order_by": "updated_at", "per_page": "30" if words else "100"}
        query |= {"search": " ".join(words)} if words else {}
        query |= {"state": "opened"} if only_open else {}
        for owner in ["projects", "groups"] if "/" in scope else ["groups"]:  # `acme/web` may be either
            try:
                hits = self._api(scope).get(f"/{owner}/{quote(scope, safe='')}/{_LISTS[kind]}", list[_Item], **query)
            except ProviderError as error:
                if error.cause != "missing":
                    raise
            else:
                return [(None, hit.read(kind)) for hit in hits]
        return []

    def _api(self, repository: str) -> Api:
        return Api(replace(self._access, project=repository)).hurried()

    def _get(self, repository: str, path: str, shape: type[_T]) -> _T:
        api = self._api(repository)
        return api.get(api.project + path, shape)

    def _all(self, repository: str, path: str, shape: type[list[_T]], **filters: str) -> list[_T]:
        api = self._api(repository)
        return api.get_all(api.project + path, shape, **filters)
