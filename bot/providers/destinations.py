"""The tables `[destinations.NAME]`, and what is asked of the destination that one describes."""

import re
from typing import Annotated, Protocol, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, SecretStr, model_validator

from bot.providers.connection import Connection
from bot.providers.host import Diagnosis
from bot.providers.mail.settings import MailServer, address
from digest.model import Destination

_WEBHOOK = re.compile(r"(?i)(https://([\w-]+\.)*[\w-]+|http://(localhost|127\.0\.0\.1))(:\d{1,5})?/[!-~]+")


def _webhook(url: SecretStr) -> SecretStr:
    if not _WEBHOOK.fullmatch(text := url.get_secret_value().strip()):
        raise ValueError("must be the whole address of an incoming webhook, starting with https://")
    return SecretStr(text)


def _issue(name: str) -> str:
    if not re.fullmatch(r"[\w.-]+(/[\w.-]+)+#[1-9]\d{0,9}", name, re.ASCII) or ".." in name:
        raise ValueError("must be a repository and an issue's number, such as acme/shop#7")
    return name


def _listed(value: object) -> object:
    return re.findall(r"[^\s,;]+", value) if isinstance(value, str) else value


class DestinationTable(BaseModel):
    model_config = Connection.model_config

    slack: Annotated[SecretStr, AfterValidator(_webhook)] | None = None
    email: Annotated[list[Annotated[str, AfterValidator(address)]], BeforeValidator(_listed)] = []
    issue: Annotated[str, AfterValidator(_issue)] | None = None
    forge: Annotated[str, AfterValidator(str.lower)] | None = None  # the issue's, where two are connected

    @model_validator(mode="after")
    def _is_one_place(self) -> Self:
        if sum(map(bool, (self.slack, self.email, self.issue))) != 1:
            raise ValueError("give exactly one of slack, email and issue, here or as WHYRED_DESTINATIONS_NAME_KEY")
        if self.forge and not self.issue:
            raise ValueError("forge goes with issue alone. Take it out")
        return self


class MailSettings(Protocol):
    @property
    def email(self) -> MailServer | None: ...


class Configured(Destination, Protocol):
    def diagnose(self) -> Diagnosis:
        """Posts nothing. May raise ProviderError."""
