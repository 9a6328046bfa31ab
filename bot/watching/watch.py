"""One run, by CI or by the bot, and what the bot has on it: its forge, its code, and the runs stored before it."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property

from bot.board import recording
from bot.errors import ProviderError
from bot.git import GitError, Repository, sources
from bot.git.mirror import Mirror
from bot.production.code import Mirrors
from bot.providers.forge import Forge
from bot.providers.host import CiRun
from bot.publishing import may_pass
from bot.service import Service
from bot.store import runs
from bot.store.runs import Source, Stored
from checks.report import Check, Report

A_MERGE = "0" * 40  # stands for a tested merge that the forge does not name

logger = logging.getLogger(__name__)


class Watch:
    def __init__(self, service: Service, provider: str, run: CiRun, source: Source = "watched") -> None:
        self.service, self.provider, self.run, self.source = service, provider, run, source
        self.host = service.hosts[provider]
        self.on_default_branch = run.own_code and run.branch == run.default_branch
        self._evidence: dict[str, list[Stored]] = {}

    def forge(self, change: str | None = None) -> Forge:
        """What is written there links to the bot's page, where it has an address, and in public to the CI run too."""
        forge = self.host.forge(self.run.repository, change, self.run.run)
        own = change and change == self.run.change and not self.on_default_branch
        page = self.service.addresses.change(change) if change and own else self.page
        if page:
            forge.links = replace(forge.links, run=page, open_run=None if self.run.private else forge.links.run)
        return forge

    @property
    def page(self) -> str | None:
        return self.service.addresses.commit(self.run.repository, self.run.commit)

    def mirror(self) -> Mirror:
        mirrors = Mirrors(self.service.settings, self.service.hosts)
        return mirrors.of(self.provider, self.run.repository, self.run.clone_url)

    @cached_property
    def code(self) -> Repository | None:
        """The mirror, with the run's commit, base and target branch in it. None if they cannot be fetched."""
        run = self.run
        try:
            mirror = self.mirror()
            shas = [run.commit, run.base or run.commit]
            target = None if run.own_code else run.base_branch
            if run.tested_commit:
                with suppress(GitError):  # a forge soon forgets a merge that it made for a test
                    return mirror.fetch([*shas, run.tested_commit], target)
            return mirror.fetch(shas, target)
        except GitError as error:
            logger.warning("Could not fetch %s: %s", run.repository, self.service.redact(str(error)))
            return None

    @cached_property
    def files(self) -> frozenset[str]:
        return frozenset(sources.sizes(self.code, self.run.commit) if self.code else ())

    def report(self, checks: list[Check]) -> Report:
        run = self.run
        return Report(
            ok=not any(check.failed for check in checks),
            repository=run.repository,
            branch=run.branch,
            change=run.change,
            commit=run.commit,
            tested_commit=run.tested_commit or (run.commit if run.own_code else None),
            base=run.base,
            base_branch=run.base_branch,
            run=run.run,
            checks=checks,
        )

    def save(self, report: Report) -> None:
        run = self.run
        with self.service.database.write() as c:
            runs.save(
                c,
                report,
                provider=self.provider,
                source=self.source,
                name=run.name,
                evidence=run.own_code,
                started=run.started,
            )
            recording.ended(c, self.service, self.news, report)
            runs.describe(
                c, run.repository, provider=self.provider, public=run.public, default_branch=run.default_branch
            )

    @property
    def news(self) -> recording.News:
        return recording.News.of(self.provider, self.source, self.run)

    def at_commit(self, commit: str) -> list[Stored]:
        with self.service.database.read() as c:
            return runs.at_commit(c, self.provider, self.run.repository, commit)

    def evidence(self, branch: str) -> list[Stored]:
        """Every other attempt of this workflow on a branch's own code, newest first."""
        if branch not in self._evidence:
            with self.service.database.read() as c:
                found = runs.evidence(c, self.provider, self.run.repository, branch)
            self._evidence[branch] = [each for each in found if self.is_alike(each) and each.report.run != self.run.run]
        return self._evidence[branch]

    def is_alike(self, stored: Stored) -> bool:
        return (stored.source, stored.name) == (self.source, self.run.name)


@contextmanager
def unless_refused(what: str) -> Iterator[None]:
    """A refusal for good costs `what`, and is logged. Asking again would only get it again."""
    try:
        yield
    except ProviderError as error:
        if may_pass(error):
            raise
        logger.warning("Could not %s. %s", what, error)
