"""The proxy that a sandbox's connections leave through: proxy.py, told which address to connect to.

`network` runs it as a process of its own, with the number of a listening socket and the operator's list as arguments.
"""

import os
import resource
import socket
import sys
import threading
import time
from ipaddress import ip_address
from urllib.parse import urlsplit

import psutil
from proxy.common.flag import FlagParser
from proxy.core.work import start_threaded_work
from proxy.http.exception import HttpRequestRejected
from proxy.http.parser import HttpParser
from proxy.http.proxy import HttpProxyBasePlugin

from checks.sandbox.addresses import Address, permitted

# The proxy works for the recipe but outside its limits, and buffers whatever the recipe does not read.
LIMITS = {resource.RLIMIT_DATA: 2 << 30, resource.RLIMIT_NOFILE: 1024}
IDLE_SECONDS = 300


class Filter(HttpProxyBasePlugin):
    """One for each connection. It resolves the name once, so the address that it judged is the one that is used."""

    address: Address

    def before_upstream_connection(self, request: HttpParser) -> HttpParser:
        host, port = (request.host or b"").decode(errors="replace").strip("[]"), request.port or 0
        found, own = _resolved(host, port), own_addresses(os.environ["OWN_URL"])
        usable = [each for each in found if permitted(host, port, each, allowed=sys.argv[2:], own=own)]
        if not usable:  # an unknown name gets the same answer, so that private names cannot be told from it
            raise HttpRequestRejected(status_code=403, reason=b"Not a public address, and not in sandbox.allow")
        self.address = min(usable, key=lambda each: each.version)  # containers often have no route for IPv6
        return request

    def resolve_dns(self, host: str, port: int) -> tuple[str, None]:
        return str(self.address), None

    def handle_client_request(self, request: HttpParser) -> HttpParser:
        # proxy.py would send a connection's next request to the same server, whichever one it names.
        request.add_header(b"Connection", b"close")
        return request


def _resolved(host: str, port: int = 0) -> list[Address]:
    try:
        return [ip_address(each[4][0]) for each in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]
    except (OSError, ValueError, OverflowError):
        return []


def own_addresses(url: str) -> set[Address]:
    """Those of this machine's interfaces, and those at which others reach it."""
    entries = (entry for interface in psutil.net_if_addrs().values() for entry in interface)
    own = {ip_address(e.address.partition("%")[0]) for e in entries if e.family in (socket.AF_INET, socket.AF_INET6)}
    return own.union(_resolved(host) if (host := urlsplit(url).hostname) else ())


def _end_with_parent() -> None:
    sys.stdin.read()
    os._exit(0)


def main() -> None:
    for kind, most in LIMITS.items():
        resource.setrlimit(kind, (most, most))
    threading.stack_size(1 << 19)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    options = ["--threaded", f"--timeout={IDLE_SECONDS}", "--log-level=CRITICAL", "--unix-socket-path=inherited"]
    flags = FlagParser.initialize(options, plugins=[Filter])
    listener = socket.socket(fileno=int(sys.argv[1]))
    while True:
        try:
            start_threaded_work(flags, listener.accept()[0], None)
        except (OSError, RuntimeError):  # at a limit, until a connection ends
            time.sleep(0.1)


if __name__ == "__main__":
    main()
