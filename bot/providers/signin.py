"""A forge's part in signing people in: the authorization-code flow with PKCE, then who they are and what they read."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import requests
from authlib.integrations.requests_client import OAuth2Session, OAuthError
from pydantic import TypeAdapter

from bot.errors import ProviderError
from bot.providers.connection import ForgeConnection

SECONDS = 10
PAGE_SIZE = 100
MAX_PAGES = 100

_Reply = TypeVar("_Reply")


class Account(NamedTuple):
    login: str
    owners: Sequence[str]  # itself, and the organizations or groups that it is a member of
    repositories: Sequence[str]  # that it can read

    def belongs(self, served: Sequence[str]) -> bool:
        """Whether it is a member of a served owner, of a group above one, or of one below."""
        own, listed = ([f"{name.lower()}/" for name in names] for names in (self.owners, served))
        return any(a.startswith(b) or b.startswith(a) for a in own for b in listed)


@dataclass(frozen=True)
class Reader:
    """The forge's API, as the person."""

    session: requests.Session
    url: str
    verify: str | bool

    def get(self, path: str, shape: type[_Reply], **query: str | int) -> _Reply:
        reply = self.session.get(self.url + path, params=query, timeout=SECONDS, verify=self.verify)
        reply.raise_for_status()
        return TypeAdapter(shape).validate_json(reply.content)

    def every(self, path: str, shape: type[list[_Reply]], **query: str | int) -> Iterator[_Reply]:
        for page in range(1, MAX_PAGES + 1):
            yield from (rows := self.get(path, shape, **query, per_page=PAGE_SIZE, page=page))
            if len(rows) < PAGE_SIZE:
                return


@dataclass(frozen=True)
class SignIn:
    title: str
    connection: ForgeConnection
    authorize_url: str
    token_url: str
    scope: str
    read: Callable[[Reader], Account]

    def address(self, callback: str, state: str, verifier: str) -> str:
        """Where the browser goes to ask the person."""
        with self._session(callback) as session:
            return str(session.create_authorization_url(self.authorize_url, state, verifier)[0])

    def account(self, callback: str, code: str, verifier: str) -> Account:
        """The person's token lives no longer than this call."""
        bundle = self.connection.ca_bundle
        verify = str(bundle) if bundle else True
        try:
            with self._session(callback) as session:
                session.fetch_token(
                    self.token_url,
                    grant_type="authorization_code",
                    code=code,
                    code_verifier=verifier,
                    timeout=SECONDS,
                    verify=verify,
                    allow_redirects=False,  # the body holds the client's secret
                )
                return self.read(Reader(session, self.connection.url.rstrip("/"), verify))
        except OAuthError as error:
            advice = "Try again. If it stays so, the operator should check client_id and client_secret."
            raise ProviderError("unauthorized", f"{self.title} refused the sign-in ({error.error}). {advice}") from None
        except (OSError, ValueError, TypeError) as error:
            cause = getattr(getattr(error, "response", None), "status_code", type(error).__name__)
            raise ProviderError("unavailable", f"{self.title} did not say who you are ({cause}). Try again.") from None

    def _session(self, callback: str) -> OAuth2Session:
        secret = self.connection.client_secret
        return OAuth2Session(
            self.connection.client_id,
            secret and secret.get_secret_value(),
            token_endpoint_auth_method="client_secret_post",
            scope=self.scope,
            redirect_uri=callback,
            code_challenge_method="S256",
        )
