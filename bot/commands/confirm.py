"""Keeps a draft, and does it when its author writes `/whyred confirm ID`."""

import secrets
from collections.abc import Sequence
from datetime import UTC, datetime

from bot.commands import access
from bot.commands.command import Draft
from bot.commands.exchange import FRESH_MINUTES, Exchange, is_fresh
from bot.store import audit, drafts
from bot.store.drafts import Kept
from checks.errors import InputError

_USED = "That draft was confirmed already."


def offer(exchange: Exchange, name: str, commit: str, draft: Draft) -> None:
    comment, id = exchange.comment, secrets.token_hex(5)
    place = (exchange.provider, comment.repository.lower(), comment.number)
    kept = Kept(id, *place, comment.author, commit, name, draft.plan, datetime.now(UTC))
    how = f"Nothing is done yet. To do it, write `/whyred confirm {id}` within {FRESH_MINUTES} minutes."
    exchange.settle("drafted", f"{draft.text}\n\n{how}", kept)


def drafted(exchange: Exchange, words: Sequence[str]) -> Kept:
    """The author's own, on this change."""
    if len(words) != 1:
        raise InputError("Write /whyred confirm ID, with the id from the draft and nothing else.")
    with exchange.service.database.read() as c:
        draft = drafts.find(c, words[0].strip("`.").lower())
    comment = exchange.comment
    here = (exchange.provider, comment.repository.lower(), comment.number)
    if draft is None or (draft.provider, draft.repository, draft.number) != here:
        raise InputError("This change has no draft with that id. Give the command again for a new one.")
    if draft.author != comment.author:
        raise InputError("That is another person's draft. Give the command yourself for one of your own.")
    if draft.confirmed_by not in (None, exchange.key):
        raise InputError(_USED)
    return draft


def carry_out(exchange: Exchange, words: Sequence[str]) -> str:
    """Once it has begun, its own write may have moved the head, so only access and the switches can still stop it."""
    draft = drafted(exchange, words)
    exchange.begun = draft.confirmed_by is not None
    command, asking = access.switched_on(exchange, draft.command), exchange.asking()
    if exchange.begun:
        if not exchange.desk.may_write(exchange.comment):  # here an outage is waited out
            raise InputError(access.NO_ACCESS)
    else:
        if reason := access.refusal(exchange):
            raise InputError(reason)
        if not is_fresh(draft.created_at):
            raise InputError(f"That draft has expired after {FRESH_MINUTES} minutes. Give the command again.")
        if asking.head.commit != draft.commit:
            raise InputError("The head has changed since that draft. Give the command again.")
        _claim(exchange, draft)
    assert command.do
    return command.do(asking, draft.plan)


def _claim(exchange: Exchange, draft: Kept) -> None:
    with exchange.service.database.write() as c:
        if not drafts.claim(c, draft.id, exchange.key):
            raise InputError(_USED)
        audit.add(c, exchange.entry("confirmed", draft.command, last=False))
