"""Carries out a plan on any forge, so that nothing is posted twice and nothing is dropped without a word."""

import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from bot.errors import ProviderError
from bot.providers.forge import Forge
from bot.review.findings import marked_fixed
from bot.review.wording import plural
from bot.review.writes import FindingDelete, ResolveWrite, ReviewWrite, SummaryDelete, SummaryWrite, Write

MAX_REFUSALS = 16
SETTLE_SECONDS = 1


@dataclass
class Delivery:
    forge: Forge
    problems: list[str]
    done: list[Write] = field(default_factory=list)
    errors: list[ProviderError] = field(default_factory=list)  # behind the problems
    _refusals: int = 0

    def send(self, writes: Sequence[Write]) -> None:
        queue = deque(writes)
        while queue and self._refusals < MAX_REFUSALS:
            write = queue.popleft()
            try:
                self._write(write)
                self.done.append(write)
            except ProviderError as error:
                self._refusals += 1
                if others := _instead(write, error):
                    queue.extendleft(reversed(others))
                    continue
                self.problems.append(f"{_loss(write)} {error}")
                self.errors.append(error)
                if error.cause in ("unauthorized", "forbidden", "limited"):  # the rest would fare no better
                    self._refusals = MAX_REFUSALS
        if queue:
            self.problems.append(f"Gave up on {plural(len(queue), 'more write')}. The findings are in the summary.")

    def _write(self, write: Write, tries: int = 2) -> None:
        try:
            self.forge.write(write)
        except ProviderError as error:
            if error.cause == "missing" and isinstance(write, SummaryDelete | FindingDelete):
                return
            if error.cause != "unavailable":
                raise
            time.sleep(SETTLE_SECONDS)
            if self._landed(write):
                return
            if tries == 1:
                raise
            self._write(write, tries - 1)

    def _landed(self, write: Write) -> bool:
        """Looks for what a write would have created. Any other write is safe to repeat."""
        match write:
            case SummaryWrite(body, replaces=None):
                return any(_mark(comment.body) == _mark(body) for comment in self.forge.comments())
            case ReviewWrite(findings=[first, *_]):
                return any(_mark(thread.comment.body) == _mark(first.body) for thread in self.forge.threads())
        return False


def _instead(write: Write, error: ProviderError) -> list[Write]:
    match write:
        # One bad anchor fails a whole review, and the refusal does not say which.
        case ReviewWrite(findings=findings) if error.cause == "rejected" and len(findings) > 1:
            half = len(findings) // 2
            return [replace(write, findings=findings[:half]), replace(write, findings=findings[half:])]
        case ResolveWrite(threads, resolved=True) if error.cause in ("forbidden", "missing", "rejected"):
            return marked_fixed(threads)
    return []


def _loss(write: Write) -> str:
    match write:
        case ReviewWrite(findings=[only]):
            return f"Could not comment on {only.path}:{only.line}. The findings are in the summary."
        case ReviewWrite():
            return f"Could not {write}. The findings are in the summary."
    return f"Could not {write}."


def _mark(body: str) -> str:
    return body.partition("-->")[0]
