"""Acts as a GitHub App: its tokens, each for one repository or owner, and the deliveries that it missed."""

import time
from datetime import datetime
from functools import cached_property, partial

import jwt
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from pydantic import AliasPath, AwareDatetime, BaseModel, Field, SecretStr

from bot.errors import ProviderError
from bot.providers.github.api import Api, Wording
from bot.providers.github.settings import Settings
from bot.providers.github.webhooks import EVENTS
from checks.errors import InputError

PERMISSIONS = {
    "actions": "read",
    "checks": "write",
    "contents": "read",
    "issues": "read",
    "metadata": "read",
    "pull_requests": "write",
}
RENEW_WITHIN = 600  # seconds before a token expires, so that it outlasts a fetch

_AS_APP = Wording(
    "WHYRED_GITHUB_URL",
    "The App's key",
    "",
    {"unauthorized": "Check WHYRED_GITHUB_APP_ID, the App's private key and this machine's clock."},
)
_AS_INSTALLATION = Wording(
    "WHYRED_GITHUB_URL",
    "The App's token",
    "",
    {"forbidden": "`whyred doctor` lists the permissions that the App lacks."},
)


class Profile(BaseModel):
    slug: str
    permissions: dict[str, str] = {}
    events: list[str] = []


class _Installation(BaseModel):
    id: int
    account: str = Field(default="", validation_alias=AliasPath("account", "login"))


class _Token(BaseModel):
    token: SecretStr
    expires_at: AwareDatetime


class _Delivery(BaseModel):
    id: int
    guid: str
    delivered_at: AwareDatetime
    status_code: int | None = None
    event: str
    action: str | None = None


class App:
    """Safe between threads: at worst, two of them each get a token for the same repository."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._key = _private_key(settings)
        self._tokens: dict[str, _Token] = {}

    @cached_property
    def profile(self) -> Profile:
        return self._as_app().get("/app", Profile)

    def accounts(self) -> list[str]:
        """Where it is installed."""
        return [each.account for each in self._as_app().get_all("/app/installations", list[_Installation])]

    def api(self, repository: str) -> Api:
        token, forget = partial(self.token, repository), partial(self._tokens.pop, repository, None)
        return Api(self._settings.url, token, _AS_INSTALLATION, self._settings.ca_bundle, on_unauthorized=forget)

    def token(self, repository: str) -> str:
        token = self._tokens.get(repository)
        if token is None or token.expires_at.timestamp() - time.time() < RENEW_WITHIN:
            token = self._tokens[repository] = self._new_token(repository)
        return token.token.get_secret_value()

    def ask_for_missed(self, since: datetime) -> int:
        def too_old(delivery: _Delivery) -> bool:
            return delivery.delivered_at.timestamp() < int(since.timestamp())

        api = self._as_app()
        newest_first = api.get_all("/app/hook/deliveries", list[_Delivery], until=too_old)
        arrived = {each.guid for each in newest_first if 200 <= (each.status_code or 0) < 300}
        missed = {
            each.guid: each.id
            for each in reversed(newest_first)
            if (each.action or None) in EVENTS.get(each.event, ()) and each.guid not in arrived and not too_old(each)
        }
        for id in missed.values():
            api.send("POST", f"/app/hook/deliveries/{id}/attempts")
        return len(missed)

    def _new_token(self, repository: str) -> _Token:
        api = self._as_app()
        if "/" not in repository:
            return self._new_owner_token(repository)
        try:
            installation = api.get(f"/repos/{repository}/installation", _Installation)
        except ProviderError as error:
            if error.cause == "missing":
                raise ProviderError("missing", f"The GitHub App is not installed on {repository}.") from error
            raise
        scope = {"repositories": [repository.partition("/")[2]]}
        return api.create(f"/app/installations/{installation.id}/access_tokens", scope, _Token)

    def _new_owner_token(self, owner: str) -> _Token:
        """For a search of all that the App is installed on there."""
        api = self._as_app()
        for installation in api.get_all("/app/installations", list[_Installation]):
            if installation.account.lower() == owner.lower():
                return api.create(f"/app/installations/{installation.id}/access_tokens", {}, _Token)
        raise ProviderError("missing", f"The GitHub App is not installed on {owner}.")

    def _as_app(self) -> Api:
        return Api(self._settings.url, self._signed, _AS_APP, self._settings.ca_bundle)

    def _signed(self) -> str:
        now = int(time.time())  # either clock may be a minute off, and GitHub allows ten minutes
        return jwt.encode({"iss": self._settings.app_id, "iat": now - 60, "exp": now + 540}, self._key, "RS256")


def _private_key(settings: Settings) -> RSAPrivateKey:
    file, given = settings.private_key_file, settings.private_key or SecretStr("")
    where = file or "WHYRED_GITHUB_PRIVATE_KEY"
    try:
        text = file.read_text("utf-8-sig") if file else given.get_secret_value()
        key = load_pem_private_key(text.replace("\\n", "\n").encode(), None)  # an env file holds it on one line
    except OSError as error:
        raise InputError(f"{where} cannot be read: {error.strerror}.") from None
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, RSAPrivateKey):
        raise InputError(f"{where} is not a GitHub App's private key. Give the .pem file from the App's settings page.")
    return key
