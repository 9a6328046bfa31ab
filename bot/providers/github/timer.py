"""A workflow's `schedule` trigger."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime

from pydantic import AwareDatetime, BaseModel

from bot.errors import ProviderError
from bot.providers.ci import Job
from bot.providers.github import ci
from bot.providers.github.api import IN_CI, Api
from bot.providers.timer import Timer

_WORDING = replace(IN_CI, advice={**IN_CI.advice, "forbidden": "The job needs `actions: read`."})


class _Run(BaseModel):
    created_at: AwareDatetime


def connect(job: Job, environ: Mapping[str, str]) -> Timer:
    return ActionsTimer(job, environ)


class ActionsTimer:
    def __init__(self, job: Job, environ: Mapping[str, str]) -> None:
        self._job = job
        self.scheduled = environ.get("GITHUB_EVENT_NAME") == "schedule"
        self.cron: str | None = ci.read_event(environ.get("GITHUB_EVENT_PATH")).get("schedule")

    def created(self) -> datetime:
        job = self._job
        api = Api(job.api or "", job.api_token or "", _WORDING)
        try:
            return api.get(f"/repos/{job.repository}/actions/runs/{job.run.id}", _Run).created_at
        except ProviderError:
            if job.run.attempt != 1:
                raise
            return datetime.now(UTC)  # a first attempt has only just begun

    def repeats(self, due: datetime) -> bool:
        return self._job.run.attempt != 1
