"""Copies of a SQLite database. Each is made beside its place and then moved there, so none is ever half written."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import URL, NullPool, create_engine
from sqlalchemy.exc import DBAPIError

from bot.store import migrations
from bot.store.database import BUSY_SECONDS, Database
from bot.store.tables import metadata, workers
from checks.errors import InputError

_JOURNALS = ("-wal", "-shm", "-journal")
_KEPT = set(metadata.tables) - {workers.name}


def file_of(database: Database, instead: str) -> Path:
    if not database.file:
        raise InputError(f"The database is PostgreSQL. Use its own {instead}.")
    return database.file


def back_up(database: Path, to: Path, *, force: bool) -> None:
    """Safe while the bot runs."""
    if not database.is_file():
        raise InputError(f"There is no database at {database}. Give the bot's --config or WHYRED_DATA_DIR.")
    if to.resolve() in _files(database.resolve()):
        raise InputError(f"{to} is the database itself. Name another file.")
    if to.exists() and not force:
        raise InputError(f"{to} exists. Name another file, or add --force to replace it.")
    with _copy(database, beside=to) as copy:
        copy.replace(to)


def restore(backup: Path, database: Path, *, force: bool) -> Path | None:
    """Nothing else may have the database open. Gives where the one that it replaces was put."""
    with _copy(backup, beside=database) as copy:
        _check(copy, backup)
        aside = None
        if _holds_data(database):
            if not force:
                raise InputError(f"{database} is not empty. Add --force to set it aside and restore the backup.")
            aside = database.with_name(f"{database.name}.before-{datetime.now(UTC):%Y%m%dT%H%M%S%f}")
            for old, new in zip(_files(database), _files(aside), strict=True):
                if old.exists():
                    old.rename(new)
        for journal in _files(database)[1:]:  # SQLite would replay it into the restored file
            journal.unlink(missing_ok=True)
        copy.replace(database)
    return aside


@contextmanager
def _copy(source: Path, beside: Path) -> Iterator[Path]:
    try:
        beside.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=beside.parent, prefix=".whyred-") as folder:
            copy = Path(folder, "copy")
            copy.touch(mode=0o600)
            with closing(_open(source)) as original, closing(sqlite3.connect(copy)) as duplicate:
                original.backup(duplicate)
                duplicate.execute("PRAGMA journal_mode = DELETE")  # one file, which a read-only disk can serve
            yield copy
    except (sqlite3.Error, DBAPIError, OSError) as error:
        raise InputError(f"{source} cannot be copied to {beside}: {getattr(error, 'orig', error)}.") from None


def _check(copy: Path, backup: Path) -> None:
    with create_engine(URL.create("sqlite", database=str(copy)), poolclass=NullPool).connect() as c:
        if c.exec_driver_sql("PRAGMA integrity_check(1)").scalar() != "ok":
            raise InputError(f"{backup} is damaged. Use an earlier backup.")
        if not migrations.revision(c):
            raise InputError(f"{backup} holds no whyred database. Give a file that `whyred backup` made.")


def _holds_data(database: Path) -> bool:
    """One that a bot has only started on holds none. One that cannot be read may."""
    if not database.exists():
        return False
    try:
        with closing(_open(database)) as c:
            present = {name for (name,) in c.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
            if not present >= _KEPT:
                return bool(present)
            return any(c.execute(f"SELECT 1 FROM {table} LIMIT 1").fetchone() for table in _KEPT)
    except sqlite3.Error:
        return True


def _open(file: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{file.resolve().as_uri()}?mode=ro", uri=True, timeout=BUSY_SECONDS)


def _files(database: Path) -> list[Path]:
    return [database.with_name(database.name + ending) for ending in ("", *_JOURNALS)]
