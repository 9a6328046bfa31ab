"""One issue on GitLab, as a place to post to."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import count

from pydantic import BaseModel

from bot.providers.gitlab.api import Api
from bot.providers.gitlab.records import Numbered
from checks.text.markdown import BREAK
from digest.model import Item

PAGE = 100

# GitLab notes a mention on a commit that is named, and with its Jira integration on a ticket.
_NAMED = re.compile(r"\b[0-9a-f]{4}(?=[0-9a-f]{3,60}\b)|[A-Z\d]-(?=\d+\b)(?<!\b\d{4}-)(?<!\b\d\d-)")


class _Note(BaseModel):
    body: str
    author: Numbered
    created_at: datetime
    system: bool = False


@dataclass(frozen=True)
class GitLabIssue:
    api: Api
    server: str
    path: str

    def comments(self, since: datetime) -> Iterator[str]:
        us = self.api.get("/user", Numbered)
        query = {"order_by": "created_at", "sort": "desc", "per_page": str(PAGE)}
        for page in count(1):
            notes = self.api.get(f"{self.path}/notes", list[_Note], **query, page=str(page))
            yield from (note.body for note in notes if note.author == us and not note.system)
            if len(notes) < PAGE or notes[-1].created_at < since:
                return

    def comment(self, body: str) -> None:
        self.api.send("POST", f"{self.path}/notes", {"body": body})

    def check(self) -> None:
        self.api.get(self.path, dict[str, object])

    def quiet(self, item: Item) -> Item:
        """GitLab takes no link for a reference if its query has a dot in it."""
        url = item.url
        if url and url.startswith(f"{self.server}/"):
            address, sign, anchor = url.partition("#")
            url = f"{address}{'&' if '?' in address else '?'}from=whyred.digest{sign}{anchor}"
        words = {"title": item.title, "meta": item.meta} | ({} if url else {"id": item.id})
        broken = {key: _NAMED.sub(rf"\g<0>{BREAK}", text) for key, text in words.items() if text}
        return item.model_copy(update={"url": url, **broken})
