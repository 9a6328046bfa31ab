"""With which release an issue began or came back, and which commit Sentry suspects."""

from itertools import pairwise
from typing import NamedTuple

from bot.errors import ProviderError
from bot.providers import monitor
from bot.providers.sentry.api import Api
from bot.providers.sentry.records import SHA, Commit, Event, Issue, Release
from checks.threads import start


class Origin(NamedTuple):
    version: str | None
    event: Event  # of that release if there is one, else the latest
    release: monitor.Release | None
    suspect: Commit | None
    repository: str | None


def read(api: Api, issue: Issue, oldest: Event, latest: Event, repository: str | None) -> Origin:
    """One round trip. `repository` is the one that the operator gives for the project."""
    back = next((each.version for each in issue.activity if each.type == "set_regression"), None)
    first = issue.first_release or oldest.release
    if back or issue.substatus == "regressed":
        first = latest.release if not back or _version(latest) == back else Release(version=back)
    event = oldest if first and _version(oldest) == first.version and not back else latest
    suspected = start(api.suspect, issue.project, event)
    listed = start(api.commits, first.version) if first else None
    others = start(api.releases, issue.project) if first and not first.last_commit else None
    suspect = found if (found := suspected.result()) and SHA.fullmatch(found.id) else None
    try:
        commits, releases = listed.result() if listed else [], others.result() if others else []
    except ProviderError as error:
        if not suspect and error.cause in ("unavailable", "limited"):
            raise
        commits, releases = [], []  # a token may read issues and not releases
    repository = repository or next((each.repository for each in (suspect, *commits) if each and each.repository), None)
    if not first:
        return Origin(None, event, None, suspect, repository)
    # One release may hold commits of several repositories.
    ours = [each for each in commits if (each.repository or "").lower() == (repository or "").lower()] or commits
    shas = [each.id for each in ours if SHA.fullmatch(each.id)]
    head = first.head if first.head in shas or not shas else shas[0]
    previous = next((older.head for newer, older in pairwise(releases) if newer.version == first.version), None)
    return Origin(first.version, event, monitor.Release(head, shas, previous), suspect, repository)


def _version(event: Event) -> str | None:
    return event.release.version if event.release else None
