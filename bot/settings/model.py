"""Every setting, with its default."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, SecretStr
from sqlalchemy import URL, make_url

from bot.providers.board import BoardSettings
from bot.providers.connection import Connection, words
from bot.providers.destinations import DestinationTable
from bot.providers.mail.settings import MailServer
from bot.providers.mission_control.settings import Settings as MissionControl
from bot.settings import values
from bot.settings.commands import Commands
from bot.settings.pages import Pages
from bot.settings.sandbox import Sandbox
from digest.settings import DigestSettings

CONNECTIONS = ("providers", "trackers")  # fields that are filled from the providers' own tables


def _default_data_dir() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "whyred"


def _default_database(settings: dict[str, Any]) -> str:
    return URL.create("sqlite", database=str(settings["data_dir"] / "whyred.db")).render_as_string()


class Settings(BaseModel):
    """A field that is a model is a table: `x: X = X()` or `x: X | None = None` is `[x]`, with WHYRED_X_* variables.

    `x: dict[str, X] = {}` is `[x.NAME]`, with WHYRED_X_NAME_* variables. The file, or a secret's variable, makes one.
    """

    model_config = values.STRICT

    data_dir: Path = Field(default_factory=_default_data_dir)
    database_url: Annotated[str, AfterValidator(values.database)] = Field(default_factory=_default_database, repr=False)
    url: str | None = None  # where forges, CI jobs and people reach the bot
    owners: Annotated[list[Annotated[str, AfterValidator(values.owner)]], BeforeValidator(words)] = []
    run_recipes: values.Repositories = []
    tickets: Annotated[list[Annotated[str, AfterValidator(values.project_key)]], BeforeValidator(words)] = []
    retention_days: int = Field(default=90, ge=1, le=36_500)
    sentry_dsn: Annotated[str, AfterValidator(values.sentry_dsn)] | None = Field(default=None, repr=False)
    log_level: Annotated[
        Literal["DEBUG", "INFO", "WARNING", "ERROR"], BeforeValidator(lambda level: str(level).strip().upper())
    ] = "INFO"
    sandbox: Sandbox = Sandbox()
    pages: Pages = Pages()
    commands: Commands = Commands()
    digests: dict[str, DigestSettings] = {}
    people: dict[str, Annotated[dict[str, str], AfterValidator(values.accounts)]] = {}  # by provider
    destinations: dict[str, DestinationTable] = {}
    email: MailServer | None = None
    mission_control: MissionControl | None = None
    providers: dict[str, Connection] = {}  # the forges
    trackers: dict[str, Connection] = {}

    @property
    def board(self) -> tuple[str, BoardSettings] | None:
        """The task board that is switched on, with its provider's name."""
        return next(((name, table) for name, table in self if isinstance(table, BoardSettings) and table.url), None)

    def serves(self, repository: str) -> bool:
        parts = repository.lower().split("/")
        return ".." not in parts and any(f"{repository}/".lower().startswith(f"{o}/".lower()) for o in self.owners)

    def runs_recipes(self, repository: str) -> bool:
        return self.serves(repository) and repository.lower() in map(str.lower, self.run_recipes)

    def tables(self) -> dict[str, BaseModel]:
        """Every table that is in use, the providers' included, by its heading."""
        found: dict[str, object] = {**self.providers, **self.trackers}
        for key, value in self:
            if key not in CONNECTIONS:
                found |= (
                    {f"{key}.{name}": it for name, it in value.items()} if isinstance(value, dict) else {key: value}
                )
        return {name: table for name, table in found.items() if isinstance(table, BaseModel)}

    def secrets(self) -> dict[str, str]:
        """Each secret, under a name by which `redactor` knows it for one."""
        url = make_url(self.database_url)
        password = url.password or str(url.query.get("password") or os.environ.get("PGPASSWORD", ""))
        found = {"DATABASE_PASSWORD": password, "SENTRY_DSN": self.sentry_dsn}
        for name, table in self.tables().items():
            found |= {f"{name}_{k}_SECRET": v.get_secret_value() for k, v in table if isinstance(v, SecretStr)}
        found = dict(self.sandbox.env) | found
        return {name.upper(): secret for name, secret in found.items() if secret}
