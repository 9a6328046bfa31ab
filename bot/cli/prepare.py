"""`whyred prepare`: the part of a CI step that needs a token and runs no project code."""

import os
import re
from collections.abc import Hashable
from contextlib import suppress
from pathlib import Path

import click

from bot.comparison import Comparison, NoBaseError, compare, deepen
from bot.errors import ProviderError
from bot.git import GitError, Repository
from bot.providers import current_archive, current_job, whyred
from bot.providers.ci import Job
from bot.review.wording import plural
from bot.store import local
from checks.errors import InputError
from checks.report import Check, Report
from checks.text.redact import redactor
from checks.text.workflow import inert


@click.command("prepare")
@click.option("--base", metavar="REV", help="The base that `run` will be given.")
def command(base: str | None) -> None:
    """Fetch the history that a shallow CI checkout lacks, and what is known of the base."""
    if not (repository := Repository.find(Path.cwd())):
        return
    job = current_job(os.environ)
    try:
        deepen(repository, job, base)
    except GitError as error:
        _say(f"could not fetch more history, so verdicts may be unknown: {error}")
    try:
        found = compare(repository, job, base)
    except (NoBaseError, InputError, GitError):  # `run` will say so
        return
    if not (branch := found.base_branch) or found.base == found.tested:
        return
    reports = _from_bot(found, branch, job)
    if job and not any(report.tested_commit == found.base for report in reports):
        reports += _from_archive(found, branch)
    _keep(reports, local.folder(repository, os.environ))


def _from_bot(found: Comparison, branch: str, job: Job | None) -> list[Report]:
    """Oldest first, as history is kept."""
    name = job.repository if job else found.repository.name()
    if not name or not (bot := whyred.connect(os.environ, job)):
        return []
    try:
        reports = bot.evidence(name, branch, found.base)
    except ProviderError as error:
        _say(f"could not read evidence from {bot.url}. {error}")
        return []
    _say(f"the bot has {plural(len(reports), 'report')} of {branch}.")
    return reports[::-1]


def _from_archive(found: Comparison, branch: str) -> list[Report]:
    if not (archive := current_archive(os.environ)):
        return []
    try:
        reports = archive.reports(branch, found.base)
    except ProviderError as error:
        _say(f"could not fetch the report of {found.base_name}. {error}")
        return []
    _say(f"found {plural(len(reports), 'report')} of {found.base_name}.")
    return reports


def _keep(reports: list[Report], folder: Path) -> None:
    """One result must not count as two, though a cache or a reused checkout has it, perhaps joined with others."""
    known: set[Hashable] = set()
    for file in folder.glob("*.json") if reports else ():
        with suppress(OSError, ValueError):
            kept = Report.model_validate_json(file.read_bytes())
            known.update(_result(kept, check) for check in kept.checks)
    for report in reports:
        checks = [check for check in report.checks if _result(report, check) not in known]
        if checks and re.fullmatch("[0-9a-f]+", report.tested_commit or ""):  # it becomes a file's name
            local.save(folder, report.model_copy(update={"checks": checks}))
            known.update(_result(report, check) for check in checks)


def _result(report: Report, check: Check) -> Hashable:
    """Not the attempt: a leg that was not rerun is uploaded again with those that were."""
    outcome = (check.status, check.duration_ms, *(failure.id for failure in check.failures))
    run = report.run.id if report.run else None
    return report.tested_commit, run, report.project, check.name, check.variant, outcome


def _say(line: str) -> None:
    click.echo(inert(redactor(os.environ)(f"whyred: {line}")), err=True)
