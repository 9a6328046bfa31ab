"""The operator's settings for Mission Control."""

from pydantic import Field

from bot.providers.board import BoardSettings


class Settings(BoardSettings):
    requests_per_minute: int = Field(default=80, ge=20)  # the board allows an address 100, which others may share
