"""Suspends system calls that name a path or an address until a supervisor answers (see seccomp_unotify(2))."""

import ctypes
import errno
import fcntl
import os
import struct
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from bot.executors.confinement.libc import call_kernel, read_process_memory

# fmt: off
_X86_64_SYSCALLS = {
    "open": 2, "creat": 85, "openat": 257, "openat2": 437, "execve": 59, "execveat": 322,
    "mkdir": 83, "mkdirat": 258, "mknod": 133, "mknodat": 259, "rmdir": 84, "unlink": 87, "unlinkat": 263,
    "rename": 82, "renameat": 264, "renameat2": 316, "link": 86, "linkat": 265, "symlink": 88, "symlinkat": 266,
    "truncate": 76, "chmod": 90, "fchmodat": 268, "fchmodat2": 452, "chown": 92, "lchown": 94, "fchownat": 260,
    "utimensat": 280, "bind": 49, "listen": 50, "connect": 42, "sendto": 44, "sendmsg": 46, "sendmmsg": 307,
}
_AARCH64_SYSCALLS = {
    "openat": 56, "openat2": 437, "execve": 221, "execveat": 281, "mkdirat": 34, "mknodat": 33, "unlinkat": 35,
    "renameat": 38, "renameat2": 276, "linkat": 37, "symlinkat": 36, "truncate": 45, "fchmodat": 53,
    "fchmodat2": 452, "fchownat": 54, "utimensat": 88,
    "bind": 200, "listen": 201, "connect": 203, "sendto": 206, "sendmsg": 211, "sendmmsg": 269,
}
# fmt: on
_IO_URING_SETUP = 425


class _Architecture(NamedTuple):
    audit_id: int
    seccomp_syscall: int
    supervised_syscalls: dict[str, int]


_ARCHITECTURES = {
    "x86_64": _Architecture(0xC000003E, 317, _X86_64_SYSCALLS),
    "aarch64": _Architecture(0xC00000B7, 277, _AARCH64_SYSCALLS),
}

_LOAD, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x15, 0x06  # BPF opcodes
_NUMBER_OFFSET, _ARCHITECTURE_OFFSET, _FIFTH_ARGUMENT_OFFSET = 0, 4, 48  # in struct seccomp_data
_ALLOW, _NOTIFY, _FAIL_WITH_ERRNO = 0x7FFF0000, 0x7FC00000, 0x00050000
_SET_MODE_FILTER = 1
_SPECULATION_ALLOWED, _NEW_LISTENER, _WAIT_KILLABLE = 4, 8, 32
_RECEIVE, _SEND = 0xC0502100, 0xC0182101  # ioctl requests
_CONTINUE = 1
_NOTIFICATION = struct.Struct("=QIIiIQ6Q")
_RESPONSE = struct.Struct("=QqiI")


class Syscall(NamedTuple):
    name: str
    pid: int
    arguments: list[int]

    def read_memory(self, address: int, size: int) -> bytes:
        return read_process_memory(self.pid, address, size)


def install_filter() -> int:
    """Filters the calling thread and its future children, and returns the listener. Raises OSError."""
    architecture = _get_architecture()
    instructions = _build_filter(architecture)
    program = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *fields) for fields in instructions))
    header = struct.pack("HP", len(instructions), ctypes.addressof(program))
    flags = _SPECULATION_ALLOWED | _NEW_LISTENER | _WAIT_KILLABLE
    return call_kernel(architecture.seccomp_syscall, _SET_MODE_FILTER, flags, header)


def serve_notifications(listener: int, decide_syscall: Callable[[Syscall], int]) -> None:
    """Runs forever. `decide_syscall` returns the errno to fail a call with, or 0 to let it continue."""
    names = {number: name for name, number in _get_architecture().supervised_syscalls.items()}
    while True:
        with suppress(FileNotFoundError):  # the caller was killed or interrupted
            notification = fcntl.ioctl(listener, _RECEIVE, bytes(_NOTIFICATION.size))
            notification_id, pid, _, number, _, _, *arguments = _NOTIFICATION.unpack(notification)
            error_number = decide_syscall(Syscall(names[number], pid, arguments))
            flags = 0 if error_number else _CONTINUE
            fcntl.ioctl(listener, _SEND, _RESPONSE.pack(notification_id, 0, -error_number, flags))


def _get_architecture() -> _Architecture:
    machine = os.uname().machine
    if machine not in _ARCHITECTURES or struct.calcsize("P") != 8:
        raise OSError(errno.ENOSYS, f"{machine} is not supported")
    return _ARCHITECTURES[machine]


def _build_filter(architecture: _Architecture) -> list[tuple[int, int, int, int]]:
    """Each instruction is an opcode, the instructions to skip if true and if false, and an operand."""
    syscalls = dict(architecture.supervised_syscalls)
    sendto = syscalls.pop("sendto")
    instructions = [
        (_LOAD, 0, 0, _ARCHITECTURE_OFFSET),
        (_JUMP_IF_EQUAL, 1, 0, architecture.audit_id),
        (_RETURN, 0, 0, _ALLOW),
        (_LOAD, 0, 0, _NUMBER_OFFSET),
        # io_uring opens files and sockets without system calls. Its users fall back to those.
        (_JUMP_IF_EQUAL, 0, 1, _IO_URING_SETUP),
        (_RETURN, 0, 0, _FAIL_WITH_ERRNO | errno.ENOSYS),
    ]
    for number in syscalls.values():
        instructions += [(_JUMP_IF_EQUAL, 0, 1, number), (_RETURN, 0, 0, _NOTIFY)]
    return [
        *instructions,
        # send() is sendto() with a null address.
        (_JUMP_IF_EQUAL, 0, 3, sendto),
        (_LOAD, 0, 0, _FIFTH_ARGUMENT_OFFSET),
        (_JUMP_IF_EQUAL, 1, 0, 0),
        (_RETURN, 0, 0, _NOTIFY),
        (_RETURN, 0, 0, _ALLOW),
    ]
