"""A pull or merge request as it stands on the forge."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from bot.review.diff import Diff

MARK = "<!-- whyred:"
"""Opens each of our comments. Anywhere else in a body it could be quoted tool output, and means nothing."""


@dataclass(frozen=True)
class Comment:
    id: str
    body: str


@dataclass(frozen=True)
class Thread:
    """An inline comment of ours, and what became of the discussion that it opened."""

    id: str  # empty if the forge would not tell
    comment: Comment
    resolved: bool = False
    resolved_by_us: bool = False
    answered: bool = False


@dataclass(frozen=True)
class Change:
    """The comments and threads are our own, oldest first."""

    head: str | None
    comments: Sequence[Comment] = ()
    threads: Sequence[Thread] = ()
    diff: Diff = field(default_factory=dict)


@dataclass(frozen=True)
class Dialect:
    """How forges differ, as far as a plan has to know."""

    batch: int = 30  # how many findings, or threads, one request takes
    suggestion: str = "suggestion"  # a fence's label; `{above}` is how many lines before the comment's own it replaces
