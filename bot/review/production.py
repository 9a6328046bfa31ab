"""What a change on a private repository is told about errors in production. The words are in templates/."""

from collections.abc import Sequence
from typing import NamedTuple

from bot.correlation.facts import Fact
from bot.review.links import Links
from bot.review.render import fill

MAX_LISTED = 10


class OpenError(NamedTuple):
    path: str
    function: str
    fact: Fact
    events: int
    users: int


def listed(errors: Sequence[OpenError]) -> str:
    return fill("open_errors", errors=errors[:MAX_LISTED]) if errors else ""


def unlisted(cause: str) -> str:
    """Only the cause is given, as a message may differ from one try to the next."""
    return f"> Could not look for open production errors ({cause})."


def raised(fact: Fact, links: Links, sha: str, why: str, *, regressed: bool) -> str:
    """For the change behind an error."""
    return fill("raised", fact=fact, links=links, sha=sha, why=why, regressed=regressed)
