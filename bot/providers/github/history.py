"""The default branch's workflow runs, each at its last attempt. GraphQL reaches them through its commits."""

import json
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import quote

from pydantic import AliasPath, AwareDatetime, BaseModel, Field

from bot.errors import ProviderError
from bot.providers.github.api import Api, optional
from bot.providers.github.runs import SHA, Repository
from bot.providers.paging import in_rounds
from bot.triage.past import Listing, Outcome, PastRun

BATCH = 10  # 25,000 nodes at most. GitHub allows 500,000, but ends a query after 10 seconds
MAX_PAGES = 20
COVERS = "runs of the default branch, each by its last attempt and timed from its first"

_OUTCOMES: dict[str | None, Outcome] = {"SUCCESS": "passed"}
_OUTCOMES |= dict.fromkeys(["FAILURE", "TIMED_OUT", "STARTUP_FAILURE"], "failed")
_MORE = "pageInfo { hasNextPage endCursor }"
_SUITE = "conclusion createdAt updatedAt branch { name } workflowRun { databaseId event workflow { databaseId name } }"


def _at(*path: str, **default: Any) -> Any:
    return Field(validation_alias=AliasPath(*path), **default)


class _Listed(Repository):
    archived: bool = False


class _Suite(BaseModel):
    id: int | None = _at("workflowRun", "databaseId", default=None)  # another app's suite has no run
    event: str = _at("workflowRun", "event", default="")
    workflow: int = _at("workflowRun", "workflow", "databaseId", default=0)
    name: str = _at("workflowRun", "workflow", "name", default="")
    branch: str = _at("branch", "name", default="")
    conclusion: str | None
    created: AwareDatetime = _at("createdAt")
    updated: AwareDatetime = _at("updatedAt")


class _Commit(BaseModel):
    oid: str = Field(pattern=SHA)
    date: AwareDatetime = _at("committedDate")
    suites: list[_Suite | None] = _at("checkSuites", "nodes", default=[])
    more: bool = _at("checkSuites", "pageInfo", "hasNextPage", default=False)
    cursor: str | None = _at("checkSuites", "pageInfo", "endCursor", default=None)


class _Found(BaseModel):
    name: str = _at("nameWithOwner")
    private: bool = _at("isPrivate")
    branch: str = _at("defaultBranchRef", "name", default="")
    commits: list[_Commit | None] = _at("object", "history", "nodes", default=[])
    more: bool = _at("object", "history", "pageInfo", "hasNextPage", default=False)
    cursor: str | None = _at("object", "history", "pageInfo", "endCursor", default=None)


class _Answer(BaseModel):
    data: dict[str, _Found | None]
    errors: list[dict[str, Any]] = []


class _Page(NamedTuple):
    """The commits from `start` back, or with `suites` the later check suites of that one commit."""

    repository: str
    start: str = "HEAD"
    commits: str | None = None
    suites: str | None = None

    def field(self) -> str:
        owner, name, start, commits, suites = map(json.dumps, [*self.repository.split("/", 1), *self[1:]])
        commit = f"oid committedDate checkSuites(first: 100, after: {suites}) {{ {_MORE} nodes {{ {_SUITE} }} }}"
        history = f"history(first: {1 if self.suites else 25}, after: {commits}) {{ {_MORE} nodes {{ {commit} }} }}"
        return (
            f"repository(owner: {owner}, name: {name}) {{ nameWithOwner isPrivate defaultBranchRef {{ name }}"
            f" object(expression: {start}) {{ ... on Commit {{ {history} }} }} }}"
        )


def read(api: Callable[[str], Api], site: str, names: Sequence[str], since: datetime) -> Listing:
    runs: list[tuple[str, PastRun]] = []
    unread: dict[str, ProviderError] = {}
    wanted: dict[str, _Page] = {}
    for name in names:
        try:
            wanted |= {each.lower(): _Page(each) for each in ([name] if "/" in name else _owned(api(name), name))}
        except ProviderError as error:
            unread[name] = error
    following = partial(_following, since=since)
    for page, found in in_rounds(list(wanted.values()), _batches, partial(_ask, api), following, MAX_PAGES):
        if isinstance(found, ProviderError):
            unread[page.repository] = found
        else:
            runs += [(page.repository, run) for run in _runs(found, site)]
    return Listing([run for name, run in runs if name not in unread], unread, COVERS)


def _owned(api: Api, owner: str) -> list[str]:
    listed = None
    with optional():
        listed = api.hurried().get_all(f"/orgs/{quote(owner)}/repos", list[_Listed])
    if listed is None:
        listed = api.get_all(f"/users/{quote(owner)}/repos", list[_Listed])
    return [each.full_name for each in listed if not each.archived]


def _owner(page: _Page) -> str:
    return page.repository.partition("/")[0].lower()


def _batches(pages: Sequence[_Page]) -> list[list[_Page]]:
    """An App has a token for each owner."""
    owned = ([page for page in pages if _owner(page) == owner] for owner in dict.fromkeys(map(_owner, pages)))
    return [each[at : at + BATCH] for each in owned for at in range(0, len(each), BATCH)]


def _ask(api: Callable[[str], Api], pages: Sequence[_Page]) -> list[tuple[_Page, _Found | ProviderError]]:
    fields = " ".join(f"r{at}: {page.field()}" for at, page in enumerate(pages))
    try:
        answer = api(_owner(pages[0])).hurried().graphql(f"query {{ {fields} }}", {}, _Answer, partly=True)
    except ProviderError as error:
        return [(page, error) for page in pages]
    refused = {each["path"][0]: _refusal(each) for each in answer.errors}
    return [(page, refused.get(f"r{at}") or answer.data.get(f"r{at}") or _refusal({})) for at, page in enumerate(pages)]


def _refusal(error: dict[str, Any]) -> ProviderError:
    said = f"GitHub answered: {str(error.get('message', 'nothing')).rstrip('.')}."
    if error.get("type") == "FORBIDDEN":
        return ProviderError("forbidden", f"{said} The token needs to read contents, checks and actions.")
    return ProviderError("missing" if error.get("type") == "NOT_FOUND" else "unavailable", said)


def _following(page: _Page, found: _Found, since: datetime) -> list[_Page]:
    """A commit may be pushed long after its date, so only a page with nothing recent on it is the last."""
    commits = [commit for commit in found.commits if commit]
    pages = [_Page(page.repository, commit.oid, suites=commit.cursor) for commit in commits if commit.more]
    dates = [commit.date for commit in commits] + [it.created for commit in commits for it in commit.suites if it]
    if found.more and not page.suites and any(date >= since for date in dates):
        pages.append(_Page(page.repository, page.start if page.commits else commits[0].oid, found.cursor))
    return pages


def _runs(found: _Found, site: str) -> list[PastRun]:
    return [
        PastRun(
            id=suite.id,
            repository=found.name,
            private=found.private,
            series=f"github {suite.workflow}",
            name=suite.name,
            commit=commit.oid,
            started=suite.created.astimezone(UTC),
            outcome=_OUTCOMES.get(suite.conclusion, "void"),
            branch=found.branch if suite.event in ("push", "schedule") else None,
            duration_ms=round((suite.updated - suite.created).total_seconds() * 1000),
            url=f"{site}/{found.name}/actions/runs/{suite.id}",
        )
        for commit in found.commits
        if commit
        for suite in commit.suites
        if suite and suite.id and suite.branch == found.branch
    ]
