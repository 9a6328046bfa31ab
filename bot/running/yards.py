"""The folder of one branch or change. Its `home` keeps dependency caches, and all else lasts for one run."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import mkdtemp
from threading import Event

from filelock import FileLock, Timeout

from bot.review.marks import digest
from checks.sandbox import remove

KEEP_UNUSED = timedelta(days=7)
POLL_SECONDS = 0.2


class CancelledError(Exception):
    """The run is no longer wanted."""


@dataclass(frozen=True)
class Yard:
    folder: Path

    @property
    def home(self) -> Path:
        return self.folder / "home"

    @property
    def stages(self) -> Path:
        return self.folder / "stages"

    def new_stage(self) -> Path:
        return Path(mkdtemp(dir=self.stages))


@contextmanager
def entered(data_dir: Path, key: str, cancel: Event) -> Iterator[Yard]:
    """Waits until no other run is in it. Raises CancelledError."""
    yard = Yard(data_dir.resolve() / "yards" / digest(key))
    yard.folder.mkdir(parents=True, exist_ok=True)
    os.utime(yard.folder)  # for `prune`
    lock = FileLock(yard.folder / "lock")
    while not lock.is_locked:
        if cancel.is_set():
            raise CancelledError
        with suppress(Timeout):
            lock.acquire(POLL_SECONDS)
    try:
        if yard.stages.exists():  # left by a worker that was killed
            remove(yard.stages)
        yard.stages.mkdir()
        try:
            yield yard
        finally:
            remove(yard.stages)
    finally:
        lock.release()


def prune(data_dir: Path) -> None:
    before = datetime.now(UTC) - KEEP_UNUSED
    for folder in list((data_dir / "yards").glob("*/")):
        if folder.stat().st_mtime < before.timestamp():
            with suppress(Timeout), FileLock(folder / "lock", timeout=0):
                remove(folder)
