"""`whyred parse`: tool output or report files, as one Check."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from bot.cli.inputs import paths_under, readable, refuse_if_all_empty
from bot.review.wording import place
from checks import parsers
from checks.errors import InputError
from checks.report import Check
from checks.text.redact import redactor
from checks.text.workflow import inert, inert_json


@click.command("parse")
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option(
    "--format",
    metavar="FORMAT",
    type=click.Choice(parsers.FORMATS),
    help=f"Default: detected. One of {', '.join(parsers.FORMATS)}.",
)
@click.option("--root", metavar="DIR", help="The checkout that the paths are under. Default: this repository.")
@click.option("--json", "as_json", is_flag=True, help="Print the Check as JSON.")
def command(files: tuple[str, ...], format: str | None, root: str | None, as_json: bool) -> None:
    """Read tool output or report files; - is standard input."""
    with TemporaryDirectory() as folder:
        inputs = [readable(name, Path(folder, f"input-{number}")) for number, name in enumerate(dict.fromkeys(files))]
        refuse_if_all_empty(files, inputs)
        check = parsers.read(inputs, paths_under(root), format=format, redact=redactor(os.environ))
    if check.parser == "generic" and format != "generic":
        wanted = f"{format} output" if format else "output or report that whyred knows"
        named = ", ".join(files[:3]) + (f" and {len(files) - 3} more" if len(files) > 3 else "")
        raise InputError(f"{named}: found no {wanted}. `whyred parse --help` lists the formats.")
    click.echo(inert_json(check.model_dump_json(indent=2)) if as_json else _describe(check))


def _describe(check: Check) -> str:
    lines = []
    for failure in check.failures:
        fields = (place(failure), failure.test or failure.severity, failure.rule, failure.message.partition("\n")[0])
        lines.append("- " + " · ".join(filter(None, fields)).replace("\n", " "))
    if check.failure_total:
        lines.append(f"… and {check.failure_total - len(check.failures)} more")
    counts = ", ".join(f"{count} {name.removeprefix('tests_')}" for name, count in check.summary if count)
    lines.append(f"{check.parser}: {counts or 'nothing found'}{'' if check.complete else ' (may be incomplete)'}")
    if check.incomplete_reason:
        lines.append(check.incomplete_reason)
    return inert("\n".join(lines))
