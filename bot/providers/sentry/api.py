"""Requests to one Sentry organization."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, TypeVar
from urllib.parse import quote

from pydantic import AliasPath, Field, TypeAdapter, ValidationError

from bot.errors import Cause, ProviderError
from bot.providers.rest import Query, Rest
from bot.providers.sentry.records import Commit, Event, Issue, Member, Record, Release
from bot.providers.sentry.settings import Settings

MAX_PAGES = 5

_ADVICE: dict[Cause, str] = {
    "unauthorized": "Set WHYRED_SENTRY_TOKEN to an internal integration's token.",
    "forbidden": "The token needs event:read and project:releases, and the projects must exist. "
    "To update an error it needs event:write, and to assign one member:read.",
}

T = TypeVar("T")


class _Lookup(Record):
    group_id: str = Field(pattern="^[0-9]{1,20}$")


class _Committers(Record):
    first: Commit | None = Field(default=None, validation_alias=AliasPath("committers", 0, "commits", 0))


class Api:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._home = f"organizations/{settings.organization}"

    def number(self, short_id: str) -> str | None:
        found = self._find(f"{self._home}/shortids/{quote(short_id, safe='')}/", _Lookup)
        return found.group_id if found else None

    def issue(self, number: str) -> Issue | None:
        return self._find(f"{self._home}/issues/{number}/", Issue)

    def event(self, number: str, which: str, environments: Sequence[str] = ()) -> Event | None:
        return self._find(f"{self._home}/issues/{number}/events/{which}/", Event, {"environment": list(environments)})

    def issues(self, projects: Sequence[str], query: Query) -> list[Issue]:
        found = _read(list[Issue], self._rest.get(f"{self._home}/issues/", {"project": list(projects), **query}))
        return [issue for issue in found if issue.project in projects]

    def suspect(self, project: str, event: Event) -> Commit | None:
        """The endpoint is private, so nothing rests on it."""
        try:
            found = self._find(
                f"projects/{self._settings.organization}/{project}/events/{event.id}/committers/", _Committers
            )
        except ProviderError:
            return None
        return found.first if found else None

    def releases(self, project: str) -> list[Release]:
        """The latest, newest first."""
        return _read(list[Release], self._rest.get(f"{self._home}/releases/", {"project": project}))

    def commits(self, version: str) -> list[Commit]:
        """Newest first."""
        return self._pages(f"{self._home}/releases/{quote(version, safe='')}/commits/", list[Commit], {})

    def members(self, words: str) -> list[Member]:
        """In quotes, no word is a filter."""
        phrase = words.replace('"', " ").replace("\\", " ")
        return self._pages(f"{self._home}/members/", list[Member], {"query": f'"{phrase}"'})

    def update(self, number: str, fields: Mapping[str, str]) -> None:
        self._rest.send("PUT", f"{self._home}/issues/{number}/", body=fields)

    def _pages(self, path: str, model: type[list[T]], query: Query) -> list[T]:
        found: list[T] = []
        for _ in range(MAX_PAGES):
            page = self._rest.send("GET", path, query)
            found += _read(model, page.body)
            following = page.links.get("next", {})
            if following.get("results") != "true":  # there is always a next link
                break
            query = {**query, "cursor": following.get("cursor", "")}
        return found

    def _find(self, path: str, model: type[T], query: Query | None = None) -> T | None:
        try:
            return _read(model, self._rest.get(path, query))
        except ProviderError as error:
            if error.cause == "missing":
                return None
            raise

    @cached_property
    def _rest(self) -> Rest:
        settings = self._settings
        if not settings.token:
            raise ProviderError("unauthorized", f"There is no token for Sentry. {_ADVICE['unauthorized']}")
        headers = {"Authorization": f"Bearer {settings.token.get_secret_value()}"}
        return Rest("Sentry", f"{settings.server}/api/0", headers, ca_bundle=settings.ca_bundle, advice=_ADVICE)


def _read(model: type[T], body: Any) -> T:
    try:
        return TypeAdapter(model).validate_python(body)
    except ValidationError:
        raise ProviderError("rejected", "Sentry's answer has an unknown shape. Check its url.") from None
