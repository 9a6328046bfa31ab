"""What the bot asks of a service that watches production, besides what any source answers."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, runtime_checkable

from pydantic import BaseModel

from bot.correlation.facts import Fact, Reference, Source
from bot.providers.host import Webhook


class Frame(NamedTuple):
    paths: tuple[str, ...]  # its file as the running program knew it, in each spelling
    line: int | None
    function: str


@dataclass(frozen=True)
class Release:
    """Where it stands in history, as far as is known. `head` and `previous` are shas or tags."""

    head: str
    commits: Sequence[str] = ()
    previous: str | None = None


@dataclass(frozen=True)
class Incident:
    """An error in production. Its fact names the commit that the monitor itself suspects, if there is one."""

    fact: Fact
    events: int
    users: int
    frames: Sequence[Frame] = ()  # in the project's own code, innermost first
    repository: str | None = None
    release: Release | None = None  # with which it began, or came back
    regressed: bool = False
    live: bool = True  # it is open, in an environment that the operator minds
    exact: bool = True  # the frames' lines are those of that release


class ErrorRaised(BaseModel):
    """An error is new, or has come back. The monitor is asked for the rest."""

    id: str


@runtime_checkable
class Monitor(Source, Protocol):
    tells_changes: bool  # the operator wants the change behind an error to hear of it

    def webhook(self, headers: Mapping[str, str], body: bytes) -> Webhook:
        """As a Host's. Its event is ErrorRaised."""

    def incident(self, reference: Reference) -> Incident | None: ...

    def open_incidents(self, repository: str, files: Collection[str]) -> Sequence[Incident]:
        """The most frequent of those that may be raised in these files, without releases. Cached."""
