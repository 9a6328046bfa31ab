"""One running bot for a SQLite file: a second would take the first one's jobs for its own, and run them again."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from bot.store.database import Database
from checks.errors import InputError


@contextmanager
def sole_use(database: Database) -> Iterator[None]:
    if database.file is None:
        yield
        return
    # SQLite's own file lock works on every platform, and ends with the process.
    with closing(sqlite3.connect(f"{database.file.resolve()}.lock", timeout=1)) as lock:
        try:
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            raise InputError(
                f"{database.file} is in use by another whyred process ({error}). "
                "Stop that one, or use PostgreSQL (WHYRED_DATABASE_URL) to run several."
            ) from error
        yield
