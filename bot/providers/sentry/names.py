"""Finds Sentry's issues in text: the short ids of listed projects, and links to the organization."""

import re
from urllib.parse import urlsplit

from bot.correlation.facts import Reference
from bot.providers.sentry.settings import Settings

_SERIAL = "[0-9A-HJKMNP-TV-Z]{1,12}"  # Crockford's base 32


class Names:
    def __init__(self, settings: Settings) -> None:
        slugs = "|".join(re.escape(slug.upper()) for slug in settings.repositories) or "(?!)"
        self._short_id = f"(?:{slugs})-{_SERIAL}"
        # In free text only capitals count, or every `web-app` would be an error of the project `web`.
        self._in_text = re.compile(rf"(?<![^\W_])(?<![A-Z]-){self._short_id}(?![^\W_]|\.\d)")
        organization = settings.organization
        hosted = re.fullmatch(r"(\w+\.)?sentry\.io", urlsplit(settings.server).hostname or "")
        self._home = f"{'https://sentry.io' if hosted else settings.server}/organizations/{organization}"
        homes = {self._home, f"{settings.server}/organizations/{organization}"}
        if hosted:
            homes |= {f"https://{organization}.sentry.io{path}" for path in ("", f"/organizations/{organization}")}
        start = "|".join(map(re.escape, homes))
        self._link = re.compile(rf"(?:{start})/issues/([0-9]{{1,20}}|{self._short_id})(?![\w-])", re.IGNORECASE)

    def parse(self, typed: str) -> list[Reference]:
        if link := self._link.match(typed):
            return [self._linked(link[1])]
        return [_reference(typed)] if self.is_short_id(typed) else []

    def find(self, text: str) -> list[Reference]:
        linked = map(self._linked, self._link.findall(text))
        named = self._in_text.findall(self._link.sub(" ", text))
        return list(dict.fromkeys([*linked, *map(_reference, named)]))

    def is_short_id(self, text: str) -> bool:
        return bool(re.fullmatch(self._short_id, text.upper()))

    def url(self, number: str) -> str:
        return f"{self._home}/issues/{number}/"

    def _linked(self, id: str) -> Reference:
        return Reference("error", id.upper(), id.upper(), provider="sentry", url=self.url(id.upper()))


def is_number(text: str) -> bool:
    return bool(re.fullmatch("[0-9]{1,20}", text))


def _reference(id: str) -> Reference:
    return Reference("error", id.upper(), id.upper())
