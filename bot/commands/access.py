"""Who may give a command, and how often those who may not are answered."""

from datetime import UTC, datetime, timedelta

from bot.commands import help
from bot.commands.command import Command
from bot.commands.exchange import Exchange
from bot.errors import ProviderError
from bot.store import audit
from checks.errors import InputError

ANSWERS_TO_A_STRANGER, ANSWERS_TO_STRANGERS = 5, 20  # in an hour, in one repository
NO_ACCESS = "This command needs write access to the repository."


def refusal(exchange: Exchange) -> str | None:
    try:
        return None if exchange.desk.may_write(exchange.comment) else NO_ACCESS
    except ProviderError:
        return f"{NO_ACCESS} The forge did not say whether you have it. Try again later."


def is_bot(exchange: Exchange) -> bool:
    try:
        return exchange.desk.is_bot(exchange.comment)
    except ProviderError:
        return False


def has_heard_enough(exchange: Exchange) -> bool:
    comment, since = exchange.comment, datetime.now(UTC) - timedelta(hours=1)
    with exchange.service.database.read() as c:
        answered = audit.strangers_answered(c, exchange.provider, comment.repository, since)
    return len(answered) >= ANSWERS_TO_STRANGERS or answered.count(comment.author) >= ANSWERS_TO_A_STRANGER


def switched_on(exchange: Exchange, name: str) -> Command:
    command = help.named(name)
    if reason := help.switched_off(command, exchange.service.settings, exchange.comment.repository):
        raise InputError(reason)
    return command
