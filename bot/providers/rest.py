"""A small JSON client, for the services that have no library of their own."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import requests

from bot.errors import Cause, ProviderError
from bot.providers.retry import refusal
from bot.providers.session import InstanceSession

MAX_BYTES = 20 << 20
TIMEOUT = (5, 15)

Query = Mapping[str, str | int | list[str]]


class Reply(NamedTuple):
    body: Any  # None when empty. With `text`, a reply that is not JSON is its text
    headers: Mapping[str, str]  # names in any case
    links: Mapping[str, Mapping[str, str]]  # the Link header by relation: `links["next"]["cursor"]`


class Rest:
    """Safe to share between threads. Sends each request once, never sleeps, and raises only ProviderError.

    `advice` is added to the message for that cause.
    """

    def __init__(
        self,
        name: str,
        url: str,
        headers: Mapping[str, str],
        *,
        ca_bundle: Path | None = None,
        advice: Mapping[Cause, str] | None = None,
        timeout: float | tuple[float, float] = TIMEOUT,
    ) -> None:
        self._name, self._url, self._headers = name, url.rstrip("/"), headers
        self._advice, self._timeout = advice or {}, timeout
        try:
            self._session = InstanceSession(str(ca_bundle) if ca_bundle else None)
        except OSError as error:
            raise ProviderError("rejected", f"{name}'s ca_bundle cannot be read. Give a PEM file.") from error
        self._session.auth = self._sign  # plain headers would give way to an entry in .netrc

    def get(self, path: str, query: Query | None = None) -> Any:
        return self.send("GET", path, query).body

    def send(
        self, method: str, path: str, query: Query | None = None, body: object = None, *, text: bool = False
    ) -> Reply:
        """`path` is below the base URL, with its parts already quoted."""
        try:
            with self._session.request(
                method,
                f"{self._url}/{path.lstrip('/')}" if path else self._url,
                params=query,
                json=body,
                timeout=self._timeout,
                allow_redirects=False,
                stream=True,
            ) as response:
                content = self._read(response)
        except requests.exceptions.SSLError as error:
            advice = "For a private certificate authority, set its ca_bundle."
            raise ProviderError("rejected", f"No trusted connection to {self._name} could be made. {advice}") from error
        except ValueError:  # whose text may quote the token
            raise ProviderError("rejected", f"{self._name}'s url is no address, or its token is no token.") from None
        except OSError as error:
            raise ProviderError("unavailable", f"No answer came from {self._name} ({type(error).__name__}).") from None
        if response.is_redirect:
            raise ProviderError("rejected", f"{self._name} redirects, and the token does not follow. Check its url.")
        if not response.ok:
            message = f"{self._name} answered {response.status_code}{_complaint(content)}"
            raise refusal(response.status_code, response.headers, message, self._advice)
        return Reply(self._decode(content, text), response.headers, response.links)

    def _sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers.update(self._headers)
        return request

    def _read(self, response: requests.Response) -> bytes:
        content = bytearray()
        for chunk in response.iter_content(1 << 16):
            content += chunk
            if len(content) > MAX_BYTES:
                raise ProviderError("rejected", f"{self._name}'s answer is over {MAX_BYTES >> 20} MiB.")
        return bytes(content)

    def _decode(self, content: bytes, text: bool) -> Any:
        try:
            return json.loads(content) if content else None
        except (ValueError, RecursionError) as error:
            if text:
                return content.decode(errors="replace")
            raise ProviderError("rejected", f"{self._name}'s answer is not JSON. Check its url.") from error


def _complaint(content: bytes) -> str:
    with suppress(ValueError, AttributeError, RecursionError):
        said = map(json.loads(content).get, ("detail", "message", "err", "error"))
        if words := next((each for each in said if each and isinstance(each, str)), None):
            return f": {words[:300].rstrip('.')}."
    return "."
