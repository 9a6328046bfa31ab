"""The bot's database: SQLite for one process, PostgreSQL for several."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from hashlib import sha256
from pathlib import Path
from zlib import crc32

from sqlalchemy import Connection, create_engine, event, func, make_url, select
from sqlalchemy.exc import DBAPIError, OperationalError

from checks.errors import InputError

BUSY_SECONDS = 30
CONNECT_SECONDS = 5


class Database:
    def __init__(self, url: str) -> None:
        address = make_url(url)
        sqlite = address.get_backend_name() == "sqlite"
        self.file = Path(address.database or "") if sqlite else None
        self.engine = create_engine(
            address,
            connect_args={"timeout": BUSY_SECONDS} if sqlite else {"connect_timeout": CONNECT_SECONDS},
            pool_pre_ping=not sqlite,
            max_overflow=25,
            hide_parameters=True,  # errors are logged
        )
        self._writer = threading.Lock()  # SQLite's own wait is a sleep, which can starve a thread for a second
        self._claims: dict[str, object] = {}
        if sqlite:
            event.listen(self.engine, "connect", _configure)

    def migrate(self) -> None:
        """Brings the tables up to date. Processes that start together take turns."""
        from bot.store import migrations  # Alembic is slow to import, and `whyred digest` may have no database

        try:
            if self.file:
                self._create(self.file)
            with self.write() as c:
                lock(c, "migrations")
                migrations.upgrade(c)
        except (DBAPIError, OSError) as error:
            cause = str(getattr(error, "orig", error)).partition("\n")[0]
            where = self.file or self.engine.url.set(query={})  # prints without its password
            raise InputError(
                f"The database {where} cannot be used: {cause}. Check WHYRED_DATABASE_URL and WHYRED_DATA_DIR."
            ) from None

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """One transaction, which is on the disk when the block ends."""
        if not self.file:
            with self.engine.begin() as c:
                yield c
            return
        with self._writer, self.engine.begin() as c:
            c.exec_driver_sql("BEGIN IMMEDIATE")  # one that began by reading could not wait for another process
            yield c

    def read(self) -> AbstractContextManager[Connection]:
        return self.engine.connect()

    @contextmanager
    def claim(self, name: str) -> Iterator[bool]:
        """Whether nobody else holds this name. It is held until the block ends, or the process does."""
        if not self.file:
            with self.read() as c:
                number = int.from_bytes(sha256(name.encode(errors="replace")).digest()[:8], signed=True)
                yield bool(c.scalar(select(func.pg_try_advisory_xact_lock(number))))
            return
        ours = self._claims.setdefault(name, mark := object()) is mark
        try:
            yield ours
        finally:
            if ours:
                del self._claims[name]

    def _create(self, file: Path) -> None:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not file.exists():  # closing a file drops every lock that this process holds on it
            file.touch(mode=0o600)
        deadline = time.monotonic() + BUSY_SECONDS
        while True:
            try:
                with self.read() as c:
                    c.exec_driver_sql("PRAGMA journal_mode = WAL")
                return
            except OperationalError as error:  # this one statement does not wait for a lock by itself
                if "locked" not in str(error.orig) or time.monotonic() > deadline:
                    raise
                time.sleep(0.05)


def lock(c: Connection, name: str) -> None:
    """Waits for other transactions that took this name. On SQLite, a writer is alone already."""
    if c.dialect.name == "postgresql":
        c.execute(select(func.pg_advisory_xact_lock(crc32(f"whyred {name}".encode(errors="replace")))))


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("PRAGMA foreign_keys = ON")
