"""`whyred culprit`: the commits of a range that may have caused a failure."""

import os
import signal
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from bot import culprits
from bot.cli.inputs import paths_under, readable, refuse_if_all_empty
from checks.errors import InputError
from checks.parsers.source import as_utf8
from checks.text.clean import clean
from checks.text.workflow import inert, inert_json


@click.command("culprit")
@click.option("--good", metavar="REV", required=True, help="A commit without the failure.")
@click.option("--bad", metavar="REV", help="A commit with it. Default: the checkout, with its uncommitted edits.")
@click.option("--log", metavar="FILE", help="The failure: tool output, a report or a CI log; - is standard input.")
@click.option("--check", metavar="NAME", help="The recipe that fails. It is run once.")
@click.option("--prove", is_flag=True, help="Run the recipe on other commits until the culprit is known.")
@click.option("--json", "as_json", is_flag=True, help="Print the suspects as JSON.")
def command(good: str, bad: str | None, log: str | None, check: str | None, prove: bool, as_json: bool) -> None:
    """Name the commits that may have caused a failure, best first."""
    if bool(log) == bool(check):
        raise InputError("Give the failure with either --log FILE or --check NAME.")
    if prove and not check:
        raise InputError("--prove needs a recipe to run. Give --check NAME in place of --log.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a cancelled job cleans up as after Ctrl-C
    here = Path.cwd()
    span = culprits.find_range(here, good, bad, ignoring=Path(log).resolve() if log else None)
    if log:
        with TemporaryDirectory() as folder:
            file = as_utf8(readable(log, Path(folder, "log")), Path(folder, "utf8"))
            refuse_if_all_empty([log], [file])
            found = culprits.of_log(span, file, paths_under(None), here, os.environ)
    else:
        found = culprits.of_recipe(span, check or "", here, os.environ, prove=prove)
    click.echo(inert_json(found.model_dump_json()) if as_json else _describe(found))


def _describe(found: culprits.Culprits) -> str:
    from bot.cli.terminal import suspect_line

    return "\n".join([*map(suspect_line, found.suspects), *([inert(clean(found.note))] if found.note else [])])
