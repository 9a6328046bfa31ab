"""`whyred audit`: who asked the bot for what in a comment, and what came of it."""

import json
from pathlib import Path

import click

from bot import settings
from bot.cli import config
from bot.service import open_database
from bot.store import audit
from bot.store.audit import Entry


@click.command()
@click.option("--repo", metavar="OWNER/NAME", help="List only this repository's.")
@click.option("--json", "as_json", is_flag=True, help="Print the entries as JSON, with each answer in full.")
@config.option
def command(repo: str | None, as_json: bool, config: Path | None) -> None:
    """List every action and refusal of the commands in comments, oldest first."""
    with open_database(settings.load(config)).read() as c:
        found = audit.listed(c, repo)
    if as_json:
        click.echo(json.dumps([_described(each) for each in found], indent=2))
    else:
        click.echo("\n".join(map(_line, found)) or "No commands.")


def _described(entry: Entry) -> dict[str, object]:
    names = ("provider", "repository", "number", "commit", "author", "login", "command", "outcome", "detail")
    return {"at": entry.at.isoformat()} | {name: getattr(entry, name) for name in names}


def _line(entry: Entry) -> str:
    place = f"{entry.repository}#{entry.number}" if entry.number else entry.repository
    line = f"{entry.at:%Y-%m-%d %H:%M:%S}  {entry.outcome:9}  {place}  {entry.login or '(the bot)'}  {entry.command}"
    return f"{line}\n    {entry.detail}" if entry.outcome in ("refused", "failed", "ignored") else line
