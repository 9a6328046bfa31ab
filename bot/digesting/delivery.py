"""Posts whatever the bot's digests owe. Safe to call at any time, any number of times, from any worker."""

import logging
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from functools import cache, partial

from bot import monitoring, providers
from bot.correlation.facts import Audience
from bot.digesting import ledger, overrides
from bot.digesting.ci_blocks import stored_blocks
from bot.digesting.compose import ANYONE, TEAM, compose
from bot.digesting.post import Outcome, post
from bot.digesting.provider_blocks import provider_blocks
from bot.errors import ProviderError
from bot.service import Service
from bot.store import digests
from checks.errors import InputError
from checks.threads import at_once
from digest import schedule
from digest.model import Block, Destination, Digest
from digest.settings import DigestSettings, named

DIGESTS_AT_ONCE = 4
CARRIED = "It is not known whether the last digest arrived, so this one covers its time too."

Connect = Callable[[str], Destination]

log = logging.getLogger(__name__)


def deliver_all(service: Service) -> None:
    def one(name: str) -> None:
        try:
            deliver(service, name, blocks_of(service), partial(connect, service))
        except Exception:
            log.exception("A digest crashed, and will be tried again", extra={"fields": {"digest": name}})

    at_once([partial(one, name) for name in service.settings.digests], DIGESTS_AT_ONCE)


def blocks_of(service: Service) -> list[Block]:
    connected = [*service.hosts.values(), *service.trackers.values()]
    return [*stored_blocks(service), *provider_blocks(connected, service.correlator)]


def connect(service: Service, name: str) -> Destination:
    tables = service.settings.destinations
    if not (found := named(name, tables)):
        raise InputError(f"No destination is named {name}. Correct the digest's `to`, or add [destinations.{name}].")
    return providers.destination(found, tables[found], service.settings, service.hosts)


def deliver(service: Service, name: str, blocks: Sequence[Block], connect: Connect) -> None:
    with service.database.claim(f"digest {name}") as ours:
        if not ours:
            return
        now = datetime.now(UTC)
        with ledger.writing(service.database, name) as c:
            settings = overrides.current(service, c, name)
            ledger.arm(c, name, settings, now)
            debts = ledger.owed(c, name, settings, now)
            # Its monitor cannot be switched off from here, and would take the silence for an outage.
            resting = not (settings.enabled and settings.to) and _just_due(settings, now) and digests.posts(c, name, 1)
        if not (debts or resting):
            return
        with monitoring.checked_in(f"digest-{name}", _crontab(settings), settings.time_zone) as failures:
            this = _Round(service, name, settings, blocks, now)
            failures += [error for debt in debts if (error := this.pay(debt, connect).error)]


class _Round:
    """Destinations with the same window and audience share one loading of the blocks."""

    def __init__(
        self, service: Service, name: str, settings: DigestSettings, blocks: Sequence[Block], now: datetime
    ) -> None:
        self._service, self._name, self._settings, self._blocks, self._now = service, name, settings, blocks, now
        self._composed = cache(self._compose)

    def pay(self, debt: ledger.Debt, connect: Connect) -> Outcome:
        name, record = debt.post.destination, partial(self._record, debt)
        try:
            destination = connect(name)
        except (InputError, ProviderError) as error:
            record(outcome := Outcome(name, "failed", error=str(error)))
        else:
            [outcome] = post(partial(self._digest, debt), [destination], f"{self._name}/{debt.post.period}", record)
        about = {"digest": self._name, "destination": name, "period": debt.post.period, "state": outcome.state}
        level = logging.WARNING if outcome.error else logging.INFO
        log.log(level, "A digest was due", extra={"fields": about | {"error": outcome.error}})
        return outcome

    def _record(self, debt: ledger.Debt, outcome: Outcome) -> None:
        with ledger.writing(self._service.database, self._name) as c:
            ledger.record(c, debt, outcome, self._now, self._service.redact)

    def _digest(self, debt: ledger.Debt, destination: Destination) -> Digest:
        digest = self._composed(debt.post.since, tuple(debt.window.behind.items()), destination.public())
        return digest.model_copy(update={"notes": [CARRIED, *digest.notes]}) if debt.after_doubt else digest

    def _compose(self, since: datetime, behind: tuple[tuple[str, datetime], ...], public: bool) -> Digest:
        return composed(
            self._service,
            self._name,
            self._settings,
            self._blocks,
            since,
            self._now,
            ANYONE if public else TEAM,
            dict(behind),
        )


def composed(
    service: Service,
    name: str,
    settings: DigestSettings,
    blocks: Sequence[Block],
    since: datetime,
    until: datetime,
    audience: Audience,
    behind: Mapping[str, datetime] | None = None,
) -> Digest:
    """On the bot, whose own accounts are nobody's."""
    accounts, scope = settings.accounts(service.settings.people), service.settings.owners
    return compose(
        name,
        settings,
        blocks,
        since,
        until,
        audience,
        scope=scope,
        accounts=accounts,
        redact=service.redact,
        behind=behind,
    )


def _just_due(settings: DigestSettings, now: datetime) -> bool:
    return now - schedule.latest(settings, now).due < timedelta(minutes=monitoring.LATE_MINUTES)


def _crontab(settings: DigestSettings) -> str:
    return f"{settings.time.minute} {settings.time.hour} * * {','.join(map(str, settings.days))}"
