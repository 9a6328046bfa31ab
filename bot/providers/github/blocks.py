"""A person's open pull requests, from one search. An App has a token for each owner, and so searches each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC
from functools import partial

from pydantic import AliasPath, AwareDatetime, BaseModel, Field

from bot.providers import blocks
from bot.providers.blocks import OpenChange, Remark, Role
from bot.providers.github.api import Api
from checks.threads import at_once
from digest.model import Ask

_LOGIN = r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}"
_SHARED = "number title isDraft updatedAt author { login } repository { nameWithOwner isPrivate }"
_STATE = """reviewDecision mergeable reviewThreads(last: 100) { nodes { isResolved } }
  commits(last: 1) { nodes { commit { statusCheckRollup { state } } } }"""
_SAID = "nodes { url body createdAt author { login } }"
_REMARKS = f"""comments(last: 50) {{ {_SAID} }} reviews(last: 20) {{ {_SAID} }}
  reviewThreads(last: 50) {{ nodes {{ isResolved comments(last: 10) {{ {_SAID} }} }} }}"""
_TROUBLES = {
    "FAILURE": "checks failed",
    "ERROR": "checks failed",
    "CHANGES_REQUESTED": "changes requested",
    "CONFLICTING": "conflicts",
}
_STATES = {"SUCCESS": "checks passed", "PENDING": "checks running", "APPROVED": "approved"}


class _Authored(BaseModel):
    login: str = Field(default="", validation_alias=AliasPath("author", "login"))


class _Comment(_Authored):
    url: str
    body: str
    at: AwareDatetime = Field(validation_alias="createdAt")

    def read(self, resolved: bool = False) -> Remark:
        return Remark(self.login, self.body, self.at, self.url.rpartition("#")[2], resolved)


class _Thread(BaseModel):
    resolved: bool = Field(validation_alias="isResolved")
    said: list[_Comment] = Field(default=[], validation_alias=AliasPath("comments", "nodes"))


class _Pull(_Authored):
    number: int
    title: str
    draft: bool = Field(validation_alias="isDraft")
    updated: AwareDatetime = Field(validation_alias="updatedAt")
    name: str = Field(validation_alias=AliasPath("repository", "nameWithOwner"))
    private: bool = Field(validation_alias=AliasPath("repository", "isPrivate"))
    decision: str | None = Field(default=None, validation_alias="reviewDecision")
    mergeable: str | None = None
    checks: str | None = Field(
        default=None, validation_alias=AliasPath("commits", "nodes", 0, "commit", "statusCheckRollup", "state")
    )
    threads: list[_Thread] = Field(default=[], validation_alias=AliasPath("reviewThreads", "nodes"))
    said: list[_Comment] = Field(default=[], validation_alias=AliasPath("comments", "nodes"))
    reviewed: list[_Comment] = Field(default=[], validation_alias=AliasPath("reviews", "nodes"))

    def read(self, site: str) -> OpenChange:
        words = self.checks, self.decision, self.mergeable
        troubles = [_TROUBLES[each] for each in words if each in _TROUBLES]
        inline = [comment.read(thread.resolved) for thread in self.threads for comment in thread.said]
        return OpenChange(
            id=f"{self.name}#{self.number}",
            title=self.title,
            url=f"{site}/{self.name}/pull/{self.number}",
            repository=self.name,
            private=self.private,
            author=self.login,
            draft=self.draft,
            troubles=troubles + blocks.unresolved(sum(not thread.resolved for thread in self.threads)),
            states=[_STATES[each] for each in words if each in _STATES],
            remarks=[*inline, *(each.read() for each in (*self.said, *self.reviewed))],
        )


class _Page(BaseModel):
    who: str = Field(validation_alias=AliasPath("data", "who", "login"))
    pulls: list[_Pull | None] = Field(validation_alias=AliasPath("data", "search", "nodes"))
    more: bool = Field(validation_alias=AliasPath("data", "search", "pageInfo", "hasNextPage"))
    cursor: str | None = Field(validation_alias=AliasPath("data", "search", "pageInfo", "endCursor"))


@dataclass(frozen=True)
class Pulls:
    site: str
    api: Callable[[str], Api]  # for an owner
    as_app: bool

    def open(self, ask: Ask, role: Role) -> Sequence[OpenChange]:
        return self._search(ask, "author" if role == "author" else "review-requested", "", _STATE)

    def remarked(self, ask: Ask) -> Sequence[OpenChange]:
        since = f"updated:>={ask.since.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
        return self._search(ask, "author", since, _REMARKS)[: blocks.MAX_REMARKED]

    def _search(self, ask: Ask, role: str, more: str, fields: str) -> list[OpenChange]:
        login = blocks.account(ask, "github", _LOGIN)
        if self.as_app and not login:
            raise blocks.not_a_person("github")
        terms = f"is:pr is:open archived:false sort:updated-desc {role}:{login or '@me'} {more}".strip()
        owners = sorted({each.partition("/")[0].lower() for each in ask.scope})
        owners = owners if self.as_app or len(owners) == 1 else [""]
        searches = at_once([partial(self._pages, ask, login, terms, fields, owner) for owner in owners], 8)
        # An owner where the App is not installed may be another forge's group.
        installed = [each for each in searches if getattr(each.exception(), "cause", None) != "missing"]
        pulls = [pull for each in installed or searches for pull in each.result()]
        return [each.read(self.site) for each in sorted(pulls, key=lambda each: each.updated, reverse=True)]

    def _pages(self, ask: Ask, login: str | None, terms: str, fields: str, owner: str) -> list[_Pull]:
        """A search finds nothing for a mistyped login, so the user is asked for too."""
        declared, who = (", $login: String!", "user(login: $login)") if login else ("", "viewer")
        query = f"""query($terms: String!, $after: String{declared}) {{ who: {who} {{ login }}
          search(query: $terms, type: ISSUE, first: 50, after: $after) {{
            nodes {{ ... on PullRequest {{ {_SHARED} {fields} }} }} pageInfo {{ hasNextPage endCursor }} }} }}"""
        variables = {"terms": f"{terms} user:{owner}" if owner else terms} | ({"login": login} if login else {})
        cursor = None
        found: list[_Pull] = []
        for _ in range(blocks.MAX_CHANGES // 50):
            api = self.api(owner).hurried()  # one client would pause between pages, as it takes a POST for a write
            page = api.graphql(query, {**variables, "after": cursor}, _Page, spare="commits")
            if page.who.endswith("[bot]"):
                raise blocks.not_a_person("github")
            found += [each for each in page.pulls if each and blocks.covers(ask, each.name)]
            if not page.more:
                return found
            cursor = page.cursor
        if len(found) <= ask.limit:
            raise blocks.too_many()
        return found
