"""Reads lists that a provider gives a page at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import TypeVar
from urllib.parse import parse_qsl, urlsplit

from requests.utils import parse_header_links

from bot.errors import ProviderError
from checks.threads import at_once

AT_ONCE = 8

_T = TypeVar("_T")
_Page = TypeVar("_Page")


def every_page(read: Callable[[dict[str, str]], tuple[list[_T], str]], filters: dict[str, str]) -> list[_T]:
    """`read` takes a query, and gives that page's items and its Link header."""
    items: list[_T] = []
    query = filters | {"per_page": "100"}
    while query:
        page, header = read(query)
        items += page
        links = {link.get("rel"): link["url"] for link in parse_header_links(header)}
        # Only the query of the next page is taken, so no reply can send the token elsewhere.
        query = dict(parse_qsl(urlsplit(links.get("next", "")).query))
    return items


def in_rounds(
    pages: Sequence[_Page],
    batches: Callable[[Sequence[_Page]], Iterable[Sequence[_Page]]],
    ask: Callable[[Sequence[_Page]], Iterable[tuple[_Page, _T | ProviderError]]],
    following: Callable[[_Page, _T], Iterable[_Page]],
    rounds: int,
) -> Iterator[tuple[_Page, _T | ProviderError]]:
    """Pages through many histories side by side, with one request for each batch of pages."""
    for _ in range(rounds):
        calls = at_once([partial(ask, batch) for batch in batches(pages)], AT_ONCE)
        later: list[_Page] = []
        for page, found in (each for call in calls for each in call.result()):
            yield page, found
            later += [] if isinstance(found, ProviderError) else following(page, found)
        if not (pages := later):
            return
    too_long = ProviderError("rejected", f"Its history is longer than {rounds} pages. The bot counts every run.")
    yield from ((page, too_long) for page in pages)
