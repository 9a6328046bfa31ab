"""`whyred run`."""

import os
import signal
from pathlib import Path
from typing import get_args

import click

from bot import pipeline
from bot.checkout import LocalCheckout
from bot.cli import progress, reports, terminal
from bot.providers import current_job
from bot.triage.gate import FailOn, fails
from checks.existing import Outcome, Produced
from checks.text.workflow import inert_json


@click.command("run")
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option(
    "--base", metavar="REV", help="Default: the CI event's base, else the merge base with the default branch."
)
@click.option(
    "--fail-on",
    type=click.Choice(get_args(FailOn)),
    default="any",
    show_default=True,
    help="Which failures make the exit code 1. With `new`, those that are not shown to be another's.",
)
@click.option(
    "--budget",
    metavar="SECONDS",
    type=click.FloatRange(min=0),
    help="Time for reruns of each failed recipe. Default: twice its own time, and at least 60.",
)
@click.option(
    "--prove", is_flag=True, help="Confirm the suspects of new failures by running them, however long it takes."
)
@click.option(
    "--reports", "from_reports", is_flag=True, help="Run nothing: each NAME is a glob of existing report files."
)
@click.option(
    "--outcome",
    type=click.Choice(get_args(Outcome)),
    help="How the command that wrote the reports ended. It outranks them, and without it nothing is excused.",
)
@click.option("--name", metavar="NAME", help="What to call the check that the reports make. Default: their globs.")
@click.option("--output", type=click.Path(dir_okay=False, path_type=Path), help="Save the Report to this file.")
@click.option("--json", "as_json", is_flag=True, help="Print the Report as JSON.")
def command(
    names: tuple[str, ...],
    base: str | None,
    fail_on: FailOn,
    budget: float | None,
    prove: bool,
    from_reports: bool,
    outcome: Outcome | None,
    name: str | None,
    output: Path | None,
    as_json: bool,
) -> None:
    """Run the recipes, and say whose each failure is. Never posts."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a cancelled job cleans up as after Ctrl-C
    job = current_job(os.environ)
    if from_reports:
        if prove or budget is not None:
            raise click.UsageError("--reports runs nothing, so it takes neither --prove nor --budget.")
        produced = Produced(name or " ".join(names), names, outcome)
        report = pipeline.adopt(LocalCheckout(Path.cwd(), os.environ, job, base, runs=False), produced)
    elif outcome or name:
        raise click.UsageError("--outcome and --name go with --reports.")
    else:
        with progress.display(os.environ) as display:
            checkout = LocalCheckout(Path.cwd(), os.environ, job, base)
            report = pipeline.check(checkout, names, display, budget=budget, prove=prove)
    reports.hand_on(report, output, job)
    click.echo(inert_json(report.model_dump_json()) if as_json else terminal.render(report))
    raise SystemExit(int(fails(report, fail_on)))
