"""The updates for the task board, in order. Those that were sent stay, as what the bot knows of each task."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, Row, delete, func, insert, select, update

from bot.store.tables import board_updates as updates

REMEMBERED = 1000  # updates of one task
PATIENCE = 6  # tries, which take about half a minute

Stored = Row[*tuple[Any, ...]]


def add(c: Connection, values: Mapping[str, object]) -> None:
    now = datetime.now(UTC)
    c.execute(insert(updates), {"outcome": "waiting", "tries": 0, "due": now, **values})


def of_task(c: Connection, task: str) -> Sequence[Stored]:
    """Oldest first."""
    query = select(updates).where(updates.c.task == task).order_by(updates.c.id.desc()).limit(REMEMBERED)
    return c.execute(query).all()[::-1]


def first_of_run(c: Connection, home: str, run: str) -> Stored | None:
    query = select(updates).where(updates.c.home == home, updates.c.run == run)
    return c.execute(query.order_by(updates.c.id).limit(1)).first()


def first_waiting(c: Connection) -> Stored | None:
    return c.execute(select(updates).where(updates.c.outcome == "waiting").order_by(updates.c.id).limit(1)).first()


def due(c: Connection) -> Stored | None:
    """None while the first must wait. Other tasks overtake only an update that keeps failing, and its own never."""
    now, waiting = datetime.now(UTC), updates.c.outcome == "waiting"
    stuck = select(updates.c.task).where(waiting, updates.c.tries >= PATIENCE, updates.c.due > now).correlate(None)
    first = c.execute(
        select(updates).where(waiting, updates.c.task.not_in(stuck)).order_by(updates.c.id).limit(1)
    ).first()
    return first if first and first.due <= now else None


def change(c: Connection, id: int, **values: object) -> None:
    c.execute(update(updates).where(updates.c.id == id).values(values))


def count_waiting(c: Connection) -> int:
    return c.scalar(select(func.count()).where(updates.c.outcome == "waiting")) or 0


def refused(c: Connection, since: datetime) -> Sequence[Stored]:
    query = select(updates).where(updates.c.outcome == "refused", updates.c.due >= since)
    return c.execute(query.order_by(updates.c.id)).all()


def prune(c: Connection, before: datetime) -> None:
    c.execute(delete(updates).where(updates.c.due < before))
