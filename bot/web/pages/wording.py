"""The templates' filters: how times, amounts and addresses are written."""

from collections.abc import Callable
from datetime import UTC, datetime
from urllib.parse import quote

from bot.review import wording
from bot.review.wording import plural


def ago(moment: datetime) -> str:
    seconds = (datetime.now(UTC) - moment).total_seconds()
    if not -60 < seconds < 30 * 86_400:
        return f"{moment.day} {moment:%b %Y}"
    for unit, length in (("day", 86_400), ("hour", 3_600), ("minute", 60)):
        if seconds >= length:
            return f"{plural(int(seconds // length), unit)} ago"
    return "just now"


def duration(ms: float) -> str:
    """Finer than a comment's, below a minute."""
    if ms < 1_000:
        return f"{ms:.0f} ms"
    if ms < 59_950:
        return f"{ms / 1_000:.1f} s"
    return wording.duration(ms)


def percent(part: int, whole: int) -> str:
    """Rounded down, so that only the whole is 100%."""
    return f"{100 * part // whole}%"


def is_web(url: str | None) -> bool:
    """Whoever uploads a Report chooses its links, and `javascript:` is one."""
    return (url or "").lower().startswith(("https://", "http://"))


def repository_path(repository: str) -> str:
    return f"/r/{quote(repository)}"


FILTERS: list[Callable[..., object]] = [ago, duration, percent, plural, is_web, repository_path]
