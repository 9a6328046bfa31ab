"""From a comment to its answer: at once where that is quick, and otherwise through a second job."""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from pydantic import BaseModel
from sqlalchemy.exc import SQLAlchemyError

from bot.commands import access, confirm, help
from bot.commands.command import Asking, Command, Draft
from bot.commands.exchange import FRESH_MINUTES, Exchange, is_fresh
from bot.commands.parsing import LONGEST_LINE, name_and_words
from bot.errors import ProviderError
from bot.git import GitError
from bot.providers.desk import Commented
from bot.publishing import may_pass
from bot.service import Service
from bot.store import workers
from bot.store.audit import Outcome
from checks.errors import InputError
from checks.text import markdown

log = logging.getLogger(__name__)

_OLD = f"This command is over {FRESH_MINUTES} minutes old, which is too late to act on. Give it again."


class Accepted(BaseModel):
    """A slow command or a confirmation, which takes turns with the repository's others."""

    repository: str
    comment: Commented
    commit: str | None = None  # the head that it was given for


class Sandboxed(Accepted):
    """A command that runs the change's code."""


def receive(service: Service, provider: str, comment: Commented, cancel: threading.Event) -> Accepted | None:
    """The comment's body is its command line."""
    exchange = Exchange(service, provider, comment, cancel)
    if exchange.settled():
        return None
    refusal = access.refusal(exchange)
    if not is_fresh(comment.written):
        exchange.settle("ignored" if refusal else "refused", _OLD)
        return None
    exchange.stranger = refusal is not None
    if refusal and access.is_bot(exchange):
        exchange.settle("ignored", "The author is a bot.")
        return None
    if refusal and access.has_heard_enough(exchange):
        exchange.settle("ignored", "People without write access have had enough answers for this hour.")
        return None
    with suppress(ProviderError):
        exchange.desk.react(comment)
    name, words = name_and_words(comment.body)
    with _reasons(exchange):
        if name == "help":
            exchange.settle("answered", help.overview(service.settings, comment.repository))
        elif refusal:
            raise InputError(refusal)
        elif len(comment.body) > LONGEST_LINE:
            raise InputError(f"A command may have at most {LONGEST_LINE} characters.")
        elif name == "confirm":
            confirm.drafted(exchange, words)
            return Accepted(repository=comment.repository, comment=comment)
        else:
            return _begin(exchange, access.switched_on(exchange, name), words)
    return None


def carry_on(service: Service, provider: str, work: Accepted, cancel: threading.Event) -> None:
    exchange = Exchange(service, provider, work.comment, cancel)
    if exchange.settled():
        return
    name, words = name_and_words(work.comment.body)
    with _reasons(exchange):
        if name == "confirm":
            exchange.settle("done", confirm.carry_out(exchange, words))
            return
        if refusal := access.refusal(exchange):
            raise InputError(refusal)
        command, asking = access.switched_on(exchange, name), exchange.asking()
        if asking.head.commit != work.commit:
            raise InputError("The head has changed since your comment. Give the command again.")
        _draft(exchange, command, asking, words)


def _begin(exchange: Exchange, command: Command, words: Sequence[str]) -> Accepted | None:
    asking = exchange.asking()
    if command.sandbox:
        with exchange.service.database.read() as c:
            if not workers.have_a_sandbox(c):
                raise InputError("No worker has a sandbox to run code in. The operator can see why with whyred doctor.")
    if command.sandbox or command.slow:
        kind = Sandboxed if command.sandbox else Accepted
        return kind(repository=asking.comment.repository, comment=asking.comment, commit=asking.head.commit)
    _draft(exchange, command, asking, words)
    return None


def _draft(exchange: Exchange, command: Command, asking: Asking, words: Sequence[str]) -> None:
    answer = command.draft(asking, words)
    if exchange.cancel.is_set():  # the worker is stopping, and has handed the job back
        return
    if isinstance(answer, Draft):
        confirm.offer(exchange, command.name, asking.head.commit, answer)
    else:
        exchange.settle("answered", answer)


@contextmanager
def _reasons(exchange: Exchange) -> Iterator[None]:
    """Answers with what went wrong, unless another attempt may do better."""
    try:
        yield
    except Exception as error:
        passing = isinstance(error, SQLAlchemyError | OSError) or (isinstance(error, ProviderError) and may_pass(error))
        if exchange.cancel.is_set() or (passing and is_fresh(exchange.comment.written)):
            raise
        if exchange.settled():  # it was the answer that failed
            return
        outcome, reason = _reason(error)
        partly = " An earlier attempt was cut short, and may have done part of it." if exchange.begun else ""
        exchange.settle(outcome, markdown.text(exchange.service.redact(reason + partly)))


def _reason(error: Exception) -> tuple[Outcome, str]:
    """What a provider or git said may not be for the thread's readers."""
    if isinstance(error, InputError):
        return "refused", str(error)
    log.warning("A command failed", exc_info=error)
    if isinstance(error, ProviderError):
        return "failed", f"That failed, as a request to a provider did ({error.cause}). The bot's log says more."
    return "failed", f"That failed{' in git' if isinstance(error, GitError) else ''}. The bot's log says why."
