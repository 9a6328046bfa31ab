"""Asks GitHub Actions for a token that says which run this is."""

import requests

from bot.errors import ProviderError
from bot.providers.whyred import TIMEOUT, Bearer


def token(url: str | None, request_token: str | None, audience: str) -> str:
    if not url or not request_token:
        raise ProviderError(
            "forbidden", "Give the job `id-token: write`, which a fork's run never gets, or set WHYRED_TOKEN."
        )
    try:
        response = requests.get(
            url, {"audience": audience}, auth=Bearer(request_token), timeout=TIMEOUT, allow_redirects=False
        )
        response.raise_for_status()
        return str(response.json()["value"])
    except (requests.RequestException, LookupError, TypeError) as error:
        raise ProviderError("unavailable", f"GitHub gave no identity token ({type(error).__name__}).") from error
