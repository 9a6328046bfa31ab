"""What the bot does about errors in production. None of it reaches a repository that is or may be public."""

import logging
from dataclasses import replace

from bot.correlation.facts import Audience, Fact, Reference
from bot.errors import ProviderError
from bot.git import GitError
from bot.production import ranking, touched
from bot.production.code import Finder, Mirrors
from bot.providers.monitor import ErrorRaised, Incident, Monitor
from bot.review import production
from bot.review.change import MARK
from bot.review.marks import digest
from bot.review.writes import SummaryWrite
from bot.service import Service
from bot.watching.watch import Watch, unless_refused

logger = logging.getLogger(__name__)


def appendix(watch: Watch) -> str:
    """Markdown for the end of a change's summary."""
    run, service = watch.run, watch.service
    if not (run.private and run.base and service.monitors and watch.code):
        return ""
    try:
        found = touched.open_errors(list(service.monitors.values()), run.repository, watch.code, run.base, run.commit)
    except (ProviderError, GitError) as error:
        logger.warning("Could not look for open production errors: %s", service.redact(str(error)))
        return production.unlisted(error.cause) if isinstance(error, ProviderError) else ""
    return production.listed([each._replace(fact=_redacted(each.fact, service)) for each in found])


def handle(service: Service, provider: str, work: ErrorRaised) -> None:
    """Safe to repeat."""
    reference, monitor = Reference("error", work.id, work.id, provider=provider), service.monitors[provider]
    chain = service.correlator.walk(reference, None, Audience(service.settings.serves, trackers=True))
    logger.info("%s leads to %s.", work.id, ", ".join(hop.id for hop in chain.hops[1:]) or "nothing")
    if monitor.tells_changes:
        _tell(service, monitor, reference)


def _tell(service: Service, monitor: Monitor, reference: Reference) -> None:
    incident, mirrors = monitor.incident(reference), Mirrors(service.settings, service.hosts)
    if not (incident and incident.live and (commit := _accused(incident, mirrors.find)) and commit.repository):
        return
    mark = f"{MARK}error {digest(incident.fact.id)} -->"
    for provider, home in mirrors.homes(commit.repository):
        host = service.hosts[provider]
        if home.private and (change := host.forge(home.repository, None).merged_change(commit.id)):
            forge = host.forge(home.repository, change.name)
            fact, why = _redacted(incident.fact, service), service.redact(commit.why)
            text = production.raised(fact, forge.links, commit.id, why, regressed=incident.regressed)
            if not any(comment.body.startswith(mark) for comment in forge.comments()):
                with unless_refused(f"tell {change.name} of {fact.label}"):
                    forge.write(SummaryWrite(f"{mark}\n{text}"))
            return


def _accused(incident: Incident, find: Finder) -> Reference | None:
    """A monitor suspects whoever last changed the line, however long ago. That counts only within the release."""
    release = incident.release
    shipped = (release.head, *release.commits) if release else ()
    if named := next((each for each in incident.fact.references if each.id in shipped), None):
        return named
    repository, found = ranking.suspects(incident, find)
    return ranking.commit(found[0], repository) if found and found[0].confidence == "likely" else None


def _redacted(fact: Fact, service: Service) -> Fact:
    return replace(fact, title=service.redact(fact.title))
