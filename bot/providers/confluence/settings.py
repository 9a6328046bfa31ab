"""The operator's settings for Confluence."""

import re
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from bot.providers.atlassian.settings import Account
from bot.providers.connection import words


def _key(key: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9]+|~[\w.@:-]+", key):
        raise ValueError("must be Confluence space keys, such as ENG")
    return key


class Settings(Account):
    """Cloud's addresses may be given with or without /wiki."""

    spaces: Annotated[list[Annotated[str, AfterValidator(_key)]], BeforeValidator(words)] = []  # noqa: RUF012

    @property
    def root(self) -> str:
        return self._wiki(super().root)

    @property
    def site(self) -> str:
        return self._wiki(super().site)

    def _wiki(self, address: str) -> str:
        return f"{address.removesuffix('/wiki')}/wiki" if self.cloud else address
