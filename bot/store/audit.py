"""Every action and refusal of a command. It outlasts the retention."""

from dataclasses import dataclass, field, fields
from datetime import UTC, datetime
from typing import Literal

from sqlalchemy import Connection, delete, func, insert, select, update

from bot.store.tables import audit

Outcome = Literal["answered", "drafted", "confirmed", "done", "failed", "refused", "ignored"]


@dataclass(frozen=True)
class Entry:
    provider: str
    repository: str
    number: int | None  # the change's
    command: str
    outcome: Outcome
    detail: str  # the answer, or why there was none
    author: str | None = None  # nobody, where the bot acted by itself
    login: str | None = None
    commit: str | None = None
    key: str | None = None  # of the comment that this is the last word on
    stranger: bool = False  # not known to have write access
    owed: bool = False  # the answer may not have been posted yet
    at: datetime = field(default_factory=lambda: datetime.now(UTC))


_COLUMNS = [audit.c[each.name] for each in fields(Entry)]


def add(c: Connection, entry: Entry) -> None:
    c.execute(insert(audit).values(vars(entry)))


def find(c: Connection, key: str) -> Entry | None:
    row = c.execute(select(*_COLUMNS).where(audit.c.key == key)).first()
    return Entry(*row) if row else None


def paid(c: Connection, key: str) -> None:
    c.execute(update(audit).where(audit.c.key == key).values(owed=False))


def strangers_answered(c: Connection, provider: str, repository: str, since: datetime) -> list[str | None]:
    """The account behind each such answer."""
    here = (audit.c.provider == provider) & (func.lower(audit.c.repository) == repository.lower())
    answered = audit.c.stranger & (audit.c.outcome != "ignored") & (audit.c.at >= since)
    return list(c.scalars(select(audit.c.author).where(here, answered)))


def listed(c: Connection, repository: str | None = None) -> list[Entry]:
    """Oldest first."""
    query = select(*_COLUMNS).order_by(audit.c.id)
    if repository:
        query = query.where(func.lower(audit.c.repository) == repository.lower())
    return [Entry(*row) for row in c.execute(query)]


def prune(c: Connection, before: datetime) -> None:
    """Only what came to nothing, which anyone can add to."""
    c.execute(delete(audit).where(audit.c.at < before, audit.c.outcome == "ignored"))
