"""Where a repository's history can be read: the bot's mirror, or the checkout at hand."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from bot.errors import ProviderError
from bot.git import GitError, Repository, sources
from bot.git.mirror import Mirror
from bot.providers.host import Home, Host
from bot.providers.monitor import Frame, Release
from bot.review.marks import digest
from bot.settings import Settings
from checks.paths import Paths


class Code(NamedTuple):
    repository: Repository
    name: str | None


Finder = Callable[[str | None, Release], Code | None]
"""Takes a repository's name, if it is known, and the release that is wanted of it."""


def in_checkout(checkout: Repository | None, here: str | None) -> Finder:
    """A clone with no remote is known only by its folder's name, so it may be any repository."""

    def find(name: str | None, release: Release) -> Code | None:
        other = name and here and "/" in here and name.lower() != here.lower()
        return Code(checkout, here) if checkout and not other else None

    return find


@dataclass(frozen=True)
class Mirrors:
    settings: Settings
    hosts: Mapping[str, Host]

    def of(self, provider: str, repository: str, clone_url: str) -> Mirror:
        folder = self.settings.data_dir.absolute() / "mirrors" / digest(provider, repository.lower())
        login = self.hosts[provider].login(repository)
        return Mirror(folder, clone_url, login, self.settings.providers[provider].ca_bundle)

    def homes(self, repository: str) -> Iterator[tuple[str, Home]]:
        """Each forge on which the bot serves a repository of that name."""
        for provider, host in self.hosts.items() if self.settings.serves(repository) else ():
            try:
                yield provider, host.home(repository)
            except ProviderError as error:
                if error.cause not in ("missing", "forbidden"):
                    raise

    def find(self, name: str | None, release: Release) -> Code | None:
        """A mirror keeps no tags, and knows a short sha only on the default branch."""
        for provider, home in self.homes(name) if name else ():
            shas = [release.head] if len(release.head) == 40 else []
            with suppress(GitError):
                mirror = self.of(provider, home.repository, home.clone_url)
                return Code(mirror.fetch(shas, home.default_branch), home.repository)
        return None


def placer(repository: Repository, sha: str) -> Callable[[Frame], str | None]:
    """Gives the file of that commit that a frame is in. What a running program calls relative may start anywhere."""
    files = sources.sizes(repository, sha)
    paths = Paths(str(repository.root), files=lambda: files, confined=True)

    def place(frame: Frame) -> str | None:
        spellings = (*frame.paths, *(f"/{path.lstrip('/')}" for path in frame.paths))
        return next((path for path in map(paths.place, spellings) if path in files), None)

    return place
