"""`whyred restore`."""

from pathlib import Path

import click

from bot.cli import config
from bot.jobs.lock import sole_use
from bot.service import make_data_dir
from bot.settings import load
from bot.store import backups
from bot.store.database import Database
from checks.errors import InputError


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--force", is_flag=True, help="Restore even if the database is not empty. It is set aside, not deleted.")
@config.option
def command(file: Path, force: bool, config: Path | None) -> None:
    """Make a backup the bot's SQLite database. Stop the bot first."""
    settings = load(config)
    database = Database(settings.database_url)
    target = backups.file_of(database, instead="pg_restore, on a file from pg_dump")
    make_data_dir(settings)
    if not target.parent.is_dir():
        raise InputError(f"The database's folder, {target.parent}, does not exist. Make it first.")
    with sole_use(database):
        aside = backups.restore(file, target, force=force)
    click.echo(f"Restored {target} from {file}." + (f" The database that was there is now {aside}." if aside else ""))
