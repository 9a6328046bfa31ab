"""Where a review may point. Addresses come from the CI environment; a Report only fills in names."""

import re
from dataclasses import dataclass
from pathlib import PureWindowsPath
from urllib.parse import quote


@dataclass(frozen=True)
class Links:
    """A repository's pages on its forge. With no `home`, nothing is linked."""

    repository: str = ""
    home: str | None = None
    run: str | None = None
    changes: str = "pull"
    open_run: str | None = None  # the CI run, for those who cannot sign in to see `run`

    def commit(self, sha: str) -> str | None:
        return self._page("commit", sha) if is_sha(sha) else None

    def file(self, sha: str | None, path: str, line: int | None) -> str | None:
        inside = not PureWindowsPath(path).anchor and ".." not in path.split("/")
        page = self._page("blob", sha, path) if sha and is_sha(sha) and inside else None
        return f"{page}#L{line}" if page and line else page

    def change(self, name: str) -> str | None:
        ours = re.fullmatch(rf"{re.escape(self.repository)}[#!]([0-9]+)", name)
        return self._page(self.changes, ours[1]) if ours else None

    def within(self, url: str | None) -> str | None:
        """`url`, if it is one of this repository's pages."""
        ours = self.home and url and re.fullmatch(rf"{re.escape(self.home)}/[\w/#?=&-]{{1,200}}", url)
        return url if ours else None

    def _page(self, *parts: str) -> str | None:
        return f"{self.home}/{quote('/'.join(parts))}" if self.home else None


def is_sha(text: str) -> bool:
    return bool(re.fullmatch("[0-9a-f]{7,64}", text))
