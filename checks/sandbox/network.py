"""A sandbox's only way out: socat carries a port inside it, over a Unix socket, to a filtering proxy outside."""

import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from checks.sandbox.addresses import endpoint

PORT = 18473  # on the sandbox's own loopback, where a project's tests are unlikely to want it
SOCKET = "/run/whyred-proxy.sock"
LOOPBACK = ("localhost", "127.0.0.1", "::1")
# $0 is socat, and the rest is the command, which starts once the port is listened on.
BRIDGE = f"""
"$0" -V >/dev/null || exit
bridge=$("$0" TCP4-LISTEN:{PORT},bind=127.0.0.1,fork,backlog=256 UNIX-CONNECT:{SOCKET} >/dev/null 2>&1 & echo $!)
until grep -q ':{PORT:04X} 00000000:0000 0A' /proc/net/tcp; do kill -0 "$bridge" || exit; sleep 0.01; done
exec "$@"
"""


@dataclass(frozen=True)
class Opening:
    options: list[str]  # for bwrap
    environ: dict[str, str]
    prefix: list[str]  # goes before the command, inside the sandbox


@dataclass(frozen=True)
class Network:
    """Public addresses other than this machine's, and the hosts or addresses in `allowed`, each HOST or HOST:PORT."""

    allowed: Sequence[str] = ()
    own_url: str | None = None  # behind NAT, this machine's public address is on none of its interfaces

    @contextmanager
    def opened(self) -> Iterator[Opening]:
        """Raises OSError if socat is missing or the list cannot be read."""
        if not (found := shutil.which("socat")):
            raise OSError("socat is not on PATH, and the sandbox's network needs it. Install socat")
        socat, environ = Path(found).resolve(), self._environ()
        libraries = str(socat.parent.parent / "lib")  # for one that is installed outside /usr
        with tempfile.TemporaryDirectory(prefix="whyred-") as folder, self._proxy(Path(folder)) as path:
            options = ["--ro-bind", str(path), SOCKET, "--ro-bind", str(socat), str(socat)]
            options += ["--ro-bind-try", libraries, libraries]
            yield Opening(options, environ, ["/bin/sh", "-c", BRIDGE, str(socat)])

    def _environ(self) -> dict[str, str]:
        """Loopback means the sandbox's own, except by a name that the operator lists."""
        try:
            listed = {endpoint(each)[0] for each in self.allowed}
        except ValueError as error:
            raise OSError(f"sandbox.allow {error}") from None
        url, direct = f"http://127.0.0.1:{PORT}", ",".join(name for name in LOOPBACK if name not in listed)
        lower = {"http_proxy": url, "https_proxy": url, "no_proxy": direct}
        return lower | {name.upper(): value for name, value in lower.items()}

    @contextmanager
    def _proxy(self, folder: Path) -> Iterator[Path]:
        """The socket listens before the proxy has started, so nothing waits for that."""
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(str(path := folder / "proxy"))
            listener.listen(256)
            command = [sys.executable, "-m", "checks.sandbox.gateway", str(listener.fileno()), *self.allowed]
            proxy = subprocess.Popen(
                command,
                cwd=Path(__file__).parents[2],
                env={"HOME": str(folder), "OWN_URL": self.own_url or ""},
                stdin=subprocess.PIPE,
                pass_fds=[listener.fileno()],
                start_new_session=True,
            )
        with proxy:
            try:
                yield path
            finally:
                proxy.kill()
