"""Ranks the commits of an error's release, where the monitor names no suspect."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

from bot.correlation.facts import Fact, Reference, Source
from bot.git import GitError, Repository
from bot.git.log import MAX_COMMITS
from bot.production.code import Finder, placer
from bot.providers.monitor import Incident, Monitor, Release
from bot.review.links import is_sha
from bot.triage.suspects import Lineup
from checks.report import Failure, Suspect

MAX_FRAMES = 50


@dataclass(frozen=True)
class Ranked:
    """A monitor whose errors name our own suspects, if they name no other."""

    monitor: Monitor
    code: Finder

    def resolve(self, reference: Reference) -> Sequence[Fact]:
        if not (incident := self.monitor.incident(reference)):
            return []
        if incident.fact.references:
            return [incident.fact]
        repository, found = suspects(incident, self.code)
        shown = found[:1] if found and found[0].confidence == "likely" else found
        return [replace(incident.fact, references=[commit(each, repository) for each in shown])]

    def __getattr__(self, name: str) -> Any:
        return getattr(self.monitor, name)


def ranked(source: Source, code: Finder) -> Source:
    return cast(Source, Ranked(source, code)) if isinstance(source, Monitor) else source


def commit(suspect: Suspect, repository: str | None) -> Reference:
    sha, why = suspect.sha or "", f"{suspect.confidence} by whyred's own ranking of the release: {suspect.reason}"
    return Reference("commit", sha, sha[:7], repository, why=why)


def suspects(incident: Incident, find: Finder) -> tuple[str | None, list[Suspect]]:
    """The repository, and its suspects with the best first. There are none unless the release's range is known."""
    release = incident.release
    if not (release and incident.frames and (code := find(incident.repository, release))):
        return None, []
    try:
        span = _range(code.repository, release)
        failure = span and _failure(incident, code.repository, span[1])
        found = Lineup(code.repository, *span).suspects(failure) if span and failure else []
    except GitError:
        return None, []
    return code.name, found if incident.exact else [
        each.model_copy(update={"confidence": "possible"}) for each in found
    ]


def _range(repository: Repository, release: Release) -> tuple[str, str] | None:
    if not (bad := _resolve(repository, release.head)):
        return None
    if release.commits:
        ours, line = set(release.commits), repository.git("rev-list", "--first-parent", f"-{MAX_COMMITS}", bad, "--")
        good = next((sha for sha in line.split()[1:] if sha not in ours), None)
    else:
        good = _resolve(repository, release.previous) if release.previous else None
    return (good, bad) if good else None


def _resolve(repository: Repository, name: str) -> str | None:
    """A release that is called `main` or `HEAD` is not whatever has that name now."""
    names = [name] if is_sha(name) else [f"refs/tags/{name}", f"refs/tags/v{name}"]
    return next(filter(None, map(repository.resolve, names)), None) if name.isprintable() else None


def _failure(incident: Incident, repository: Repository, sha: str) -> Failure | None:
    """With a traceback as Python prints one, whatever the language."""
    place = placer(repository, sha)
    places = [(path, frame.line) for frame in incident.frames[:MAX_FRAMES] if frame.line and (path := place(frame))]
    trace = "\n".join(f'File "{path}", line {line}' for path, line in reversed(places))
    return Failure(message=incident.fact.title, file=places[0][0], line=places[0][1], detail=trace) if places else None
