"""Runs one shell command, and ends everything that it started when time is up or the user interrupts."""

import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TYPE_CHECKING, Protocol
from uuid import uuid4

from checks.report import Status

if TYPE_CHECKING:
    import psutil

POLL_SECONDS = 0.05
GRACE_SECONDS = 2.0
LAST_OUTPUT_SECONDS = 1.0


@dataclass(frozen=True)
class Ending:
    """How a command ended. There is no exit code after a signal. `limit` says which of a sandbox's it broke."""

    status: Status
    exit_code: int | None = None
    signal: int | None = None
    limit: str = ""

    @classmethod
    def of(cls, code: int) -> "Ending":
        return cls("failed", signal=-code) if code < 0 else cls("failed" if code else "passed", code)


class Shell(Protocol):
    """What runs a command line: `run`, or a sandbox."""

    def __call__(
        self,
        command: str,
        cwd: Path,
        environ: Mapping[str, str],
        *,
        write: Callable[[bytes], None],
        timeout: float,
        interrupted: threading.Event,
    ) -> Ending: ...


@contextmanager
def interruption(event: threading.Event | None = None) -> Iterator[threading.Event]:
    """An event that Ctrl-C, SIGTERM and a closed terminal set, in place of what they usually do."""
    interrupted = event or threading.Event()
    names = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK") if threading.current_thread() is threading.main_thread() else ()
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    previous = {
        number: signal.signal(number, lambda *_: interrupted.set())
        for number in numbers
        if number == signal.SIGINT or signal.getsignal(number) != signal.SIG_IGN  # nohup ignores SIGHUP
    }
    try:
        yield interrupted
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def run(
    command: str,
    cwd: Path,
    environ: Mapping[str, str],
    *,
    write: Callable[[bytes], None],
    timeout: float,
    interrupted: threading.Event,
    sweep: bool = False,
    launcher: Sequence[str] = (),
) -> Ending:
    """Gives `write` both output streams as they come. Raises OSError or ValueError if nothing can be started.

    With `sweep`, a command that exits leaves nothing running either. `launcher` is a program, with its arguments,
    that receives the shell's command line and runs it.
    """
    mark = f"PROCESS_TREE_{uuid4().hex.upper()}"
    bash = _bash()
    # A pipe, not a file: `echo > /dev/stderr` would truncate a file.
    shell = subprocess.Popen(
        [*launcher, bash or "/bin/sh", "-c", command] if bash or launcher else command,
        shell=not (bash or launcher),
        cwd=cwd,
        env={**environ, mark: "1"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        bufsize=0,
        start_new_session=True,
    )
    reader = threading.Thread(target=_copy, args=(shell.stdout, write), daemon=True)
    reader.start()
    ending = _wait(shell, time.monotonic() + timeout, interrupted)
    if sweep or ending.status in ("timedout", "cancelled"):
        _end_tree(shell, mark)
    reader.join(LAST_OUTPUT_SECONDS)  # a server left in the background holds the pipe open for good
    return ending


def _bash() -> str | None:
    if sys.platform != "win32":
        return shutil.which("bash")
    # The bash on a Windows PATH is often WSL's, which is another machine. Git brings one that is not.
    folders = Path(shutil.which("git") or "").parents[:3]
    return next((str(bash) for folder in folders if (bash := folder / "bin" / "bash.exe").is_file()), None)


def _copy(pipe: IO[bytes], write: Callable[[bytes], None]) -> None:
    with pipe:
        while data := pipe.read(1 << 16):
            write(data)


def _wait(shell: subprocess.Popen[bytes], deadline: float, interrupted: threading.Event) -> Ending:
    while True:
        with suppress(subprocess.TimeoutExpired):
            shell.wait(POLL_SECONDS)
        code = shell.returncode
        if interrupted.is_set():
            return Ending("cancelled")
        if code is not None:
            return Ending.of(code)
        if time.monotonic() >= deadline:
            return Ending("timedout")


def _end_tree(shell: subprocess.Popen[bytes], mark: str) -> None:
    """Asks first, so that tools can clean up. Then kills, and looks again for whatever was started meanwhile."""
    import psutil

    tree = _tree(shell.pid, mark, [])
    for end in (psutil.Process.terminate, psutil.Process.kill, psutil.Process.kill):
        for process in tree:
            with suppress(psutil.Error):
                end(process)
        deadline = time.monotonic() + GRACE_SECONDS
        while any(map(_alive, tree)) and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)
        if not (tree := _tree(shell.pid, mark, tree)):
            break
    shell.poll()


def _tree(leader: int, mark: str, known: list["psutil.Process"]) -> list["psutil.Process"]:
    """A process can leave its parent, its session or its environment behind, so all three are looked at."""
    import psutil

    tree = set(known)
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            session = process.pid if sys.platform == "win32" else os.getsid(process.pid)
            if session == leader or mark in process.environ():
                tree.add(process)
    descendants: set[psutil.Process] = set()
    for process in tree:
        with suppress(psutil.Error):
            if process not in descendants:
                descendants.update(process.children(recursive=True))
    # Oldest first: a shell that outlived its child would go on to its next command.
    return sorted(filter(_alive, tree | descendants), key=lambda process: (process.create_time(), process.pid))


def _alive(process: "psutil.Process") -> bool:
    import psutil

    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
