"""The token, and whether each connection works. A diagnosis names addresses and accounts, so none is passed on."""

import time
from collections.abc import Callable, Iterable
from functools import partial

from bot.correlation.asking import together
from bot.providers import connect_tracker
from bot.providers.host import Diagnosis
from bot.service import Service
from bot.store.tokens import Scope
from bot.web.answers.kept import kept
from bot.web.auth import Grant
from checks.report import Model

FRESH_SECONDS = 60
SECONDS = 8

_WORKS = "Connected."
_FAILS = "Not fully working. `whyred doctor`, where the bot runs, names the fix."


class TokenState(Model):
    name: str
    scopes: list[Scope]
    repositories: list[str]


class ConnectionState(Model):
    name: str
    ok: bool
    text: str


class Status(Model):
    """No `repositories` means all that the bot serves."""

    token: TokenState
    connections: list[ConnectionState]


class Diagnoses:
    """However many ask, the providers are tried once a minute at most."""

    def __init__(self) -> None:
        self._connections = kept(_connections, FRESH_SECONDS)

    def status(self, service: Service, grant: Grant) -> Status:
        connections = self._connections(service)
        return Status(token=TokenState.model_validate(grant.token, from_attributes=True), connections=connections)


def text(status: Status) -> str:
    token = status.token
    lines = [
        f"Token {token.name}: {', '.join(token.scopes)}, for {', '.join(token.repositories) or 'all repositories'}."
    ]
    lines += [f"{each.name}: {each.text}" for each in status.connections] or ["No provider is connected."]
    return "".join(f"{line}\n" for line in lines)


def _connections(service: Service) -> list[ConnectionState]:
    settings = service.settings
    tests = {name: host.diagnose for name, host in service.hosts.items()}
    tests |= {name: connect_tracker(name, each).diagnose for name, each in settings.trackers.items()}
    if settings.board and service.board:
        tests[settings.board[0]] = service.board.diagnose
    results = together([partial(_passes, test) for test in tests.values()], time.monotonic() + SECONDS)
    return [
        ConnectionState(name=name, ok=result is True, text=_WORKS if result is True else _FAILS)
        for name, result in zip(tests, results, strict=True)
    ]


def _passes(diagnose: Callable[[], Iterable[Diagnosis]]) -> bool:
    return all(each.ok for each in diagnose())
