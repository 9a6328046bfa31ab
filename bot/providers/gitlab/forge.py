"""Reads and writes one merge request."""

import time
from collections.abc import Mapping
from functools import cached_property
from urllib.parse import quote

from pydantic import BaseModel

from bot.errors import ProviderError
from bot.providers.ci import Job
from bot.providers.forge import Forge, MergedChange
from bot.providers.gitlab.api import TOKEN_ADVICE, Access, Api, access
from bot.review.change import MARK, Comment, Dialect, Thread
from bot.review.diff import Diff, FileDiff, hunks
from bot.review.links import Links
from bot.review.marks import BOT_KEY, SummaryMark
from bot.review.writes import (
    Finding,
    FindingDelete,
    FindingEdit,
    ResolveWrite,
    ReviewWrite,
    SummaryDelete,
    SummaryWrite,
    Write,
)

DIFF_WAITS = (0, 0.25, 0.5, 1, 2, 4, 8)
REPORTER = 20


class _User(BaseModel):
    id: int


class _Member(BaseModel):
    access_level: int


class _Note(BaseModel):
    id: int
    body: str
    author: _User
    type: str | None = None
    system: bool = False
    resolved: bool | None = None
    resolved_by: _User | None = None


class _Discussion(BaseModel):
    id: str
    notes: list[_Note]


class _File(BaseModel):
    old_path: str
    new_path: str
    diff: str | None = None  # empty if it is collapsed or too large


class _Refs(BaseModel):
    base_sha: str | None = None
    start_sha: str | None = None
    head_sha: str | None = None


class MergeRequest(BaseModel):
    iid: int
    state: str = ""
    title: str = ""
    description: str | None = None
    source_branch: str = ""
    target_branch: str = ""
    source_project_id: int | None = None  # None once a fork is deleted
    target_project_id: int | None = None
    sha: str | None = None
    diff_refs: _Refs | None = None
    merged_at: str | None = None
    merge_commit_sha: str | None = None
    squash_commit_sha: str | None = None


def connect(job: Job, environ: Mapping[str, str]) -> Forge:
    links = project_links(environ.get("CI_SERVER_URL"), job.repository, job.run.url)
    return GitLabForge(access(environ), number(job.change), links)


def number(change: str | None) -> int | None:
    iid = (change or "").rpartition("!")[2]
    return int(iid) if iid.isdecimal() else None


def project_links(server: str | None, repository: str, run: str | None = None) -> Links:
    return Links(repository, f"{server.rstrip('/')}/{repository}/-" if server else None, run, "merge_requests")


class GitLabForge:
    dialect = Dialect(batch=1, suggestion="suggestion:-{above}+0")

    def __init__(self, access: Access, iid: int | None, links: Links) -> None:
        self.links = links
        self._api = Api(access)
        self._path = f"{self._api.project}/merge_requests/{iid}"
        self._refs = _Refs()

    def merged_change(self, sha: str) -> MergedChange | None:
        path = f"{self._api.project}/repository/commits/{quote(sha, safe='')}/merge_requests"
        try:
            merged = [each for each in self._api.get_all(path, list[MergeRequest]) if each.state == "merged"]
        except ProviderError as error:
            if error.cause == "missing" and "Commit" in str(error):  # it was never pushed
                return None
            raise
        if not merged:
            return None
        # Later merge requests may carry the commit onward, as from a development branch to a release.
        first = min(merged, key=lambda m: (sha not in (m.merge_commit_sha, m.squash_commit_sha), m.merged_at or ""))
        description = f"{first.title}\n{first.source_branch}\n{first.description or ''}"
        return MergedChange(f"{self.links.repository}!{first.iid}", description)

    def head(self) -> str:
        return self._api.get(self._path, MergeRequest).sha or ""

    def diff(self) -> Diff:
        self._await_diff()
        files = self._api.get_all(f"{self._path}/diffs", list[_File])
        return {file.new_path: FileDiff(file.old_path, hunks(file.diff or "")) for file in files}

    def comments(self) -> list[Comment]:
        if self._api.is_job_token:
            raise ProviderError("forbidden", f"CI_JOB_TOKEN cannot post comments. {TOKEN_ADVICE}")
        return [Comment(str(note.id), note.body) for note in self._notes() if self._is_ours(note)]

    def has_step_summary(self) -> bool:
        """The CI step has no account of its own, but a member's token. Anyone can make a bot user and paste a mark."""
        marks = ((note.author.id, SummaryMark.read(note.body)) for note in self._notes())
        authors = {author for author, mark in marks if mark and mark.key != BOT_KEY}
        return any(author == self._user.id or self._is_member(author) for author in authors)

    def threads(self) -> list[Thread]:
        return [
            Thread(
                id=discussion.id,
                comment=Comment(str(first.id), first.body),
                resolved=bool(first.resolved),
                resolved_by_us=bool(first.resolved) and first.resolved_by == self._user,
                answered=any(not note.system for note in discussion.notes[1:]),
            )
            for discussion in self._api.get_all(f"{self._path}/discussions", list[_Discussion])
            for first in discussion.notes[:1]
            if first.type == "DiffNote" and self._is_ours(first)
        ]

    def write(self, write: Write) -> None:
        send, notes, discussions = self._api.send, f"{self._path}/notes", f"{self._path}/discussions"
        match write:
            case SummaryWrite(body, replaces=None):
                send("POST", notes, {"body": body})  # a note, since an open thread can block the merge
            case SummaryWrite(body, replaces):
                send("PUT", f"{notes}/{replaces}", {"body": body})
            case SummaryDelete(id):
                send("DELETE", f"{notes}/{id}")
            case ReviewWrite(commit, _, findings):
                for finding in findings:
                    send("POST", discussions, {"body": finding.body, "position": self._position(commit, finding)})
            case ResolveWrite(threads, resolved):
                for thread in threads:
                    send("PUT", f"{discussions}/{thread.id}", {"resolved": resolved})
            case FindingEdit(thread, body):
                send("PUT", f"{notes}/{thread.comment.id}", {"body": body})
            case FindingDelete(thread):
                send("DELETE", f"{notes}/{thread.comment.id}")

    def _position(self, commit: str, finding: Finding) -> dict[str, object]:
        if self._refs.head_sha != commit:  # GitLab would take it, and show a thread with no code
            raise ProviderError("rejected", f"The diff that GitLab showed is not that of {commit[:7]}.")
        paths = {"old_path": finding.old_path, "new_path": finding.path}
        lines = {"new_line": finding.line} | ({"old_line": finding.old_line} if finding.old_line else {})
        return {"position_type": "text", **self._refs.model_dump(), **paths, **lines}

    def _await_diff(self) -> None:
        """GitLab works a diff out in the background, after a merge request is opened or pushed to."""
        for seconds in DIFF_WAITS:
            time.sleep(seconds)
            now = self._api.get(self._path, MergeRequest)
            if now.diff_refs and now.sha and now.diff_refs.head_sha == now.sha:
                self._refs = now.diff_refs
                return
        raise ProviderError("unavailable", "GitLab has not worked out the diff yet. Run the job again.")

    def _notes(self) -> list[_Note]:
        notes = self._api.get_all(f"{self._path}/notes", list[_Note], sort="asc", order_by="created_at")
        return [note for note in notes if note.type != "DiffNote" and not note.system]

    def _is_member(self, user: int) -> bool:
        member = self._api.find(f"{self._api.project}/members/all/{user}", _Member)
        return bool(member and member.access_level >= REPORTER)

    def _is_ours(self, note: _Note) -> bool:
        return note.body.startswith(MARK) and not note.system and note.author == self._user

    @cached_property
    def _user(self) -> _User:
        return self._api.get("/user", _User)
