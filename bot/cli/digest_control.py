"""The subcommands of `whyred digest` that read and change the bot's schedule."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

import click

from bot import settings as operator
from bot.cli import config
from bot.cli.digest_sources import existing_service, open_desk, standing
from bot.cli.digest_terminal import say
from bot.digesting import overrides
from bot.digesting.overrides import DEFAULT, Status
from bot.digesting.serverless import choose
from bot.service import open_service
from bot.settings import Settings
from checks.errors import InputError
from digest import schedule, values
from digest.settings import DigestSettings, named

TIMES_SHOWN = 3

_name = click.argument("name", required=False)


@click.command()
@_name
@config.option
def status(name: str | None, config: Path | None) -> None:
    """Show each digest's schedule, and its last delivery to each destination."""
    _print(*(found := _statuses(settings := operator.load(config), name)))
    for each in found:
        for fault in _faults(settings, each.settings):
            say(f"Warning for {each.name}: {fault}")


@click.command()
@_name
@config.option
def on(name: str | None, config: Path | None) -> None:
    """Have the bot post a digest, from its next due time."""
    _print(_change(operator.load(config), name, enabled=True))


@click.command()
@_name
@click.option("--all", "every", is_flag=True, help="Stop every digest.")
@config.option
def off(name: str | None, every: bool, config: Path | None) -> None:
    """Stop the bot from posting a digest."""
    settings = operator.load(config)
    if every and name:
        raise InputError("Give a digest's name or --all, not both.")
    names = [*settings.digests] if every and settings.digests else [choose(settings.digests, name)[0]]
    _print(*(_change(settings, each, enabled=False) for each in names))


@click.command("schedule")
@_name
@click.option("--time", metavar="TIME", help="Such as 09:00.")
@click.option("--days", metavar="DAYS", help="Such as Mon-Fri, or Mon,Thu.")
@click.option("--time-zone", "--zone", "time_zone", metavar="ZONE", help="Such as Europe/Berlin.")
@config.option
def reschedule(name: str | None, config: Path | None, **given: str | None) -> None:
    """Show a digest's next due times, or change them."""
    settings, changes = operator.load(config), {key: value for key, value in given.items() if value is not None}
    _print(*([_change(settings, name, **changes)] if changes else _statuses(settings, name)))


@click.command()
@_name
@click.option("--on", "wanted", metavar="ID", multiple=True, help="A block to show. May be repeated.")
@click.option("--off", "unwanted", metavar="ID", multiple=True, help="A block to leave out. May be repeated.")
@config.option
def blocks(name: str | None, wanted: tuple[str, ...], unwanted: tuple[str, ...], config: Path | None) -> None:
    """List the connected providers' blocks, or switch some."""
    desk, service = open_desk(settings := operator.load(config))
    offered = {block.id: block for block in sorted(desk.blocks, key=lambda block: block.rank)}
    switches = {values.block_id(id): ids is wanted for ids in (wanted, unwanted) for id in values.words(ids)}
    if unknown := switches.keys() - offered.keys():
        there = ", ".join(offered) or "none"
        raise InputError(f"No connected provider offers {', '.join(sorted(unknown))}. There are: {there}.")
    chosen = _change(settings, name, blocks=switches).settings if switches else standing(settings, service, name)[1]
    width, team = max(map(len, offered), default=0), bool(settings.digests) and not chosen.person
    lines = [
        f"{'on' if chosen.wants(block) else 'off':3}  {id:{width}}  {block.title}"
        + (" (needs a `person`)" if team and block.personal else "")
        for id, block in offered.items()
    ]
    say("\n".join(lines) or "No provider is connected.", err=False)


@click.command()
@_name
@config.option
def reset(name: str | None, config: Path | None) -> None:
    """Undo on, off, schedule and blocks: go back to the settings file."""
    settings = operator.load(config)
    name, service = choose(settings.digests, name)[0], existing_service(settings)
    _print(*([overrides.reset(service, name)] if service else _statuses(settings, name)))


COMMANDS = [status, on, off, reschedule, blocks, reset]


def _change(settings: Settings, name: str | None, **changes: object) -> Status:
    name = choose(settings.digests, name)[0]
    return overrides.change(open_service(settings), name, **changes)


def _statuses(settings: Settings, name: str | None) -> list[Status]:
    only = name and choose(settings.digests, name)[0]
    if service := existing_service(settings):
        found = overrides.status(service)
    else:
        found = [Status(*each, {}, None, []) for each in (settings.digests or {DEFAULT: DigestSettings()}).items()]
    return [each for each in found if not only or each.name == only]


def _faults(settings: Settings, digest: DigestSettings) -> Iterator[str]:
    """What would fail when it is due."""
    try:
        digest.accounts(settings.people)
    except InputError as error:
        yield str(error)
    for name in digest.to:
        if not named(name, settings.destinations):
            yield f"No destination is named {name}. Correct the digest's `to`, or add [destinations.{name}]."


def _print(*statuses: Status) -> None:
    say("\n\n".join("\n  ".join(_lines(each)) for each in statuses), err=False)


def _lines(status: Status) -> Iterator[str]:
    settings, times = status.settings, [datetime.now(UTC)]
    yield f"{status.name}: {'on' if settings.enabled else 'off'}, {schedule.describe(settings)}"
    yield f"To: {', '.join(settings.to) or f'nowhere. Name destinations in `to` under [digests.{status.name}].'}"
    if settings.enabled:
        for _ in range(TIMES_SHOWN):
            times.append(schedule.upcoming(settings, times[-1]).due)
        yield "Next: " + "; ".join(f"{each.astimezone(settings.zone):%a %Y-%m-%d %H:%M}" for each in times[1:])
    if status.overrides:
        yield f"Set by command, over the settings file: {', '.join(status.overrides)}. `whyred digest reset` undoes it."
    for post in {each.destination: each for each in reversed(status.posts)}.values():
        yield f"Last to {post.destination}: {post.period}, {post.state}. {post.error or ''}".rstrip()
    yield from (f"Warning: {each}" for each in settings.warnings)
