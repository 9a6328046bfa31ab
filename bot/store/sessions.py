"""Who is signed in to the pages, and the links that sign in once. Only a hash of each secret is kept."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from sqlalchemy import ColumnElement, Connection, delete, insert, select

from bot.store import tokens
from bot.store.tables import repositories, sessions
from bot.store.tokens import Token
from checks.errors import InputError

TOKEN_LIFE = timedelta(hours=12)
ACCOUNT_LIFE = timedelta(hours=1)  # the forge is asked only at sign-in, so this is how stale its answer can be
LINK_LIFE = timedelta(minutes=15)


@dataclass(frozen=True)
class Person:
    forge: str
    login: str
    readable: Sequence[str]  # repositories on that forge, in lower case


def start(c: Connection, who: Token | Person) -> str:
    """Gives the secret for the cookie."""
    if isinstance(who, Token):
        return _add(c, TOKEN_LIFE, link=False, token=who.name)
    return _add(c, ACCOUNT_LIFE, link=False, forge=who.forge, login=who.login, readable=list(who.readable))


def find(c: Connection, secret: str) -> Token | Person | None:
    row = c.execute(select(sessions).where(*_live(secret), ~sessions.c.link)).first()
    if not row:
        return None
    return tokens.named(c, row.token) if row.token else Person(row.forge, row.login, row.readable)


def end(c: Connection, secret: str) -> None:
    c.execute(delete(sessions).where(*_live(secret)))


def link(c: Connection, name: str) -> str:
    """Gives a code that `redeem` takes once, in place of the token of this name."""
    if not (token := tokens.named(c, name)):
        raise InputError(f"There is no token called {name}. `whyred token list` shows the names.")
    if not token.may("read"):
        raise InputError(f"The token {name} cannot read. Make one with `whyred token create NAME --scope read`.")
    return _add(c, LINK_LIFE, link=True, token=name)


def redeem(c: Connection, code: str) -> Token | None:
    name = c.scalar(delete(sessions).where(*_live(code), sessions.c.link).returning(sessions.c.token))
    return tokens.named(c, name) if name else None


def visible(c: Connection, person: Person, *, only_forge: bool) -> list[str]:
    """The stored repositories that are the person's. A name that two forges use is nobody's.

    One that only tokens have uploaded to is known by its name alone, which is enough where there is one forge.
    """
    here = repositories.c.provider == person.forge
    names = select(repositories.c.repository).where(here | repositories.c.provider.is_(None) if only_forge else here)
    return sorted(set(person.readable).intersection(c.scalars(names)))


def prune(c: Connection) -> None:
    c.execute(delete(sessions).where(sessions.c.expires <= datetime.now(UTC)))


def _add(c: Connection, life: timedelta, **values: object) -> str:
    secret = secrets.token_hex(32)
    c.execute(insert(sessions).values(digest=tokens.digest(secret), expires=datetime.now(UTC) + life, **values))
    return secret


def _live(secret: str) -> tuple[ColumnElement[bool], ...]:
    return sessions.c.digest == tokens.digest(secret), sessions.c.expires > datetime.now(UTC)
