"""`whyred worker`: more hands for a bot on PostgreSQL."""

import time
from pathlib import Path

import click

from bot.cli import config, daemon


@click.command()
@config.option
def command(config: Path | None) -> None:
    """Run the bot's jobs, and no web server. To run it beside `whyred serve`, use PostgreSQL."""
    with daemon.opened(config) as (service, queue), daemon.working(service, queue):
        click.echo("Waiting for jobs")
        while True:
            time.sleep(3600)
