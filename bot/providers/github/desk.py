"""What comment commands read and write in one repository on GitHub."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC
from urllib.parse import quote

from pydantic import AliasPath, BaseModel, Field

from bot.errors import ProviderError
from bot.providers.comments import harmless, plain_title, ticket_body, ticket_mark
from bot.providers.desk import Commented, Opened
from bot.providers.github.api import Api, optional
from bot.providers.github.ci import FILES
from bot.providers.github.runs import Pull, Repository, open_pull

_OF_A_CHANGE = ("push", "pull_request", "pull_request_target", "workflow_dispatch")


class Account(BaseModel):
    id: int
    login: str
    type: str


class _Access(BaseModel):
    permission: str  # for `maintain`, `triage` and a custom role, the one that it is built on
    user: Account | None = None


class _Written(BaseModel):
    body: str | None = None
    login: str = Field(default="", validation_alias=AliasPath("user", "login"))

    def is_marked(self, login: str, mark: str) -> bool:
        return self.login == login and (self.body or "").startswith(mark)


class _Comment(_Written):
    id: int


class _Issue(_Written):
    number: int
    pull_request: object = None


class _Branch(BaseModel):
    protected: bool


class _Run(BaseModel):
    id: int
    workflow_id: int
    event: str
    conclusion: str | None = None
    head_branch: str | None = None
    source: str = Field(default="", validation_alias=AliasPath("head_repository", "full_name"))


@dataclass(frozen=True)
class GitHubDesk:
    api: Callable[[str], Api]  # for a repository. One client would pause for a second between its writes
    us: Callable[[str], str]  # our login there
    site: str
    repository: str

    def may_write(self, comment: Commented) -> bool:
        with optional():
            found = self._api.get(f"{self._repo}/collaborators/{quote(comment.login, safe='')}/permission", _Access)
            # The login may have passed to another account since.
            is_author = found.user and (str(found.user.id), found.user.type) == (comment.author, "User")
            return bool(is_author) and found.permission in ("admin", "write")
        return False

    def is_bot(self, comment: Commented) -> bool:
        return False  # every webhook gives the account's type

    def react(self, comment: Commented) -> None:
        path = f"{self._repo}/{'pulls' if comment.thread else 'issues'}/comments/{comment.comment}/reactions"
        with _needing("pull_requests: write"):
            self._api.send("POST", path, {"content": "eyes"})

    def answer(self, comment: Commented, body: str) -> None:
        path = self._comments(comment) + (f"/{comment.thread}/replies" if comment.thread else "")
        with _needing("pull_requests: write"):
            self._api.send("POST", path, {"body": harmless(body)})

    def answered(self, comment: Commented, mark: str) -> bool:
        since = {"since": f"{comment.written.astimezone(UTC):%Y-%m-%dT%H:%M:00Z}"}
        listed, us = self._api.get_all(self._comments(comment), list[_Comment], since), self.us(self.repository)
        return any(each.id > int(comment.comment) and each.is_marked(us, mark) for each in listed)

    def failed_runs(self, number: int, commit: str) -> Sequence[str]:
        head = self._api.get(f"{self._repo}/pulls/{number}", Pull).head
        runs = self._api.get_all(f"{self._repo}/actions/runs", list[_Run], {"head_sha": commit}, under="workflow_runs")
        latest = {
            (run.workflow_id, run.event): run
            for run in sorted(runs, key=lambda run: run.id)
            if run.event in _OF_A_CHANGE and (run.source, run.head_branch) == (head.repository, head.ref)
        }
        return [str(run.id) for run in latest.values() if run.conclusion in ("failure", "timed_out")]

    def retry(self, run: str) -> None:
        with _needing("actions: write"):
            self._api.send("POST", f"{self._repo}/actions/runs/{int(run)}/rerun-failed-jobs")

    def is_protected(self, branch: str) -> bool:
        with optional():  # a ruleset also covers a branch that is yet to be made
            if self._api.get(f"{self._repo}/branches/{quote(branch)}", _Branch).protected:
                return True
        try:
            return bool(self._api.get(f"{self._repo}/rules/branches/{quote(branch)}", list[object]))
        except ProviderError as error:
            if error.cause == "missing" or "Upgrade to GitHub" in str(error):  # a server or a plan without rulesets
                return False
            raise

    def is_ci_file(self, path: str) -> bool:
        return bool(re.fullmatch(FILES, path, re.IGNORECASE | re.DOTALL))

    def find_change(self, branch: str) -> Opened | None:
        repository = self._api.get(self._repo, Repository)
        pull = open_pull(self._api, repository, repository.full_name, branch)
        return self._opened(self.repository, "pull", pull.number) if pull else None

    def open_change(self, branch: str, target: str, title: str, body: str) -> Opened:
        sent = {"head": branch, "base": target, "title": plain_title(title), "body": harmless(body)}
        with _needing("pull_requests: write"):
            return self._opened(self.repository, "pull", self._api.create(f"{self._repo}/pulls", sent, _Issue).number)

    def find_ticket(self, project: str, mark: str) -> Opened | None:
        """From the list, since the search lags."""
        us = self.us(project)
        with _needing("issues: read"):
            listed = self.api(project).get_all(f"/repos/{project}/issues", list[_Issue], {"creator": us})
        ours = [each.number for each in listed if each.pull_request is None and each.is_marked(us, ticket_mark(mark))]
        return self._opened(project, "issues", min(ours)) if ours else None

    def open_ticket(self, project: str, mark: str, title: str, facts: Sequence[tuple[str, str]], log: str) -> Opened:
        sent = {"title": plain_title(title), "body": ticket_body(mark, facts, log)}
        with _needing("issues: write"):
            issue = self.api(project).create(f"/repos/{project}/issues", sent, _Issue)
        return self._opened(project, "issues", issue.number)

    @property
    def _api(self) -> Api:
        return self.api(self.repository)

    @property
    def _repo(self) -> str:
        return f"/repos/{self.repository}"

    def _comments(self, comment: Commented) -> str:
        return f"{self._repo}/{'pulls' if comment.thread else 'issues'}/{comment.number}/comments"

    def _opened(self, repository: str, kind: str, number: int) -> Opened:
        return Opened(f"{repository}#{number}", f"{self.site}/{repository}/{kind}/{number}")


@contextmanager
def _needing(permission: str) -> Iterator[None]:
    """GitHub has other reasons for a 403, such as a run that is under way. Those keep its own words."""
    try:
        yield
    except ProviderError as error:
        if error.cause == "forbidden" and "not accessible" in str(error):
            message = f"GitHub answered 403. Grant the App or the token `{permission}`, and restart the bot."
            raise ProviderError("forbidden", message) from error
        raise
