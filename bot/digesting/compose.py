"""One digest for one audience. Rows are screened before they are counted or cut."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial

from bot.correlation.facts import Audience, Fact
from bot.correlation.screen import Screen
from bot.errors import ProviderError
from bot.providers import TRACKERS
from checks.text.redact import Redact
from digest.assembly import assemble
from digest.model import Ask, Block, Digest, Item, Rows
from digest.settings import DigestSettings

SECONDS = 20
ROWS_TO_SCREEN = 50  # asked for where some may be hidden, so that those do not crowd out the rest
TEAM = Audience(lambda repository: True, trackers=True)
ANYONE = replace(TEAM, public=True)
WITHHELD = "Blocks of trackers are left out, as not every reader here may see them."


def compose(
    name: str,
    settings: DigestSettings,
    blocks: Sequence[Block],
    since: datetime,
    until: datetime,
    audience: Audience,
    *,
    scope: Sequence[str],
    accounts: Mapping[str, str] | None,
    redact: Redact,
    here: str | None = None,
    behind: Mapping[str, datetime] | None = None,
) -> Digest:
    """`scope` is what is served, and counts where the digest names no repositories. `here` is where it will appear.

    `behind` has an earlier start for each block that was unavailable last time.
    """
    screen, behind = Screen(audience, here, redact), behind or {}
    ask = Ask(since, until, settings.limit, narrowed(settings.repositories or scope, audience.repositories), accounts)
    blocks = [block for block in blocks if block.provider not in audience.closed]
    allowed = [block for block in blocks if block.provider not in TRACKERS or screen.tells_trackers]
    screened = [replace(block, load=partial(_load, block, screen, behind.get(block.id))) for block in allowed]
    withheld = [block for block in blocks if block not in allowed]
    digest = assemble(name, settings, screened, ask, SECONDS, redact, withheld)
    digest.notes += [
        f"{section.title} goes back to {behind[section.block]:%Y-%m-%d %H:%M %Z}, as it was unavailable since."
        for section in digest.sections
        if section.block in behind and section.items
    ]
    if withheld:
        digest.notes.append(WITHHELD)
    return digest


def narrowed(scope: Sequence[str], only: Sequence[str]) -> list[str]:
    """What lies in both lists of owners, groups and repositories. An empty `only` is no limit."""
    if not only:
        return list(scope)
    both = [each for each in scope if _within(each, only)] + [each for each in only if _within(each, scope)]
    return list({each.lower(): each for each in both}.values())


def _within(name: str, groups: Sequence[str]) -> bool:
    return any(f"{name}/".lower().startswith(f"{group}/".lower()) for group in groups)


def _load(block: Block, screen: Screen, since: datetime | None, ask: Ask) -> Rows:
    public = screen.audience.public
    try:
        rows = block.load(replace(ask, since=since or ask.since, limit=ROWS_TO_SCREEN if public else ask.limit))
    except Exception as error:
        if public or screen.audience.repositories:  # the cause may name a repository that they may not know of
            raise ProviderError("unavailable", f"{block.provider} refused or failed.") from error
        raise
    shown = [item for item in rows.items if screen.shows(_fact(block, item))]
    unscoped = screen.audience.repositories and not ask.scope  # the total would count others' rows
    return Rows(shown, None if public or unscoped or len(shown) < len(rows.items) else rows.total)


def _fact(block: Block, item: Item) -> Fact:
    return Fact(
        item.id, block.provider, "change", item.id, item.title, repository=item.repository, private=item.private
    )
