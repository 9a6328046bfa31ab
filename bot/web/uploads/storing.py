"""Stores an uploaded Report, and says what will come of it."""

from datetime import UTC, datetime
from hashlib import sha256

from flask import request

from bot.board import recording
from bot.jobs.queue import Queue
from bot.providers.host import CiRun
from bot.providers.whyred import Receipt
from bot.review.untrusted import Origin, relayed
from bot.service import Service
from bot.store import runs
from bot.watching.work import Uploaded
from bot.web.uploads.callers import Confirmed
from checks.report import Report


def accept(service: Service, queue: Queue, report: Report, confirmed: Confirmed) -> Receipt:
    provider, run = confirmed.provider, confirmed.run
    as_committed = report.tested_commit == run.commit and not any(check.edited for check in report.checks)
    evidence = run.own_code and not run.fork and as_committed
    silence = _why_silent(service, confirmed)
    name, report = _name(report), _as_recorded(report, run)
    id = request_id(run.repository, run.run.id, str(run.run.attempt))
    with service.database.write() as connection:
        work = Uploaded(repository=run.repository, run=run.run.id)
        if fresh := queue.submit(connection, provider=provider, id=f"upload-{id}", kind="upload", work=work):
            runs.save(
                connection,
                report,
                provider=provider,
                source="uploaded",
                name=name,
                evidence=evidence,
                started=run.started,
            )
            recording.ended(connection, service, recording.News.of(provider, "uploaded", run, name), report)
            runs.describe(
                connection, run.repository, provider=provider, public=run.public, default_branch=run.default_branch
            )
    queue.wake()
    role = f"evidence about {run.branch}" if evidence else f"part of run {run.run.id}"
    sequel = f"It posts no review, as {silence}." if silence else f"It will review {run.change}."
    return Receipt(
        source="uploaded",
        repository=run.repository,
        evidence=evidence,
        posts=not silence,
        repeated=not fresh,
        message=f"The bot stored the Report as {role}. {sequel}",
    )


def keep_outside(service: Service, report: Report, repository: str, why: str) -> Receipt:
    name, now = _name(report), datetime.now(UTC)
    with service.database.write() as connection:
        runs.save(connection, report, provider="", source="outside", name=name, evidence=False, started=now)
        recording.ended(connection, service, recording.News.outside(report, name, now), report)
    message = f"The bot stored the Report under {repository} as made outside CI: {why}."
    return Receipt(source="outside", repository=repository, message=f"{message} It is no evidence, and posts nothing.")


def request_id(*context: str) -> str:
    """The same for a repeat of this request."""
    return sha256("\n".join(context).encode() + request.get_data()).hexdigest()[:32]


def _why_silent(service: Service, confirmed: Confirmed) -> str | None:
    run = confirmed.run
    if not run.change:
        return "the run belongs to no open change"
    if run.own_code and run.branch == run.default_branch:
        return "the run is the default branch's own"
    # The bot adds no second summary and cannot edit that one, which would stay red for good.
    if service.hosts[confirmed.provider].has_step_summary(run.repository, run.change):
        return f"the CI step already keeps a summary on {run.change}"
    return None


def _as_recorded(report: Report, run: CiRun) -> Report:
    """The results are the upload's. Where they belong is the forge's to say."""
    job, variants = report.job, [check.variant for check in report.checks]
    if run.fork:
        report = relayed([report], Origin(run.repository, run.branch or "", run.commit, run.run, succeeded=True), 1)
        for check, variant in zip(report.checks, variants, strict=True):  # or one leg would replace another
            check.variant = variant
    recorded = {"repository": run.repository, "branch": run.branch, "change": run.change, "commit": run.commit}
    base = {"base": report.base or run.base, "base_branch": report.base_branch or run.base_branch}
    return report.model_copy(update={**recorded, **base, "run": run.run, "job": job})


def _name(report: Report) -> str:
    """What a later upload from the same run has to share in order to replace this one."""
    uploader = report.job or ", ".join(dict.fromkeys(check.name for check in report.checks))
    return f"{uploader} in {report.project}" if report.project else uploader
