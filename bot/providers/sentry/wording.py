"""An issue and its event as plain text."""

from bot.providers.sentry.records import Event, Issue, Raised
from bot.review.wording import plural

MAX_FRAMES = 40

# Sentry fills these with a visitor's address or name, or with what they sent.
_PERSONAL = ("user", "url")


def meta(issue: Issue, release: str | None = None) -> list[str]:
    state = "regressed" if issue.substatus == "regressed" else issue.status
    counts = [plural(issue.count, "event"), plural(issue.user_count, "user")]
    return list(filter(None, [state, *counts, release and f"release {release}"]))


def detail(issue: Issue, event: Event | None) -> str:
    """Local variables, requests and breadcrumbs are left out, as they hold users' data."""
    rows = {
        "Project": issue.project,
        "Level": issue.level,
        "In": issue.culprit,
        "First seen": issue.first_seen,
        "Last seen": issue.last_seen,
        "Assignee": issue.assignee,
    }
    parts = ["\n".join(f"{name}: {value}" for name, value in rows.items() if value)]
    if event:
        parts += map(_trace, event.raised)
        tags = [f"  {tag.key}: {tag.value}" for tag in event.tags if (tag.key or "").split(".")[0] not in _PERSONAL]
        parts += ["\n".join(["Tags of the latest event:", *tags])] if tags else []
    return "\n\n".join(parts)


def _trace(raised: Raised) -> str:
    frames = [frame for frame in reversed(raised.frames or ()) if frame.paths]
    lines = [
        f"  at {frame.function or '?'} ({frame.paths[0]}{f':{frame.line_no}' if frame.line_no else ''})"
        for frame in frames[:MAX_FRAMES]
    ]
    if len(frames) > MAX_FRAMES:
        lines.append(f"  and {plural(len(frames) - MAX_FRAMES, 'more frame')}")
    return "\n".join([": ".join(filter(None, (raised.type, raised.value))), *lines])
