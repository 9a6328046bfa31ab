"""What `whyred digest` reads: the bot's store where there is one, and else the providers alone."""

import os
from datetime import datetime
from pathlib import Path

from sqlalchemy import make_url

from bot import providers
from bot.cli.correlate import correlator_of
from bot.digesting import overrides, serverless
from bot.digesting.delivery import blocks_of
from bot.digesting.serverless import Desk
from bot.git import Repository
from bot.service import Service, open_service
from bot.settings import Settings
from bot.store import digests
from digest.settings import DigestSettings


def existing_service(settings: Settings) -> Service | None:
    """Makes no database."""
    url = make_url(settings.database_url)
    return None if url.drivername == "sqlite" and not Path(url.database or "").exists() else open_service(settings)


def open_desk(settings: Settings) -> tuple[Desk, Service | None]:
    if service := existing_service(settings):
        return Desk(settings, service.hosts, blocks_of(service), service.redact), service
    job, repository = providers.current_job(os.environ), Repository.find(Path.cwd())
    here = job.repository if job else repository.name() if repository else None
    return serverless.connect(settings, os.environ, correlator_of(settings, repository, here, os.environ), here), None


def standing(
    settings: Settings, service: Service | None, name: str | None
) -> tuple[str, DigestSettings, list[datetime]]:
    """A digest's name, its settings with the overrides, and where its destinations' next windows start."""
    name, chosen = serverless.choose(settings.digests, name)
    if not service:
        return name, chosen, []
    with service.database.read() as c:
        chosen, windows = overrides.current(service, c, name), digests.windows(c, name)
    return name, chosen, [window.since for to, window in windows.items() if window.since and to in chosen.to]
