"""The settings that Jira and Confluence share."""

import re
from typing import Literal, Self
from urllib.parse import urlsplit

from pydantic import field_validator, model_validator

from bot.providers.connection import Connection


class Account(Connection):
    url: str = ""
    email: str | None = None  # of a Cloud account. Without it the token is sent as a bearer token
    site_url: str | None = None  # where people go, when `url` is Atlassian's gateway
    edition: Literal["cloud", "data-center"] | None = None  # Cloud if there is an `email`

    @field_validator("url", "site_url")
    @classmethod
    def _is_address(cls, address: str | None) -> str | None:
        if address and not re.fullmatch(r"(?i)https?://([\w.-]+|\[[\da-f:.]+\])(:\d{1,5})?(/[^\s?#]*)?", address):
            raise ValueError("must be an address such as https://acme.atlassian.net, with no user or query in it")
        return address and re.sub(r"/(rest/api(/\w+)?|api/v2)$", "", address.rstrip("/"))

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if not self.token:
            return self
        if not re.fullmatch(r"[!-~]+", self.token.get_secret_value()):
            raise ValueError("the token holds a space or a character that no token has. Copy it again")
        if not self.url:
            raise ValueError("a token needs `url`, such as https://acme.atlassian.net")
        address = urlsplit(self.url)
        if address.path.startswith("/ex/") and not self.site_url:
            raise ValueError("`url` is Atlassian's gateway, so links need `site_url`: https://NAME.atlassian.net")
        hosted = (address.hostname or "").endswith((".atlassian.net", ".atlassian.com"))
        if hosted and not (self.email or self.edition):
            raise ValueError("Atlassian Cloud needs `email`, the address of the token's account")
        return self

    @property
    def cloud(self) -> bool:
        return self.edition == "cloud" if self.edition else bool(self.email)

    @property
    def root(self) -> str:
        return self.url

    @property
    def site(self) -> str:
        return self.site_url or self.url
