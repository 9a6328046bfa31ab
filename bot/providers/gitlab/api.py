"""GitLab's REST API as typed replies, with every failure turned into a ProviderError."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self, TypeVar
from urllib.parse import quote

from gitlab import Gitlab, GitlabError
from pydantic import ValidationError
from requests import RequestException, Response
from requests.exceptions import SSLError

from bot.errors import Cause, ProviderError
from bot.providers.gitlab.ci import variables
from bot.providers.paging import every_page
from bot.providers.replies import read_as
from bot.providers.retry import Patience, refusal
from bot.providers.session import InstanceSession

TIMEOUT = 30
TOKEN_ADVICE = (
    "Set WHYRED_GITLAB_TOKEN to a project, group or personal access token with the `api` scope and at least the"
    " Reporter role, or Developer to resolve threads. A protected variable does not reach most merge requests."
)

_T = TypeVar("_T")
_ADVICE: dict[Cause, str] = {
    "unauthorized": TOKEN_ADVICE,
    "forbidden": TOKEN_ADVICE,
    "limited": "This is a rate limit: run the job again later.",
}


@dataclass(frozen=True)
class Access:
    """A way in to one project. Its number outlasts a rename, after which GitLab refuses writes to the old path."""

    url: str  # ends in /api/v4
    project: str  # a number, or a path such as group/subgroup/name
    token: str = field(repr=False)
    is_job_token: bool = False
    ca_bundle: str | None = None


def access(environ: Mapping[str, str]) -> Access:
    """The most that a CI job has: an access token, or else its own."""
    ci = variables(environ)
    tokens = (environ.get(name, "").strip() for name in ("WHYRED_GITLAB_TOKEN", "GITLAB_TOKEN", "CI_JOB_TOKEN"))
    token = next(filter(None, tokens), "")
    projects = ("MERGE_REQUEST_PROJECT_ID", "MERGE_REQUEST_PROJECT_PATH", "PROJECT_ID", "PROJECT_PATH")
    return Access(
        url=ci.get("API_V4_URL") or f"{ci.get('SERVER_URL', '')}/api/v4",
        project=next(filter(None, map(ci.get, projects)), ""),
        token=token,
        is_job_token=token == ci.get("JOB_TOKEN"),
        ca_bundle=environ.get("WHYRED_GITLAB_CA_BUNDLE") or ci.get("SERVER_TLS_CA_FILE"),
    )


class Api:
    def __init__(self, access: Access) -> None:
        self.project = f"/projects/{quote(access.project, safe='')}"
        self.is_job_token = access.is_job_token
        self._access = access
        self._patience = Patience()

    def hurried(self) -> Self:
        """For a caller with a deadline: a rate limit is reported, not waited out."""
        self._patience = Patience(0)
        return self

    def get(self, path: str, shape: type[_T], **query: str) -> _T:
        return read(self._request("GET", path, query_data=query).content, shape)

    def find(self, path: str, shape: type[_T]) -> _T | None:
        """None for what is not there, or is in a project that this token cannot see."""
        try:
            return self.get(path, shape)
        except ProviderError as error:
            if error.cause == "missing":
                return None
            raise

    def get_all(self, path: str, shape: type[list[_T]], /, **filters: str) -> list[_T]:
        def page(query: dict[str, str]) -> tuple[list[_T], str]:
            response = self._request("GET", path, query_data=query)
            return read(response.content, shape), response.headers.get("link", "")

        return every_page(page, filters)

    def query(self, query: str, shape: type[_T]) -> _T:
        """Reads over GraphQL, which refuses with status 200: `shape` has to take its `errors`."""
        url, options = f"{self._client.url}/api/graphql", {"post_data": {"query": query}}
        return read(self._patience.call(lambda: self._once("POST", url, options), reads=True).content, shape)

    def send(self, method: str, path: str, body: Mapping[str, object] | None = None) -> None:
        self._request(method, path, post_data=body)

    def create(self, path: str, body: Mapping[str, object], shape: type[_T]) -> _T:
        return read(self._request("POST", path, post_data=body).content, shape)

    def download(self, path: str, limit: int, **query: str) -> bytes:
        data = bytearray()
        for chunk in self.stream(path, **query):
            data += chunk
            if len(data) > limit:
                raise ProviderError("rejected", f"The download is larger than {limit >> 20} MB.")
        return bytes(data)

    def stream(self, path: str, **query: str) -> Iterator[bytes]:
        with self._request("GET", path, query_data=query, streamed=True) as response:
            try:
                yield from response.iter_content(1 << 16)
            except RequestException as error:
                raise _silence(error) from error

    @cached_property
    def _client(self) -> Gitlab:
        access = self._access
        if not (access.token and access.token.isascii() and access.token.isprintable()):
            raise ProviderError("unauthorized", f"There is no usable token for GitLab. {TOKEN_ADVICE}")
        if not access.url.startswith(("https://", "http://")):
            raise ProviderError("missing", f"{access.url} is not the address of GitLab's API.")
        try:
            session = InstanceSession(access.ca_bundle)
        except OSError as error:
            raise ProviderError("missing", f"{access.ca_bundle} is not a readable CA bundle: {error}.") from error
        return Gitlab(
            access.url.rstrip("/").removesuffix("/api/v4"),
            job_token=access.token if access.is_job_token else None,
            oauth_token=None if access.is_job_token else access.token,
            session=session,
            timeout=TIMEOUT,
            user_agent="whyred",
        )

    def _request(self, method: str, path: str, **options: Any) -> Response:
        return self._patience.call(lambda: self._once(method, path, options), reads=method == "GET")

    def _once(self, method: str, path: str, options: Mapping[str, Any]) -> Response:
        client = self._client
        replies: list[Response] = []  # python-gitlab's errors leave out the headers, which say how long to wait
        client.session.hooks["response"] = [lambda response, **_: replies.append(response)]
        try:
            return client.http_request(method, path, obey_rate_limit=False, max_retries=0, **options)
        except GitlabError as error:
            last = replies[-1]
            said = f": {str(error.error_message)[:200].rstrip('.')}" if last.content.startswith(b"{") else ""
            raise refusal(
                last.status_code, last.headers, f"GitLab answered {last.status_code}{said}.", _ADVICE
            ) from error
        except RequestException as error:
            raise _silence(error) from error


def read(reply: bytes, shape: type[_T]) -> _T:
    try:
        return read_as(shape, reply)
    except ValidationError as error:
        raise ProviderError("unavailable", "The answer from GitLab's address is not one that GitLab gives.") from error


def _silence(error: RequestException) -> ProviderError:
    if isinstance(error, SSLError) and "CERTIFICATE_VERIFY_FAILED" in str(error):
        advice = "If a private authority signed it, name its PEM file in WHYRED_GITLAB_CA_BUNDLE."
        return ProviderError("unauthorized", f"GitLab's certificate is not trusted. {advice}")
    return ProviderError("unavailable", f"GitLab did not answer ({type(error).__name__}).")
