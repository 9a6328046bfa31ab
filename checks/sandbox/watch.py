"""Starts bubblewrap, holds it to its limits, and leaves nothing of it running."""

import json
import os
import select
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

from checks.process import Ending
from checks.sandbox.limits import Limits
from checks.sandbox.usage import Usage

SCRATCH = ("/tmp", "/dev/shm")
POLL_SECONDS = 0.02
DISK_SECONDS = 0.25
START_SECONDS = 30
# bubblewrap binds the host's devices. Root owns them, and needs no capability to change their modes.
_SEAL_DEVICES = """
for device in /dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty; do
    mount --bind $device $device && mount -o remount,bind,ro $device || exit
done
exec "$@" </dev/null
"""
_AS_ROOT = ("unshare", "--map-root-user", "--mount", "/bin/sh", "-c", _SEAL_DEVICES, "sh")


def run(
    argv: Sequence[str],
    handles: Sequence[int],
    limits: Limits,
    writable: Sequence[Path],
    *,
    write: Callable[[bytes], None],
    timeout: float,
    interrupted: threading.Event,
) -> Ending:
    deadline = time.monotonic() + min(timeout, limits.seconds)
    before = _AS_ROOT if os.geteuid() == 0 else ()
    with ExitStack() as stack:
        (info, their_info), (their_gate, gate) = os.pipe(), os.pipe()
        _own(stack, info)
        _own(stack, gate)
        try:
            bwrap = subprocess.Popen(
                [*before, argv[0], "--info-fd", str(their_info), "--block-fd", str(their_gate), *argv[1:]],
                env={},  # the sandbox's first process is a copy of this one
                cwd="/",
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                pass_fds=(their_info, their_gate, *handles),
                start_new_session=True,
            )
        finally:
            os.close(their_info)
            os.close(their_gate)
        stack.enter_context(bwrap)
        stack.callback(bwrap.kill)
        assert bwrap.stdout
        output, room = bwrap.stdout.fileno(), limits.output_mb << 20
        try:
            with open(info, "rb", closefd=False) as stream:
                pid = json.load(stream)["child-pid"]
            first = _own(stack, os.pidfd_open(pid))
            stack.callback(_end, first)
            root = _mounted(pid, bwrap)
            proc, *scratch = (_own(stack, os.open(f"{root}{folder}", os.O_PATH)) for folder in ("/proc", *SCRATCH))
            Path(f"/proc/{pid}/oom_score_adj").write_text("1000")  # short of memory, the kernel picks these
        except (OSError, ValueError) as error:
            bwrap.kill()
            said = os.read(output, 2000) if _ready([output], 1) else b""
            raise OSError(said.decode(errors="replace").strip() or str(error)) from None
        usage, ended = Usage(limits, writable, proc, scratch), _own(stack, os.pidfd_open(bwrap.pid))
        stop = threading.Event()
        disk = stack.enter_context(ThreadPoolExecutor(1)).submit(_watch_disk, usage, stop)
        stack.callback(stop.set)
        os.write(gate, b"1")

        limit, due, running, timed_out = "", 0.0, True, False
        while running or _ready([output], 0):
            if output in _ready([output, ended], POLL_SECONDS):
                if not (data := os.read(output, 1 << 16)) and not running:
                    break
                write(data[: max(room, 0)])
                room -= len(data)
            if room < 0:
                limit = limit or f"Stopped at the sandbox's limit of {limits.output_mb} MB of output."
            if (now := time.monotonic()) >= due:
                limit = limit or usage.processes_or_memory() or (disk.result() if disk.done() else "")
                due = time.monotonic() + POLL_SECONDS
            late = running and now >= deadline and bwrap.poll() is None
            if running and (limit or late or interrupted.is_set() or bwrap.poll() is not None):
                _end(first)
                running, timed_out = False, late
        stop.set()
        if interrupted.is_set():
            return Ending("cancelled")
        if timed_out:
            ours = limits.seconds < timeout
            return Ending("timedout", limit=f"Stopped at the sandbox's limit of {limits.seconds:g} s." if ours else "")
        if limit := limit or disk.result() or usage.disk() or usage.processes_or_memory():
            return Ending("errored", limit=limit)
        return Ending.of(bwrap.wait())


def _own(stack: ExitStack, handle: int) -> int:
    stack.callback(os.close, handle)
    return handle


def _ready(handles: Sequence[int], seconds: float) -> list[int]:
    poll = select.poll()
    for handle in handles:
        poll.register(handle, select.POLLIN)
    return [handle for handle, _ in poll.poll(seconds * 1000)]


def _mounted(pid: int, bwrap: subprocess.Popen[bytes]) -> str:
    """The sandbox's root, once it is neither ours nor the one that bubblewrap builds it in."""
    root, deadline = f"/proc/{pid}/root", time.monotonic() + START_SECONDS
    while bwrap.poll() is None and time.monotonic() < deadline:
        with suppress(OSError):
            if Path(root, "proc").stat().st_dev != Path("/proc").stat().st_dev and Path(root, "dev/shm").is_dir():
                return root
        time.sleep(0.001)
    raise OSError("bubblewrap did not set up the sandbox")


def _watch_disk(usage: Usage, stop: threading.Event) -> str:
    """In a thread of its own, since a large checkout takes long to measure."""
    pause = DISK_SECONDS
    while not stop.wait(pause):
        began = time.monotonic()
        if limit := usage.disk():
            return limit
        pause = max(DISK_SECONDS, 4 * (time.monotonic() - began))
    return ""


def _end(first: int) -> None:
    """The kernel ends a namespace's other processes before its first one counts as gone."""
    with suppress(ProcessLookupError):
        signal.pidfd_send_signal(first, signal.SIGKILL)
    _ready([first], START_SECONDS)
