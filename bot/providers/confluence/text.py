"""A page's storage format as plain text. Every link keeps its target."""

import re
from html import escape
from html.parser import HTMLParser
from urllib.parse import quote_plus

_LINES = {"p", "br", "div", "li", "tr", "pre", "ac:task", "ac:plain-text-body", *(f"h{n}" for n in range(1, 7))}
_SHOWN_PARAMETERS = {"key", "url", "title"}  # of macros: a Jira issue, an embedded frame, a panel's heading
_BOOKKEEPING = {"ac:task-id", "ac:task-uuid", "ac:task-status", "ac:placeholder"}
_UNREADABLE = re.compile(r"<!\[|&#[0-9]{10}")  # HTMLParser raises on an unknown section, and on a huge number


def plain(storage: str, site: str, space: str) -> str:
    reader = _Reader(site, space)
    first, *rest = storage.split("<![CDATA[")  # HTML has no such sections, and code is kept in them
    markup = first + "".join(escape(code) + after for code, _, after in (each.partition("]]>") for each in rest))
    reader.feed(_UNREADABLE.sub(lambda found: escape(found[0]), markup))
    reader.close()
    lines = (line.rstrip().removesuffix(" |") for line in "".join(reader.parts).splitlines())
    return "\n".join(filter(None, lines)).strip()


class _Reader(HTMLParser):
    def __init__(self, site: str, space: str) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._site, self._space = site, space
        self._target, self._label_start = "", 0
        self._hidden = False
        self._cells = 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        named = {name: value or "" for name, value in attrs}
        if tag == "a":
            self._target, self._label_start = named.get("href", ""), len(self.parts)
        elif tag == "ri:page" and (title := named.get("ri:content-title")):
            space = named.get("ri:space-key", self._space)
            address = quote_plus(title).replace(".", "%2E")  # a last dot would be taken for the sentence's
            self.parts.append(f"{title} ({self._site}/display/{space}/{address}) ")
        elif tag == "ri:url":
            self.parts.append(f" {named.get('ri:value', '')} ")
        elif tag == "time":
            self.parts.append(named.get("datetime", ""))
        elif tag == "li":
            self.parts.append("\n- ")
        elif tag in ("td", "th"):
            self._cells += 1
        elif tag == "ac:parameter" or tag in _BOOKKEEPING:
            self._hidden = named.get("ac:name") not in _SHOWN_PARAMETERS

    def handle_endtag(self, tag: str) -> None:
        if tag == "a" and self._target:
            target = re.sub(r"^/(?:wiki/)?", lambda _: f"{self._site}/", self._target)
            self.parts.append(" " if "".join(self.parts[self._label_start :]) == target else f" ({target}) ")
            self._target = ""
        elif tag in ("td", "th"):
            self._cells -= 1
            self.parts.append("| " if self.parts and self.parts[-1] == " " else " | ")
        elif tag == "ac:parameter" or tag in _BOOKKEEPING:
            self.parts.append("" if self._hidden else " ")
            self._hidden = False
        elif tag in _LINES:
            self.parts.append(" " if self._cells else "\n")

    def handle_data(self, data: str) -> None:
        if not self._hidden:
            self.parts.append(data.removeprefix(" ") if self.parts and self.parts[-1].endswith(") ") else data)
