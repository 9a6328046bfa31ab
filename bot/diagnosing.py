"""Tests what the bot needs, for `whyred doctor` and the page of connections. It changes nothing."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from sqlalchemy.exc import DBAPIError

from bot.board.diagnosis import diagnose as diagnose_board
from bot.errors import ProviderError
from bot.providers import HOSTS, connect_host, connect_tracker, destination
from bot.providers.connection import Connection
from bot.providers.host import Diagnosis
from bot.settings import Settings
from bot.store import migrations
from bot.store.database import Database
from checks.errors import InputError
from checks.sandbox import probe
from checks.sandbox.network import Network
from checks.text.redact import Redact, redactor

LEAST_FREE_MIB = 500


def parts(settings: Settings, database: Database | None = None) -> dict[str, Iterator[Diagnosis]]:
    """Each part is tested as it is read."""
    found = {
        "settings": _scope(settings),
        "git": _git(),
        "data folder": _folder(settings.data_dir),
        "database": _database(settings.database_url, database),
        "sandbox": _sandbox(settings),
        **{name: _host(name, connection) for name, connection in settings.providers.items()},
        **{name: _tracker(name, connection) for name, connection in settings.trackers.items()},
        **{f"destinations.{name}": _destination(name, settings) for name in settings.destinations},
    }
    if board := settings.board:
        found[board[0]] = diagnose_board(*board, database or Database(settings.database_url))
    redact = redactor(settings.secrets())
    return {name: _told(diagnoses, redact) for name, diagnoses in found.items()}


def _told(diagnoses: Iterator[Diagnosis], redact: Redact) -> Iterator[Diagnosis]:
    try:
        for ok, text in diagnoses:
            yield Diagnosis(ok, redact(text))
    except (InputError, ProviderError) as error:
        yield Diagnosis(False, redact(str(error)))


def _scope(settings: Settings) -> Iterator[Diagnosis]:
    if settings.owners:
        yield Diagnosis(True, f"Serves {', '.join(settings.owners)}.")
    else:
        yield Diagnosis(False, "No repository is served. Set WHYRED_OWNERS to the owners and groups to serve.")
    if not settings.providers:
        tokens = " or ".join(f"WHYRED_{name.upper()}_TOKEN" for name in HOSTS)
        yield Diagnosis(True, f"No forge is connected, so the bot only keeps uploads. To post reviews, set {tokens}.")


def _git() -> Iterator[Diagnosis]:
    git = shutil.which("git")
    yield Diagnosis(bool(git), git or "It is not on PATH, so no failure can be traced to a commit. Install git.")


def _folder(folder: Path) -> Iterator[Diagnosis]:
    if problem := _unwritable(folder):
        yield Diagnosis(False, f"{problem} Set WHYRED_DATA_DIR to a folder that this user can write to.")
    elif (free := shutil.disk_usage(_nearest(folder)).free >> 20) < LEAST_FREE_MIB:
        yield Diagnosis(False, f"{folder} has only {free} MiB free. Make room, or lower WHYRED_RETENTION_DAYS.")
    else:
        yield Diagnosis(True, f"{folder} can be written to, and has {free:,} MiB free.")


def _database(url: str, opened: Database | None) -> Iterator[Diagnosis]:
    database = opened or Database(url)
    file, where = database.file, database.file or database.engine.url.set(drivername="postgresql", query={})
    if file and (problem := _unwritable(file.parent)):
        raise InputError(f"{problem} Check WHYRED_DATABASE_URL and WHYRED_DATA_DIR.")
    if file and not file.exists():
        yield Diagnosis(True, f"{file} will be made at the first start.")
        return
    try:
        with database.read() as c:
            revision = migrations.revision(c)
            if not file:  # never committed
                c.exec_driver_sql("CREATE TABLE whyred_probe (id int)")
    except DBAPIError as error:
        cause = str(error.orig).partition("\n")[0]
        advice = "or restore a backup" if file else "that the server is up, and that this user owns the database"
        raise InputError(f"{where} cannot be used: {cause}. Check WHYRED_DATABASE_URL, {advice}.") from None
    if file and not os.access(file, os.W_OK):
        raise InputError(f"{file} cannot be written to. Give it to the user that runs the bot.")
    tables = f"Its tables are at revision {revision}." if revision else "Its tables will be made at the first start."
    yield Diagnosis(True, f"{where} answers. {tables}")


def _sandbox(settings: Settings) -> Iterator[Diagnosis]:
    if not settings.run_recipes:
        return
    if not settings.sandbox.slots:
        yield Diagnosis(True, "This process leaves recipes to other workers. Run whyred doctor there too.")
        return
    if problem := probe():
        raise InputError(f"No recipe can run: {problem.rstrip('.')}. See docs/recipes-on-the-bot.md.")
    yield Diagnosis(True, f"It works, and runs the recipes of {', '.join(settings.run_recipes)}.")
    if settings.sandbox.network == "off":
        return
    if problem := probe(Network(settings.sandbox.allow)):
        raise InputError(f"Its network does not start: {problem.rstrip('.')}. Or set WHYRED_SANDBOX_NETWORK to off.")
    yield Diagnosis(True, f"Its network starts, for {', '.join(['public addresses', *settings.sandbox.allow])}.")


def _host(name: str, connection: Connection) -> Iterator[Diagnosis]:
    yield from connect_host(name, connection).diagnose()


def _tracker(name: str, connection: Connection) -> Iterator[Diagnosis]:
    yield from connect_tracker(name, connection).diagnose()


def _destination(name: str, settings: Settings) -> Iterator[Diagnosis]:
    hosts = {forge: connect_host(forge, connection) for forge, connection in settings.providers.items()}
    yield destination(name, settings.destinations[name], settings, hosts).diagnose()


def _unwritable(folder: Path) -> str | None:
    try:
        tempfile.TemporaryFile(dir=_nearest(folder)).close()
    except OSError as error:
        return f"{folder} cannot be written to: {error.strerror}."
    return None


def _nearest(folder: Path) -> Path:
    """The folder, or the one in which it would be made."""
    return next(filter(os.path.exists, [folder, *folder.parents]), folder)
