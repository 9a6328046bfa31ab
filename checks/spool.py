"""A command's output, kept on disk."""

import threading
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from checks.text.clean import clean
from checks.text.redact import Redact

MAX_BYTES = 64 << 20
BLOCK = 1 << 18
EXCERPT_LINES = 40


class Excerpt(NamedTuple):
    text: str
    headline: str | None


class Spool:
    """Keeps the first `limit` bytes written to it and the last block. What comes after `close` is dropped."""

    def __init__(self, path: Path, limit: int = MAX_BYTES) -> None:
        self.path = path
        self.cut = False
        self.redact_recipe_secrets: Redact = str  # those of its `env` and `.env` files, known once it has run
        self._file = path.open("wb", buffering=0)
        self._room = limit
        self._end = bytearray()
        self._lock = threading.Lock()

    def write(self, data: bytes) -> None:
        with self._lock:
            if self._file.closed:
                return
            # Whole lines only around a cut: half a secret would not be recognised.
            kept = len(data) if len(data) <= self._room else data.rfind(b"\n", 0, self._room) + 1
            self._keep(data[:kept])
            self._room = self._room - kept if kept == len(data) else 0
            self._end += data[kept:]
            if len(self._end) > BLOCK:
                del self._end[:-BLOCK]
                self.cut = True

    def close(self) -> None:
        if self._file.closed:
            return
        with self._lock, self._file:
            if self.cut:
                self._end[: self._end.find(b"\n") + 1 or BLOCK // 2] = b"\n[whyred left out some output here]\n"
            self._keep(bytes(self._end))

    def _keep(self, data: bytes) -> None:
        try:
            self.cut |= self._file.write(data) < len(data)
        except OSError:  # a full disk costs the output, and must not break the command's pipe
            self.cut = True

    def excerpt(self, redact: Redact) -> Excerpt:
        """The lines that best explain a failure."""
        from checks.logs import explain  # a green run does not pay for it

        found = explain(self.path, redact, budget=EXCERPT_LINES)
        return Excerpt(found.text, found.headline)

    def blocks(self, redact: Redact) -> Iterator[str]:
        """All of it, in blocks that end neither inside a line nor inside a private key."""
        with self.path.open("rb") as file:
            while block := file.read(BLOCK) + file.readline():
                if block.rfind(b"-----BEGIN") > block.rfind(b"-----END"):
                    block += file.read(BLOCK) + file.readline()
                yield redact(self.redact_recipe_secrets(clean(block.decode(errors="replace"))))
