"""`whyred deliveries`: what the bot was asked to do, and a way to have it done again."""

import json
from pathlib import Path
from typing import get_args

import click

from bot import settings
from bot.cli import config
from bot.service import open_database
from bot.store import deliveries
from bot.store.database import Database
from bot.store.deliveries import Delivery, State
from checks.errors import InputError


@click.command()
@click.option("--state", type=click.Choice(get_args(State)), help="List only those in this state.")
@click.option("--replay", metavar="ID", multiple=True, help="Queue this delivery again. May be repeated.")
@click.option("--json", "as_json", is_flag=True, help="Print the deliveries as JSON.")
@config.option
def command(state: State | None, replay: tuple[str, ...], as_json: bool, config: Path | None) -> None:
    """List the webhooks and uploads that the bot has stored, oldest first, or replay some."""
    database = open_database(settings.load(config))
    if replay:
        _replay(database, replay)
    with database.read() as c:
        found = [each for id in replay or [None] for each in deliveries.listed(c, state=state, id=id)]
    if as_json:
        click.echo(json.dumps([_described(each) for each in found], indent=2))
    else:
        click.echo("\n".join(map(_line, found)) or "No deliveries.")


def _replay(database: Database, ids: tuple[str, ...]) -> None:
    from bot.jobs.queue import Queue  # DBOS takes a second to import

    queue = Queue(database)
    with database.write() as c:
        for id in ids:
            found = deliveries.listed(c, id=id)
            if not found:
                raise InputError(f"No delivery has the id {id!r}. `whyred deliveries` lists them.")
            for delivery in found:
                queue.replay(c, delivery.key)


def _described(delivery: Delivery) -> dict[str, object]:
    names = ("id", "state", "provider", "kind", "repository", "attempts", "error")
    return {name: getattr(delivery, name) for name in names} | {"receivedAt": delivery.received_at.isoformat()}


def _line(delivery: Delivery) -> str:
    line = f"{delivery.received_at:%Y-%m-%d %H:%M:%S}  {delivery.state:7}  {delivery.id}  {delivery.repository}"
    return f"{line}\n    {delivery.error}" if delivery.error else line
