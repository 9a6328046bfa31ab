"""The operator's settings for Figma."""

import re
from collections.abc import Sequence
from typing import Annotated

from pydantic import BeforeValidator, field_validator

from bot.providers.connection import Connection, words

FILE_KEY = "[A-Za-z0-9]{6,128}"


class Settings(Connection):
    url: str = "https://api.figma.com"
    # Keys. Without any, only what a ticket, page or change links to is read.
    files: Annotated[Sequence[str], BeforeValidator(words)] = ()

    @field_validator("files")
    @classmethod
    def _are_keys(cls, files: Sequence[str]) -> Sequence[str]:
        if not all(re.fullmatch(FILE_KEY, key) for key in files):
            raise ValueError("must hold file keys: the part of a link after /design/")
        return files

    @property
    def api(self) -> str:
        return self.url.rstrip("/").removesuffix("/v1")

    @property
    def site(self) -> str:
        """Where people go. An API root that is not Figma's own is a proxy for it."""
        return self.api.replace("://api.", "://www.", 1) if "://api.figma" in self.api else "https://www.figma.com"
