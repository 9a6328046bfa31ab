"""Finds links to one site in text."""

import re
from collections.abc import Iterator
from urllib.parse import parse_qsl

LINK = re.compile(r"(?i)https?://[^\s<>\"`|\[\]]+")


def links(site: str, text: str) -> Iterator[tuple[str, dict[str, str]]]:
    """The path below the site and the query of each. The scheme does not matter, as no link is ever fetched."""
    prefix = f"{site.partition('://')[2]}/".lower()
    for found in LINK.findall(text):
        link = _trimmed(found).partition("://")[2].partition("#")[0]
        if link.lower().startswith(prefix):
            path, _, query = link[len(prefix) - 1 :].partition("?")
            yield path, dict(parse_qsl(query.replace("&amp;", "&")))


def _trimmed(link: str) -> str:
    """Without the sentence's punctuation. A title may have brackets of its own."""
    bare = link.rstrip(".,;:!?*')")
    unclosed = max(bare.count("(") - bare.count(")"), 0)
    return bare + ")" * min(unclosed, link.count(")", len(bare)))
