"""Runs one command confined, supervises it, and writes its access log."""

import errno
import json
import os
import signal
import sys
import threading
from contextlib import suppress
from typing import NoReturn

from bot.executors.confinement import landlock, libc, network_supervisor, seccomp
from bot.executors.confinement.file_supervisor import FileSupervisor
from bot.executors.confinement.protocol import AccessLog, Policy, create_access_log


def main() -> NoReturn:
    """The arguments are the policy file, the log file, and the command."""
    policy_file, log_file, *command = sys.argv[1:]
    with open(policy_file, "rb") as file:
        launcher = _Launcher(json.load(file), command)
    exit_code = launcher.run_command()
    with open(log_file, "w") as output:
        json.dump(launcher.log, output)
    if exit_code < 0:
        if exit_code != -signal.SIGKILL:
            signal.signal(-exit_code, signal.SIG_DFL)
        os.kill(os.getpid(), -exit_code)
    os._exit(exit_code)


def _end_descendants() -> None:
    """Each process that is killed leaves its children to this one, the subreaper."""
    with suppress(ChildProcessError):
        while True:
            if os.waitpid(-1, os.WNOHANG)[0] == 0:
                for pid in _list_children():
                    os.kill(pid, signal.SIGKILL)
                os.wait()


def _list_children() -> list[int]:
    children = []
    for name in filter(str.isdecimal, os.listdir("/proc")):
        with suppress(OSError), open(f"/proc/{name}/stat", "rb") as file:
            if file.read().rpartition(b")")[2].split()[1] == b"%d" % os.getpid():
                children.append(int(name))
    return children


class _Launcher:
    def __init__(self, policy: Policy, command: list[str]) -> None:
        self.log: AccessLog = create_access_log()
        self._policy = policy
        self._command = command
        self._files = FileSupervisor(policy, self.log)
        self._network = network_supervisor.NetworkSupervisor(policy, self.log, self._files)
        self._listener: int | None = None
        self._child_pid = 0
        with open("/proc/self/environ", "rb") as file:  # unlike os.environ, free of Python's locale coercion
            entries = [entry.partition(b"=") for entry in file.read().split(b"\0") if entry]
        self._environ = {name: value for name, _, value in entries}

    def run_command(self) -> int:
        """Returns the exit code, or the negated number of the signal that ended the command."""
        # The command needs its supervisor while it handles SIGTERM.
        signal.signal(signal.SIGTERM, lambda *_: None)
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        # Yama lets a process read the memory of its descendants only, so daemons must remain descendants.
        libc.enable_process_option(libc.PR_SET_CHILD_SUBREAPER)
        # Both restrictions apply to one thread, so the other threads stay free to supervise.
        starter = threading.Thread(target=self._start_confined_child)
        starter.start()
        starter.join()
        if self._listener is not None:
            threading.Thread(target=self._supervise_syscalls, args=[self._listener], daemon=True).start()
        while True:
            pid, status = os.wait()
            if pid == self._child_pid:
                _end_descendants()
                self._network.record_closed_ports()
                return os.waitstatus_to_exitcode(status)

    def _start_confined_child(self) -> None:
        mechanism = "Landlock"
        try:
            libc.enable_process_option(libc.PR_SET_NO_NEW_PRIVS)
            landlock.restrict_file_access(self._policy["paths"])
            mechanism = "seccomp"
            self._listener = seccomp.install_filter()
        except OSError as error:
            self.log["unconfined_reason"] = f"{mechanism}: {error.strerror}"
        self._child_pid = os.fork()
        if self._child_pid == 0:
            try:
                os.execve(self._command[0], self._command, self._environ)
            finally:
                os._exit(127)

    def _supervise_syscalls(self, listener: int) -> None:
        try:
            seccomp.serve_notifications(listener, self._decide_syscall)
        finally:
            # Without a listener, supervised calls fail instead of blocking until the timeout.
            self.log["unconfined_reason"] = "the supervisor failed"
            os.close(listener)

    def _decide_syscall(self, syscall: seccomp.Syscall) -> int:
        is_network = syscall.name in network_supervisor.SYSCALLS
        try:
            if is_network:
                return self._network.decide_syscall(syscall)
            return self._files.decide_syscall(syscall)
        except (OSError, RecursionError) as error:
            if getattr(error, "errno", None) in (errno.EPERM, errno.EACCES, errno.ENOSYS):
                self.log["unconfined_reason"] = "one of its processes cannot be inspected"
            # Otherwise the process is gone, or its arguments are invalid. Landlock covers files, but not sockets.
            return errno.EACCES if is_network else 0
