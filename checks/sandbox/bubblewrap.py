"""A shell inside bubblewrap."""

import os
import shlex
import shutil
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import TYPE_CHECKING

from checks.process import Ending
from checks.sandbox import watch
from checks.sandbox.limits import Limits

if TYPE_CHECKING:
    from checks.sandbox.network import Network

_ISOLATION = "--unshare-all --unshare-user --disable-userns --cap-drop ALL --die-with-parent --new-session"
_SYSTEM = (
    "/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache", "/etc/ssl/certs",
    "/etc/passwd", "/etc/group", "/etc/os-release", "/etc/protocols", "/etc/services",
)  # fmt: skip
_PATH = "/usr/local/bin:/usr/bin:/bin"
_START = "/run/whyred-start"
_HOSTS = b"127.0.0.1 localhost sandbox\n::1 localhost\n"


@dataclass(frozen=True)
class Sandbox:
    """A `Shell` that sees the system's programs and these folders, each at its own path."""

    writable: Sequence[Path]
    readable: Sequence[Path] = ()
    limits: Limits = field(default_factory=Limits)
    network: "Network | None" = None

    def __call__(
        self,
        command: str,
        cwd: Path,
        environ: Mapping[str, str],
        *,
        write: Callable[[bytes], None],
        timeout: float,
        interrupted: threading.Event,
    ) -> Ending:
        if not (bwrap := shutil.which("bwrap")):
            raise OSError("bwrap is not on PATH")
        with ExitStack() as stack:
            opening = stack.enter_context(self.network.opened()) if self.network else None
            variables = {"PATH": _PATH, **environ, **(opening.environ if opening else {})}
            # Only the last program gets the variables, and by a file: anyone on the host can read a command line.
            line = shlex.join(["env", "-i", "--", *map("=".join, variables.items()), "/bin/bash", "-c", command])
            if "\0" in line:
                raise ValueError("embedded null byte")
            start, hosts = _holding(os.fsencode(f"exec {line}"), stack), _holding(_HOSTS, stack)
            argv = [
                bwrap, *_ISOLATION.split(), "--hostname", "sandbox", "--setenv", "PATH", _PATH,
                *self._mounts(), *(opening.options if opening else ()),
                "--ro-bind-data", str(start), _START, "--ro-bind-data", str(hosts), "/etc/hosts",
                "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", str(cwd), "--",
                *self._ceilings(), *(opening.prefix if opening else ()), "/bin/sh", _START,
            ]  # fmt: skip
            writable = [folder.resolve() for folder in self.writable]
            return watch.run(
                argv, [start, hosts], self.limits, writable, write=write, timeout=timeout, interrupted=interrupted
            )

    def _mounts(self) -> list[str]:
        options = ["--proc", "/proc", "--dev", "/dev"]
        for path in _SYSTEM:
            options += ["--ro-bind-try", path, path]
        for path in watch.SCRATCH:
            options += ["--size", str(min(self.limits.disk_mb, self.limits.memory_mb) + 1 << 20), "--tmpfs", path]
        binds = [("--bind", folder) for folder in self.writable] + [("--ro-bind", folder) for folder in self.readable]
        for option, folder in sorted(binds, key=lambda bind: len(bind[1].absolute().parts)):  # outer ones first
            options += [option, str(folder.absolute()), str(folder.absolute())]
        return options

    def _ceilings(self) -> list[str]:
        """The kernel's own stops. They lie above the limits, so that the watch sees which one was broken."""
        processes, size = 2 * self.limits.processes + 8, self.limits.disk_mb + 1 << 20
        return ["nice", "-n", "19", "prlimit", "--core=0", f"--nproc={processes}", f"--fsize={size}", "--"]


def _holding(data: bytes, stack: ExitStack) -> int:
    file = stack.enter_context(TemporaryFile())  # noqa: SIM115
    file.write(data)
    file.seek(0)
    return file.fileno()


def probe(network: "Network | None" = None) -> str | None:
    """Why no command can run in a sandbox here, and what to do about it."""
    if sys.platform != "linux":
        return "The sandbox needs Linux. Leave recipes to a worker on Linux."
    if not shutil.which("bwrap"):
        return "bubblewrap is not installed. Install the package `bubblewrap`, version 0.8 or later."
    if network and not shutil.which("socat"):
        return "socat is not installed, and the sandbox's network needs it. Install socat."
    said = bytearray()
    with TemporaryDirectory(prefix="whyred-") as name:
        sandbox = Sandbox([Path(name)], network=network)
        try:
            ending = sandbox("true", Path(name), {}, write=said.extend, timeout=30, interrupted=threading.Event())
        except OSError as error:
            cause = str(error)
        else:
            if ending.status == "passed":
                return None
            cause = said.decode(errors="replace").strip() or ending.limit or ending.status
    return (
        f"The sandbox does not start: {cause.rstrip('.')}. It needs bubblewrap 0.8 or later and user namespaces. "
        "In a container, set seccomp, apparmor and systempaths to `unconfined`, as the worker in compose.yaml does."
    )
