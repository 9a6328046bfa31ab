"""API tokens. Only a hash is kept: a token is 256 random bits, so a fast one will do."""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from hashlib import sha256
from typing import Literal

from sqlalchemy import Connection, delete, insert, select

from bot.store.database import lock
from bot.store.tables import tokens
from checks.errors import InputError

Scope = Literal["read", "upload", "trackers", "operator"]

PREFIX = "whyred_"

_INCLUDED = {"trackers": ("read",), "operator": ("read", "trackers")}
_TOKENS = select(tokens.c.name, tokens.c.scopes, tokens.c.repositories, tokens.c.created_at)


@dataclass(frozen=True)
class Token:
    name: str
    scopes: list[Scope]
    repositories: list[str]  # in lower case; empty for all that are served
    created_at: datetime

    def may(self, scope: Scope) -> bool:
        return any(scope == held or scope in _INCLUDED.get(held, ()) for held in self.scopes)

    def covers(self, repository: str) -> bool:
        return not self.repositories or repository.lower() in self.repositories


def create(c: Connection, name: str, scopes: Scope | Iterable[Scope], repositories: Iterable[str] = ()) -> str:
    """Gives the secret, which cannot be had again."""
    lock(c, "tokens")
    if c.scalar(select(tokens.c.name).where(tokens.c.name == name)) is not None:
        raise InputError(f"There is already a token called {name}. Choose another name, or revoke that one first.")
    secret = PREFIX + secrets.token_hex(32)
    c.execute(
        insert(tokens).values(
            name=name,
            digest=digest(secret),
            scopes=[scopes] if isinstance(scopes, str) else sorted(set(scopes)),
            repositories=sorted({repository.lower() for repository in repositories}),
            created_at=datetime.now(UTC),
        )
    )
    return secret


def find(c: Connection, secret: str) -> Token | None:
    row = c.execute(_TOKENS.where(tokens.c.digest == digest(secret))).first()
    return Token(*row) if row else None


def named(c: Connection, name: str) -> Token | None:
    row = c.execute(_TOKENS.where(tokens.c.name == name)).first()
    return Token(*row) if row else None


def listed(c: Connection) -> list[Token]:
    return [Token(*row) for row in c.execute(_TOKENS.order_by(tokens.c.created_at))]


def revoke(c: Connection, name: str) -> None:
    if not c.execute(delete(tokens).where(tokens.c.name == name)).rowcount:
        raise InputError(f"There is no token called {name}. `whyred token list` shows the names.")


def digest(secret: str) -> str:
    return sha256(secret.encode(errors="replace")).hexdigest()
