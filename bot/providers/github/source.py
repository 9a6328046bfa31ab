"""GitHub as a source of facts."""

from base64 import b64decode
from collections.abc import Callable, Sequence
from io import BytesIO
from typing import TypeVar
from urllib.parse import quote

from pydantic import AliasChoices, AliasPath, BaseModel, Field, RootModel

from bot.correlation.facts import Source
from bot.errors import ProviderError
from bot.providers.github import search, storage
from bot.providers.github.api import Api, optional
from bot.providers.github.runs import Repository
from bot.providers.lookup.notation import ID, NUMBER, SEGMENT, SHA, Notation
from bot.providers.lookup.records import Commit, File, Item, Numbered, Place, Project, Remark, Run, each
from bot.providers.lookup.source import ForgeSource

_T = TypeVar("_T")


def source(site: str, api: Callable[[str], Api]) -> Source:
    """`api` gives a new client for a repository or an owner."""
    notation = Notation(
        provider="github",
        site=site,
        repository=f"{SEGMENT}/{SEGMENT}",
        signs={"#": "change"},
        pages=[
            ("commit", f"(?:commit|pull/{NUMBER}/commits)/({SHA})"),
            ("change", f"pull/({NUMBER})"),
            ("task", f"issues/({NUMBER})"),
            ("run", f"actions/runs/({ID})(?:/job/({ID}))?"),
        ],
        paths={"commit": "commit/{id}", "change": "pull/{id}", "task": "issues/{id}"}
        | dict.fromkeys(["run", "job"], "actions/runs/{id}"),
        forms=["owner/repo#12", "owner/repo@1a2b3c4", f"{site}/owner/repo/actions/runs/77"],
    )
    return ForgeSource(notation, _Reader(api))


class _Authored(BaseModel):
    author: str = Field(default="", validation_alias=AliasPath("user", "login"))
    body: str | None = None


class _Comment(_Authored):
    path: str = ""
    line: int | None = None
    at: str = Field(default="", validation_alias=AliasChoices("created_at", "submitted_at"))


class _Item(_Authored):
    number: int
    title: str
    state: str
    branch: str = Field(default="", validation_alias=AliasPath("head", "ref"))
    sha: str = Field(default="", validation_alias=AliasPath("head", "sha"))
    target: str = Field(default="", validation_alias=AliasPath("base", "repo", "full_name"))
    repository_url: str = ""
    merged_at: str | None = None
    merge_commit_sha: str | None = None
    pull_request: object = None

    def read(self) -> Item:
        return Item(
            kind="change" if self.sha else "task",
            number=self.number,
            title=self.title,
            body=self.body or "",
            state="merged" if self.merged_at else self.state,
            author=self.author,
            repository=self.target or "/".join(self.repository_url.split("/")[-2:]),
            branch=self.branch,
            head=self.sha,
            merged_at=self.merged_at or "",
            merged_as=[self.merge_commit_sha],
        )


class _Commit(BaseModel):
    sha: str
    message: str = Field(validation_alias=AliasPath("commit", "message"))
    name: str = Field(default="", validation_alias=AliasPath("commit", "author", "name"))
    date: str = Field(default="", validation_alias=AliasPath("commit", "author", "date"))


class _Run(BaseModel):
    id: int
    run_id: int | None = None  # a job's
    name: str | None = None
    head_sha: str
    status: str | None = None
    conclusion: str | None = None
    workflow_id: int | None = None
    event: str = ""

    def read(self) -> Run:
        id = f"{self.run_id}/job/{self.id}" if self.run_id else str(self.id)
        failed = self.conclusion in ("failure", "timed_out", "startup_failure")
        status = "failed" if self.conclusion == "failure" else self.conclusion or self.status or ""
        return Run(id, self.name or "Workflow", status.replace("_", " "), self.head_sha, failed)


class _File(BaseModel):
    filename: str
    previous_filename: str | None = None
    patch: str = ""


class _Project(Repository):
    description: str | None = None
    language: str | None = None
    archived: bool = False


class _Entry(BaseModel):
    name: str
    type: str
    size: int = 0
    content: str | None = None  # empty past 1 MB
    target: str = ""  # of a link that leads to no file of the repository

    def read(self) -> File:
        other = self.target or f"This is a {self.type}."
        return File(self.size, b64decode(self.content or "") if self.type == "file" else other.encode())


class _Contents(RootModel[_Entry | list[_Entry]]):
    pass


class _Reader:
    def __init__(self, api: Callable[[str], Api]) -> None:
        self._api: Callable[[str], Api] = lambda scope: api(scope).hurried()

    def place(self, repository: str) -> Place:
        found = self._get(repository, "", Repository)
        return search.place(found.full_name, found.private or "private" not in found.model_fields_set)

    def project(self, repository: str) -> Project:
        found = self._get(repository, "", _Project)
        traits = ["private" if found.private else "public", "archived" if found.archived else "", found.language or ""]
        return Project(found.description or "", found.default_branch, traits)

    def content(self, repository: str, path: str, ref: str) -> File | Sequence[str]:
        query = {"ref": ref} if ref else {}
        found = self._get(repository, f"/contents/{quote(path)}".rstrip("/"), _Contents, **query).root
        if isinstance(found, _Entry):
            return found.read()
        return [entry.name + ("/" if entry.type == "dir" else "") for entry in found]

    def log(self, repository: str, job: str, limit: int) -> bytes:
        storage.download(self._api(repository), f"/repos/{repository}/actions/jobs/{job}/logs", to := BytesIO(), limit)
        return to.getvalue()

    def commit(self, repository: str, sha: str) -> Commit:
        found = self._get(repository, f"/commits/{sha}", _Commit, per_page="1")
        return Commit(found.sha, found.message, found.name, found.date)

    def changes_of(self, repository: str, sha: str) -> Sequence[Item]:
        return [pull.read() for pull in self._get(repository, f"/commits/{sha}/pulls", list[_Item], per_page="100")]

    def item(self, repository: str, kind: Numbered, number: str) -> Item:
        """Pull requests and issues share their numbers, so either may turn out to be the other."""
        if kind == "change":
            with optional():
                return self._get(repository, f"/pulls/{number}", _Item).read()
        issue = self._get(repository, f"/issues/{number}", _Item)
        return (self._get(repository, f"/pulls/{number}", _Item) if issue.pull_request else issue).read()

    def run(self, repository: str, id: str) -> Run:
        path = f"/actions/{'jobs' if '/' in id else 'runs'}/{id.rpartition('/')[2]}"
        return self._get(repository, path, _Run).read()

    def runs_of(self, repository: str, sha: str) -> Sequence[Run]:
        path = f"/repos/{repository}/actions/runs"
        runs = self._api(repository).get_all(path, list[_Run], {"head_sha": sha}, under="workflow_runs")
        latest = {(run.workflow_id, run.event): run for run in sorted(runs, key=lambda run: run.id)}
        return [run.read() for run in latest.values()]

    def jobs(self, repository: str, run: Run) -> Sequence[Run]:
        path = f"/repos/{repository}/actions/runs/{run.id}/jobs"
        return [job.read() for job in self._api(repository).get_all(path, list[_Run], under="jobs")]

    def patches(self, repository: str, change: Item) -> Sequence[tuple[str, str, str]]:
        files = self._api(repository).get_all(f"/repos/{repository}/pulls/{change.number}/files", list[_File])
        return [(file.previous_filename or file.filename, file.filename, file.patch) for file in files]

    def remarks(self, repository: str, item: Item) -> Sequence[Remark]:
        paths = [f"issues/{item.number}/comments"]
        if item.kind == "change":
            paths += [f"pulls/{item.number}/reviews", f"pulls/{item.number}/comments"]
        found = each(lambda path: self._api(repository).get_all(f"/repos/{repository}/{path}", list[_Comment]), paths)
        return [
            Remark(it.author, it.body, f"{it.path}:{it.line}" if it.line else it.path)
            for it in sorted(found, key=lambda it: it.at)
            if it.body
        ]

    def search(
        self, scope: str, kind: Numbered, words: Sequence[str], only_open: bool = False
    ) -> Sequence[tuple[Place | None, Item]]:
        return search.items(self._api(scope), scope, kind, words, only_open)

    def _get(self, repository: str, path: str, shape: type[_T], **query: str) -> _T:
        try:
            return self._api(repository).get(f"/repos/{repository}{path}", shape, **query)
        except ProviderError as error:
            if error.cause == "rejected":  # a commit that was never pushed
                raise ProviderError("missing", str(error)) from error
            raise
