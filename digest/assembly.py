"""Loads the blocks at once, and makes one digest of what they give."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from datetime import UTC, datetime
from functools import partial
from uuid import uuid4

from checks.text.clean import clean
from checks.text.cut import clip
from checks.threads import at_once, is_late
from digest.model import Ask, Block, Digest, Item, Offer, Rows, Section
from digest.settings import DigestSettings
from digest.values import OTHERS

LONGEST_TEXT = 300
Redact = Callable[[str], str]


def assemble(
    name: str,
    settings: DigestSettings,
    blocks: Sequence[Block],
    ask: Ask,
    seconds: float,
    redact: Redact,
    withheld: Sequence[Block] = (),
) -> Digest:
    """A block that fails, or takes more than `seconds`, costs only its own section. The caller explains `withheld`."""
    blocks = sorted(blocks, key=lambda block: block.rank)
    for_team = ask.accounts is not None and not ask.accounts
    chosen = [block for block in blocks if settings.wants(block) and not (block.personal and for_team)]
    loads = at_once([partial(block.load, ask) for block in chosen], len(chosen), time.monotonic() + seconds)
    tidy = partial(_tidy, redact)
    shown: set[tuple[str, str, str | None]] = set()
    sections = []
    for block, load in zip(chosen, loads, strict=True):
        section = Section(block=block.id, title=block.title, provider=block.provider, news=block.news)
        if cause := _cause(load, seconds):
            section.unavailable = tidy(cause)
        else:
            _fill(section, load.result(), ask.limit, shown, tidy)
        sections.append(section)
    return Digest(
        call_id=uuid4().hex,
        name=name,
        title=f"{'Daily digest' if len(settings.days) == 7 else 'Digest'}: {name}",
        generated_at=datetime.now(UTC),
        time_zone=settings.time_zone,
        since=ask.since,
        until=ask.until,
        offered=[Offer(id=each.id, title=each.title, provider=each.provider, on=each in chosen) for each in blocks],
        sections=sections,
        notes=[tidy(note) for note in (*settings.warnings, *_notes(settings, blocks, chosen, withheld))],
    )


def has_news(digest: Digest) -> bool:
    """Whether it is worth posting. A block that failed may hide news, so silence would mislead."""
    return any(section.news and (section.items or section.unavailable) for section in digest.sections)


def _cause(load: Future[Rows], seconds: float) -> str | None:
    if is_late(load):
        return f"no answer within {seconds:g} s"
    error = load.exception()
    return None if error is None else clean(str(error)).strip() or type(error).__name__


def _fill(section: Section, rows: Rows, limit: int, shown: set[tuple[str, str, str | None]], tidy: Redact) -> None:
    """Leaves out the rows that an earlier section shows."""
    keyed = {(section.provider, item.id, item.url): item for item in rows.items}
    fresh = [key for key in keyed if key not in shown]
    shown.update(fresh[:limit])
    section.items = [_tidy_item(keyed[key], tidy) for key in fresh[:limit]]
    total = len(fresh) + max((rows.total or 0) - len(rows.items), 0)
    section.counted = rows.total is not None
    if total > len(section.items) or (not section.counted and len(rows.items) > limit):
        section.truncated, section.total = True, total


def _tidy_item(item: Item, tidy: Redact) -> Item:
    return item.model_copy(
        update={"id": tidy(item.id), "title": tidy(item.title), "meta": item.meta and tidy(item.meta)}
    )


def _tidy(redact: Redact, text: str) -> str:
    """Redacts before it cuts, as half a secret would not be recognised."""
    text = " ".join(redact(clean(text.encode(errors="replace").decode().replace("\r", "\n"))).split())
    return clip(text, LONGEST_TEXT)


def _notes(
    settings: DigestSettings, blocks: Sequence[Block], chosen: Sequence[Block], withheld: Sequence[Block]
) -> Iterator[str]:
    if not (blocks or withheld):
        yield "No provider is connected. Connect a forge or a tracker, and check it with whyred doctor."
        return
    asked = [name for name, on in settings.blocks.items() if on and name != OTHERS]
    offered = [block.id for block in blocks]
    if unknown := [name for name in asked if name not in (*offered, *(block.id for block in withheld))]:
        yield f"blocks: no connected provider offers {', '.join(unknown)}. There are: {', '.join(offered) or 'none'}."
    left_out = [block.id for block in blocks if settings.wants(block) and block not in chosen]
    if personal := [name for name in left_out if name in asked or not chosen]:
        yield f"blocks: left out of a team's digest: {', '.join(personal)}. Name a person to have them."
    elif not (chosen or any(map(settings.wants, withheld))):
        yield "All blocks are off. Name some in the digest's blocks setting."
