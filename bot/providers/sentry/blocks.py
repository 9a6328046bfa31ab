"""The errors that were first seen in a digest's window."""

from collections.abc import Callable, Mapping
from datetime import UTC

from bot.providers.blocks import covers
from bot.providers.sentry import wording
from bot.providers.sentry.api import Api
from digest.model import Ask, Block, Item, Rows

PAGE = 100  # the most that Sentry gives at once


def blocks(api: Api, projects: Callable[[], Mapping[str, str | None]], url: Callable[[str], str]) -> list[Block]:
    """`projects` gives the repository of each listed project. One that has none is in every digest."""

    def load(ask: Ask) -> Rows:
        ours = [slug for slug, its in projects().items() if not (its and ask.scope) or covers(ask, its)]
        since, until = (f"{each.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}" for each in (ask.since, ask.until))
        query = f"is:unresolved firstSeen:>={since} firstSeen:<{until}"
        found = api.issues(ours, {"query": query, "sort": "user", "limit": PAGE}) if ours else []
        errors = [each for each in found if each.issue_category in (None, "error")]
        errors.sort(key=lambda each: (-each.user_count, -each.count))
        items = [
            Item(id=it.short_id, title=it.title, url=url(it.id), meta=" · ".join(wording.meta(it))) for it in errors
        ]
        return Rows(items, len(items) if len(found) < PAGE else None)

    return [Block("sentry-errors", "New errors in production", "sentry", 20, load)]
