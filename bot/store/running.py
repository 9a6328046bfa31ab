"""The runs that have started and not ended: the CI's, and the bot's own."""

import re
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, insert, select, update

from bot.store.tables import running

EXPIRY = timedelta(hours=6)  # as long as a hosted job may take. By then, news of its end was probably lost


class UnderWay(NamedTuple):
    name: str
    commit: str
    url: str | None
    started: datetime


class Key(NamedTuple):
    provider: str
    repository: str
    run: str


def under_way(
    c: Connection,
    repository: str,
    *,
    commit: str | None = None,
    branch: str | None = None,
    change: str | int | None = None,
) -> list[UnderWay]:
    """Those that match all that is given, newest first. `commit` may be short, and `change` a number or a name."""
    row = running.c
    query = select(row.name, row.commit, row.url, row.started).order_by(row.started.desc(), row.run)
    query = query.where(row.repository == repository.lower(), row.expires > datetime.now(UTC))
    if commit:
        query = query.where(row.commit.startswith(commit.lower(), autoescape=True))
    if branch:
        query = query.where(row.branch == branch)
    if change:
        query = query.where(row.change == _number(change))
    return [UnderWay(*each) for each in c.execute(query)]


def begin(c: Connection, key: Key, run: UnderWay, branch: str | None, change: str | None) -> None:
    end(c, key)
    where = {"repository": key.repository.lower(), "branch": branch, "change": change and _number(change)}
    c.execute(insert(running).values(key._asdict() | run._asdict() | where | {"expires": datetime.now(UTC) + EXPIRY}))


def end(c: Connection, key: Key) -> bool:
    """Whether it had begun, though it may have expired since."""
    return bool(c.execute(delete(running).where(_is(key))).rowcount)


def expire(c: Connection, key: Key) -> None:
    """It is over, and its result is not known yet."""
    c.execute(update(running).where(_is(key)).values(expires=running.c.started))


def prune(c: Connection, before: datetime) -> None:
    c.execute(delete(running).where(running.c.expires < before))


def _is(key: Key) -> ColumnElement[bool]:
    row = running.c
    return (row.repository == key.repository.lower()) & (row.provider == key.provider) & (row.run == key.run)


def _number(change: str | int) -> str:
    return re.split("[#!]", str(change))[-1]
