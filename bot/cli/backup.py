"""`whyred backup`."""

from pathlib import Path

import click

from bot import settings
from bot.cli import config
from bot.store import backups
from bot.store.database import Database


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
@config.option
def command(file: Path, force: bool, config: Path | None) -> None:
    """Copy the bot's SQLite database to FILE. The bot may keep running."""
    database = backups.file_of(Database(settings.load(config).database_url), instead="pg_dump")
    backups.back_up(database, file, force=force)
    click.echo(f"Saved {database} as {file}.")
