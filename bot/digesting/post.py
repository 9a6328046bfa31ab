"""Posts one period of a digest: exactly once where a destination can be read back, and at most once elsewhere."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

from bot.errors import ProviderError
from checks.errors import InputError
from digest.assembly import has_news
from digest.model import Destination, Digest

# "found": it was there already. "failed": another try is safe. "unclear": it may have landed, so it is not sent again.
State = Literal["posted", "found", "silent", "failed", "unclear"]
CUT_SHORT = "whyred stopped, or is still waiting, before an answer came."

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    destination: str
    state: State
    digest: Digest | None = None  # if one was made
    error: str | None = None  # not yet redacted
    wait: float | None = None  # the seconds that a rate limit asks for


def post(
    digest_for: Callable[[Destination], Digest],
    destinations: Iterable[Destination],
    mark: str,
    record: Callable[[Outcome], None] = lambda outcome: None,
) -> list[Outcome]:
    """One outcome for each destination, whatever becomes of the others.

    `record` gets each outcome, and before a send the one that holds if the process dies. If it raises, nothing is sent.
    """
    outcomes = []
    for destination in destinations:
        outcomes.append(_post(digest_for, destination, mark, record))
        record(outcomes[-1])
    return outcomes


def _post(
    digest_for: Callable[[Destination], Digest], destination: Destination, mark: str, record: Callable[[Outcome], None]
) -> Outcome:
    name = destination.name
    try:
        if there := destination.has(mark):
            return Outcome(name, "found")
        digest = digest_for(destination)
    except Exception as error:
        return _failure(name, "failed", None, error)
    if not has_news(digest):
        return Outcome(name, "silent", digest)
    in_doubt: State = "unclear" if there is None else "failed"
    record(Outcome(name, in_doubt, digest, CUT_SHORT))
    try:
        destination.send(digest, mark)
    except Exception as error:
        refused = isinstance(error, ProviderError) and not error.landed
        return _failure(name, "failed" if refused else in_doubt, digest, error)
    return Outcome(name, "posted", digest)


def _failure(name: str, state: State, digest: Digest | None, error: Exception) -> Outcome:
    if isinstance(error, ProviderError):
        return Outcome(name, state, digest, str(error), error.wait)
    if isinstance(error, InputError):
        return Outcome(name, state, digest, str(error))
    log.error("Posting a digest crashed", exc_info=error)
    return Outcome(name, state, digest, f"{type(error).__name__}: {error}")
