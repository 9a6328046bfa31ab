"""What the bot was asked to do, and how far each has come."""

from dataclasses import dataclass, fields
from datetime import UTC, datetime
from functools import cache
from typing import Literal, get_args

from sqlalchemy import ColumnElement, Connection, Executable, delete, func, select, update
from sqlalchemy.dialects import postgresql, sqlite

from bot.store.tables import deliveries

State = Literal["queued", "running", "done", "failed"]

_UNSETTLED = deliveries.c.state.in_(("queued", "running"))


@dataclass(frozen=True)
class Delivery:
    key: str
    id: str  # as the provider gave it
    provider: str
    kind: str
    repository: str
    payload: str
    state: State
    attempts: int  # those that have ended
    error: str | None
    received_at: datetime


_COLUMNS = [deliveries.c[field.name] for field in fields(Delivery)]


def add(c: Connection, *, provider: str, id: str, kind: str, repository: str, payload: str) -> Delivery | None:
    """None for a repeat, unless the first has failed: that one is queued again."""
    queued = {"state": "queued", "received_at": datetime.now(UTC), "finished_at": None}
    given = {"provider": provider, "id": id, "kind": kind, "repository": repository, "payload": payload}
    row = c.execute(_adding(c.dialect.name), {"key": f"{provider}:{id}", "attempts": 0} | given | queued).first()
    return Delivery(*row) if row else None


@cache
def _adding(dialect: str) -> Executable:
    """Built once, since every webhook waits for it."""
    insert = (sqlite.insert if dialect == "sqlite" else postgresql.insert)(deliveries)
    again = {name: insert.excluded[name] for name in ("state", "received_at", "finished_at")}
    failed = deliveries.c.state == "failed"
    return insert.on_conflict_do_update(index_elements=["key"], set_=again, where=failed).returning(*_COLUMNS)


def reopen(c: Connection, key: str) -> Delivery | None:
    """Queues a delivery that is done or has failed. None if it is under way already."""
    return _change(c, (deliveries.c.key == key) & ~_UNSETTLED, state="queued", finished_at=None)


def begin(c: Connection, key: str, attempts: int) -> Delivery | None:
    """None if the attempt that follows so many has ended already."""
    return _change(c, _is_at(key, attempts), state="running")


def end(c: Connection, key: str, attempts: int, state: State, error: str | None) -> Delivery | None:
    """None if that attempt has ended already."""
    finished_at = None if state == "queued" else datetime.now(UTC)
    return _change(c, _is_at(key, attempts), state=state, attempts=attempts + 1, error=error, finished_at=finished_at)


def listed(c: Connection, *, state: State | None = None, id: str | None = None) -> list[Delivery]:
    """Oldest first."""
    query = select(*_COLUMNS).order_by(deliveries.c.received_at, deliveries.c.key)
    if state is not None:
        query = query.where(deliveries.c.state == state)
    if id is not None:
        query = query.where(deliveries.c.id == id)
    return [Delivery(*row) for row in c.execute(query)]


def newest(c: Connection, state: State | None, start: int, limit: int) -> list[Delivery]:
    query = select(*_COLUMNS).order_by(deliveries.c.received_at.desc(), deliveries.c.key).offset(start).limit(limit)
    return [Delivery(*row) for row in c.execute(query.where(deliveries.c.state == state) if state else query)]


def since(c: Connection, provider: str, repository: str, moment: datetime) -> list[Delivery]:
    recent = deliveries.c.state.in_(get_args(State)) & (deliveries.c.received_at >= moment)  # so as to use the index
    ours = (deliveries.c.provider == provider) & (func.lower(deliveries.c.repository) == repository.lower())
    return [Delivery(*row) for row in c.execute(select(*_COLUMNS).where(recent, ours))]


def counts(c: Connection) -> dict[str, int]:
    return dict(c.execute(select(deliveries.c.state, func.count()).group_by(deliveries.c.state)).all())


def oldest_unsettled(c: Connection) -> datetime | None:
    moment: datetime | None = c.scalar(select(func.min(deliveries.c.received_at)).where(_UNSETTLED))
    return moment


def last_received(c: Connection, provider: str) -> datetime | None:
    moment: datetime | None = c.scalar(
        select(func.max(deliveries.c.received_at)).where(deliveries.c.provider == provider)
    )
    return moment


def prune(c: Connection, before: datetime) -> None:
    c.execute(delete(deliveries).where(deliveries.c.finished_at < before))


def _is_at(key: str, attempts: int) -> ColumnElement[bool]:
    return (deliveries.c.key == key) & (deliveries.c.attempts == attempts) & _UNSETTLED


def _change(c: Connection, which: ColumnElement[bool], **values: object) -> Delivery | None:
    row = c.execute(update(deliveries).where(which).values(values).returning(*_COLUMNS)).first()
    return Delivery(*row) if row else None
