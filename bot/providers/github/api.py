"""GitHub's REST and GraphQL APIs as typed replies, with every failure turned into a ProviderError."""

import re
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Self, TypeVar, cast

from github import Github
from github.Requester import Requester
from pydantic import BaseModel, Field, ValidationError, create_model
from requests import RequestException
from requests.exceptions import SSLError

from bot.errors import Cause, ProviderError
from bot.providers.paging import every_page
from bot.providers.replies import read_as
from bot.providers.retry import Patience, refusal

_T = TypeVar("_T")


@dataclass(frozen=True)
class Wording:
    """How an error names the settings behind it, and what it advises."""

    url: str
    token: str
    unset: str
    advice: Mapping[Cause, str]


IN_CI = Wording(
    "GITHUB_API_URL",
    "GITHUB_TOKEN",
    "Pass the job's token to this step.",
    {
        "unauthorized": "Check GITHUB_TOKEN.",
        "forbidden": "The job needs `pull-requests: write`, which a run for a fork or for Dependabot does not get.",
        "limited": "This is a rate limit: run the job again later.",
    },
)


class _Refusal(BaseModel):
    message: str = ""
    errors: list[str | dict[str, object]] = []

    def __str__(self) -> str:
        details = [error if isinstance(error, str) else str(error.get("message", "")) for error in self.errors]
        return ": ".join(filter(None, [self.message, *details[:1]]))[:200].rstrip(".")


def _concerns(error: str | dict[str, object], field: str) -> bool:
    return isinstance(error, dict) and isinstance(path := error.get("path"), list) and field in path


@contextmanager
def optional(*also: Cause) -> Iterator[None]:
    """Goes on without something that GitHub does not have."""
    try:
        yield
    except ProviderError as error:
        if error.cause not in ("missing", *also):
            raise


class Api:
    """For one thread: PyGithub keeps the pending request on its connection. A `token` of None asks as nobody."""

    def __init__(
        self,
        url: str,
        token: str | Callable[[], str] | None,
        wording: Wording = IN_CI,
        ca_bundle: Path | None = None,
        on_unauthorized: Callable[[], object] = lambda: None,
    ) -> None:
        self._url = url.rstrip("/")
        self._token = token
        self._wording = wording
        self._on_unauthorized = on_unauthorized
        self._patience = Patience()
        self.verify = str(ca_bundle) if ca_bundle else True

    def hurried(self) -> Self:
        """For a caller with a deadline: a rate limit is reported, not waited out."""
        self._patience = Patience(0)
        return self

    def get(self, path: str, shape: type[_T], **query: str) -> _T:
        return self._read(self._request("GET", path, query)[1], shape)

    def get_all(
        self,
        path: str,
        shape: type[list[_T]],
        filters: Mapping[str, str] = {},
        *,
        under: str | None = None,
        until: Callable[[_T], bool] = lambda item: False,
    ) -> list[_T]:
        """`under` is the key that holds the list, if one does. No page follows one with an item that meets `until`."""
        envelope: Any = under and _envelope(cast("Hashable", shape), under)

        def page(query: dict[str, str]) -> tuple[list[_T], str]:
            headers, text = self._request("GET", path, query)
            items: list[_T] = self._read(text, envelope).items if under else self._read(text, shape)
            return items, "" if any(map(until, items)) else headers.get("link", "")

        return every_page(page, dict(filters))

    def link(self, path: str) -> str:
        """Where a download is. The address is its own credential, for a minute."""
        return self._request("GET", path, redirects=True)[0].get("location", "")

    def send(self, method: str, path: str, body: object = None) -> None:
        self._request(method, path, body=body)

    def create(self, path: str, body: object, shape: type[_T]) -> _T:
        return self._read(self._request("POST", path, body=body)[1], shape)

    def graphql(
        self,
        query: str,
        variables: Mapping[str, object],
        shape: type[_T],
        spare: str | None = None,
        *,
        partly: bool = False,
    ) -> _T:
        """`spare` names a field that the caller can do without, should the token not reach it.

        With `partly`, the errors of single fields are left for `shape` to read.
        """
        body = {"query": query, "variables": variables}
        headers, text = self._request("POST", self._requester.graphql_url, body=body, reads=query.startswith("query"))
        answer = self._read(text, _Refusal)
        answer.errors = [each for each in answer.errors if not (spare and _concerns(each, spare))]
        if any(not (partly and isinstance(each, dict) and each.get("path")) for each in answer.errors):
            # GraphQL refuses with status 200.
            raise refusal(403, headers, f"GitHub answered: {answer}.", {})
        return self._read(text, shape)

    @cached_property
    def _requester(self) -> Requester:
        if not self._url.startswith(("https://", "http://")):
            raise ProviderError("missing", f"{self._wording.url} does not hold the address of GitHub's API.")
        return Github(
            base_url=self._url,
            user_agent="whyred",
            api_version="2022-11-28",
            verify=self.verify,
            retry=None,  # PyGithub's own policy repeats a POST, and sleeps for up to an hour on a rate limit
            seconds_between_requests=None,
            seconds_between_writes=1,  # GitHub asks for it
        ).requester

    def _authorization(self) -> dict[str, str]:
        if self._token is None:
            return {}
        token, name = (self._token() if callable(self._token) else self._token).strip(), self._wording.token
        if not token:
            raise ProviderError("unauthorized", f"{name} is not set. {self._wording.unset}")
        if not (token.isascii() and token.isprintable()):
            raise ProviderError("unauthorized", f"{name} holds a character that no token has. Set it again.")
        return {"Authorization": f"Bearer {token}"}

    def _request(
        self,
        method: str,
        path: str,
        query: dict[str, str] | None = None,
        body: object = None,
        reads: bool = False,
        redirects: bool = False,
    ) -> tuple[dict[str, str], str]:
        authorization = self._authorization()

        def once() -> tuple[dict[str, str], str]:
            status, headers, text = self._exchange(method, path, query, authorization, body)
            if status == 401:
                self._on_unauthorized()
            if status >= 300 and not (redirects and status == 302):
                raise self._error(status, headers, text)
            return headers, text

        return self._patience.call(once, reads=reads or method == "GET")

    def _exchange(
        self, method: str, path: str, query: dict[str, str] | None, sent: dict[str, str], body: object
    ) -> tuple[int, dict[str, str], str]:
        try:
            status, headers, text = self._requester.requestJson(method, path, query, dict(sent), body)
            # A renamed repository sends a write on to its id, which PyGithub does not follow. Only the path is taken.
            if status == 307 and (moved := re.search("/repositories/[0-9]+/.*", headers.get("location", ""))):
                return self._requester.requestJson(method, moved[0], None, dict(sent), body)
        except SSLError as error:
            raise ProviderError("unavailable", "GitHub's certificate is not trusted (SSLError).") from error
        except (RequestException, RuntimeError) as error:  # RuntimeError is a redirect that PyGithub will not follow
            raise ProviderError("unavailable", f"GitHub did not answer ({type(error).__name__}).") from error
        return status, headers, text

    def _read(self, text: str, shape: type[_T]) -> _T:
        try:
            return read_as(shape, text)
        except ValidationError:  # not chained: it quotes the answer, which may hold a token
            message = f"The answer from {self._wording.url} is not one that GitHub gives."
            raise ProviderError("unavailable", message) from None

    def _error(self, status: int, headers: dict[str, str], text: str) -> ProviderError:
        try:
            said = str(_Refusal.model_validate_json(text))
        except ValidationError:
            said = ""
        message = f"GitHub answered {status}{said and ': '}{said}."
        if status == 410:  # a log or an artifact that has expired
            return ProviderError("missing", message)
        return refusal(status, headers, message, self._wording.advice)


@cache
def _envelope(shape: Any, under: str) -> type[BaseModel]:
    return create_model("Page", items=(shape, Field(alias=under)))
