"""Which CI run is calling. Only a forge's own word settles that."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import NoReturn

from bot.errors import ProviderError
from bot.providers.host import CiRun, ForgedError
from bot.providers.whyred import DEFAULT_AUDIENCE
from bot.service import Service
from bot.web.auth import bearer, granted, reading, refuse
from checks.report import Report

MAX_AGE = timedelta(hours=24)  # of a run that has ended, from its start

_ON_A_FORGE = re.compile(r"(?!.*\.\.)[\w.-]+(/[\w.-]+)+", re.ASCII)


@dataclass(frozen=True)
class Confirmed:
    """A run that a forge vouches for."""

    provider: str
    run: CiRun


def identified(service: Service) -> Confirmed | None:
    """The caller's run, if its bearer token is the identity token of a forge that the bot knows."""
    if (token := bearer()).count(".") != 2:
        return None
    audience = (service.settings.url or DEFAULT_AUDIENCE).rstrip("/")
    for provider, host in service.hosts.items():
        try:
            if run := host.identify(token, audience):
                return admitted(service, Confirmed(provider, run))
        except ForgedError as error:
            refuse(401, str(error))
    return refuse(401, "The identity token is not from a forge that this bot is connected to.")


def confirm(service: Service, report: Report, repository: str) -> Confirmed | str:
    """The run that a Report names, or why it counts as made outside CI. Only a forge's own answer confirms it."""
    if not report.run:
        return "it names no CI run"
    doubt, trouble = "no forge that the bot serves confirms its run", None
    askable = _ON_A_FORGE.fullmatch(repository) and re.fullmatch("[0-9]{1,20}", report.run.id)
    for provider, host in service.hosts.items() if askable and service.settings.serves(repository) else ():
        try:
            run = host.run(repository, report.run.id)
        except ProviderError as error:
            trouble = trouble if error.cause == "missing" else error
            continue
        if run.repository.lower() == repository.lower() and run.commit == report.commit:
            return Confirmed(provider, run)
        doubt = f"run {run.run.id} is of {run.repository} at {run.commit[:7]}, and the Report is not"
    if trouble:  # that costs the review and the evidence, not the Report
        return service.redact(f"the forge could not be asked about its run ({str(trouble).rstrip('.')})")
    return doubt


def admitted(service: Service, confirmed: Confirmed) -> Confirmed:
    run = confirmed.run
    if not service.settings.serves(run.repository):
        refuse_owner(run.repository)
    if run.ended and datetime.now(UTC) - run.started > MAX_AGE:
        refuse(403, f"Run {run.run.id} ended long ago. Run it again, and publish from there.")
    return confirmed


def refuse_owner(repository: str) -> NoReturn:
    refuse(403, f"This bot does not serve {repository}. Its operator can add the owner to WHYRED_OWNERS.")


def readable(service: Service, repository: str) -> list[str]:
    """The providers whose evidence about a repository the caller may read."""
    if caller := identified(service):
        if caller.run.repository.lower() != repository.lower() or (caller.run.fork and caller.run.private):
            refuse(403, "An identity token reads only the evidence of its own repository.")
        return [caller.provider]
    token = granted(service, "upload").token
    with service.database.read() as c:
        grant = reading(c, token, service.settings)
    if not grant.allows(repository):
        refuse(403, f"This token is not for {repository}.")
    return list(service.hosts)
