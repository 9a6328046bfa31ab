"""The jobs of a workflow run's latest attempt, and their logs."""

import re
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from pydantic import AwareDatetime, BaseModel

from bot.errors import ProviderError
from bot.providers.github import storage
from bot.providers.github.api import Api, optional
from bot.providers.host import CiJob, CiRun
from checks.report import Status

MAX_LOG_BYTES = 50 << 20
LOG_LAG = timedelta(minutes=2)  # a log that is not there by then never will be

_STATUSES: dict[str | None, Status] = {
    "success": "passed",
    "failure": "failed",
    "timed_out": "timedout",
    "cancelled": "cancelled",
    "startup_failure": "errored",
}
_LOST = re.compile("lost communication with the server|was not acquired by Runner|received a shutdown signal")
_TIMED_OUT = re.compile("has exceeded the maximum execution time")


class _Step(BaseModel):
    conclusion: str | None = None


class Job(BaseModel):
    id: int
    name: str
    run_attempt: int = 1
    conclusion: str | None = None
    started_at: AwareDatetime | None = None
    completed_at: AwareDatetime | None = None
    check_run_url: str = ""
    steps: list[_Step] = []

    @property
    def duration(self) -> timedelta:
        known = self.started_at and self.completed_at and self.completed_at - self.started_at
        return max(known or timedelta(), timedelta())


class _Outcome(BaseModel):
    conclusion: str | None = None


class _Annotation(BaseModel):
    message: str | None = None


def records(api: Api, run: CiRun) -> list[Job]:
    jobs = api.get_all(f"/repos/{run.repository}/actions/runs/{run.run.id}/jobs", list[Job], under="jobs")
    if any(job.run_attempt > run.run.attempt for job in jobs):
        raise ProviderError("unavailable", f"Run {run.run.id} was started again while it was being read.")
    return jobs


def read(api: Api, run: CiRun) -> list[CiJob]:
    jobs = records(api, run)
    # A job with `continue-on-error` is listed as failed. Only a run that succeeded all the same gives it away.
    allowed = (
        any(job.conclusion == "failure" for job in jobs)
        and api.get(f"/repos/{run.repository}/actions/runs/{run.run.id}", _Outcome).conclusion == "success"
    )
    return [_job(api, run, job, allowed) for job in jobs]


def save_log(api: Api, run: CiRun, job: CiJob, to: Path) -> None:
    """GitHub has no log, or an empty one, for some seconds after a job ends."""
    for pause in (0, 0.5, 1, 2):
        time.sleep(pause)
        with optional(), to.open("wb") as file:
            storage.download(api, f"/repos/{run.repository}/actions/jobs/{job.id}/logs", file, MAX_LOG_BYTES)
            if file.tell():
                return
        ended = next((each.completed_at for each in records(api, run) if str(each.id) == job.id), None)
        if job.lost or not ended or datetime.now(UTC) - ended > LOG_LAG:
            raise ProviderError("missing", f"GitHub has no log of job {job.id}: it has expired, or was never kept.")
    raise ProviderError("unavailable", f"GitHub does not have the log of job {job.id} yet.")


def _job(api: Api, run: CiRun, job: Job, allowed_to_fail: bool) -> CiJob:
    status, lost = _STATUSES.get(job.conclusion, "skipped"), None
    if status == "failed" and allowed_to_fail:
        status = "passed"
    # A step can write any annotation, so one is believed only where no step failed.
    elif status == "failed" and all(step.conclusion != "failure" for step in job.steps):
        lost = _annotation(api, run, job, _LOST)
    elif status == "cancelled" and job.duration >= timedelta(minutes=1) and _annotation(api, run, job, _TIMED_OUT):
        status = "timedout"
    milliseconds = job.duration // timedelta(milliseconds=1)
    return CiJob(str(job.id), job.name, status, milliseconds, f"{run.run.url}/job/{job.id}", lost)


def _annotation(api: Api, run: CiRun, job: Job, wanted: re.Pattern[str]) -> str | None:
    if not (check := job.check_run_url.rpartition("/")[2]).isdecimal():
        return None
    with optional("forbidden"):  # a fine-grained token cannot be given the Checks permission
        annotations = api.get_all(f"/repos/{run.repository}/check-runs/{check}/annotations", list[_Annotation])
        return next((each.message for each in annotations if wanted.search(each.message or "")), None)
    return None
