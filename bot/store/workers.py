"""Which workers are alive. Times are the database's, as the clocks of their machines may differ."""

from datetime import datetime, timedelta

from sqlalchemy import Connection, delete, func, insert, select, update

from bot.store.tables import workers

SILENCE = timedelta(seconds=15)  # generous, as the jobs of a worker that was only slow would run twice


def beat(c: Connection, id: str, sandbox: bool = False) -> None:
    seen = {"seen_at": _now(c), "sandbox": sandbox}
    if not c.execute(update(workers).where(workers.c.id == id).values(seen)).rowcount:
        c.execute(insert(workers).values(id=id, **seen))


def alive(c: Connection) -> set[str]:
    return set(c.scalars(select(workers.c.id).where(workers.c.seen_at >= _now(c) - SILENCE)))


def have_a_sandbox(c: Connection) -> bool:
    return c.scalar(select(workers.c.id).where(workers.c.sandbox, workers.c.seen_at >= _now(c) - SILENCE)) is not None


def leave(c: Connection, id: str) -> None:
    c.execute(delete(workers).where(workers.c.id == id))


def prune(c: Connection, before: datetime) -> None:
    c.execute(delete(workers).where(workers.c.seen_at < before))


def _now(c: Connection) -> datetime:
    return c.execute(select(func.current_timestamp(type_=workers.c.seen_at.type))).scalar_one()
