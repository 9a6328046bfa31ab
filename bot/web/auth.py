"""Who is calling the API, and what they may see."""

from dataclasses import dataclass
from typing import NoReturn

from flask import abort, jsonify, request
from sqlalchemy import Connection

from bot.service import Service
from bot.settings import Settings
from bot.store import runs, tokens
from bot.store.tokens import Scope, Token

NAMELESS = "local"  # where a Report that names no repository is kept. With no owner, it is never a forge's.


@dataclass(frozen=True)
class Grant:
    token: Token
    settings: Settings
    closed: tuple[str, ...] = ()  # for a forge's account, the other forges
    withheld: frozenset[str] = frozenset()

    def allows(self, repository: str) -> bool:
        """A bot with no owners serves no forge, and holds only what was uploaded to it."""
        served = self.settings.serves(repository) or repository == NAMELESS or not self.settings.owners
        return served and self.token.covers(repository) and repository.lower() not in self.withheld


def reading(c: Connection, token: Token, settings: Settings) -> Grant:
    """A token's list names no forge, so it does not open a name that has runs from two."""
    return Grant(token, settings, withheld=runs.on_two_forges(c) if token.repositories else frozenset())


def granted(service: Service, scope: Scope) -> Grant:
    """What the request's token allows. Aborts with 401 or 403 if that does not include `scope`."""
    secret, advice = bearer(), f"Make one with `whyred token create NAME --scope {scope}`."
    with service.database.read() as c:
        token = tokens.find(c, secret)
        if not token:
            refuse(401, f"The token is unknown or revoked. {advice}")
        if not token.may(scope):
            refuse(403, f"The token lacks the {scope} scope. {advice}")
        return Grant(token, service.settings) if scope == "upload" else reading(c, token, service.settings)


def bearer() -> str:
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not secret.strip():
        refuse(401, "The request has no token. Send the header `Authorization: Bearer TOKEN`.")
    return secret.strip()


def refuse(status: int, cause: str) -> NoReturn:
    response = jsonify(error=cause)
    response.status_code = status
    if status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    abort(response)
