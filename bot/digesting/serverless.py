"""A digest that is made on request and keeps no record: in a terminal, or in a CI job."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial

from bot import providers
from bot.correlation.correlator import Correlator
from bot.digesting.ci_blocks import history_blocks
from bot.digesting.compose import ANYONE, TEAM, compose
from bot.digesting.overrides import DEFAULT
from bot.digesting.post import Outcome, post
from bot.digesting.provider_blocks import provider_blocks
from bot.errors import ProviderError
from bot.providers.ci import Job
from bot.providers.host import Host
from bot.settings import Settings
from checks.errors import InputError
from checks.text.redact import Redact, redactor
from digest.model import Ask, Block, Destination, Digest, Rows
from digest.settings import DigestSettings, named

Say = Callable[[str], None]

_SAID = {
    "posted": "posted.",
    "found": "not sent, as an earlier run has posted this period, or may have.",
    "silent": "nothing to say.",
    "failed": "failed.",
    "unclear": "it is not known whether it arrived.",
}


@dataclass(frozen=True)
class Desk:
    """What digests are made from."""

    settings: Settings
    hosts: Mapping[str, Host]
    blocks: Sequence[Block]
    redact: Redact


def connect(settings: Settings, environ: Mapping[str, str], correlator: Correlator, here: str | None) -> Desk:
    """With no store. The forges' run history is that of `here`, unless the settings name others."""
    connections = providers.with_runner(settings.providers, environ)
    hosts = {name: providers.connect_host(name, connection) for name, connection in connections.items()}
    trackers = [providers.connect_tracker(*each) for each in settings.trackers.items()]
    history = [replace(each, load=partial(_load, each, here)) for each in history_blocks(hosts, settings.tickets)]
    blocks = [*history, *provider_blocks([*hosts.values(), *trackers], correlator)]
    return Desk(settings, hosts, blocks, redactor({**environ, **settings.secrets()}))


def choose(digests: Mapping[str, DigestSettings], name: str | None) -> tuple[str, DigestSettings]:
    """The name may be left out where there is only one."""
    digests = digests or {DEFAULT: DigestSettings()}
    if not name and len(digests) > 1:
        raise InputError(f"Name one of the digests: {', '.join(digests)}.")
    if not (found := named(name or next(iter(digests)), digests)):
        raise InputError(f"No digest is named {name}. There are: {', '.join(digests)}.")
    return found, digests[found]


@dataclass(frozen=True)
class Draft:
    """One window of one digest. The blocks load once for each audience."""

    desk: Desk
    name: str
    settings: DigestSettings
    since: datetime
    until: datetime
    accounts: Mapping[str, str] | None
    _made: dict[tuple[bool, str | None], Digest] = field(default_factory=dict)

    def digest(self, public: bool, here: str | None = None) -> Digest:
        if (key := (public, here if public else None)) not in self._made:
            desk, audience = self.desk, ANYONE if public else TEAM
            what = (self.name, self.settings, desk.blocks, self.since, self.until, audience)
            self._made[key] = compose(
                *what, scope=desk.settings.owners, accounts=self.accounts, redact=desk.redact, here=here
            )
        return self._made[key]

    def for_log(self, job: Job | None) -> Digest:
        """With two forges, a private repository of the job's name may be the other forge's."""
        here = job.repository if job and len(self.desk.hosts) < 2 else None
        return self.digest(not (job and job.private), here)

    def post(self, mark: str, say: Say, guard: Callable[[Destination], Destination] = lambda each: each) -> bool:
        """Whether every destination has what it should."""
        outcomes = [self._post(name, mark, guard) for name in self.settings.to]
        for each in outcomes:
            say(self.desk.redact(f"{each.destination}: {_SAID[each.state]} {each.error or ''}".rstrip()))
        return not any(each.error for each in outcomes)

    def _post(self, name: str, mark: str, guard: Callable[[Destination], Destination]) -> Outcome:
        settings = self.desk.settings
        if not (found := named(name, settings.destinations)):
            return Outcome(name, "failed", error=f"Correct the digest's `to`, or add [destinations.{name}].")
        try:
            destination = providers.destination(found, settings.destinations[found], settings, self.desk.hosts)
        except ProviderError as error:
            return Outcome(name, "failed", error=str(error))
        return post(lambda each: self.digest(each.public()), [guard(destination)], mark)[0]


def _load(block: Block, here: str | None, ask: Ask) -> Rows:
    return block.load(replace(ask, scope=ask.scope or ([here] if here else [])))
