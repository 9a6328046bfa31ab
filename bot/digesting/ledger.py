"""Which period each destination is owed, and how an outcome moves its window."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from sqlalchemy import Connection

from bot.digesting.post import Outcome
from bot.store import digests
from bot.store.database import Database, lock
from bot.store.digests import Post, Window
from checks.text.redact import Redact
from digest import schedule
from digest.settings import DigestSettings

FIRST_BACK_OFF = 30  # seconds, so the next minute's look
LONGEST_BACK_OFF = 3600
LONGEST_ERROR = 500


@dataclass(frozen=True)
class Debt:
    """One period that one destination is owed."""

    window: Window
    post: Post  # the last attempt, or a blank one
    after_doubt: bool  # the period before may or may not have arrived


@contextmanager
def writing(database: Database, name: str) -> Iterator[Connection]:
    with database.write() as c:
        lock(c, f"ledger {name}")
        yield c


def arm(c: Connection, name: str, settings: DigestSettings, now: datetime) -> None:
    """A new digest, destination or schedule owes nothing that was due before now. A window keeps its start."""
    plan = schedule.describe(settings) if settings.enabled else "off"
    windows = digests.windows(c, name)
    for destination in {*settings.to, *windows}:
        wanted = plan if destination in settings.to else "off"
        if (window := windows.get(destination)) is None:
            digests.save_window(c, Window(name, destination, wanted, now))
        elif window.schedule != wanted:
            digests.save_window(c, replace(window, schedule=wanted, settled=max(now, window.settled)))


def owed(c: Connection, name: str, settings: DigestSettings, now: datetime) -> list[Debt]:
    """Only the latest period is ever owed, as its window takes in those that were missed."""
    period, windows, debts = schedule.latest(settings, now), digests.windows(c, name), []
    for destination in settings.to if settings.enabled else ():
        if (window := windows[destination]).settled >= period.due:
            continue
        since = window.since or _first_start(settings, window)
        blank = Post(name, destination, period.key, period.due, "failed", since, period.due)
        recent = digests.posts(c, name, 2, destination=destination)
        post = next((each for each in recent if each.period == period.key), blank)
        before = next((each.state for each in recent if each is not post), None)
        if post.state == "failed" and (post.retry_at or now) <= now:
            debts.append(Debt(window, post, before == "unclear"))
    return debts


def record(c: Connection, debt: Debt, outcome: Outcome, now: datetime, redact: Redact) -> None:
    """A later outcome of the same attempt takes the place of an earlier one."""
    error = outcome.error and " ".join(redact(outcome.error).split())[:LONGEST_ERROR]
    post = replace(debt.post, state="posted" if outcome.state == "found" else outcome.state, error=error, retry_at=None)
    if digest := outcome.digest:
        post = replace(post, until=digest.until, unavailable=[s.block for s in digest.sections if s.unavailable])
    window = replace(debt.window, since=post.since)
    if post.state == "failed":
        wait = max(min(FIRST_BACK_OFF * 2**post.failures, LONGEST_BACK_OFF), outcome.wait or 0)
        post = replace(post, failures=post.failures + 1, retry_at=now + timedelta(seconds=wait))
    elif post.state == "unclear":
        window = replace(window, settled=post.due)
    else:
        behind = {block: window.behind.get(block, post.since) for block in post.unavailable}
        window = replace(window, settled=post.due, since=post.until, behind=behind)
    digests.save_post(c, post)
    digests.save_window(c, window)


def _first_start(settings: DigestSettings, window: Window) -> datetime:
    """A whole period, and any more that an outage has added to it."""
    return schedule.latest(settings, window.settled).due
