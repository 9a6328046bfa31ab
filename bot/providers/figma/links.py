"""The ways to write a file or a node of it. The id of one is `FILE` or `FILE/1:2`."""

import re
from collections.abc import Iterator
from urllib.parse import parse_qs, urlsplit

from bot.providers.figma.settings import FILE_KEY, Settings

_NODE = r"I?\d{1,12}[:-]\d{1,12}(?:;\d{1,12}[:-]\d{1,12}){0,20}"  # a layer inside an instance is a path
_TYPED = re.compile(rf"figma:({FILE_KEY})(?:/({_NODE}))?", re.ASCII)
_PATH = re.compile(rf"/(?:design|file|proto|board)/({FILE_KEY})(?:/branch/({FILE_KEY}))?(?:/|$)")


class Links:
    def __init__(self, settings: Settings) -> None:
        self._site = settings.site
        hosts = {urlsplit(address).netloc.removeprefix("www.") for address in (settings.site, settings.api)}
        host = "|".join(map(re.escape, sorted(hosts)))
        self._link = re.compile(rf"(?i:https?://(?:www\.|embed\.)?(?:{host}))(/[^\s<>\"|\]]{{1,2000}})")

    def typed(self, text: str) -> Iterator[str]:
        if match := _TYPED.fullmatch(text):
            yield _id(*match.groups())
        elif self._link.fullmatch(text):
            yield from self.within(text)

    def within(self, text: str) -> Iterator[str]:
        for link in self._link.finditer(text):
            path, _, query = link[1].partition("#")[0].replace("&amp;", "&").partition("?")
            if match := _PATH.match(path.rstrip(".,;:!)'*`")):
                node = re.match(_NODE, parse_qs(query).get("node-id", [""])[0], re.ASCII)
                # A branch is read by its own key, and nothing proves that it belongs to the file named before it.
                yield _id(match[2] or match[1], node[0] if node else None)

    def url(self, id_: str) -> str:
        """Without the file's name, which Figma's own links hold."""
        key, _, node = id_.partition("/")
        query = f"?node-id={node.replace(':', '-').replace(';', '%3B')}" if node else ""
        return f"{self._site}/design/{key}{query}"


def _id(key: str, node: str | None) -> str:
    return f"{key}/{node.replace('-', ':')}" if node else key
