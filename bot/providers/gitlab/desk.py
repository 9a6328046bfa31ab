"""What comment commands read and write in one project on GitLab."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from urllib.parse import quote

from pydantic import BaseModel

from bot.errors import ProviderError
from bot.providers.comments import harmless, plain_title, ticket_body, ticket_mark
from bot.providers.desk import Commented, Opened
from bot.providers.gitlab.api import Api
from bot.providers.gitlab.ci import FILES
from bot.providers.gitlab.diagnosis import DEVELOPER
from bot.providers.gitlab.family import Family, family_of
from bot.providers.gitlab.forge import MergeRequest
from bot.providers.gitlab.pipelines import Pipelines, open_change
from bot.providers.gitlab.records import Numbered, Pipeline, Project

_FAILED = ("failed", "timedout", "errored")


class _Member(BaseModel):
    access_level: int
    membership_state: str = "active"  # else it awaits approval


class _Account(BaseModel):
    state: str
    bot: bool = False


class _Note(Numbered):
    body: str
    author: Numbered


class _Issue(BaseModel):
    iid: int
    description: str | None = None


class _Branch(BaseModel):
    protected: bool  # by any rule, a group's included


class _Rule(BaseModel):
    name: str  # `*` stands for any text


class _Configured(BaseModel):
    ci_config_path: str | None = None


class _Include(BaseModel):
    location: str


class _Lint(BaseModel):
    valid: bool
    includes: list[_Include] | None = None


class GitLabDesk:
    def __init__(self, api: Callable[[str], Api], server: str, repository: str) -> None:
        self._api_of, self._server, self._repository = api, server, repository
        self._api = api(repository)
        self._project = self._api.project

    def may_write(self, comment: Commented) -> bool:
        """`members/all` holds those of parent and invited groups too, each at the level that counts here."""
        member = self._api.find(f"{self._project}/members/all/{int(comment.author)}", _Member)
        if not (member and member.access_level >= DEVELOPER and member.membership_state == "active"):
            return False
        return self._api.find(f"/users/{int(comment.author)}", _Account) == _Account(state="active")

    def is_bot(self, comment: Commented) -> bool:
        """A service account may have any name."""
        account = self._api.find(f"/users/{int(comment.author)}", _Account)
        return account is not None and account.bot

    def react(self, comment: Commented) -> None:
        path = f"{self._change(comment.number)}/notes/{comment.comment}/award_emoji"
        try:
            self._api.send("POST", path, {"name": "eyes"})
        except ProviderError as error:
            if "already been taken" not in str(error):
                raise

    def answer(self, comment: Commented, body: str) -> None:
        thread = f"/discussions/{comment.thread}" if comment.thread else ""
        self._api.send("POST", f"{self._change(comment.number)}{thread}/notes", {"body": harmless(body)})

    def answered(self, comment: Commented, mark: str) -> bool:
        notes = self._api.get_all(f"{self._change(comment.number)}/notes", list[_Note])
        return any(it.id > int(comment.comment) and it.body.startswith(mark) and it.author == self._us for it in notes)

    def failed_runs(self, number: int, commit: str) -> Sequence[str]:
        """Not those that ran in a fork, where the bot has no rights."""
        change = self._api.get(self._change(number), MergeRequest)
        listed = self._api.get_all(f"{self._change(number)}/pipelines", list[Pipeline])
        if change.source_project_id == change.target_project_id:
            path = f"{self._project}/pipelines"
            listed += self._api.get_all(path, list[Pipeline], ref=change.source_branch, sha=commit)
        ours = [it for it in listed if it.project_id == change.target_project_id and it.source != "external"]
        latest = {each.ref: each for each in sorted(ours, key=lambda each: each.id)}
        return [
            str(pipeline.id)
            for pipeline in latest.values()
            if (family := family_of(self._api, pipeline)).ended and _failing(family)
            if Pipelines(self._api, self._server).run(pipeline.id).commit == commit  # it may have run on a merge
        ]

    def retry(self, run: str) -> None:
        """Retrying a pipeline leaves its children alone."""
        family = family_of(self._api, self._api.get(f"{self._project}/pipelines/{int(run)}", Pipeline))
        for id in _failing(family):
            self._api.send("POST", f"{self._project}/pipelines/{id}/retry")

    def is_protected(self, branch: str) -> bool:
        if found := self._api.find(f"{self._project}/repository/branches/{quote(branch, safe='')}", _Branch):
            return found.protected
        rules = self._api.get_all(f"{self._project}/protected_branches", list[_Rule])
        return any(re.fullmatch(".*".join(map(re.escape, rule.name.split("*"))), branch) for rule in rules)

    def is_ci_file(self, path: str) -> bool:
        path = path.lower()
        if re.fullmatch(FILES, path, re.DOTALL) or path.startswith(".gitlab/") or path == self._configuration:
            return True
        return path.endswith((".yml", ".yaml")) and (self._included is None or path in self._included)

    def find_change(self, branch: str) -> Opened | None:
        change = open_change(self._api, self._api.get(self._project, Project), branch)
        return self._opened_change(change) if change else None

    def open_change(self, branch: str, target: str, title: str, body: str) -> Opened:
        branches = {"source_branch": branch, "target_branch": target}
        sent = branches | {"title": plain_title(title), "description": harmless(body)}
        return self._opened_change(self._api.create(f"{self._project}/merge_requests", sent, MergeRequest))

    def find_ticket(self, project: str, mark: str) -> Opened | None:
        api = self._api_of(project)
        listed = api.get_all(f"{api.project}/issues", list[_Issue], state="opened", author_id=str(self._us.id))
        ours = [each.iid for each in listed if (each.description or "").startswith(ticket_mark(mark))]
        return self._opened_issue(project, min(ours)) if ours else None

    def open_ticket(self, project: str, mark: str, title: str, facts: Sequence[tuple[str, str]], log: str) -> Opened:
        api, sent = self._api_of(project), {"title": plain_title(title), "description": ticket_body(mark, facts, log)}
        return self._opened_issue(project, api.create(f"{api.project}/issues", sent, _Issue).iid)

    @cached_property
    def _us(self) -> Numbered:
        return self._api.get("/user", Numbered)

    @cached_property
    def _configuration(self) -> str:
        return _relative(self._api.get(self._project, _Configured).ci_config_path or "")

    @cached_property
    def _included(self) -> set[str] | None:
        """What the default branch's configuration includes, at any depth. None if GitLab cannot tell."""
        lint = self._api.find(f"{self._project}/ci/lint", _Lint)
        if not (lint and lint.valid and lint.includes is not None):
            return None
        return {_relative(each.location) for each in lint.includes}

    def _change(self, number: int) -> str:
        return f"{self._project}/merge_requests/{number}"

    def _opened_change(self, change: MergeRequest) -> Opened:
        name = self._repository
        return Opened(f"{name}!{change.iid}", f"{self._server}/{name}/-/merge_requests/{change.iid}")

    def _opened_issue(self, project: str, iid: int) -> Opened:
        return Opened(f"{project}#{iid}", f"{self._server}/{project}/-/issues/{iid}")


def _failing(family: Family) -> list[int]:
    return sorted({job.pipeline.id for job in family.jobs if job.outcome in _FAILED})


def _relative(path: str) -> str:
    """As a setting or an include may write it: `/ci/main.yml`, or `ci/main.yml@group/project:ref`."""
    return path.lower().partition("@")[0].removeprefix("./").lstrip("/")
