"""Posts a digest to an incoming webhook. Its address is the secret, so no error quotes it or any error that may."""

import re
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

import requests
from pydantic import SecretStr
from urllib3.exceptions import ConnectTimeoutError

from bot.errors import Cause, ProviderError
from bot.providers.host import Diagnosis
from bot.providers.rest import TIMEOUT
from bot.providers.retry import refusal
from bot.providers.slack.message import MAX_DISCORD_TEXT, MAX_TEXT, message
from digest.model import Digest

_RENEW = "Check the webhook's address and its channel, or make a new webhook."
_ADVICE: dict[Cause, str] = {"unauthorized": _RENEW, "forbidden": _RENEW, "missing": _RENEW}


@dataclass
class Chat:
    name: str
    webhook: SecretStr

    def public(self) -> bool:
        return False

    def has(self, mark: str) -> None:
        return None

    def send(self, digest: Digest, mark: str) -> None:
        for_discord = urlsplit(self.webhook.get_secret_value()).path.rstrip("/").endswith("/slack")
        response = self._post(message(digest, MAX_DISCORD_TEXT if for_discord else MAX_TEXT))
        if response.status_code >= 300:
            raise _refusal(response)

    def diagnose(self) -> Diagnosis:
        """An empty message is refused with 400. Slack and Discord refuse an unknown webhook with another status."""
        response = self._post({})
        if response.status_code >= 300 and response.status_code != 400:
            raise _refusal(response)
        return Diagnosis(True, "The webhook answers. Nothing was posted.")

    def _post(self, body: object) -> requests.Response:
        try:
            return requests.post(self.webhook.get_secret_value(), json=body, timeout=TIMEOUT, allow_redirects=False)
        except (OSError, ValueError) as error:
            raise _silence(error) from None


def _silence(error: Exception) -> ProviderError:
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        advice = "For a private certificate authority, set REQUESTS_CA_BUNDLE."
        return ProviderError("rejected", f"The chat's certificate is not trusted. {advice}")
    if isinstance(error, ValueError):
        return ProviderError("rejected", f"The webhook's address cannot be used. {_RENEW}")
    with suppress(IndexError, AttributeError):
        if isinstance(error.args[0].reason, ConnectTimeoutError):  # a refusal and an unknown name too
            return ProviderError("unavailable", "No connection to the chat could be made.", landed=False)
    return ProviderError("unavailable", f"No answer came from the chat ({type(error).__name__}).")


def _refusal(response: requests.Response) -> ProviderError:
    status = response.status_code
    code = re.fullmatch(r"[a-z]+(_[a-z]+){1,6}", response.text)  # Slack's. Other chats may quote the address
    said = f"The chat answered {status}{f': {code[0]}' if code else ''}."
    error = refusal(status, response.headers, said, _ADVICE)
    return ProviderError("rejected", f"{said} {_RENEW}") if error.landed and status < 500 else error
