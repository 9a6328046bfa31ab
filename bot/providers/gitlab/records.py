"""What the bot reads of GitLab's projects, pipelines and jobs."""

from datetime import datetime

from pydantic import BaseModel

from checks.report import Status

ENDED = frozenset({"success", "failed", "canceled", "skipped", "manual"})  # the last waits for a person
# A job that no runner picked up is not among them: a change to its tags does that too.
NOT_THE_SCRIPT = frozenset(
    {"runner_system_failure", "scheduler_failure", "api_failure", "data_integrity_failure", "ci_quota_exceeded"}
)


class Numbered(BaseModel):
    id: int


class Project(Numbered):
    path_with_namespace: str
    default_branch: str | None = None
    visibility: str | None = None
    builds_access_level: str = "enabled"
    public_jobs: bool = True
    forked_from_project: Numbered | None = None

    @property
    def public(self) -> bool:
        """Whether anyone may read its pipelines and their output."""
        return self.visibility == "public" and self.builds_access_level == "enabled" and self.public_jobs

    @property
    def path(self) -> str:
        return f"/projects/{self.id}"


class Pipeline(Numbered):
    project_id: int
    sha: str
    ref: str
    status: str
    created_at: datetime
    source: str | None = None
    tag: bool = False
    web_url: str | None = None

    @property
    def project(self) -> str:
        return f"/projects/{self.project_id}"

    @property
    def path(self) -> str:
        return f"{self.project}/pipelines/{self.id}"


class Artifact(BaseModel):
    file_type: str
    size: int | None = None


class Job(Numbered):
    """Or a bridge, which is a job that starts another pipeline."""

    name: str
    status: str
    pipeline: Numbered
    allow_failure: bool = False
    failure_reason: str | None = None
    duration: float | None = None
    web_url: str | None = None
    artifacts: list[Artifact] = []
    downstream_pipeline: Pipeline | None = None

    @property
    def outcome(self) -> Status:
        if self.status == "success" or (self.status == "failed" and self.allow_failure):
            return "passed"
        if self.status != "failed":
            return "cancelled" if self.status in ("canceled", "canceling") else "skipped"
        if self.failure_reason == "job_execution_timeout":
            return "timedout"
        return "errored" if self.failure_reason in NOT_THE_SCRIPT else "failed"
