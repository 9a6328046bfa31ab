"""Usage: block_syscall.py landlock|seccomp COMMAND... Runs COMMAND as on a kernel that lacks the feature."""

import ctypes
import errno
import os
import struct
import sys

SYSCALLS = {"landlock": 444, "seccomp": {"x86_64": 317, "aarch64": 277}[os.uname().machine]}
PR_SET_NO_NEW_PRIVS, PR_SET_SECCOMP, SECCOMP_MODE_FILTER = 38, 22, 2

instructions = [
    (0x20, 0, 0, 0),  # load the system call's number
    (0x15, 0, 1, SYSCALLS[sys.argv[1]]),
    (0x06, 0, 0, 0x00050000 | errno.ENOSYS),
    (0x06, 0, 0, 0x7FFF0000),  # allow
]
program = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *fields) for fields in instructions))
header = struct.pack("HP", len(instructions), ctypes.addressof(program))
libc = ctypes.CDLL(None)
assert libc.prctl(PR_SET_NO_NEW_PRIVS, *map(ctypes.c_ulong, (1, 0, 0, 0))) == 0
assert libc.prctl(PR_SET_SECCOMP, ctypes.c_ulong(SECCOMP_MODE_FILTER), header) == 0
os.execvp(sys.argv[2], sys.argv[2:])
