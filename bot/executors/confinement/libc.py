"""System calls that the standard library does not wrap."""

import ctypes
import os

PR_SET_CHILD_SUBREAPER = 36
PR_SET_NO_NEW_PRIVS = 38

_libc = ctypes.CDLL(None, use_errno=True)
_buffer = ctypes.create_string_buffer(4096)
_Vector = ctypes.c_size_t * 2  # struct iovec
_local_vector, _remote_vector = _Vector(ctypes.addressof(_buffer), len(_buffer)), _Vector()
_libc.process_vm_readv.argtypes = [ctypes.c_int, _Vector, ctypes.c_ulong, _Vector, ctypes.c_ulong, ctypes.c_ulong]


def call_kernel(number: int, *arguments: int | bytes) -> int:
    """Makes a system call, passing `bytes` by address. Raises OSError."""
    converted = [ctypes.c_long(argument) if isinstance(argument, int) else argument for argument in arguments]
    return _check_result(_libc.syscall(ctypes.c_long(number), *converted))


def enable_process_option(option: int) -> None:
    _check_result(_libc.prctl(option, *map(ctypes.c_ulong, (1, 0, 0, 0))))


def read_process_memory(pid: int, address: int, size: int) -> bytes:
    """Returns fewer than `size` bytes at the end of a mapping. It is not thread-safe. Raises OSError."""
    _remote_vector[:] = [address, min(size, len(_buffer))]
    byte_count = _check_result(_libc.process_vm_readv(pid, _local_vector, 1, _remote_vector, 1, 0))
    return ctypes.string_at(_buffer, byte_count)


def _check_result(result: int) -> int:
    if result < 0:
        error_number = ctypes.get_errno()
        raise OSError(error_number, os.strerror(error_number))
    return result
