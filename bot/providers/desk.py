"""What commands in a comment ask of a forge and of a tracker. Whatever makes a request may raise ProviderError."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol, runtime_checkable

from pydantic import BaseModel


class Commented(BaseModel):
    """A person has written a new comment on a change, and it may hold a command."""

    repository: str
    number: int  # the change's
    comment: str  # its id
    thread: str | None = None  # where an answer belongs, if the forge has a thread for it
    author: str  # the account's id, which no renaming changes
    login: str
    body: str
    written: datetime


@dataclass(frozen=True)
class Opened:
    """A change or a ticket."""

    label: str  # `acme/shop#32`, `SHOP-43`
    url: str  # made of ids alone


@dataclass(frozen=True)
class Act:
    """One exact write to a tracker. It is stored with its draft, and does the same when it is repeated."""

    subject: Opened
    words: str  # "move it from To Do to Done"; may hold the tracker's text
    request: dict[str, str]  # by ids, so that nothing is looked up anew


@runtime_checkable
class Tickets(Protocol):
    """Where a failure's ticket is kept. `mark` is lower-case letters, digits and hyphens."""

    def find_ticket(self, project: str, mark: str) -> Opened | None:
        """The open one that was made with this mark. It sees one made a moment ago, where the service allows."""

    def open_ticket(self, project: str, mark: str, title: str, facts: Sequence[tuple[str, str]], log: str) -> Opened:
        """All text is plain, and is made inert here. A forge's project is a repository."""


@runtime_checkable
class Updatable(Protocol):
    """A tracker that takes `/whyred NAME KEY VERB [ARGUMENT]`."""

    verbs: Sequence[str]  # with their arguments: "move STATUS", "resolve"

    def project_of(self, key: str) -> str | None:
        """None unless it is one of the operator's projects. Makes no request."""

    def repository_of(self, project: str) -> str | None:
        """The only one from which it may be updated, if it has one."""

    def plan(self, key: str, verb: str, argument: str) -> Act:
        """Only reads. Raises InputError, with the choices, for an argument that is unknown or ambiguous."""

    def apply(self, act: Act) -> None: ...


class Desk(Tickets, Protocol):
    """One repository of a forge."""

    def may_write(self, comment: Commented) -> bool:
        """Whether its author is a person who can push, as of now."""

    def is_bot(self, comment: Commented) -> bool:
        """Whether its author is a bot that the webhook did not give away."""

    def react(self, comment: Commented) -> None:
        """Shows that it was seen. Safe to repeat."""

    def answer(self, comment: Commented, body: str) -> None:
        """In its thread. `body` is inert Markdown that starts with one of our marks."""

    def answered(self, comment: Commented, mark: str) -> bool:
        """Whether our own account has written, since that comment, one that starts with this."""

    def failed_runs(self, number: int, commit: str) -> Sequence[str]:
        """The ids of the change's CI runs at that head that have ended with failed jobs."""

    def retry(self, run: str) -> None:
        """Runs its failed jobs again."""

    def is_protected(self, branch: str) -> bool:
        """By any of the forge's means."""

    def is_ci_file(self, path: str) -> bool:
        """Whether it says what this forge's CI runs."""

    def find_change(self, branch: str) -> Opened | None:
        """The open one from that branch of the repository itself."""

    def open_change(self, branch: str, target: str, title: str, body: str) -> Opened: ...
