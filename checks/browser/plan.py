"""What a browser check is asked to do."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal
from urllib.parse import quote_plus, urlsplit

from checks.errors import InputError
from checks.text.redact import Redact, redactor

Action = Literal["click", "fill", "press", "wait", "expect"]


@dataclass(frozen=True)
class Step:
    action: Action
    target: str
    value: str = ""


@dataclass(frozen=True)
class Plan:
    """The steps are taken on the first page. Times are in seconds."""

    urls: Sequence[str]
    steps: Sequence[Step]
    start: str | None
    timeout: float
    start_timeout: float
    long_polls: Sequence[str] = ()  # parts of the addresses of requests that may stay open

    @property
    def filled(self) -> list[str]:
        return [step.value for step in self.steps if step.value]

    def redactor(self, environ: Mapping[str, str]) -> Redact:
        spellings = [*self.filled, *map(quote_plus, self.filled)]
        return redactor({**environ, **{f"{number}_SECRET": value for number, value in enumerate(spellings)}})


def address(url: str) -> tuple[str, int]:
    """The host and the port."""
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.hostname.encode("idna"):
            return parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)
    except ValueError:
        pass
    raise InputError(f"{url!r} is not a web address. Give one such as http://127.0.0.1:3000/.")
