"""The table `[email]`, and what an address may be."""

import re
from email.utils import parseaddr
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, FilePath, SecretStr, model_validator

from bot.providers.connection import Connection

_ADDRESS = re.compile(r"[\w.+'=-]+@[\w-]+(\.[\w-]+)*", re.ASCII)
_PORTS = {"starttls": 587, "tls": 465, "none": 25}


def address(text: str) -> str:
    if not _ADDRESS.fullmatch(text):
        raise ValueError("must be addresses such as team@example.com, in ASCII and with no names")
    return text


def _sender(text: str) -> str:
    if not (text.isprintable() and _ADDRESS.fullmatch(parseaddr(text)[1])):
        raise ValueError("must be one address, such as whyred@example.com or CI <whyred@example.com>")
    return text


def _host(text: str) -> str:
    if not re.fullmatch(r"[\w-]{1,63}(\.[\w-]{1,63})*\.?|[\da-f]*(:[\da-f]*){2,7}", text, re.ASCII | re.IGNORECASE):
        raise ValueError("must be a name such as smtp.example.com. The port has a setting of its own")
    return text


class MailServer(BaseModel):
    model_config = Connection.model_config

    host: Annotated[str, AfterValidator(_host)]
    sender: Annotated[str, AfterValidator(_sender)]
    security: Annotated[Literal["starttls", "tls", "none"], BeforeValidator(lambda it: str(it).strip().lower())] = (
        "starttls"
    )
    port: int = Field(default_factory=lambda given: _PORTS[given.get("security", "starttls")], ge=1, le=65_535)
    user: str | None = None
    password: SecretStr | None = None
    ca_bundle: FilePath | None = None

    @model_validator(mode="after")
    def _can_log_in(self) -> Self:
        if bool(self.user) != bool(self.password):
            raise ValueError("give both user and password, or neither")
        if self.password and self.security == "none":
            raise ValueError("the password would travel in clear. Set security to starttls or tls")
        if self.password and not f"{self.user}{self.password.get_secret_value()}".isascii():
            raise ValueError("user and password must be ASCII")
        return self
