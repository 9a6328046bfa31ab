"""Answers 503 in time when the database neither replies nor refuses."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

SECONDS = 8  # both forges give up after 10

_T = TypeVar("_T")
_threads = ThreadPoolExecutor(8, "database")


def in_time(action: Callable[[], _T]) -> _T:
    """Raises TimeoutError. An action that has begun may still take effect, so it must be safe to repeat."""
    future = _threads.submit(action)
    try:
        return future.result(SECONDS)
    finally:
        future.cancel()
