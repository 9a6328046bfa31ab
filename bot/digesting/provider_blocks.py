"""The blocks of the connected providers, with what takes more than one of them: shared blocks, and suspects."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, zip_longest

from bot.correlation.correlator import Correlator
from bot.correlation.facts import Audience, Reference
from bot.providers.blocks import OffersBlocks, UnmappedError, covers
from bot.providers.monitor import Monitor
from checks.threads import at_once, is_late
from digest.model import Ask, Block, Item, Rows

SUSPECT_SECONDS = 8.0  # from the block's start, and well within a digest's deadline
MAX_WALKS = 10  # at once
MAX_SUSPECTS = 3

_GRACE = 0.2  # for a walk that ran out of time to give what it has
_UNKNOWN = "its suspect could not be looked up"


def provider_blocks(
    providers: Iterable[object], correlator: Correlator | None, seconds: float = SUSPECT_SECONDS
) -> list[Block]:
    """`providers` are the connected hosts and trackers. Each id comes once. Makes no request."""
    by_id: dict[str, list[Block]] = {}
    for provider in providers:
        for block in provider.blocks() if isinstance(provider, OffersBlocks) else ():
            if correlator and isinstance(provider, Monitor):
                block = replace(block, load=partial(_with_suspects, block, correlator, seconds))
            by_id.setdefault(block.id, []).append(block)
    return [_joined(same) if same[1:] else same[0] for same in by_id.values()]


def _joined(blocks: Sequence[Block]) -> Block:
    def load(ask: Ask) -> Rows:
        """A person needs an account at only one of the providers. These take turns, so none crowds out the others."""
        loads = at_once([partial(each.load, ask) for each in blocks], len(blocks))
        mapped = [each for each in loads if not isinstance(each.exception(), UnmappedError)]
        found = [each.result() for each in mapped or loads]
        items = list(filter(None, chain.from_iterable(zip_longest(*(rows.items for rows in found)))))
        return Rows(items[: ask.limit + 1], sum(rows.total or len(rows.items) for rows in found))

    return replace(blocks[0], provider=", ".join(each.provider for each in blocks), load=load)


def _with_suspects(block: Block, correlator: Correlator, seconds: float, ask: Ask) -> Rows:
    deadline = time.monotonic() + seconds
    rows, audience = block.load(ask), Audience(partial(covers, ask), trackers=True)

    def suspects(item: Item) -> str:
        error = Reference("error", item.id, item.id, provider=block.provider)
        walk = correlator.walk(error, None, audience, depth=2, seconds=deadline - time.monotonic())
        merged = {hop.parent: hop for hop in walk.hops if hop.kind == "change" and not _is_mention(hop.why)}
        commits = [hop for hop in walk.hops if hop.kind == "commit" and hop.depth == 1]
        labels = list(dict.fromkeys(merged.get(each.id, each).label for each in commits))[:MAX_SUSPECTS]
        if labels:
            return f"suspect: {' or '.join(labels)}"
        failed = any(each.depth < 2 and each.cause in ("refused", "auth", "limit") for each in walk.breaks)
        return _UNKNOWN if failed else ""

    shown = rows.items[: ask.limit]
    walks = at_once([partial(suspects, item) for item in shown], MAX_WALKS, deadline + _GRACE)
    notes = [_UNKNOWN if is_late(each) else each.result() for each in walks]
    items = [
        item.model_copy(update={"meta": " · ".join(filter(None, [item.meta, note])) or None})
        for item, note in zip_longest(rows.items, notes)
    ]
    return replace(rows, items=items)


def _is_mention(why: str | None) -> bool:
    """A change that a commit's message names need not be the one that merged it."""
    return (why or "").startswith("named in")
