"""What `whyred doctor` says of GitHub."""

from collections.abc import Iterator

from pydantic import BaseModel

from bot.errors import ProviderError
from bot.providers.github.api import Api
from bot.providers.github.app import PERMISSIONS, App
from bot.providers.github.settings import Settings
from bot.providers.github.webhooks import EVENTS
from bot.providers.host import Diagnosis
from bot.providers.oidc import Issuer


class _User(BaseModel):
    login: str


def of_token(api: Api) -> Iterator[Diagnosis]:
    try:
        yield Diagnosis(True, f"The token is that of {api.get('/user', _User).login}.")
        yield Diagnosis(True, "The bot's own runs get no check run, which only a GitHub App can make.")
    except ProviderError as error:
        if error.cause == "forbidden" and "by integration" in str(error):
            yield Diagnosis(True, "The token is an installation's. It expires within an hour.")
        else:
            yield _failure(error)


def of_app(app: App) -> Iterator[Diagnosis]:
    try:
        profile, accounts = app.profile, app.accounts()
    except ProviderError as error:
        yield _failure(error)
        return
    yield Diagnosis(True, f"The key is that of the App {profile.slug}.")
    for name, level in PERMISSIONS.items():
        if profile.permissions.get(name) not in (level, "write"):
            yield Diagnosis(False, f"The App lacks `{name}: {level}`. Grant it under Permissions & events.")
    for event in EVENTS:
        # An App that may write checks gets their events without subscribing.
        if event not in profile.events and not event.startswith("check_"):
            yield Diagnosis(False, f"The App does not get `{event}` events. Subscribe under Permissions & events.")
    if accounts:
        yield Diagnosis(True, f"The App is installed for {', '.join(accounts)}.")
    else:
        yield Diagnosis(False, "The App is not installed anywhere. Choose Install App on its settings page.")


def of_webhooks(settings: Settings) -> Diagnosis:
    if settings.webhook_secret:
        return Diagnosis(True, "A webhook secret is set.")
    return Diagnosis(False, "Every webhook is refused. Set WHYRED_GITHUB_WEBHOOK_SECRET.")


def of_issuer(issuer: Issuer, settings: Settings) -> Diagnosis:
    """Only uploads need the issuer, so it is a fault only where the operator has named one."""
    try:
        issuer.fetch_keys()
    except ProviderError as error:
        advice = "Uploads need an upload token until WHYRED_GITHUB_ISSUER names an issuer that answers."
        return Diagnosis(not settings.issuer, f"{error} {advice}")
    return Diagnosis(True, f"Identity tokens are checked against the keys of {issuer.url}.")


def _failure(error: ProviderError) -> Diagnosis:
    advice = "Check WHYRED_GITHUB_URL, which ends in /api/v3 on Enterprise Server, and WHYRED_GITHUB_CA_BUNDLE."
    return Diagnosis(False, f"{error} {advice}" if error.cause in ("unavailable", "missing") else str(error))
