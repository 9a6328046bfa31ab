"""A whyred bot, as a CI step or a terminal sees it: it takes Reports, and gives evidence back."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Literal, TypeVar

import requests
from pydantic import ValidationError

from bot.errors import Cause, ProviderError
from bot.providers.ci import Job
from bot.providers.retry import Patience, refusal
from checks.report import Model, Report

DEFAULT_AUDIENCE = "whyred"  # of a bot that has not been told its own address
MAX_BYTES = 20 << 20  # of an upload, and of the evidence in one answer
TIMEOUT = (5, 30)

_M = TypeVar("_M", bound=Model)
_NOT_A_BOT = "Set WHYRED_URL to the address at which the bot answers /healthz."
_ADVICE: dict[Cause, str] = {"missing": _NOT_A_BOT}


class Receipt(Model):
    """What became of an upload."""

    source: Literal["uploaded", "outside"]
    repository: str
    evidence: bool = False
    posts: bool = False
    repeated: bool = False
    message: str


class BranchEvidence(Model):
    """What a branch's own runs uploaded, newest first."""

    reports: list[Report]


def connect(environ: Mapping[str, str], job: Job | None) -> "Bot | None":
    url = environ.get("WHYRED_URL", "").strip().rstrip("/")
    return Bot(url, environ.get("WHYRED_TOKEN", "").strip(), job) if url else None


class Bot:
    """Any request may raise ProviderError."""

    def __init__(self, url: str, token: str, job: Job | None) -> None:
        self.url, self._token, self._identify = url, token, job.identify if job else None

    def upload(self, report: Report) -> Receipt:
        if len(body := report.model_dump_json().encode()) > MAX_BYTES:
            body = report.without_attachments().model_dump_json().encode()
        if len(body) > MAX_BYTES:
            raise ProviderError("rejected", f"The Report is over {MAX_BYTES >> 20} MiB. Publish fewer checks at once.")
        return self._ask(Receipt, "POST", "reports", body=body)

    def evidence(self, repository: str, branch: str, commit: str) -> list[Report]:
        """The branch's runs of that commit, and its latest."""
        query = {"repository": repository, "branch": branch, "commit": commit}
        return self._ask(BranchEvidence, "GET", "evidence", query=query).reports

    def tool(self, name: str, arguments: Mapping[str, str]) -> str:
        """The text that an agent's tool answers with. It is asked once: the agent decides whether to try again."""
        response = self._request("GET", f"tools/{name}", arguments, b"", self._token)
        try:
            text = str(response.json()["text" if response.ok else "error"])
        except (ValueError, LookupError, TypeError):
            raise ProviderError(
                "rejected", f"The answer ({response.status_code}) is not a bot's. {_NOT_A_BOT}"
            ) from None
        if response.status_code in (401, 403):
            raise ProviderError("unauthorized", f"The bot refused WHYRED_TOKEN. {text}")
        if not response.ok:
            raise ProviderError("rejected", text)
        return text

    def _ask(
        self, answer: type[_M], method: str, path: str, query: Mapping[str, str] | None = None, body: bytes = b""
    ) -> _M:
        def send(token: str) -> bytes:  # the bot takes a repeat once, so even an upload may be sent again
            return Patience().call(lambda: self._send(method, path, query, body, token), reads=True)

        if self._token:
            content = send(self._token)
        elif self._identify:
            try:
                content = send(self._identify(self.url))
            except ProviderError as error:
                if error.cause != "unauthorized":
                    raise
                content = send(self._identify(DEFAULT_AUDIENCE))
        else:
            raise ProviderError("unauthorized", "Set WHYRED_TOKEN, from `whyred token create NAME --scope upload`.")
        try:
            return answer.model_validate_json(content)
        except ValidationError as error:
            raise ProviderError("rejected", f"The answer is not a whyred bot's. {_NOT_A_BOT}") from error

    def _send(self, method: str, path: str, query: Mapping[str, str] | None, body: bytes, token: str) -> bytes:
        response = self._request(method, path, query, body, token)
        if not response.ok:
            raise refusal(response.status_code, {}, _complaint(response), _ADVICE)
        return response.content

    def _request(
        self, method: str, path: str, query: Mapping[str, str] | None, body: bytes, token: str
    ) -> requests.Response:
        try:
            response = requests.request(
                method,
                f"{self.url}/api/v1/{path}",
                params=query,
                data=body,
                headers={"Content-Type": "application/json"},
                auth=Bearer(token),
                timeout=TIMEOUT,
                allow_redirects=False,
            )
        except requests.exceptions.SSLError as error:
            advice = "For a private certificate authority, set REQUESTS_CA_BUNDLE."
            raise ProviderError("rejected", f"No trusted connection could be made. {advice}") from error
        except ValueError as error:  # whose text may quote the token
            raise ProviderError("rejected", "WHYRED_URL is no http(s) address, or WHYRED_TOKEN is no token.") from error
        except OSError as error:
            raise ProviderError("unavailable", f"No answer came ({type(error).__name__}). {_NOT_A_BOT}") from error
        if response.is_redirect:
            raise ProviderError("rejected", f"It redirects, and the token does not follow. {_NOT_A_BOT}")
        return response


class Bearer(requests.auth.AuthBase):
    """A plain header would give way to an entry in .netrc."""

    def __init__(self, token: str) -> None:
        self._token = token

    def __call__(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self._token}"
        return request


def _complaint(response: requests.Response) -> str:
    with suppress(ValueError, LookupError, TypeError):
        return f"It answered {response.status_code}: {response.json()['error']!s:.500}"
    return f"It answered {response.status_code}."
