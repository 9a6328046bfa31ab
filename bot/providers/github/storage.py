"""Downloads logs and artifacts. They are on another host, which must not get our token."""

import time
from typing import IO

import requests

from bot.errors import ProviderError
from bot.providers.github.api import Api

MAX_SECONDS = 300


def download(api: Api, path: str, to: IO[bytes], limit: int) -> None:
    """Saves at most `limit` bytes: the last, where a log's failure is, if the host tells the length."""
    link, deadline = api.link(path), time.monotonic() + MAX_SECONDS
    try:
        with requests.get(
            link, headers={"Accept-Encoding": "identity"}, stream=True, timeout=30, verify=api.verify
        ) as answer:
            if answer.status_code != 200:
                message = f"GitHub's storage answered {answer.status_code}."
                raise ProviderError("missing" if answer.status_code in (404, 410) else "unavailable", message)
            length = answer.headers.get("Content-Length", "")
            unwanted = max(int(length) - limit, 0) if length.isdecimal() else 0
            for chunk in answer.iter_content(1 << 16):
                limit -= to.write(chunk[unwanted : unwanted + limit])
                unwanted = max(unwanted - len(chunk), 0)
                if not limit:
                    return
                if time.monotonic() > deadline:
                    raise requests.Timeout
    except requests.RequestException as error:  # not chained: it quotes the link
        raise ProviderError("unavailable", f"GitHub's storage did not answer ({type(error).__name__}).") from None
