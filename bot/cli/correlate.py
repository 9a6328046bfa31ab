"""`whyred correlate`: everything behind a failure, an error, a commit, a change or a ticket."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import click

from bot import providers
from bot.cli import config
from bot.correlation.chain import DEPTH, SECONDS, Chain
from bot.correlation.commits import GitSource
from bot.correlation.correlator import Correlator
from bot.correlation.facts import Audience, Reference, Source
from bot.correlation.failures import FailureSource
from bot.correlation.keys import KeySource
from bot.git import Repository
from bot.store.local import LocalReports
from checks import recipes
from checks.text.redact import redactor
from checks.text.workflow import inert_json

if TYPE_CHECKING:
    from bot.settings import Settings

_SETTINGS = ("config", "owners", "tickets", *providers.HOSTS, *providers.TRACKERS)


@click.command("correlate")
@click.argument("reference", metavar="REF")
@click.option(
    "--depth",
    metavar="N",
    type=click.IntRange(0, 8),
    default=DEPTH,
    show_default=True,
    help="How many links to follow.",
)
@click.option(
    "--seconds",
    metavar="SECONDS",
    type=click.FloatRange(0.1, 600),
    default=SECONDS,
    show_default=True,
    help="The time limit.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the hops and breaks as JSON.")
@config.option
def command(reference: str, depth: int, seconds: float, as_json: bool, config: Path | None) -> None:
    """Follow a test, run, commit, change, ticket, error, page or link to everything behind it."""
    job, repository = providers.current_job(os.environ), Repository.find(Path.cwd())
    here = job.repository if job else (repository.name() or repository.root.name) if repository else None
    in_log = bool(job or os.environ.get("CI"))
    home = providers.current_provider(os.environ) if job else None
    others = [name for name in providers.HOSTS if name != home]
    public = in_log and not (job and job.private)
    closed = others if job and public else []
    audience = Audience(lambda _: True, trackers=True, public=public, closed=closed, doubted=others)
    correlator = correlator_of(_settings(config), repository, here, os.environ)
    chain = correlator.walk(reference, here, audience, depth, seconds=seconds)
    if as_json:
        click.echo(inert_json(chain.model_dump_json()))
    else:
        _draw(chain, in_log)


def _draw(chain: Chain, in_log: bool) -> None:
    from rich.console import Console

    from bot.cli.tree import tree

    # In a log, a wrapped line could open with a workflow command.
    Console(width=None if sys.stdout.isatty() and not in_log else 10_000).print(tree(chain))


def _settings(config: Path | None) -> "Settings | None":
    prefixes = tuple(f"whyred_{name}" for name in _SETTINGS)
    if not config and not any(name.lower().startswith(prefixes) for name in os.environ):
        return None
    from bot.settings import load

    return load(config)


def correlator_of(
    settings: "Settings | None", repository: Repository | None, here: str | None, environ: Mapping[str, str]
) -> Correlator:
    hosts = providers.with_runner(settings.providers if settings else {}, environ)
    sources = [providers.connect_host(name, connection).source() for name, connection in hosts.items()]
    if settings and settings.trackers:
        from bot.production.code import in_checkout
        from bot.production.ranking import ranked

        trackers = [providers.connect_tracker(*each) for each in settings.trackers.items()]
        sources += [ranked(tracker, in_checkout(repository, here)) for tracker in trackers]
    projects = settings.tickets if settings else []
    local: list[Source] = []
    if repository and here:
        local += [GitSource(repository, here), FailureSource(LocalReports(repository, here, environ))]
        if file := recipes.find(Path.cwd(), repository.root):
            own = recipes.load(file).tickets  # can only narrow the operator's list
            projects = [key for key in own if not projects or key.upper() in projects] if own else projects
    redact = redactor({**environ, **(settings.secrets() if settings else {})})
    tickets = [Reference("task", f"{project.upper()}-1", "") for project in projects]
    alone = not any(source.answers(ticket) for source in sources for ticket in tickets)
    return Correlator(sources, settings.owners if settings else [], redact, local=[*local, KeySource(projects, alone)])
