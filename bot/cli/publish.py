"""`whyred publish`"""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast, get_args

import click

from bot import publishing, relaying
from bot.cli import reports
from bot.errors import ProviderError
from bot.providers import current_forge, current_job, current_page, whyred
from bot.providers.ci import Job
from bot.review import render
from bot.review.legs import Expected, gathered
from bot.review.reports import redacted
from bot.review.untrusted import relayed
from bot.triage.gate import FailOn, fails
from checks.errors import InputError
from checks.report import Report
from checks.text.names import split_names
from checks.text.redact import redactor
from checks.text.workflow import inert


def _expected(text: str) -> Expected:
    if text.strip().isdecimal():
        return int(text)
    return list(dict.fromkeys(split_names(text)))


@click.command("publish")
@click.argument("paths", metavar="REPORT...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--expect",
    metavar="N|NAMES",
    type=_expected,
    default="0",
    help="How many legs should have left a report, or their variants, jobs or checks. A missing one is a failure.",
)
@click.option(
    "--fail-on",
    type=click.Choice(get_args(FailOn)),
    default="never",
    show_default=True,
    help="Which failures make the exit code 1, as for `run`.",
)
@click.option("--output", type=click.Path(dir_okay=False, path_type=Path), help="Save the joined Report to this file.")
@click.option(
    "--notify", is_flag=True, envvar="WHYRED_NOTIFY", help="Post afresh when green turns red, as edits notify nobody."
)
@click.option("--dry-run", is_flag=True, help="Print the summary and the planned writes, and send nothing.")
def command(
    paths: tuple[Path, ...], expect: Expected, fail_on: FailOn, output: Path | None, notify: bool, dry_run: bool
) -> None:
    """Post Reports, or folders of them, as one review of this CI job's change.

    With WHYRED_URL set, upload them to that bot, which posts. If it cannot, post them from here.
    """
    redact, job = redactor(os.environ), current_job(os.environ)

    def say(line: str) -> None:
        click.echo(inert(redact(line)))

    legs = _read(paths, expect, job)
    report = redacted(_joined(legs, expect, job), redact)
    reports.hand_on(report, output, job)
    # A job that posts for another run has the identity of the default branch, not that run's.
    bot = None if job and job.origin else whyred.connect(os.environ, job)
    uploads = [redacted(each, redact) for each in _by_project(legs, report, job)] if bot else []
    if bot and dry_run:
        say(f"Would upload to {bot.url}. What follows is for when the bot does not post.")
    if bot and not dry_run and _upload(uploads, bot, job, say):
        if job:
            _show(report, job, say)
    elif job:
        _post(report, job, say, notify=notify, dry_run=dry_run)
    elif dry_run:
        publishing.preview(report, say)
    else:
        raise InputError("This is not a CI job, so there is nowhere to post. Set WHYRED_URL, or try --dry-run.")
    # A job that posts for another run is attached to the default branch, which did not fail.
    raise SystemExit(int(fails(report, fail_on) and not (job and job.origin)))


def _read(paths: Sequence[Path], expect: Expected, job: Job | None) -> list[Report]:
    files = [file for file in reports.find(paths) if file.exists() or not expect]
    if not files and not expect:
        raise InputError(f"{paths[0]} holds no Report. {reports.ADVICE}")
    if job and job.origin:
        reports.refuse_if_unbounded([file for file in files if file.exists()])
    return list(map(reports.read, files))


def _joined(legs: Sequence[Report], expect: Expected, job: Job | None) -> Report:
    if job and job.origin:
        return relayed(legs, job.origin, expect)
    report = gathered(legs, expect)
    report.run = report.run or (job.run if job else None)
    return report


def _by_project(legs: Sequence[Report], joined: Report, job: Job | None) -> list[Report]:
    """What to upload. Joining blurs projects and variants, and evidence is matched by both."""
    projects = dict.fromkeys(leg.project for leg in legs)
    uploads = [gathered([leg for leg in legs if leg.project == each]) for each in projects] or [joined.model_copy()]
    if missing := joined.checks[sum(len(upload.checks) for upload in uploads) :]:
        uploads[0].ok, uploads[0].checks = False, uploads[0].checks + missing
    if job:
        for upload in uploads:
            upload.repository, upload.commit = upload.repository or job.repository, upload.commit or job.head
            upload.run, upload.job = upload.run or job.run, job.name
    return uploads


def _upload(uploads: Sequence[Report], bot: whyred.Bot, job: Job | None, say: publishing.Say) -> bool:
    """Whether that leaves nothing to post from here."""
    try:
        receipts = [bot.upload(upload) for upload in uploads]
    except ProviderError as error:
        problem = f"Could not upload to {bot.url}. {error}"
        if not job:
            raise InputError(inert(redactor(os.environ)(problem))) from error
        say(f"{problem} Publishing from this job instead.")
        return False
    for message in dict.fromkeys(receipt.message for receipt in receipts):
        say(message)
    return not job or all(receipt.posts for receipt in receipts)


def _show(report: Report, job: Job, say: publishing.Say) -> None:
    try:
        links = current_forge(job, os.environ).links
        current_page(os.environ).show(render.summary(report, links, publishing.MAX_PAGE_BYTES))
    except ProviderError as error:
        say(f"Could not write the job summary. {error}")


def _post(report: Report, job: Job, say: publishing.Say, *, notify: bool, dry_run: bool) -> None:
    page = current_page(os.environ)
    if origin := job.origin:
        relay = cast("relaying.Relay", current_forge(replace(job, run=origin.run), os.environ))
        job, page = relaying.on_behalf(job, origin, relay, say), relaying.Unannotated(page)
        report.repository, report.change = job.repository, job.change
        if job.change and not dry_run:
            relaying.conclude(report, origin, relay, say)
    forge = current_forge(job, os.environ)
    if dry_run:
        publishing.rehearse(report, job, forge, say, notify)
    else:
        publishing.publish(report, job, forge, page, say, notify)
