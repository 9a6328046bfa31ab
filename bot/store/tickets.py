"""The tickets that the bot has set out to open. A tracker's search may not show one yet."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, insert, select, update

from bot.store.tables import tickets


class Attempt(NamedTuple):
    draft: str
    label: str | None  # None while it is not known to have been made
    url: str | None
    created_at: datetime


@dataclass(frozen=True)
class Attempts:
    """Those for one failure in one project."""

    project: str
    mark: str

    def all(self, c: Connection) -> list[Attempt]:
        """Newest first."""
        query = select(*tickets.c[Attempt._fields]).where(self._ours).order_by(tickets.c.created_at.desc())
        return [Attempt(*row) for row in c.execute(query)]

    def begin(self, c: Connection, draft: str) -> None:
        row = {"draft": draft, "project": self.project, "mark": self.mark, "created_at": datetime.now(UTC)}
        c.execute(insert(tickets).values(row))

    def end(self, c: Connection, draft: str, label: str, url: str) -> None:
        c.execute(update(tickets).where(self._ours, tickets.c.draft == draft).values(label=label, url=url))

    def withdraw(self, c: Connection, draft: str) -> None:
        c.execute(delete(tickets).where(self._ours, tickets.c.draft == draft))

    @property
    def _ours(self) -> ColumnElement[bool]:
        return (tickets.c.project == self.project) & (tickets.c.mark == self.mark)


def prune(c: Connection, before: datetime) -> None:
    c.execute(delete(tickets).where(tickets.c.created_at < before))
