"""Asks many things at once and by a deadline, and remembers the answers for a while."""

import logging
import threading
import time
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import TypeVar

from bot.correlation.facts import Fact
from bot.errors import ProviderError
from checks.errors import InputError
from checks.threads import at_once, is_late

MAX_THREADS = 48

_T = TypeVar("_T")
_log = logging.getLogger(__name__)


def together(calls: Sequence[Callable[[], _T]], deadline: float) -> list[_T | ProviderError]:
    """Each call's result or error, in order. A call that is late is left behind."""
    late = ProviderError("limited", "No answer came within the time limit.")
    futures = at_once((partial(_attempt, call) for call in calls), MAX_THREADS, deadline)
    return [late if is_late(future) else future.result() for future in futures]


def _attempt(call: Callable[[], _T]) -> _T | ProviderError:
    try:
        return call()
    except ProviderError as error:
        return error
    except InputError as error:
        return ProviderError("rejected", str(error))
    except Exception as error:  # a reply of an unforeseen shape costs only its own part of the answer
        _log.info("A source failed", exc_info=True)
        return ProviderError("unavailable", f"Its answer could not be read ({type(error).__name__}).")


class Cache:
    """Holds answers as the sources gave them, so every audience is filtered after it. Errors are not kept."""

    def __init__(self, seconds: float = 60, size: int = 2_000, clock: Callable[[], float] = time.monotonic) -> None:
        self._seconds, self._size, self._clock = seconds, size, clock
        self._lock = threading.Lock()
        self._kept: dict[Hashable, tuple[float, Sequence[Fact]]] = {}

    def get(self, key: Hashable, ask: Callable[[], Sequence[Fact]]) -> Sequence[Fact]:
        if (kept := self._kept.get(key)) and self._clock() < kept[0]:
            return kept[1]
        facts = tuple(ask())
        with self._lock:
            self._kept.pop(key, None)
            self._kept[key] = (self._clock() + self._seconds, facts)
            if len(self._kept) > self._size:
                del self._kept[next(iter(self._kept))]
        return facts
