"""What only an operator sees: the full diagnosis, which names addresses and accounts, and the webhook deliveries."""

import time
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial

from pydantic import Field

from bot import diagnosing
from bot.correlation.asking import together
from bot.errors import ProviderError
from bot.providers.host import Diagnosis
from bot.service import Service
from bot.store import deliveries
from bot.store.deliveries import State
from bot.web.answers import queries
from bot.web.answers.kept import kept
from bot.web.answers.status import FRESH_SECONDS, SECONDS
from checks.report import Model


class Finding(Model):
    ok: bool
    text: str


class Diagnosed(Model):
    name: str
    ok: bool
    findings: list[Finding]


class Connections(Model):
    """What `whyred doctor` finds."""

    tested_at: datetime
    connections: list[Diagnosed]


class InState(queries.Paged):
    state: State | None = Field(None, description="By default, all of them.")


class Received(Model):
    key: str
    id: str = Field(description="As the provider gave it.")
    provider: str
    kind: str
    repository: str
    state: State
    attempts: int
    error: str | None
    received_at: datetime


class Deliveries(Model):
    deliveries: list[Received] = Field(description="Newest first.")
    counts: dict[str, int] = Field(description="How many are in each state.")
    next: str | None


class Doctor:
    """However many ask, everything is tested once a minute at most."""

    def __init__(self) -> None:
        self.connections = kept(_examine, FRESH_SECONDS)


def received(service: Service, query: InState) -> Deliveries:
    with service.database.read() as c:
        found, counts = deliveries.newest(c, query.state, query.start, query.size + 1), deliveries.counts(c)
    return Deliveries(
        deliveries=[Received.model_validate(each, from_attributes=True) for each in found[: query.size]],
        counts=counts,
        next=str(query.start + query.size) if found[query.size :] else None,
    )


def connections_text(answer: Connections) -> str:
    found = [(each.name, finding) for each in answer.connections for finding in each.findings]
    return "".join(f"{'ok  ' if finding.ok else 'FAIL'}  {name}: {finding.text}\n" for name, finding in found)


def deliveries_text(answer: Deliveries) -> str:
    lines = [f"{each.received_at:%F %T}  {each.state:7}  {each.id}  {each.repository}" for each in answer.deliveries]
    return "\n".join([*lines, *[f"More: cursor={answer.next}"] * bool(answer.next)]) or "No deliveries."


def _examine(service: Service) -> Connections:
    parts, now = diagnosing.parts(service.settings, service.database), datetime.now(UTC)
    tests: list[Callable[[], list[Diagnosis]]] = [partial(list, part) for part in parts.values()]
    results = together(tests, time.monotonic() + SECONDS)
    found = []
    for name, result in zip(parts, results, strict=True):
        told = [Diagnosis(False, service.redact(str(result)))] if isinstance(result, ProviderError) else result
        if findings := [Finding(ok=ok, text=text) for ok, text in told]:
            found.append(Diagnosed(name=name, ok=all(each.ok for each in findings), findings=findings))
    return Connections(tested_at=now, connections=found)
