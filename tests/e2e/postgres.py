"""A real PostgreSQL server on loopback, in a scratch folder."""

import os
import pwd
import secrets
import shutil
import socket
import stat
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Postgres:
    def __init__(self, prefix, folder):
        self.prefix, self.folder, self.user = prefix, folder, {}
        self.port, self.password = free_port(), secrets.token_hex(12)
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            nobody = pwd.getpwnam("nobody")
            self.user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
            if not all(parent.stat().st_mode & stat.S_IXOTH for parent in prefix.parents):  # as under /root
                self.prefix = shutil.copytree(prefix, folder / "programs", symlinks=True)
        (folder / "password").write_text(self.password)
        login = ["--username=whyred", "--pwfile=password", "--auth=scram-sha-256"]
        self._run("initdb", "--pgdata=data", "--no-sync", "--encoding=UTF8", "--no-locale", *login)

    def start(self):
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories='' -c max_connections=200"
        self._run("pg_ctl", "start", "--pgdata=data", "--log=log", "-o", options)

    def stop(self):
        if (self.folder / "data/postmaster.pid").exists():
            self._run("pg_ctl", "stop", "--pgdata=data", "--mode=fast")

    def url(self, database):
        return f"postgresql://whyred:{self.password}@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        """The URL of an empty database."""
        name = f"test_{secrets.token_hex(6)}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def _run(self, program, *arguments):
        command = [self.prefix / "bin" / program, *arguments]
        environ = {"PATH": os.defpath, "LC_ALL": "C"}  # none of the user's PG* settings
        done = subprocess.run(command, cwd=self.folder, env=environ, capture_output=True, text=True, **self.user)
        log = self.folder / "log"
        assert done.returncode == 0, done.stderr + (log.read_text() if log.exists() else "")


@contextmanager
def running(prefix):
    """`prefix` is where PostgreSQL is installed. pytest's own scratch folders are closed to other users."""
    with tempfile.TemporaryDirectory(prefix="whyred-postgres-") as folder:
        server = Postgres(prefix, Path(folder))
        try:
            server.start()
            yield server
        finally:
            server.stop()
