"""Signing in with GitHub, through the bot's App or an OAuth app."""

from pydantic import BaseModel

from bot.providers.github.settings import Settings
from bot.providers.signin import Account, Reader, SignIn

SCOPE = "read:org repo"  # an OAuth app has no narrower scope that lists private repositories. An App ignores it


class _User(BaseModel):
    login: str


class _Membership(BaseModel):
    organization: _User


class _Repository(BaseModel):
    full_name: str


def connect(settings: Settings) -> SignIn:
    oauth = f"{settings.site}/login/oauth"
    return SignIn("GitHub", settings, f"{oauth}/authorize", f"{oauth}/access_token", SCOPE, _account)


def _account(api: Reader) -> Account:
    login = api.get("/user", _User).login
    joined = api.every("/user/memberships/orgs", list[_Membership], state="active")  # and not merely invited
    return Account(
        login,
        [login, *(each.organization.login for each in joined)],
        [each.full_name for each in api.every("/user/repos", list[_Repository])],
    )
