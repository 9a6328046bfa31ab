"""Keeps requests that wait for providers from taking the threads that acknowledge webhooks."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import BoundedSemaphore

from werkzeug.exceptions import ServiceUnavailable

AT_ONCE = 8  # the server has this many threads for them, besides its others


class Turns:
    def __init__(self) -> None:
        self._free = BoundedSemaphore(AT_ONCE)

    @contextmanager
    def taken(self) -> Iterator[None]:
        """Refuses at once when none is free: a request that waited for one would hold a thread too."""
        if not self._free.acquire(blocking=False):
            raise ServiceUnavailable(f"The bot is asking providers for {AT_ONCE} others. Try again.", retry_after=2)
        try:
            yield
        finally:
            self._free.release()
