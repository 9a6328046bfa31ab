"""Which changes were told that they turned a branch red, and which of those breaks are over."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, insert, select, update

from bot.store.tables import notices


class Notice(NamedTuple):
    name: str  # of the workflow
    commit: str  # where it was seen red
    change: str


@dataclass(frozen=True)
class Notices:
    """Those of one branch."""

    provider: str
    repository: str
    branch: str

    def standing(self, c: Connection) -> list[Notice]:
        columns = (notices.c.name, notices.c.commit, notices.c.change)
        return [Notice(*row) for row in c.execute(select(*columns).where(*self._are(fixed_by=None)))]

    def has(self, c: Connection, name: str, commit: str) -> bool:
        return c.scalar(select(notices.c.name).where(*self._are(name=name, commit=commit))) is not None

    def add(self, c: Connection, notice: Notice) -> None:
        c.execute(insert(notices).values(**self._key, **notice._asdict(), created_at=datetime.now(UTC)))

    def close(self, c: Connection, notice: Notice, fixed_by: str) -> None:
        c.execute(update(notices).where(*self._are(**notice._asdict())).values(fixed_by=fixed_by))

    def withdraw(self, c: Connection, notice: Notice) -> None:
        c.execute(delete(notices).where(*self._are(**notice._asdict())))

    @property
    def _key(self) -> dict[str, str]:
        return {"provider": self.provider, "repository": self.repository.lower(), "branch": self.branch}

    def _are(self, **values: str | None) -> list[ColumnElement[bool]]:
        return [notices.c[column] == value for column, value in {**self._key, **values}.items()]


def prune(c: Connection, before: datetime) -> None:
    """A break that still stands is kept, however old: its change is yet to hear of the fix."""
    c.execute(delete(notices).where(notices.c.created_at < before, notices.c.fixed_by.is_not(None)))
