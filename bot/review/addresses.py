"""The addresses of the bot's own pages, for whatever links to them from elsewhere."""

import re
from dataclasses import dataclass
from urllib.parse import quote


@dataclass(frozen=True)
class Addresses:
    """With no `url`, the bot does not know where people reach it, and nothing is linked."""

    url: str | None

    def repository(self, name: str) -> str | None:
        return self._page(f"r/{name}")

    def commit(self, repository: str, sha: str) -> str | None:
        return self._page(f"r/{repository}/-/ref/{sha}")

    def change(self, name: str) -> str | None:
        """It leads to the newest run, so a comment that holds it stays true after a push."""
        parts = re.fullmatch("(.+)[#!]([0-9]+)", name)
        return self._page(f"r/{parts[1]}/-/ref/{parts[2]}") if parts else None

    def run(self, id: int) -> str | None:
        return self._page(f"runs/{id}")

    def _page(self, path: str) -> str | None:
        return f"{self.url.rstrip('/')}/{quote(path, errors='replace')}" if self.url else None
