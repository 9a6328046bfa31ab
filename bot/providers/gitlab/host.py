"""A GitLab instance, as the bot uses it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel, SecretStr, ValidationError

from bot.correlation.facts import Source
from bot.errors import ProviderError
from bot.git.fetch import Login
from bot.providers.gitlab import heads, history, source, statuses, webhooks
from bot.providers.gitlab.api import Access, Api
from bot.providers.gitlab.desk import GitLabDesk
from bot.providers.gitlab.diagnosis import diagnose_token
from bot.providers.gitlab.family import family_of
from bot.providers.gitlab.forge import GitLabForge, number, project_links
from bot.providers.gitlab.issue import GitLabIssue
from bot.providers.gitlab.pipelines import PipelineRun, Pipelines
from bot.providers.gitlab.records import Pipeline, Project
from bot.providers.gitlab.reports import Reports
from bot.providers.gitlab.settings import Settings
from bot.providers.host import CiJob, CiRun, Diagnosis, ForgedError, Home, Host, Pushed, Standing, Webhook
from bot.providers.oidc import Issuer
from bot.review.links import Links
from bot.triage.past import Listing
from checks.report import Run
from digest.model import Block

MAX_LOG_BYTES = 100 << 20  # GitLab's own default limit


class _Claims(BaseModel):
    pipeline_id: int
    project_id: int  # in a merge request's pipeline, the source project
    job_project_id: int | None = None  # since GitLab 18.4


def connect(settings: Settings) -> Host:
    return GitLabHost(settings)


class GitLabHost:
    """Each call makes its own client, so threads share nothing but the issuer's keys."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._issuer = Issuer(settings.server, settings.ca_bundle)

    def webhook(self, headers: Mapping[str, str], body: bytes) -> Webhook:
        return webhooks.read(_reveal(self._settings.webhook_secret), headers, body)

    def ask_for_missed(self, since: datetime) -> int:
        """Only a project's Maintainer may have a delivery sent again, and the bot needs no such role."""
        return 0

    def identify(self, token: str, audience: str) -> CiRun | None:
        if (signed := self._issuer.claims(token, audience)) is None:
            return None
        try:
            claims = _Claims.model_validate(signed)
            return self.run(str(claims.job_project_id or claims.project_id), str(claims.pipeline_id))
        except ValidationError:  # the same keys sign tokens for people who sign in
            raise ForgedError("The identity token is not a CI job's.") from None
        except ProviderError as error:
            if error.cause == "missing":
                raise ForgedError("The identity token is from a pipeline that the bot cannot see.") from error
            raise

    def run(self, repository: str, run: str) -> CiRun:
        if not re.fullmatch("[0-9]{1,20}", run):
            raise ProviderError("missing", f"{run!r} is not the number of a pipeline.")
        return Pipelines(Api(self._access(repository)), self._settings.server).run(int(run))

    def jobs(self, run: CiRun) -> Sequence[CiJob]:
        api = self._api_of(run)
        return [
            CiJob(
                id=str(job.id),
                name=job.name,
                status=job.outcome,
                duration_ms=round((job.duration or 0) * 1000),
                url=job.web_url,
                lost=(job.failure_reason or "").replace("_", " ") if job.outcome == "errored" else None,
            )
            for job in family_of(api, api.get(f"{api.project}/pipelines/{run.run.id}", Pipeline)).jobs
        ]

    def log(self, run: CiRun, job: CiJob, to: Path) -> None:
        api = self._api_of(run)
        with to.open("wb") as file:
            for chunk in api.stream(f"{api.project}/jobs/{job.id}/trace"):
                file.write(chunk[: MAX_LOG_BYTES - file.tell()])
                if file.tell() == MAX_LOG_BYTES:
                    break

    def reports(self, run: CiRun, jobs: Sequence[CiJob], to: Path) -> Iterator[tuple[CiJob, Path]]:
        reports = Reports(self._api_of(run), to)
        return ((job, file) for job in jobs for file in reports.of(job.id))

    def head(self, pushed: Pushed) -> CiRun | None:
        return heads.read(Api(self._access(pushed.repository)), self._settings.server, pushed)

    def show(self, run: CiRun, standing: Standing) -> None:
        if self._settings.status:
            statuses.show(Api(self._access(run.repository)), run, standing)

    def home(self, repository: str) -> Home:
        api = Api(self._access(repository))
        found = api.get(api.project, Project)
        name, private = found.path_with_namespace, found.visibility == "private"
        return Home(name, found.default_branch or "", f"{self._settings.server}/{name}.git", private)

    def run_history(self, repositories: Sequence[str], since: datetime) -> Listing:
        return history.read(lambda name: Api(self._access(name)).hurried(), self._settings.server, repositories, since)

    def login(self, repository: str) -> Login | None:
        token = _reveal(self._settings.token)
        return Login(self._settings.server, "oauth2", token) if token else None

    def forge(self, repository: str, change: str | None, run: Run | None = None) -> GitLabForge:
        links = self.links(repository, run.url if run else None)
        return GitLabForge(self._access(repository), number(change), links)

    def desk(self, repository: str) -> GitLabDesk:
        return GitLabDesk(lambda name: Api(self._access(name)), self._settings.server, repository)

    def links(self, repository: str, run: str | None = None) -> Links:
        return project_links(self._settings.server, repository, run)

    def issue(self, repository: str, number: int) -> GitLabIssue:
        api = Api(self._access(repository))
        return GitLabIssue(api, self._settings.server, f"{api.project}/issues/{number}")

    def has_step_summary(self, repository: str, change: str) -> bool:
        return self.forge(repository, change).has_step_summary()

    def source(self) -> Source:
        return source.source(self._settings.server, self._access(""))

    def blocks(self) -> Sequence[Block]:
        from bot.providers.blocks import forge_blocks
        from bot.providers.gitlab.blocks import Merges

        return forge_blocks("gitlab", "merge requests", Merges(self._settings.server, self._access("")))

    def diagnose(self) -> Iterator[Diagnosis]:
        try:
            yield from diagnose_token(Api(self._access("")))
        except ProviderError as error:
            yield Diagnosis(False, f"{self._settings.url}: {error}")
        if _reveal(self._settings.webhook_secret):
            yield Diagnosis(True, "A webhook secret is set.")
        else:
            yield Diagnosis(False, "Every webhook is refused. Set WHYRED_GITLAB_WEBHOOK_SECRET.")

    def _api_of(self, run: CiRun) -> Api:
        return Api(self._access(run.ran_in if isinstance(run, PipelineRun) else run.repository))

    def _access(self, project: str) -> Access:
        bundle = self._settings.ca_bundle
        return Access(
            self._settings.url, project, _reveal(self._settings.token), ca_bundle=str(bundle) if bundle else None
        )


def _reveal(secret: SecretStr | None) -> str:
    return secret.get_secret_value().strip() if secret else ""
