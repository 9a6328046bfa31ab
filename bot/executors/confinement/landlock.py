"""Restricts the calling thread's file access with Landlock."""

import errno
import os
import stat
import struct
from collections.abc import Mapping

from bot.executors.confinement.libc import call_kernel
from bot.executors.confinement.protocol import FileAccess

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_QUERY_ABI_VERSION = 1
_RULE_PATH_BENEATH = 1

_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIRECTORY = 1, 2, 4, 8
_TRUNCATE = 1 << 14  # from ABI 3
_ALL_RIGHTS_OF_ABI_2 = _TRUNCATE - 1
_FILE_RIGHTS = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE


def restrict_file_access(paths: Mapping[str, FileAccess]) -> None:
    """Raises OSError if Landlock is unavailable.

    Its rules only grant access, so "none" below a readable directory, like "cache", is left to the supervisor.
    """
    abi_version = call_kernel(_CREATE_RULESET, 0, 0, _QUERY_ABI_VERSION)
    if abi_version < 2:  # ABI 1 refuses every rename between directories
        raise OSError(errno.ENOSYS, "Linux 5.19 or newer is required")
    all_rights = _ALL_RIGHTS_OF_ABI_2
    if abi_version > 2:
        all_rights |= _TRUNCATE
    ruleset = call_kernel(_CREATE_RULESET, struct.pack("Q", all_rights), 8, 0)
    _add_rule(ruleset, "/", _READ_DIRECTORY)
    for path, access in paths.items():
        if access == "read":
            _add_rule(ruleset, path, _EXECUTE | _READ_FILE)
        elif access != "none":
            _add_rule(ruleset, path, all_rights)
    call_kernel(_RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


def _add_rule(ruleset: int, path: str, rights: int) -> None:
    try:
        descriptor = os.open(path, os.O_PATH)
    except OSError:
        return
    if not stat.S_ISDIR(os.fstat(descriptor).st_mode):
        rights &= _FILE_RIGHTS
    call_kernel(_ADD_RULE, ruleset, _RULE_PATH_BENEATH, struct.pack("=Qi", rights, descriptor), 0)
    os.close(descriptor)
