"""Finds the Reports that this job kept as artifacts when it ran on another commit."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from io import BytesIO
from urllib.parse import quote

from pydantic import BaseModel, ValidationError

from bot.errors import ProviderError
from bot.providers.archive import Archive
from bot.providers.gitlab.api import Access, Api, access
from bot.providers.gitlab.ci import runs_own_code
from bot.providers.unpack import MAX_BYTES, contents
from checks.report import Report

PATTERN = "whyred-reports/*.json"
MAX_PIPELINES = 3


class _Pipeline(BaseModel):
    id: int
    sha: str
    ref: str
    source: str | None = None

    def is_evidence(self, branch: str, sha: str) -> bool:
        return (self.ref, self.sha) == (branch, sha) and runs_own_code(self.source)

    def made(self, report: Report) -> bool:
        if any(check.edited for check in report.checks):
            return False
        place = (report.branch, report.commit, report.tested_commit, report.change)
        return place == (self.ref, self.sha, self.sha, None) and bool(report.run and report.run.id == str(self.id))


class _Commit(BaseModel):
    last_pipeline: _Pipeline | None = None


class _Job(BaseModel):
    id: int
    name: str
    tag: bool = False  # a tag can bear a branch's name


def connect(environ: Mapping[str, str]) -> Archive:
    return JobArtifacts(access(environ), environ.get("CI_JOB_NAME", ""))


class JobArtifacts:
    def __init__(self, access: Access, job: str) -> None:
        self._api, self._job = Api(access), job

    def reports(self, branch: str, sha: str) -> list[Report]:
        return self._of_green(branch, sha) if self._api.is_job_token else self._of_any(branch, sha)

    def _of_any(self, branch: str, sha: str) -> list[Report]:
        project = self._api.project
        pipelines = self._api.get_all(f"{project}/pipelines", list[_Pipeline], ref=branch, sha=sha)
        for pipeline in [each for each in pipelines if each.is_evidence(branch, sha)][:MAX_PIPELINES]:
            for job in self._api.get_all(f"{project}/pipelines/{pipeline.id}/jobs", list[_Job]):
                ours = job.name == self._job and not job.tag
                if ours and (reports := self._download(pipeline, f"{project}/jobs/{job.id}/artifacts")):
                    return reports
        return []

    def _of_green(self, branch: str, sha: str) -> list[Report]:
        """A job token cannot list pipelines or jobs, which leaves it the branch's newest success."""
        project = self._api.project
        pipeline = self._api.get(f"{project}/repository/commits/{sha}", _Commit).last_pipeline
        path = f"{project}/jobs/artifacts/{quote(branch, safe='')}/download"
        if (
            pipeline
            and pipeline.is_evidence(branch, sha)
            and (reports := self._download(pipeline, path, job=self._job))
        ):
            return reports
        raise ProviderError(
            "forbidden",
            "CI_JOB_TOKEN reaches only a branch's newest successful pipeline. Without WHYRED_GITLAB_TOKEN"
            " (scope `read_api`), which the two-job form keeps from this job, the base is run again instead.",
        )

    def _download(self, pipeline: _Pipeline, path: str, **query: str) -> list[Report]:
        try:
            return list(filter(pipeline.made, _unpack(self._api.download(path, MAX_BYTES, **query))))
        except ProviderError as error:
            if error.cause == "missing":  # expired, or the job has not ended
                return []
            raise


def _unpack(data: bytes) -> Iterator[Report]:
    for content in contents(BytesIO(data), PATTERN):
        with suppress(ValidationError):  # other JSON may lie beside the Reports
            yield Report.model_validate_json(content)
