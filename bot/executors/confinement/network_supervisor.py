"""Decides and records the system calls that name a socket address. A rerun may reach only its own sockets."""

import errno
import os
import socket
import struct
from contextlib import suppress

from bot.executors.confinement.file_supervisor import FileSupervisor, resolve_path
from bot.executors.confinement.package_managers import is_package_manager
from bot.executors.confinement.protocol import AccessLog, Policy
from bot.executors.confinement.seccomp import Syscall

SYSCALLS = frozenset({"bind", "listen", "connect", "sendto", "sendmsg", "sendmmsg"})

_DNS_PORT, _HTTPS_PORT = 53, 443
_FIRST_EPHEMERAL_PORT = 32768
_CONVENTIONALLY_CLOSED_PORTS = (0, 1, 9)  # tests of error handling connect to these
_MAX_ADDRESS_SIZE = 128
_LISTENING = "0A"  # the state column of /proc/net/tcp
# The C library uses these for name lookups and logging.
_SYSTEM_SOCKETS = ("/run/nscd/", "/var/run/nscd/", "/run/systemd/", "/var/lib/sss/", "/dev/log", "/run/dbus/")


class NetworkSupervisor:
    def __init__(self, policy: Policy, log: AccessLog, files: FileSupervisor) -> None:
        self._access = policy["network"]
        self._log = log
        self._files = files
        self._own_inodes: set[str] = set()
        self._own_ports: set[int] = set()
        self._own_abstract_names: set[str] = set()
        self._closed_ports: set[int] = set()

    def decide_syscall(self, syscall: Syscall) -> int:
        """Returns an errno, or 0 to let the call continue."""
        if self._access == "services":
            return 0
        if syscall.name in ("bind", "listen"):
            self._own_inodes.add(os.readlink(_get_socket_path(syscall)))
        address = _read_address(syscall)
        family = int.from_bytes(address[:2], "little")
        if family == socket.AF_UNIX:
            return self._decide_unix_address(syscall, os.fsdecode(address[2:]))
        if family == socket.AF_INET and len(address) >= 8:
            host = socket.inet_ntop(family, address[4:8])
        elif family == socket.AF_INET6 and len(address) >= 24:
            host = socket.inet_ntop(family, address[8:24])
        else:
            return 0
        port = int.from_bytes(address[2:4], "big")
        if syscall.name == "bind":
            return self._decide_bind(port)
        return self._decide_connection(syscall, host, port)

    def record_closed_ports(self) -> None:
        """Omits the ports that the run opened later, since tests poll for the servers that they start."""
        for port in sorted(self._closed_ports - self._own_ports):
            if port < _FIRST_EPHEMERAL_PORT and port not in _CONVENTIONALLY_CLOSED_PORTS:
                self._log["closed_ports"].append(port)

    def _decide_bind(self, port: int) -> int:
        if port and not self._own_inodes.issuperset(_find_bound_sockets(port)):
            self._log["denied_services"].append(f"localhost:{port}")
            return errno.EADDRINUSE
        self._own_ports.add(port)
        return 0

    def _decide_connection(self, syscall: Syscall, host: str, port: int) -> int:
        is_local = _is_local_host(host)
        if port in (0, _DNS_PORT) or (is_local and port in self._own_ports):
            return 0
        if is_package_manager(syscall.pid) or (self._access == "downloads" and port == _HTTPS_PORT and not is_local):
            return 0
        if not is_local and port == _HTTPS_PORT and _is_udp(syscall):
            return errno.ENETUNREACH  # browsers probe for IPv6 and QUIC this way, and then use TCP
        if not is_local:
            return self._deny_address(f"[{host}]:{port}" if ":" in host else f"{host}:{port}")
        sockets = _find_bound_sockets(port)
        if not sockets:
            self._closed_ports.add(port)
            if syscall.name != "connect":
                return 0
            return errno.ECONNREFUSED  # answered here, because NAT can forward a port that has no socket
        if not self._own_inodes.issuperset(sockets):
            return self._deny_address(f"localhost:{port}")
        self._own_ports.add(port)
        return 0

    def _decide_unix_address(self, syscall: Syscall, name: str) -> int:
        if not name or name.startswith("\0"):
            if syscall.name == "bind":
                self._own_abstract_names.add(name)
            if name in self._own_abstract_names:
                return 0
            return self._deny_address("@" + name.strip("\0"))
        name = name.partition("\0")[0]
        if name.startswith(_SYSTEM_SOCKETS):
            return 0
        path, _ = resolve_path(os.path.join(f"/proc/{syscall.pid}/cwd", name))
        if self._files.get_access(path) == "write":
            return 0
        return self._deny_address(path)

    def _deny_address(self, address: str) -> int:
        self._log["denied_services"].append(address)
        return errno.EACCES


def _read_address(syscall: Syscall) -> bytes:
    """Returns the call's struct sockaddr, or nothing if it has none."""
    if syscall.name == "listen":
        return b""
    if syscall.name in ("bind", "connect"):
        pointer, size = syscall.arguments[1:3]
    elif syscall.name == "sendto":
        pointer, size = syscall.arguments[4:6]
    else:
        pointer, size = struct.unpack("=QI", syscall.read_memory(syscall.arguments[1], 12))
    if not pointer:
        return b""
    return syscall.read_memory(pointer, min(size & 0xFFFFFFFF, _MAX_ADDRESS_SIZE))


def _get_socket_path(syscall: Syscall) -> str:
    return f"/proc/{syscall.pid}/fd/{syscall.arguments[0] & 0xFFFFFFFF}"


def _is_udp(syscall: Syscall) -> bool:
    return os.getxattr(_get_socket_path(syscall), "system.sockprotoname").startswith(b"UDP")


def _is_local_host(host: str) -> bool:
    """Only an address of this machine can be bound."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        with socket.socket(family, socket.SOCK_DGRAM) as probe:
            probe.bind((host, 0))
    except OSError:
        return host in ("::", "::1")  # IPv6 may be disabled
    return True


def _find_bound_sockets(port: int) -> list[str]:
    """Returns the listening TCP sockets and the UDP sockets on `port`, named as in /proc/PID/fd."""
    suffix = f":{port:04X}"
    sockets = []
    for table in ("tcp", "tcp6", "udp", "udp6"):
        with suppress(FileNotFoundError), open(f"/proc/net/{table}") as file:
            for row in file:
                columns = row.split()
                if columns[1].endswith(suffix) and (columns[3] == _LISTENING or table.startswith("udp")):
                    sockets.append(f"socket:[{columns[9]}]")
    return sockets
