"""Our four blocks, from the bot's store or from the forges' own run history."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Protocol

from bot.providers.host import Host
from digest.model import Ask, Block, Rows

if TYPE_CHECKING:
    from bot.service import Service


class _Past(Protocol):
    def red_branches(self, ask: Ask) -> Rows: ...

    def blocked_changes(self, ask: Ask) -> Rows: ...

    def flaky_tests(self, ask: Ask) -> Rows: ...

    def pass_rate(self, ask: Ask) -> Rows: ...


def stored_blocks(service: "Service") -> Sequence[Block]:
    """They ask no provider."""
    from bot.digesting.ci_blocks_stored import Store  # without a server, SQLAlchemy is never loaded

    return _blocks(Store(service), judged=True)


def history_blocks(hosts: Mapping[str, Host], tickets: Sequence[str] = ()) -> Sequence[Block]:
    """For one digest: they share one reading of the history. `tickets` are the known Jira projects."""
    from bot.digesting.ci_blocks_history import History

    return _blocks(History(hosts, tickets), judged=False) if hosts else []


def _blocks(past: _Past, *, judged: bool) -> list[Block]:
    """Without verdicts two blocks can only say so: they are off unless asked for, and no reason to post."""

    def block(id: str, title: str, rank: int, load: Callable[[Ask], Rows], news: bool, on: bool = True) -> Block:
        return Block(id, title, "whyred", rank, load, on=on, news=news)

    return [
        block("red-branches", "Red branches", 10, past.red_branches, True),
        block(
            "blocked-changes",
            "Changes blocked by failures that are not theirs",
            20,
            past.blocked_changes,
            judged,
            judged,
        ),
        block("flaky-tests", "Flaky tests that cost most", 70, past.flaky_tests, judged, judged),
        block("pass-rate", "Pass rate and duration", 90, past.pass_rate, False),
    ]
