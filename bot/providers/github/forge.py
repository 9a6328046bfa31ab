"""Reads and writes one repository on GitHub, and one pull request in it."""

from collections.abc import Mapping
from functools import cached_property
from urllib.parse import quote

from pydantic import AliasPath, BaseModel, Field

from bot.errors import ProviderError
from bot.providers.ci import Job
from bot.providers.forge import MergedChange
from bot.providers.github import threads
from bot.providers.github.api import Api
from bot.review.change import MARK, Comment, Dialect, Thread
from bot.review.diff import Diff, FileDiff, hunks
from bot.review.links import Links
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

ACTIONS_LOGIN = "github-actions[bot]"


class _User(BaseModel):
    login: str


class _CheckRun(BaseModel):
    id: int
    external_id: str | None = None
    output: dict[str, object] = {}


class _Viewer(BaseModel):
    login: str = Field(validation_alias=AliasPath("data", "viewer", "login"))


class _Comment(BaseModel):
    id: int
    node_id: str = ""
    body: str | None = None
    user: _User | None = None  # a deleted account
    in_reply_to_id: int | None = None


class _File(BaseModel):
    filename: str
    previous_filename: str | None = None
    patch: str | None = None  # binary and very large files have none


class _Head(BaseModel):
    sha: str = ""
    ref: str = ""


class _Pull(BaseModel):
    number: int
    head: _Head = _Head()
    title: str = ""
    body: str | None = None
    merged_at: str | None = None
    merge_commit_sha: str | None = None


def connect(job: Job, environ: Mapping[str, str]) -> "GitHubForge":
    server = environ.get("GITHUB_SERVER_URL")
    links = Links(job.repository, f"{server}/{job.repository}" if server else None, job.run.url)
    number = (job.change or "").rpartition("#")[2]
    api = Api(environ.get("GITHUB_API_URL", ""), environ.get("GITHUB_TOKEN", ""))
    return GitHubForge(api, links, int(number) if number.isdecimal() else None)


class GitHubForge:
    dialect = Dialect()

    def __init__(self, api: Api, links: Links, number: int | None = None, login: str | None = None) -> None:
        self.links = links
        self._api = api
        self._number = number
        self._login = login  # who we are, where the caller knows
        self._repo = f"/repos/{links.repository}"
        self._pull = f"{self._repo}/pulls/{number}"
        self._conversation = f"{self._repo}/issues/{number}/comments"
        self._author: _User | None = None  # who we turned out to be, once we have written

    @property
    def login(self) -> str:
        """Who our token writes as."""
        return self._login or self._person or self._app or ACTIONS_LOGIN

    def merged_change(self, sha: str) -> MergedChange | None:
        try:
            pulls = self._api.get_all(f"{self._repo}/commits/{quote(sha, safe='')}/pulls", list[_Pull])
        except ProviderError as error:
            if error.cause == "rejected":  # a commit that was never pushed
                return None
            raise
        # Later pull requests may carry the commit onward, as from a development branch to a release.
        merged = [pull for pull in pulls if pull.merged_at]
        pull = min(merged, key=lambda pull: (pull.merge_commit_sha != sha, pull.merged_at), default=None)
        if pull is None:
            return None
        return MergedChange(
            f"{self.links.repository}#{pull.number}", f"{pull.title}\n{pull.head.ref}\n{pull.body or ''}"
        )

    def open_change(self, owner: str, branch: str, sha: str) -> int | None:
        """The open pull request from `owner`'s `branch`, if its head is `sha`. No other lookup finds a fork's."""
        pulls = self._api.get_all(f"{self._repo}/pulls", list[_Pull], {"head": f"{owner}:{branch}", "state": "open"})
        return next((pull.number for pull in pulls if (pull.head.ref, pull.head.sha) == (branch, sha)), None)

    def neutral_check(self, name: str, sha: str, run: str, title: str, summary: str) -> None:
        """Shows `summary`, of at most 65,535 bytes, as the run's one check, which says neither passed nor failed."""
        id, output = f"relayed:{run}", {"title": title, "summary": summary}
        fields = {"name": name, "external_id": id, "status": "completed", "conclusion": "neutral", "output": output}
        path, filters = f"{self._repo}/commits/{sha}/check-runs", {"check_name": name, "filter": "all"}
        listed = self._api.get_all(path, list[_CheckRun], filters, under="check_runs")
        if not (last := next((each for each in listed if each.external_id == id), None)):
            self._api.send("POST", f"{self._repo}/check-runs", fields | {"head_sha": sha})
        elif not output.items() <= last.output.items():
            self._api.send("PATCH", f"{self._repo}/check-runs/{last.id}", fields)

    def head(self) -> str:
        return self._api.get(self._pull, _Pull).head.sha

    def diff(self) -> Diff:
        return {
            file.filename: FileDiff(file.previous_filename or file.filename, hunks(file.patch or ""))
            for file in self._api.get_all(f"{self._pull}/files", list[_File])
        }

    def comments(self, **filters: str) -> list[Comment]:
        comments = self._api.get_all(self._conversation, list[_Comment], filters)
        return list(map(_comment, filter(self._is_ours, comments)))

    def actions_comments(self) -> list[Comment]:
        """What workflows have posted with their job's own token."""
        comments = self._api.get_all(self._conversation, list[_Comment])
        return [_comment(comment) for comment in comments if comment.user == _User(login=ACTIONS_LOGIN)]

    def threads(self) -> list[Thread]:
        comments = self._api.get_all(f"{self._pull}/comments", list[_Comment])
        answered = {comment.in_reply_to_id for comment in comments}
        ours = [comment for comment in comments if not comment.in_reply_to_id and self._is_ours(comment)]
        states = threads.states(self._api, self.links.repository, self._number) if ours else {}
        return [
            Thread(state.id, _comment(comment), state.resolved, state.resolved_by_opener, comment.id in answered)
            for comment in ours
            for state in [states.get(comment.node_id, threads.State())]
        ]

    def write(self, write: Write) -> None:
        match write:
            case SummaryWrite(body, replaces=None):
                self._author = self._api.create(self._conversation, {"body": body}, _Comment).user
            case SummaryWrite(body, replaces):
                self._api.send("PATCH", f"{self._repo}/issues/comments/{replaces}", {"body": body})
            case SummaryDelete(id):
                self._api.send("DELETE", f"{self._repo}/issues/comments/{id}")
            case ReviewWrite(commit, body, findings):
                review = {"commit_id": commit, "event": "COMMENT", "body": body}
                self._api.send("POST", f"{self._pull}/reviews", review | {"comments": list(map(_anchored, findings))})
            case ResolveWrite(which, resolved):
                threads.resolve(self._api, [thread.id for thread in which], resolved)
            case FindingEdit(thread, body):
                self._api.send("PATCH", f"{self._repo}/pulls/comments/{thread.comment.id}", {"body": body})
            case FindingDelete(thread):
                self._api.send("DELETE", f"{self._repo}/pulls/comments/{thread.comment.id}")

    def _is_ours(self, comment: _Comment) -> bool:
        return bool(comment.body and comment.body.startswith(MARK) and comment.user and self._is_us(comment.user))

    def _is_us(self, user: _User) -> bool:
        if user == self._author:
            return True
        if login := self._login or self._person:
            return user.login == login
        return user.login == ACTIONS_LOGIN or (user.login.endswith("[bot]") and user.login == self._app)

    @cached_property
    def _person(self) -> str | None:
        """Whose token this is. An installation's token, such as the job's own, is refused the answer."""
        try:
            return self._api.get("/user", _User).login
        except ProviderError as error:
            if error.cause == "forbidden":
                return None
            raise

    @cached_property
    def _app(self) -> str | None:
        """Which App's token this is. Only GraphQL tells."""
        try:
            return self._api.graphql("query { viewer { login } }", {}, _Viewer).login.removesuffix("[bot]") + "[bot]"
        except ProviderError as error:
            if error.cause in ("forbidden", "missing"):
                return None
            raise


def _comment(comment: _Comment) -> Comment:
    return Comment(str(comment.id), comment.body or "")


def _anchored(finding: Finding) -> dict[str, object]:
    start = {"start_line": finding.start_line, "start_side": "RIGHT"} if finding.start_line else {}
    return {"path": finding.path, "line": finding.line, "side": "RIGHT", "body": finding.body, **start}
