"""The `[commands]` table: what a command in a comment may write."""

from typing import Annotated

from pydantic import BaseModel, BeforeValidator

from bot.providers.connection import words
from bot.settings import values


class Commands(BaseModel):
    model_config = values.STRICT

    code: bool = False
    trackers: Annotated[list[str], BeforeValidator(words)] = []  # Jira keys and Sentry slugs
    issues: bool = False  # the forge's own
    auto_retry: bool = False

    def writes_to(self, project: str) -> bool:
        return project.lower() in map(str.lower, self.trackers)
