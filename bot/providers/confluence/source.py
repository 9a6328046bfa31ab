"""Confluence's answers to the walk: pages of the listed spaces."""

import re
from base64 import b64decode
from collections.abc import Iterator, Mapping, Sequence
from urllib.parse import unquote, unquote_plus

from bot.correlation.facts import Detail, Fact, Reference
from bot.errors import ProviderError
from bot.providers.atlassian.links import LINK, links
from bot.providers.atlassian.words import MAX_RESULTS, confirmed, one_of, text_clause
from bot.providers.confluence.api import Confluence, Page
from bot.providers.confluence.settings import Settings
from bot.providers.confluence.text import plain
from bot.providers.host import Diagnosis

_ID = "[1-9][0-9]{0,18}"
_SETTING = "`spaces` under [confluence] (WHYRED_CONFLUENCE_SPACES)"
_NONE_LISTED = f"No Confluence space is listed. Name them in {_SETTING}."


class ConfluenceSource:
    """A reference's id is the page's, or `SPACE/Title` for a link that has none. A label never holds the title."""

    name = "confluence"
    tracker = True

    def __init__(self, settings: Settings) -> None:
        self._api = Confluence(settings)
        self._site = settings.site
        self._spaces = {key.lower(): key for key in settings.spaces}
        self.forms: Sequence[str] = ("confluence:65601", f"{self._site}/spaces/ENG/pages/65601")

    def parse(self, typed: str, here: str | None) -> list[Reference]:
        if named := re.fullmatch(rf"(?i)confluence:({_ID})", typed := typed.strip()):
            return [self._reference(named[1])]
        return self.find(typed, here) if LINK.fullmatch(typed) else []

    def find(self, text: str, here: str | None) -> list[Reference]:
        ids = dict.fromkeys(_page_id(path, query) for path, query in links(self._site, text))
        return [self._reference(id) for id in ids if id]

    def answers(self, reference: Reference) -> bool:
        return reference.kind == "page" and reference.provider in (None, self.name)

    def resolve(self, reference: Reference) -> list[Fact]:
        detail = self.show(reference)
        return [detail.fact] if detail else []

    def show(self, reference: Reference, part: str | None = None) -> Detail | None:
        self._require_spaces()
        space, _, title = reference.id.partition("/")
        if title:
            page = next(iter(self._api.titled(self._allowed(space), title)), None)
        else:
            page = self._api.page(reference.id) if re.fullmatch(_ID, reference.id) else None
        if page is None or page.status in ("trashed", "deleted", "draft"):
            return None
        self._allowed(page.space)
        fact = self._fact(page)
        return Detail(fact, fact.texts["the page"])

    def search(self, words: str, repositories: Sequence[str]) -> list[Fact]:
        self._require_spaces()
        if not (clause := text_clause(words)):
            return []
        found = self._api.search(f"type = page AND {one_of('space', self._spaces.values())} AND {clause}", MAX_RESULTS)
        facts = [self._fact(page) for page in found if page.space.lower() in self._spaces]
        return [fact for fact in facts if confirmed(words, [fact.title, *fact.texts.values()])]

    def diagnose(self) -> Iterator[Diagnosis]:
        yield from self._api.diagnose()
        if not self._spaces:
            yield Diagnosis(False, _NONE_LISTED)
        for space in self._spaces.values():
            if self._api.search(f"type = page AND {one_of('space', [space])}", 1):
                yield Diagnosis(True, f"It can read the pages of {space}.")
            else:
                yield Diagnosis(False, f"It sees no page in {space}. Check the key and its case, and grant View.")

    def _require_spaces(self) -> None:
        if not self._spaces:
            raise ProviderError("forbidden", _NONE_LISTED)

    def _allowed(self, space: str) -> str:
        if space.lower() not in self._spaces:
            raise ProviderError("forbidden", f"The page is in a space that is not listed in {_SETTING}.")
        return self._spaces[space.lower()]

    def _reference(self, id: str) -> Reference:
        if "/" in id:
            return Reference("page", id, "a Confluence page", provider=self.name)
        return Reference("page", id, f"confluence:{id}", provider=self.name, url=self._url(id))

    def _url(self, id: str) -> str:
        return f"{self._site}/pages/viewpage.action?pageId={id}"

    def _fact(self, page: Page) -> Fact:
        return Fact(
            id=f"confluence:{page.id}",
            provider=self.name,
            kind="page",
            label=f"confluence:{page.id}",
            title=page.title,
            url=self._url(page.id),
            meta=[f"space {page.space}", *([] if page.status == "current" else [page.status])],
            texts={"the page": plain(page.storage, self._site, page.space)},
        )


def connect(connection: Settings) -> ConfluenceSource:
    return ConfluenceSource(connection)


def _page_id(path: str, query: Mapping[str, str]) -> str | None:
    if found := re.match(rf"/spaces/[^/]+/pages/(?:edit(?:-v2)?/)?({_ID})\b", path):
        return found[1]
    if re.fullmatch(_ID, id := query.get("pageId") or query.get("homepageId", "")):
        return id
    if found := re.fullmatch(r"/x/([A-Za-z0-9_-]{1,11})/?", path):  # the id's bytes, lowest first, less trailing zeros
        return str(int.from_bytes(b64decode(f"{found[1]:A<11}=", altchars=b"_-"), "little"))
    if found := re.fullmatch(r"/display/([^/]+)/([^/]+)/?", path):
        return f"{unquote(found[1])}/{unquote_plus(found[2])}"
    if path == "/pages/viewpage.action" and query.get("spaceKey") and query.get("title"):
        return f"{query['spaceKey']}/{query['title']}"
    return None
