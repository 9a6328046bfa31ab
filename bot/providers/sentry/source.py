"""Sentry's answers about the errors of the listed projects."""

import re
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from posixpath import basename

from bot.correlation.facts import Detail, Fact, Reference
from bot.errors import ProviderError
from bot.providers.host import Diagnosis, Webhook
from bot.providers.monitor import Incident
from bot.providers.sentry import origin, webhooks, wording
from bot.providers.sentry.names import is_number
from bot.providers.sentry.records import Event, Issue
from bot.providers.sentry.settings import Settings
from bot.providers.sentry.writes import Writer
from checks.paths import normalise
from checks.threads import start
from digest.model import Block

MAX_FOUND = 10
CACHE_SECONDS = 300


class Sentry(Writer):
    name = "sentry"
    tracker = True

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.tells_changes = settings.tell_changes
        self.forms: Sequence[str] = [f"{next(iter(settings.repositories), 'web').upper()}-1A", self._names.url("123")]
        self._open = lru_cache(maxsize=64)(self._read_open)
        self._latest = lru_cache(maxsize=256)(self._read_latest)

    def parse(self, typed: str, here: str | None) -> list[Reference]:
        return self._names.parse(typed)

    def find(self, text: str, here: str | None) -> list[Reference]:
        return self._names.find(text)

    def answers(self, reference: Reference) -> bool:
        return reference.kind == "error" and reference.provider in (None, self.name) and not reference.by

    def resolve(self, reference: Reference) -> list[Fact]:
        return [found.fact] if (found := self.incident(reference)) else []

    def show(self, reference: Reference, part: str | None = None) -> Detail | None:
        issue, _, latest = self._read(reference)
        if not issue:
            return None
        return Detail(self._fact(issue, latest.tag("release") if latest else None), wording.detail(issue, latest))

    def search(self, words: str, repositories: Sequence[str]) -> list[Fact]:
        """In quotes, no word is a filter or an operator."""
        projects, query = self._projects(), " ".join(f'"{word}"' for word in re.findall(r'[^\s"\\*]+', words))
        return list(map(self._fact, self._api.issues(projects, {"query": query, "limit": MAX_FOUND}))) if query else []

    def webhook(self, headers: Mapping[str, str], body: bytes) -> Webhook:
        return webhooks.read(self._settings, headers, body)

    def incident(self, reference: Reference) -> Incident | None:
        issue, oldest, latest = self._read(reference)
        if not issue or not latest:
            return self._incident(issue, None) if issue else None
        found = origin.read(self._api, issue, oldest or latest, latest, self._settings.repositories[issue.project])
        fact = self._fact(issue, found.version)
        if found.suspect and (repository := found.suspect.repository or found.repository):
            sha = found.suspect.id
            fact = replace(
                fact, references=[Reference("commit", sha, sha[:7], repository, why="Sentry's suspect commit")]
            )
        minded = self._settings.environments
        return replace(
            self._incident(issue, found.event),
            fact=fact,
            repository=found.repository,
            release=found.release,
            live=issue.status == "unresolved" and (not minded or latest.tag("environment") in (None, *minded)),
            exact=bool(found.event.release and found.event.release.version == found.version),
        )

    def open_incidents(self, repository: str, files: Collection[str]) -> list[Incident]:
        """A project with no repository of its own belongs to the one that has its name."""
        given = self._settings.repositories.items()
        names = (repository.lower(), basename(repository.lower()))
        if not (projects := tuple(slug for slug, its in given if (its or slug).lower() in names)):
            return []
        period, wanted = int(time.monotonic() // CACHE_SECONDS), set(map(basename, files))
        issues = self._open(projects, period)
        near = [each for each in issues if each.filename and basename(normalise(each.filename)) in wanted]
        near = [*near, *(each for each in issues if not each.filename)][:MAX_FOUND]
        events = [start(self._latest, each.id, period) for each in near]
        return [self._incident(issue, event.result()) for issue, event in zip(near, events, strict=True)]

    def blocks(self) -> Sequence[Block]:
        from bot.providers.sentry.blocks import blocks

        given = self._settings.repositories
        return blocks(self._api, lambda: {slug: given[slug] for slug in self._projects()}, self._names.url)

    def diagnose(self) -> Iterator[Diagnosis]:
        try:
            self._api.issues(projects := self._projects(), {"limit": 1})
            self._api.releases(projects[0])
            yield Diagnosis(True, f"The token reads the issues and releases of {', '.join(projects)}.")
        except ProviderError as error:
            yield Diagnosis(False, str(error))
        if self.tells_changes and not self._settings.webhook_secret:
            yield Diagnosis(False, "tell_changes needs webhooks. Set WHYRED_SENTRY_WEBHOOK_SECRET.")

    def _projects(self) -> list[str]:
        if not self._settings.projects:
            advice = "Set WHYRED_SENTRY_ORGANIZATION and WHYRED_SENTRY_PROJECTS."
            raise ProviderError("forbidden", f"No Sentry project is listed. {advice}")
        return list(self._settings.repositories)

    def _read(self, reference: Reference) -> tuple[Issue | None, Event | None, Event | None]:
        """The issue, with its oldest and its latest event."""
        projects, id = self._projects(), reference.id
        unlisted = ProviderError("forbidden", "The error's project is not in WHYRED_SENTRY_PROJECTS.")
        if not (is_number(id) or self._names.is_short_id(id)):
            raise unlisted
        if not (number := id if is_number(id) else self._api.number(id)):
            return None, None, None
        oldest, latest = (start(self._api.event, number, which) for which in ("oldest", "latest"))
        issue = self._api.issue(number)
        if issue and issue.project not in projects:
            raise unlisted
        return issue, oldest.result(), latest.result()

    def _read_open(self, projects: tuple[str, ...], period: int) -> list[Issue]:
        query = {"query": "is:unresolved", "sort": "freq", "statsPeriod": "14d"}
        found = self._api.issues(projects, {**query, "limit": 100, "environment": self._settings.environments})
        return [issue for issue in found if issue.issue_category in (None, "error")]

    def _read_latest(self, number: str, period: int) -> Event | None:
        return self._api.event(number, "latest", self._settings.environments)

    def _fact(self, issue: Issue, release: str | None = None) -> Fact:
        id, url = issue.short_id, self._names.url(issue.id)
        return Fact(f"{self.name}:{id}", self.name, "error", id, issue.title, url, wording.meta(issue, release))

    def _incident(self, issue: Issue, event: Event | None) -> Incident:
        frames = event.own_frames if event else []
        return Incident(
            self._fact(issue), issue.count, issue.user_count, frames, regressed=issue.substatus == "regressed"
        )


def connect(connection: Settings) -> Sentry:
    return Sentry(connection)
