"""`whyred explain`: the lines of a raw job log that explain its failure."""

import json
import os
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from bot.cli.inputs import paths_under, readable, refuse_if_all_empty
from checks import logs
from checks.errors import InputError
from checks.parsers.source import as_utf8
from checks.text.clean import clean
from checks.text.redact import redactor
from checks.text.workflow import inert, inert_json

_ARCHIVES = (b"\x1f\x8b", b"PK\x03\x04")


@click.command("explain")
@click.argument("names", metavar="LOG...", nargs=-1, required=True)
@click.option("--passing", metavar="LOG", help="A passing log of the same job. What it holds too is discounted.")
@click.option(
    "--lines",
    metavar="N",
    type=click.IntRange(min=1),
    default=logs.LINES,
    show_default=True,
    help="Lines for each log.",
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line, for each log.")
def command(names: tuple[str, ...], passing: str | None, lines: int, as_json: bool) -> None:
    """Cut CI job logs down to what explains the failure; - is standard input."""
    if [*names, passing].count("-") > 1:
        raise InputError("Standard input can be read only once. Save the other log to a file.")
    redact, paths = redactor(os.environ), paths_under(None) if as_json else None
    with TemporaryDirectory() as folder:
        green = _log(passing, Path(folder, "passing")) if passing else None
        files = [_log(name, Path(folder, str(number))) for number, name in enumerate(names)]
        refuse_if_all_empty(names, files)
        if passing and green:
            refuse_if_all_empty([passing], [green])
        for name, file in zip(names, files, strict=True):
            found = logs.explain(file, redact, passing=green, budget=lines, paths=paths)
            if len(names) > 1 and not as_json:
                click.echo(inert(clean(f"==> {name} <==")))
            click.echo(_as_json(name, found) if as_json else _describe(found))


def _log(name: str, spare: Path) -> Path:
    file = as_utf8(readable(name, spare), spare.with_suffix(".utf8"))
    with file.open("rb") as stream:
        if stream.read(4).startswith(_ARCHIVES):
            raise InputError(f"{name} is compressed. Unpack it, and give the log of the job that failed.")
    return file


def _as_json(name: str, found: logs.Explanation) -> str:
    lines = [{"number": line.number, "text": line.text} for line in found.lines]
    failures = [failure.model_dump(mode="json") for failure in found.failures]
    answer = json.dumps({"log": name, "headline": found.headline, "lines": lines, "failures": failures})
    return inert_json(answer)


def _describe(found: logs.Explanation) -> str:
    blocks = ("\n".join(f"{line.number:>6} | {line.text}" for line in block) for block in found.blocks)
    return inert("\n     ⋮\n".join(blocks)) or "The log holds no text."
