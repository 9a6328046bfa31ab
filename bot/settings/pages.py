"""The `[pages]` table: what people who sign in through a forge may see beyond their repositories."""

import re
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator

from bot.providers import HOSTS
from bot.providers.connection import words
from bot.settings import values


def _account(text: str) -> str:
    forge, _, login = text.lower().partition(":")
    if forge not in HOSTS or not re.fullmatch(r"[\w.-]+", login := login.removeprefix("@")):
        raise ValueError(f"must be accounts with their forge, such as {' or '.join(f'{h}:LOGIN' for h in HOSTS)}")
    return f"{forge}:{login}"


Accounts = Annotated[list[Annotated[str, AfterValidator(_account)]], BeforeValidator(words)]


class Pages(BaseModel):
    model_config = values.STRICT

    operators: Accounts = []  # connections and webhook deliveries, and both of the below
    trackers: Accounts = []
    digests: Accounts = []
