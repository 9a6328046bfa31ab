"""What a source reads from a forge, in our words."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, Protocol, TypeVar

from bot.correlation.facts import Kind
from checks.threads import at_once

MAX_THREADS = 8
MAX_FILE_BYTES = 500_000

_T = TypeVar("_T")
_U = TypeVar("_U")
Numbered = Literal["change", "task"]


@dataclass(frozen=True)
class Place:
    repository: str  # its name today, in the forge's spelling
    public: frozenset[Kind] = frozenset()  # what anyone may read there
    closed: frozenset[Kind] = frozenset()  # what is kept to its members, whoever else may see the repository


@dataclass(frozen=True)
class Project:
    """A repository's own facts."""

    description: str
    default_branch: str
    traits: Sequence[str]  # private, archived
    ref: str = ""  # the branch or tag that was asked for


@dataclass(frozen=True)
class File:
    size: int
    data: bytes  # whole only up to MAX_FILE_BYTES


@dataclass(frozen=True)
class Commit:
    sha: str
    message: str
    author: str
    date: str


@dataclass(frozen=True)
class Item:
    """A change or an issue."""

    kind: Numbered
    number: int
    title: str
    body: str
    state: str  # open, merged or closed
    author: str
    repository: str = ""  # where the reply says so
    branch: str = ""
    head: str = ""
    merged_at: str = ""
    merged_as: Sequence[str | None] = ()
    confidential: bool = False


@dataclass(frozen=True)
class Run:
    """A run, or one job of it."""

    id: str  # `77`, `77/job/5`
    name: str
    status: str
    commit: str
    failed: bool


@dataclass(frozen=True)
class Remark:
    author: str
    body: str
    where: str = ""


class Reader(Protocol):
    """Safe to share between threads. What is not there is a ProviderError with the cause "missing"."""

    def place(self, repository: str) -> Place: ...

    def project(self, repository: str) -> Project: ...

    def content(self, repository: str, path: str, ref: str) -> File | Sequence[str]:
        """A file, or the names in a folder, where a folder's ends in a slash."""

    def log(self, repository: str, job: str, limit: int) -> bytes:
        """Its last `limit` bytes."""

    def commit(self, repository: str, sha: str) -> Commit: ...

    def changes_of(self, repository: str, sha: str) -> Sequence[Item]: ...

    def item(self, repository: str, kind: Numbered, number: str) -> Item: ...

    def run(self, repository: str, id: str) -> Run: ...

    def runs_of(self, repository: str, sha: str) -> Sequence[Run]:
        """Without those that a later one has replaced."""

    def jobs(self, repository: str, run: Run) -> Sequence[Run]: ...

    def patches(self, repository: str, change: Item) -> Sequence[tuple[str, str, str]]:
        """Each file's old path, new path and hunks."""

    def remarks(self, repository: str, item: Item) -> Sequence[Remark]: ...

    def search(
        self, scope: str, kind: Numbered, words: Sequence[str], only_open: bool = False
    ) -> Sequence[tuple[Place | None, Item]]:
        """One page from a repository or an owner. With no words, those that were updated last."""


def each(ask: Callable[[_T], Iterable[_U]], things: Iterable[_T]) -> list[_U]:
    """Asks about all of them at once, and joins the answers in order."""
    answers = at_once((partial(ask, thing) for thing in things), MAX_THREADS)
    return [one for answer in answers for one in answer.result()]
