"""Measures a running sandbox from outside. The kernel's own limits are for one process, or spare root."""

import os
import re
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

from checks.sandbox.folders import DEEPEST, TooDeepError, walk
from checks.sandbox.limits import Limits

_RESIDENT = re.compile(rb"^(?:RssAnon|RssShmem|VmSwap|VmPTE):\s+(\d+)", re.MULTILINE)
_SHARE = re.compile(rb"^(?:Pss_Anon|Pss_Shmem|SwapPss):\s+(\d+)", re.MULTILINE)
_ENTRY_BYTES = 1024  # an empty file is not free


class Usage:
    """`proc` is the sandbox's /proc, and `scratch` holds its folders in memory. Each method names a broken limit."""

    def __init__(self, limits: Limits, writable: Sequence[Path], proc: int, scratch: Sequence[int]) -> None:
        self._limits, self._writable, self._scratch = limits, writable, scratch
        self._proc = Path(f"/proc/self/fd/{proc}")

    def processes_or_memory(self) -> str:
        threads, count = [], 0
        for tasks in self._tasks():
            threads.append(tasks[-1])  # the first thread shows nothing once it has ended
            if (count := count + len(tasks)) > self._limits.processes:
                return f"Stopped at the sandbox's limit of {self._limits.processes} processes and threads."
        room = (self._limits.memory_mb << 20) - self._in_scratch()
        resident = {thread: _bytes(thread / "status", _RESIDENT) or 0 for thread in threads}
        # Forked processes share pages. Counting each once is slow, so it is done only when it matters.
        shares = (_bytes(thread / "smaps_rollup", _SHARE) or size for thread, size in resident.items())
        if sum(resident.values()) > room and sum(shares) > room:
            return f"Stopped at the sandbox's limit of {self._limits.memory_mb} MB of memory."
        return ""

    def disk(self) -> str:
        room, seen = (self._limits.disk_mb << 20) - self._in_scratch(), set()
        named = (status for folder in self._writable for _, status in walk(folder))
        try:
            for status in chain(self._deleted(), named):
                if room < 0:
                    break
                room -= _ENTRY_BYTES
                if (file := (status.st_dev, status.st_ino)) not in seen:
                    seen.add(file)
                    room -= status.st_blocks * 512
        except TooDeepError:
            return f"Stopped at the sandbox's limit of {DEEPEST} folders inside each other."
        return f"Stopped at the sandbox's limit of {self._limits.disk_mb} MB of disk." if room < 0 else ""

    def _tasks(self) -> Iterator[list[Path]]:
        for process in self._proc.iterdir():
            if process.name.isdigit() and process.name != "1":
                with suppress(OSError):
                    if tasks := list((process / "task").iterdir()):
                        yield tasks

    def _deleted(self) -> Iterator[os.stat_result]:
        """Files that have no name, and take room for as long as they are open."""
        for tasks in self._tasks():
            with suppress(OSError):
                for handle in (tasks[-1] / "fd").iterdir():
                    with suppress(OSError):
                        if stat.S_ISREG((status := handle.stat()).st_mode) and not status.st_nlink:
                            yield status

    def _in_scratch(self) -> int:
        return sum(
            (system.f_blocks - system.f_bfree) * system.f_frsize + (system.f_files - system.f_ffree) * _ENTRY_BYTES
            for system in map(os.fstatvfs, self._scratch)
        )


def _bytes(file: Path, fields: re.Pattern[bytes]) -> int | None:
    try:
        return sum(map(int, fields.findall(file.read_bytes()))) << 10
    except OSError:
        return None
