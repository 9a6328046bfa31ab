"""GitHub or Enterprise Server, as the bot sees it."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from bot.correlation.facts import Source
from bot.git.fetch import Login
from bot.providers.forge import Forge
from bot.providers.github import artifacts, checks, diagnosis, heads, history, jobs, runs, source, webhooks
from bot.providers.github.api import Api, Wording
from bot.providers.github.app import App
from bot.providers.github.desk import GitHubDesk
from bot.providers.github.forge import GitHubForge
from bot.providers.github.issue import GitHubIssue
from bot.providers.github.settings import Settings
from bot.providers.host import CiJob, CiRun, Diagnosis, ForgedError, Home, Host, Pushed, Standing, Webhook
from bot.providers.oidc import Issuer
from bot.review.links import Links
from bot.review.marks import BOT_KEY, SummaryMark
from bot.triage.past import Listing
from checks.report import Run
from digest.model import Block

_WITH_TOKEN = Wording(
    "WHYRED_GITHUB_URL",
    "WHYRED_GITHUB_TOKEN",
    "Set it, or make a GitHub App with `whyred app create`.",
    {
        "unauthorized": "Check WHYRED_GITHUB_TOKEN.",
        "forbidden": "The token needs to read Actions, Contents and Issues, and to write Pull requests.",
    },
)


class _Claims(BaseModel):
    repository: str = Field(pattern=runs.REPOSITORY)
    repository_id: int
    run_id: int
    run_attempt: int = 1
    ref: str = ""


def connect(settings: Settings) -> Host:
    return GitHubHost(settings)


class GitHubHost:
    """Each call has a client of its own, so no two threads share one."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._token = settings.token.get_secret_value() if settings.token else ""
        self._app = App(settings) if settings.app_id else None
        self._issuer = Issuer(settings.actions_issuer, settings.ca_bundle)

    def webhook(self, headers: Mapping[str, str], body: bytes) -> Webhook:
        return webhooks.read(self._settings.webhook_secret, headers, body, self._settings.app_id)

    def ask_for_missed(self, since: datetime) -> int:
        return self._app.ask_for_missed(since) if self._app else 0

    def identify(self, token: str, audience: str) -> CiRun | None:
        if (claimed := self._issuer.claims(token, audience)) is None:
            return None
        try:
            claims = _Claims.model_validate(claimed)
        except ValidationError:
            raise ForgedError("The identity token names no repository and run.") from None
        api = self._api(claims.repository)
        repository = api.get(f"/repos/{claims.repository}", runs.Repository)
        if repository.id != claims.repository_id:
            raise ForgedError(f"The identity token is for another repository that was named {claims.repository}.")
        run = runs.read(api, self._settings.site, repository, str(claims.run_id), claims.ref)
        if run.run.attempt != claims.run_attempt:
            raise ForgedError("The identity token is not for the run's latest attempt.")
        return run

    def run(self, repository: str, run: str) -> CiRun:
        api = self._api(repository)
        return runs.read(api, self._settings.site, api.get(f"/repos/{repository}", runs.Repository), run)

    def jobs(self, run: CiRun) -> Sequence[CiJob]:
        return jobs.read(self._api(run.repository), run)

    def log(self, run: CiRun, job: CiJob, to: Path) -> None:
        jobs.save_log(self._api(run.repository), run, job, to)

    def reports(self, run: CiRun, jobs: Sequence[CiJob], to: Path) -> Iterator[tuple[CiJob, Path]]:
        return artifacts.reports(self._api(run.repository), run, jobs, to)

    def head(self, pushed: Pushed) -> CiRun | None:
        return heads.read(self._api(pushed.repository), self._settings.site, pushed)

    def show(self, run: CiRun, standing: Standing) -> None:
        checks.show(self._api(run.repository), self._settings.app_id, run, standing)

    def home(self, repository: str) -> Home:
        found = self._api(repository).get(f"/repos/{repository}", runs.Repository)
        return Home(
            found.full_name, found.default_branch, f"{self._settings.site}/{found.full_name}.git", found.private
        )

    def run_history(self, repositories: Sequence[str], since: datetime) -> Listing:
        return history.read(self._api, self._settings.site, repositories, since)

    def login(self, repository: str) -> Login | None:
        token = self._app.token(repository) if self._app else self._token
        return Login(self._settings.site, "x-access-token", token) if token else None

    def forge(self, repository: str, change: str | None, run: Run | None = None) -> Forge:
        return self._forge(repository, change, run)

    def desk(self, repository: str) -> GitHubDesk:
        return GitHubDesk(self._api, lambda name: self._forge(name, None).login, self._settings.site, repository)

    def links(self, repository: str, run: str | None = None) -> Links:
        return Links(repository, f"{self._settings.site}/{repository}", run)

    def issue(self, repository: str, number: int) -> GitHubIssue:
        path = f"/repos/{repository}/issues/{number}"
        return GitHubIssue(self._api(repository), self._forge(repository, f"#{number}"), self._settings.site, path)

    def has_step_summary(self, repository: str, change: str) -> bool:
        marks = (SummaryMark.read(comment.body) for comment in self._forge(repository, change).actions_comments())
        return any(mark and mark.key != BOT_KEY for mark in marks)

    def source(self) -> Source:
        return source.source(self._settings.site, self._api)

    def blocks(self) -> Sequence[Block]:
        from bot.providers.blocks import forge_blocks
        from bot.providers.github.blocks import Pulls

        return forge_blocks("github", "pull requests", Pulls(self._settings.site, self._api, bool(self._app)))

    def diagnose(self) -> Iterator[Diagnosis]:
        yield from diagnosis.of_app(self._app) if self._app else diagnosis.of_token(self._with_token())
        yield diagnosis.of_webhooks(self._settings)
        yield diagnosis.of_issuer(self._issuer, self._settings)

    def _forge(self, repository: str, change: str | None, run: Run | None = None) -> GitHubForge:
        links = self.links(repository, run.url if run else None)
        number = int(change.rpartition("#")[2]) if change else None
        login = f"{self._app.profile.slug}[bot]" if self._app else None
        return GitHubForge(self._api(repository), links, number, login)

    def _api(self, repository: str) -> Api:
        return self._app.api(repository) if self._app else self._with_token()

    def _with_token(self) -> Api:
        return Api(self._settings.url, self._token, _WITH_TOKEN, self._settings.ca_bundle)
