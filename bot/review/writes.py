"""What a plan asks of a forge. Each write is one request, and reads as the end of "Could not ..."."""

from collections.abc import Sequence
from dataclasses import dataclass

from bot.review.change import Thread
from bot.review.wording import plural


@dataclass(frozen=True)
class SummaryWrite:
    """A comment on the change as a whole."""

    body: str
    replaces: str | None = None

    def __str__(self) -> str:
        return f"{'update' if self.replaces else 'create'} the summary comment"


@dataclass(frozen=True)
class SummaryDelete:
    id: str

    def __str__(self) -> str:
        return "delete a spare comment"


@dataclass(frozen=True)
class Finding:
    """A comment on `line` of the head. With `start_line`, its suggestion replaces the lines from there to `line`."""

    path: str
    line: int
    body: str
    old_path: str
    old_line: int | None = None  # an added line has none
    start_line: int | None = None


@dataclass(frozen=True)
class ReviewWrite:
    """At most `Dialect.batch` findings. A forge that has no reviews leaves `body` out."""

    commit: str
    body: str
    findings: Sequence[Finding]

    def __str__(self) -> str:
        return f"post a review with {plural(len(self.findings), 'inline comment')}"


@dataclass(frozen=True)
class ResolveWrite:
    """Resolves or reopens at most `Dialect.batch` threads."""

    threads: Sequence[Thread]
    resolved: bool = True

    def __str__(self) -> str:
        return f"{'resolve' if self.resolved else 'reopen'} {plural(len(self.threads), 'thread')}"


@dataclass(frozen=True)
class FindingEdit:
    """Rewrites our own comment, the first of its thread."""

    thread: Thread
    body: str

    def __str__(self) -> str:
        return "update an inline comment"


@dataclass(frozen=True)
class FindingDelete:
    """Deletes our own comment, which nobody has answered."""

    thread: Thread

    def __str__(self) -> str:
        return "delete a repeated inline comment"


Write = SummaryWrite | SummaryDelete | ReviewWrite | ResolveWrite | FindingEdit | FindingDelete
