"""The services that whyred talks to, one folder each. This is the one list of them."""

import re
from collections.abc import Collection, Iterator, Mapping
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Protocol

from bot.errors import ProviderError
from bot.providers.ci import Job
from bot.providers.github import ci as github_actions
from bot.providers.gitlab import ci as gitlab_ci

if TYPE_CHECKING:
    from bot.correlation.facts import Source
    from bot.providers.archive import Archive
    from bot.providers.board import Board, BoardSettings
    from bot.providers.connection import Connection
    from bot.providers.destinations import Configured, DestinationTable, MailSettings
    from bot.providers.forge import Forge, Page
    from bot.providers.host import Diagnosis, Host
    from bot.providers.signin import SignIn
    from bot.providers.timer import Timer

    class Tracker(Source, Protocol):
        def diagnose(self) -> Iterator[Diagnosis]: ...


CI_SYSTEMS = [github_actions, gitlab_ci]
HOSTS = ("github", "gitlab")  # the forges that the bot can serve
TRACKERS = ("jira", "confluence", "sentry", "figma")
INHERITED = {"jira": {"projects": "tickets"}}  # keys of a table that default to a setting at the top


def host_settings(name: str) -> "type[Connection]":
    model: type[Connection] = import_module(f"{__name__}.{name}.settings").Settings
    return model


def connect_host(name: str, connection: "Connection") -> "Host":
    host: Host = import_module(f"{__name__}.{name}.host").connect(connection)
    return host


def connect_sign_in(name: str, connection: "Connection") -> "SignIn | None":
    """None where the operator has given the forge no client."""
    sign_in: SignIn = import_module(f"{__name__}.{name}.signin").connect(connection)
    return sign_in if sign_in.connection.client_id else None


def connect_tracker(name: str, connection: "Connection") -> "Tracker":
    tracker: Tracker = import_module(f"{__name__}.{name}.source").connect(connection)
    return tracker


def destination(
    name: str, table: "DestinationTable", settings: "MailSettings", hosts: "Mapping[str, Host]"
) -> "Configured":
    """Makes no request. Raises ProviderError if the table's mail server or forge is not there."""
    if table.slack:
        from bot.providers.slack.destination import Chat

        return Chat(name, table.slack)
    if table.issue:
        from bot.providers.issue import IssueComments

        forges = [host for forge, host in hosts.items() if table.forge in (None, forge)]
        if len(forges) != 1:
            advice = f"Set its forge to {' or '.join(hosts)}" if forges else f"Connect {table.forge or 'its forge'}"
            raise ProviderError("missing", f"destinations.{name} has no one forge for {table.issue}. {advice}.")
        repository, _, number = table.issue.partition("#")
        return IssueComments(name, forges[0], repository, int(number))
    if not settings.email:
        raise ProviderError("missing", f"destinations.{name} has no server. Give host and sender under [email].")
    from bot.providers.mail.destination import Mail

    return Mail(name, table.email, settings.email)


def connect_board(name: str, settings: "BoardSettings") -> "Board":
    board: Board = import_module(f"{__name__}.{name}.board").connect(settings)
    return board


def with_runner(hosts: "Mapping[str, Connection]", environ: Mapping[str, str]) -> "dict[str, Connection]":
    """In a CI job, the runner gives its forge the address and the token that the operator has not."""
    found = dict(hosts)
    for system in CI_SYSTEMS:
        name = system.__name__.split(".")[-2]
        if (job := system.job(environ)) and job.api:
            given = {key: getattr(hosts[name], key) for key in hosts[name].model_fields_set} if name in hosts else {}
            if given or job.api_token:
                found[name] = host_settings(name).model_validate({"url": job.api} | (given or {"token": job.api_token}))
    return found


def is_ci_file(path: str) -> bool:
    """Whether any CI system reads it, since a repository may be mirrored to another forge."""
    return any(re.fullmatch(system.FILES, path, re.IGNORECASE | re.DOTALL) for system in CI_SYSTEMS)


def list_ci_config_files(job: Job | None, files: Collection[str]) -> list[str]:
    """Returns the file that defines `job`, or every CI file if that is not known."""
    if job and job.config_file and job.config_file in files:
        return [job.config_file]
    return list(filter(is_ci_file, files))


def current_job(environ: Mapping[str, str]) -> Job | None:
    """The CI job that this process is part of, if it is."""
    return next(filter(None, (system.job(environ) for system in CI_SYSTEMS)), None)


def current_provider(environ: Mapping[str, str]) -> str:
    """The name of the forge whose job this is."""
    return _role("forge", environ).split(".")[-2]


def current_forge(job: Job, environ: Mapping[str, str]) -> "Forge":
    forge: Forge = import_module(_role("forge", environ)).connect(job, environ)
    return forge


def current_page(environ: Mapping[str, str]) -> "Page":
    page: Page = import_module(_role("page", environ)).connect(environ)
    return page


def current_timer(job: Job, environ: Mapping[str, str]) -> "Timer":
    timer: Timer = import_module(_role("timer", environ)).connect(job, environ)
    return timer


def current_archive(environ: Mapping[str, str]) -> "Archive | None":
    """Where the job's earlier Reports are, if its CI system has no cache that carries history across branches."""
    name = _role("archive", environ)
    archive: Archive | None = import_module(name).connect(environ) if find_spec(name) else None
    return archive


def _role(name: str, environ: Mapping[str, str]) -> str:
    """The module for a role lies beside the current CI system's. Its client is loaded only when it is asked for."""
    system = next(system for system in CI_SYSTEMS if system.job(environ))
    return f"{system.__package__}.{name}"
