"""What each destination of a digest has been sent, where its next window starts, and the operator's overrides."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection, Table, delete, insert, select

from bot.store.tables import digest_overrides, digest_posts, digest_windows

LONGEST_PERIOD = timedelta(days=8)  # a post is never forgotten while its period lasts


@dataclass(frozen=True)
class Window:
    digest: str
    destination: str
    schedule: str  # only ever compared
    settled: datetime  # no period that was due by then is owed
    since: datetime | None = None  # None before the first attempt
    behind: Mapping[str, datetime] = field(default_factory=dict)  # the earlier starts of blocks that were unavailable


@dataclass(frozen=True)
class Post:
    digest: str
    destination: str
    period: str
    due: datetime
    state: str
    since: datetime
    until: datetime
    unavailable: Sequence[str] = ()  # blocks
    failures: int = 0
    error: str | None = None
    retry_at: datetime | None = None


def windows(c: Connection, digest: str) -> dict[str, Window]:
    found = {}
    for row in c.execute(select(digest_windows).filter_by(digest=digest)):
        behind = {block: datetime.fromisoformat(since) for block, since in row.behind.items()}
        found[row.destination] = replace(Window(*row), behind=behind)
    return found


def save_window(c: Connection, window: Window) -> None:
    behind = {block: since.isoformat() for block, since in window.behind.items()}
    _put(c, digest_windows, asdict(window) | {"behind": behind})


def posts(c: Connection, digest: str, limit: int, **only: str) -> list[Post]:
    """Newest first."""
    found = select(digest_posts).filter_by(digest=digest, **only).limit(limit)
    return [Post(*row) for row in c.execute(found.order_by(digest_posts.c.due.desc(), digest_posts.c.destination))]


def save_post(c: Connection, post: Post) -> None:
    _put(c, digest_posts, asdict(post))


def overrides(c: Connection, digest: str) -> dict[str, Any]:
    return c.scalar(select(digest_overrides.c.settings).filter_by(digest=digest)) or {}


def save_overrides(c: Connection, digest: str, settings: Mapping[str, Any]) -> None:
    _put(c, digest_overrides, {"digest": digest, "settings": settings})


def prune(c: Connection, before: datetime) -> None:
    c.execute(delete(digest_posts).where(digest_posts.c.due < before - LONGEST_PERIOD))


def _put(c: Connection, table: Table, row: Mapping[str, Any]) -> None:
    """The caller holds the digest's lock."""
    c.execute(delete(table).where(*(column == row[column.name] for column in table.primary_key)))
    c.execute(insert(table), dict(row))
