"""A pipeline schedule. GitLab tells a job neither the cron line nor whether it is a retry."""

from collections.abc import Mapping
from datetime import datetime

from pydantic import AwareDatetime, BaseModel

from bot.providers.ci import Job
from bot.providers.gitlab.api import Api, access
from bot.providers.gitlab.ci import variables
from bot.providers.timer import Timer


class _Pipeline(BaseModel):
    id: int
    created_at: AwareDatetime


class _Job(BaseModel):
    id: int
    name: str
    status: str


def connect(job: Job, environ: Mapping[str, str]) -> Timer:
    return PipelineTimer(environ)


class PipelineTimer:
    cron = None

    def __init__(self, environ: Mapping[str, str]) -> None:
        self._ci, self._api = variables(environ), Api(access(environ))
        self._pipelines = f"{self._api.project}/pipelines"
        self.scheduled = self._ci.get("PIPELINE_SOURCE") == "schedule"

    def created(self) -> datetime:
        return datetime.fromisoformat(self._ci["PIPELINE_CREATED_AT"])

    def repeats(self, due: datetime) -> bool:
        """A retry is in this pipeline. A schedule's Run button, and any other schedule, make another."""
        listed = self._api.get_all(self._pipelines, list[_Pipeline], source="schedule", updated_after=due.isoformat())
        own = int(self._ci["PIPELINE_ID"])
        others = [each.id for each in listed if due <= each.created_at and each.id < own]
        return any(map(self._ran_in, [own, *others]))

    def _ran_in(self, pipeline: int) -> bool:
        jobs = self._api.get_all(f"{self._pipelines}/{pipeline}/jobs", list[_Job], include_retried="true")
        name, own = self._ci["JOB_NAME"], int(self._ci["JOB_ID"])
        return any(job.name == name and job.id < own and job.status != "skipped" for job in jobs)
