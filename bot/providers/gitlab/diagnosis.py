"""Tests the bot's token: that GitLab takes it, and its scope, expiry and role."""

from collections.abc import Iterator
from datetime import UTC, date, datetime

from pydantic import BaseModel

from bot.providers.gitlab.api import Api
from bot.providers.gitlab.records import Project
from bot.providers.host import Diagnosis

DEVELOPER = 30
NOTICE_DAYS = 7


class _User(BaseModel):
    username: str


class _Token(BaseModel):
    scopes: list[str]
    expires_at: date | None = None


def diagnose_token(api: Api) -> Iterator[Diagnosis]:
    user = api.get("/user", _User).username
    yield Diagnosis(True, f"GitLab knows the token as {user}.")
    token = api.get("/personal_access_tokens/self", _Token)
    if "api" in token.scopes:
        yield Diagnosis(True, "The token has the `api` scope.")
    else:
        yield Diagnosis(False, "The token cannot post comments. Make one with the `api` scope.")
    if token.expires_at:
        lasts = (token.expires_at - datetime.now(UTC).date()).days > NOTICE_DAYS
        yield Diagnosis(lasts, f"The token expires on {token.expires_at}.{'' if lasts else ' Rotate it now.'}")
    if projects := api.get("/projects", list[Project], min_access_level=str(DEVELOPER), simple="true", per_page="3"):
        names = ", ".join(each.path_with_namespace for each in projects)
        yield Diagnosis(True, f"{user} has at least the Developer role, as in {names}.")
    else:
        yield Diagnosis(False, f"{user} is a Developer in no project. Give it that role in the group or project.")
