"""Signing in with GitLab, through an OAuth application."""

from pydantic import BaseModel

from bot.providers.gitlab.settings import Settings
from bot.providers.signin import Account, Reader, SignIn

GUEST = 10
REPORTER = 20  # a Guest sees that a private project exists, and cannot read its code


class _User(BaseModel):
    username: str


class _Group(BaseModel):
    full_path: str


class _Project(BaseModel):
    path_with_namespace: str


def connect(settings: Settings) -> SignIn:
    oauth = f"{settings.server}/oauth"
    return SignIn("GitLab", settings, f"{oauth}/authorize", f"{oauth}/token", "read_api", _account)


def _account(api: Reader) -> Account:
    login = api.get("/user", _User).username
    groups = api.every("/groups", list[_Group], min_access_level=GUEST)
    projects = api.every("/projects", list[_Project], min_access_level=REPORTER, simple="true")
    return Account(
        login, [login, *(each.full_path for each in groups)], [each.path_with_namespace for each in projects]
    )
