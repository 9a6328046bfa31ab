"""`whyred token`: who may call the bot's API."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import get_args
from urllib.parse import urlencode

import click
from sqlalchemy import Connection

from bot import settings
from bot.cli import config
from bot.store import sessions, tokens
from bot.store.database import Database
from bot.store.tokens import Scope, Token
from checks.errors import InputError

MAX_NAME = 100


@click.group()
def command() -> None:
    """Create, list and revoke the tokens of the bot's API and pages."""


@command.command()
@click.argument("name")
@click.option(
    "--scope",
    "scopes",
    type=click.Choice(get_args(Scope)),
    multiple=True,
    required=True,
    help="What it may do: read reports, upload them, read trackers, or operate the bot. May be repeated.",
)
@click.option(
    "--repo",
    "repositories",
    metavar="OWNER/NAME",
    multiple=True,
    help="Limit it to this repository. May be repeated. Default: all that are served.",
)
@config.option
def create(name: str, scopes: tuple[Scope, ...], repositories: tuple[str, ...], config: Path | None) -> None:
    """Print a new token. It cannot be shown again."""
    name = name.strip()
    if not 0 < len(name) <= MAX_NAME or not name.isprintable():
        raise InputError(f"A token's name is one line of 1 to {MAX_NAME} characters, such as ci-agent.")
    names = [each.strip().strip("/") for given in repositories for each in given.split(",")]
    for each in names:
        if not re.fullmatch(r"[\w.-]+(/[\w.-]+)+|local", each):
            raise InputError(f"--repo {each!r} is not a repository's name. Give it whole, such as acme/shop.")
    if names and "operator" in scopes:
        raise InputError("An operator sees every repository's deliveries. Leave out --repo, or use --scope trackers.")
    with _transaction(config) as c:
        secret = tokens.create(c, name, scopes, names)
    click.echo(secret)


@command.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print the list as JSON.")
@config.option
def show(as_json: bool, config: Path | None) -> None:
    """List each token's name, scopes and repositories."""
    with _transaction(config) as c:
        found = tokens.listed(c)
    click.echo(json.dumps(list(map(_described, found)), indent=2) if as_json else _table(found))


@command.command()
@click.argument("name")
@config.option
def revoke(name: str, config: Path | None) -> None:
    """Stop a token from working, and end its sessions, at once."""
    with _transaction(config) as c:
        tokens.revoke(c, name.strip())
    click.echo(f"Revoked {name}.")


@command.command()
@click.argument("name")
@click.option("--to", default="/", metavar="PATH", help="The page to open, such as /runs/12.")
@config.option
def link(name: str, to: str, config: Path | None) -> None:
    """Print a link that signs in to the pages as this token. It works once, within 15 minutes."""
    if not (url := settings.load(config).url):
        raise InputError("The bot's address is not known. Set WHYRED_URL, such as http://127.0.0.1:8080.")
    if not to.startswith("/"):
        raise InputError(f"--to {to!r} is not a page's path. Give one such as /runs/12.")
    with _transaction(config) as c:
        code = sessions.link(c, name.strip())
    click.echo(f"{url}/sign-in/link?{urlencode({'token': code, 'next': to}, safe='/')}")


@contextmanager
def _transaction(config: Path | None) -> Iterator[Connection]:
    database = Database(settings.load(config).database_url)
    database.migrate()
    with database.write() as c:
        yield c


def _described(token: Token) -> dict[str, object]:
    created = token.created_at.isoformat()
    return {"name": token.name, "scopes": token.scopes, "repositories": token.repositories, "createdAt": created}


def _table(found: list[Token]) -> str:
    width = max((len(each.name) for each in found), default=0)
    lines = [
        f"{each.name:{width}}  {each.created_at:%F}  {', '.join(each.scopes)} on "
        + (", ".join(each.repositories) or "all repositories")
        for each in found
    ]
    return "\n".join(lines) or "No tokens."
