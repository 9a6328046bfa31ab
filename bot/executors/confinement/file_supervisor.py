"""Decides and records the system calls that name a path."""

import ctypes
import errno
import os
import re
import stat
import struct
from typing import Literal, NamedTuple

from bot.executors.confinement.package_managers import is_package_manager
from bot.executors.confinement.protocol import AccessLog, FileAccess, Policy
from bot.executors.confinement.seccomp import Syscall

_AT_FDCWD = -100
_USUAL_PATH_SIZE, _PATH_MAX = 256, 4096
_WRITE_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
# These would resolve to the supervisor's own descriptors, so Landlock alone decides them.
_PROCESS_PATHS = ("/proc/", "/dev/fd/", "/dev/stdin", "/dev/stdout", "/dev/stderr")
# Runtimes write these as an optimization, and behave the same if they cannot.
_OPTIONAL_WRITE = re.compile(r"/__pycache__(/|$)|/hsperfdata_|^/var/cache/fontconfig|^/sys/")

# "create" and "remove" act on a directory entry, so they do not follow a final symbolic link.
_Operation = Literal["read", "write", "create", "remove"]


class _PathArgument(NamedTuple):
    operation: _Operation
    path_index: int
    directory_index: int | None = None


_PATH_ARGUMENTS = {
    name: arguments
    for names, arguments in [
        ("open execve", [_PathArgument("read", 0)]),
        ("openat openat2 execveat", [_PathArgument("read", 1, 0)]),
        ("creat truncate chmod chown", [_PathArgument("write", 0)]),
        ("fchmodat fchmodat2 fchownat utimensat", [_PathArgument("write", 1, 0)]),
        ("mkdir mknod", [_PathArgument("create", 0)]),
        ("mkdirat mknodat", [_PathArgument("create", 1, 0)]),
        ("rmdir unlink lchown", [_PathArgument("remove", 0)]),
        ("unlinkat", [_PathArgument("remove", 1, 0)]),
        ("rename", [_PathArgument("remove", 0), _PathArgument("remove", 1)]),
        ("renameat renameat2", [_PathArgument("remove", 1, 0), _PathArgument("remove", 3, 2)]),
        ("link", [_PathArgument("read", 0), _PathArgument("create", 1)]),
        ("linkat", [_PathArgument("read", 1, 0), _PathArgument("create", 3, 2)]),
        ("symlink", [_PathArgument("create", 1)]),
        ("symlinkat", [_PathArgument("create", 2, 1)]),
    ]
    for name in names.split()
}
_OPEN_FLAGS_INDEX = {"open": 1, "openat": 2}
_NOFOLLOW_FLAG_INDEX = {"fchmodat2": 3, "fchownat": 4, "utimensat": 3}
_AT_SYMLINK_NOFOLLOW = 0x100


class FileSupervisor:
    def __init__(self, policy: Policy, log: AccessLog) -> None:
        self._rules = policy["paths"]
        self._log = log
        self._read_only_directories: dict[str, bool] = {}
        # Tools list these while they search upward for configuration.
        writable_paths = [path for path, access in self._rules.items() if access == "write"]
        self._ancestors = {path[:end] or "/" for path in writable_paths for end in range(len(path)) if path[end] == "/"}

    def decide_syscall(self, syscall: Syscall) -> int:
        """Returns an errno, or 0 to let the call continue."""
        flags = _get_open_flags(syscall)
        if flags & os.O_PATH:
            return 0
        for argument in _PATH_ARGUMENTS[syscall.name]:
            path = _read_path(syscall, argument)
            if path and not self._is_allowed(syscall.pid, path, _get_operation(syscall, argument, flags), flags):
                return errno.EACCES
        return 0

    def get_access(self, path: str) -> FileAccess:
        while path:
            if path in self._rules:
                return self._rules[path]
            path = path.rpartition("/")[0]
        return "none"

    def _is_in_read_only_directory(self, path: str) -> bool:
        """Most calls read a toolchain's file by its canonical path. The run cannot change what these resolve to."""
        directory, _, name = path.rpartition("/")
        if directory not in self._read_only_directories:
            is_read_only = self.get_access(directory) in ("read", "cache")
            self._read_only_directories[directory] = is_read_only and resolve_path(directory) == (directory, True)
        if not self._read_only_directories[directory] or name in ("", ".", "..") or path in self._rules:
            return False
        try:
            return not stat.S_ISLNK(os.lstat(path).st_mode)
        except OSError:
            return False

    def _is_allowed(self, pid: int, path: str, operation: _Operation, flags: int) -> bool:
        if operation == "read" and self._is_in_read_only_directory(path):
            self._log["read_paths"].append(path)
            return True
        path, exists = resolve_path(path, follow_symlink=operation in ("read", "write"))
        if operation == "create" and exists:
            return True  # it fails with EEXIST, which `mkdir -p` relies on
        access = self.get_access(path)
        if operation == "read":
            allowed = access != "none" or not exists or path in self._ancestors
        else:
            allowed = access == "write" or (access == "cache" and is_package_manager(pid))
        if not allowed:
            if operation == "read" or not _OPTIONAL_WRITE.search(path):
                self._log["denied_paths"].append(path)
            return False
        uses_content = operation == "read" or (flags and not flags & (os.O_TRUNC | os.O_EXCL))
        if uses_content and exists:
            self._log["read_paths"].append(path)
        elif uses_content and access in ("none", "write"):
            self._log["missing_paths"].append(path)
        return True


def resolve_path(path: str, *, follow_symlink: bool = True) -> tuple[str, bool]:
    """Returns the canonical path, and whether it exists. It is several times faster than os.path.realpath."""
    try:
        descriptor = os.open(path, os.O_PATH if follow_symlink else os.O_PATH | os.O_NOFOLLOW)
    except OSError:
        if follow_symlink and os.path.islink(path):
            return os.path.realpath(path), False
        directory, name = os.path.split(path.rstrip("/"))
        return os.path.normpath(os.path.join(resolve_path(directory)[0], name)), False
    try:
        return os.readlink(f"/proc/self/fd/{descriptor}"), True
    finally:
        os.close(descriptor)


def _get_open_flags(syscall: Syscall) -> int:
    if syscall.name == "openat2":
        flags: int = struct.unpack("Q", syscall.read_memory(syscall.arguments[2], 8))[0]
        return flags
    if syscall.name in _OPEN_FLAGS_INDEX:
        return syscall.arguments[_OPEN_FLAGS_INDEX[syscall.name]] & 0xFFFFFFFF
    return 0


def _get_operation(syscall: Syscall, argument: _PathArgument, open_flags: int) -> _Operation:
    if open_flags & _WRITE_FLAGS:
        return "write"
    flag_index = _NOFOLLOW_FLAG_INDEX.get(syscall.name)
    if flag_index and syscall.arguments[flag_index] & _AT_SYMLINK_NOFOLLOW:
        return "remove"
    return argument.operation


def _read_path(syscall: Syscall, argument: _PathArgument) -> str | None:
    """Returns the path as the supervisor can open it, or None if the call acts on an open descriptor."""
    address = syscall.arguments[argument.path_index]
    if not address:
        return None
    raw_path, terminator, _ = syscall.read_memory(address, _USUAL_PATH_SIZE).partition(b"\0")
    if not terminator:
        raw_path = syscall.read_memory(address, _PATH_MAX).partition(b"\0")[0]
    path = os.fsdecode(raw_path)
    if not path or path.startswith(_PROCESS_PATHS):
        return None
    if path.startswith("/"):
        return path
    directory = _AT_FDCWD
    if argument.directory_index is not None:
        directory = ctypes.c_int(syscall.arguments[argument.directory_index]).value
    if directory == _AT_FDCWD:
        return f"/proc/{syscall.pid}/cwd/{path}"
    return f"/proc/{syscall.pid}/fd/{directory}/{path}"
