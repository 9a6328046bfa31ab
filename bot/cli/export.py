"""`whyred export`."""

import os
from pathlib import Path

import click

from bot.cli import reports
from bot.review import artifacts
from bot.review.reports import merged, redacted
from checks.errors import InputError
from checks.text.redact import redactor

_OUTPUT = click.Path(dir_okay=False, path_type=Path)


@click.command("export")
@click.argument("files", metavar="REPORT...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--code-quality", type=_OUTPUT, help="Write GitLab's Code Quality report to this file.")
@click.option("--junit", type=_OUTPUT, help="Write JUnit XML to this file.")
def command(files: tuple[Path, ...], code_quality: Path | None, junit: Path | None) -> None:
    """Convert Reports to formats that CI systems show. Needs no token."""
    formats = [(code_quality, artifacts.code_quality), (junit, artifacts.junit)]
    wanted = [(output, render) for output, render in formats if output]
    if not wanted:
        raise InputError("There is nothing to write. Give --code-quality FILE, --junit FILE or both.")
    taken = {file.resolve() for file in files}
    for output, _ in wanted:
        if output.resolve() in taken:
            raise InputError(f"{output} is named twice, and would be overwritten. Give each output a file of its own.")
        taken.add(output.resolve())
    report = redacted(merged(list(map(reports.read, dict.fromkeys(files)))), redactor(os.environ))
    for output, render in wanted:
        try:
            output.parent.mkdir(parents=True, exist_ok=True)
            output.write_text(render(report), encoding="utf-8")
        except OSError as error:
            raise InputError(f"{output} cannot be written: {error.strerror}.") from None
