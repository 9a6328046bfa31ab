"""Every command but `help` and `confirm`, in the order in which `help` lists them."""

from bot.commands import correlate, fix, prove, retry, revert, run, ticket, trackers
from bot.commands.command import Command

COMMANDS: list[Command] = [
    correlate.COMMAND,
    run.COMMAND,
    retry.COMMAND,
    prove.COMMAND,
    fix.COMMAND,
    revert.COMMAND,
    ticket.COMMAND,
    *trackers.COMMANDS,
]
