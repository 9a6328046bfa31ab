"""The jobs that one worker has in hand, and those that it must hand back."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from bot.jobs.kinds import Kind


@dataclass(eq=False)
class Turn:
    kind: Kind
    cancel: threading.Event = field(default_factory=threading.Event)
    handed_back: bool = False

    def hand_back(self) -> None:
        self.handed_back = True
        self.cancel.set()


class Slots:
    """DBOS has one limit for all of a queue's workers, which may be above this one's."""

    def __init__(self, sizes: Mapping[str, int]) -> None:
        self.sizes = sizes  # by queue
        self._turns: set[Turn] = set()
        self._closed = False
        self._lock = threading.Lock()

    @contextmanager
    def take(self, kind: Kind) -> Iterator[Turn | None]:
        """None if there is no room."""
        turn = Turn(kind)
        with self._lock:
            if room := not self._closed and not self._full(kind.queue):
                self._turns.add(turn)
        try:
            yield turn if room else None
        finally:
            with self._lock:
                self._turns.discard(turn)

    def make_room(self, queue: str) -> None:
        """Other work is waiting, so one job that runs on spare capacity gives way."""
        with self._lock:
            spare = [turn for turn in self._turns if turn.kind.queue == queue and turn.kind.spare]
            if spare and self._full(queue) and not any(turn.handed_back for turn in spare):
                spare[0].hand_back()

    def close(self, queue: str) -> None:
        """Takes no more jobs, and cuts short those of this queue."""
        with self._lock:
            self._closed = True
            for turn in self._turns:
                if turn.kind.queue == queue:
                    turn.hand_back()

    def _full(self, queue: str) -> bool:
        return sum(turn.kind.queue == queue for turn in self._turns) >= self.sizes.get(queue, 0)
