"""What every part of the bot works with: its settings, its database, and the providers that it is connected to."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from bot.correlation.correlator import Correlator
from bot.correlation.facts import Source
from bot.correlation.failures import FailureSource
from bot.correlation.keys import KeySource
from bot.production.code import Mirrors
from bot.production.ranking import ranked
from bot.providers import connect_board, connect_host, connect_tracker
from bot.providers.board import Board
from bot.providers.host import Host
from bot.providers.monitor import Monitor
from bot.review.addresses import Addresses
from bot.settings import Settings
from bot.store.database import Database
from bot.store.failing import StoredReports
from checks.errors import InputError
from checks.text.redact import Redact, redactor


@dataclass(frozen=True)
class Service:
    settings: Settings
    database: Database
    hosts: Mapping[str, Host]  # by provider
    redact: Redact

    @cached_property
    def trackers(self) -> Mapping[str, Source]:
        return {name: connect_tracker(name, connection) for name, connection in self.settings.trackers.items()}

    @cached_property
    def monitors(self) -> Mapping[str, Monitor]:
        return {name: tracker for name, tracker in self.trackers.items() if isinstance(tracker, Monitor)}

    @cached_property
    def board(self) -> Board | None:
        """None in a dry run too."""
        chosen = self.settings.board
        return connect_board(*chosen) if chosen and not chosen[1].dry_run else None

    @cached_property
    def correlator(self) -> Correlator:
        sources = [host.source() for host in self.hosts.values()]
        sources += [ranked(tracker, Mirrors(self.settings, self.hosts).find) for tracker in self.trackers.values()]
        local: list[Source] = [KeySource(self.settings.tickets), FailureSource(StoredReports(self.database))]
        return Correlator(sources, self.settings.owners, self.redact, local=local, serves=self.serves)

    @property
    def addresses(self) -> Addresses:
        return Addresses(self.settings.url)

    def serves(self, repository: str) -> bool:
        return self.settings.serves(repository) or not self.hosts  # then it has only what was uploaded


def open_service(settings: Settings) -> Service:
    hosts = {name: connect_host(name, connection) for name, connection in settings.providers.items()}
    return Service(settings, open_database(settings), hosts, redactor(settings.secrets()))


def open_database(settings: Settings) -> Database:
    make_data_dir(settings)
    database = Database(settings.database_url)
    database.migrate()
    return database


def make_data_dir(settings: Settings) -> None:
    try:
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)  # it will hold private code and logs
    except OSError as error:
        raise InputError(
            f"The data folder {settings.data_dir} cannot be made: {error.strerror}. "
            "Set WHYRED_DATA_DIR to a folder that this user can write to."
        ) from None
