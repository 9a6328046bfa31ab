"""What a command said that it would do."""

from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, delete, insert, select, update

from bot.store.tables import drafts


@dataclass(frozen=True)
class Kept:
    id: str
    provider: str
    repository: str  # in lower case
    number: int
    author: str
    commit: str
    command: str  # its name
    plan: dict[str, Any]
    created_at: datetime
    confirmed_by: str | None = None  # a comment's key


def add(c: Connection, draft: Kept) -> None:
    c.execute(insert(drafts).values(vars(draft)))


def find(c: Connection, id: str) -> Kept | None:
    row = c.execute(select(*(drafts.c[each.name] for each in fields(Kept))).where(drafts.c.id == id)).first()
    return Kept(*row) if row else None


def claim(c: Connection, id: str, by: str) -> bool:
    """True only the first time."""
    unclaimed = (drafts.c.id == id) & drafts.c.confirmed_by.is_(None)
    return bool(c.execute(update(drafts).where(unclaimed).values(confirmed_by=by)).rowcount)


def prune(c: Connection, before: datetime) -> None:
    c.execute(delete(drafts).where(drafts.c.created_at < before))
