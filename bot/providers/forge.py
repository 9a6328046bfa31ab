"""What publishing asks of a forge and of a CI job's page."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from bot.review.change import Comment, Dialect, Thread
from bot.review.diff import Diff
from bot.review.links import Links
from bot.review.writes import Write
from checks.report import Check, Failure


@dataclass(frozen=True)
class MergedChange:
    name: str
    description: str  # its title, branch and text, where tickets are named


class Forge(Protocol):
    """A repository, and one change in it if there is one. Any method may raise ProviderError.

    A forge is built from an address, a token, a repository and a number, and knows nothing of CI.
    """

    links: Links
    dialect: Dialect

    def merged_change(self, sha: str) -> MergedChange | None:
        """The merged change that produced a commit."""

    def head(self) -> str:
        """The change's newest commit, as of now."""

    def diff(self) -> Diff: ...

    def comments(self) -> list[Comment]:
        """The comments on the change as a whole that start with our mark and that we wrote, oldest first."""

    def threads(self) -> list[Thread]:
        """Likewise, its inline comments."""

    def write(self, write: Write) -> None:
        """Does all of it or none. A refused anchor is "rejected". The caller reads back a write that is in doubt."""


class Page(Protocol):
    """What a CI job can show with no token. Either method may raise ProviderError."""

    def show(self, markdown: str) -> None:
        """Puts the summary on the job's own page."""

    def annotate(self, failures: Sequence[tuple[Check, Failure, str, int]]) -> int:
        """Marks failures that have no inline comment at their path and line. Gives how many it had no room for."""
