"""The operator's settings for Jira."""

import re
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from bot.providers.atlassian.settings import Account
from bot.providers.connection import words


def _key(key: str) -> str:
    if not re.fullmatch(r"[A-Za-z]\w*", key, re.ASCII):
        raise ValueError("must be Jira project keys, such as SHOP")
    return key.upper()


class Settings(Account):
    projects: Annotated[list[Annotated[str, AfterValidator(_key)]], BeforeValidator(words)] = []  # noqa: RUF012
    issue_type: str = "Bug"  # of the tickets that `/whyred ticket` opens
