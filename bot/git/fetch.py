"""Gives a shallow clone the history that verdicts and suspects need."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass, field

from bot.git.repository import Repository
from checks.errors import InputError

TIMEOUT = 120


@dataclass(frozen=True)
class Login:
    """A credential for one server. git sends it nowhere else, whatever the checkout's remotes say."""

    server: str
    user: str
    token: str = field(repr=False)

    def environ(self) -> dict[str, str]:
        """Settings for one git command. In the environment, they reach neither the disk nor the process list."""
        key = f"http.{self.server.rstrip('/')}/.extraheader"
        basic = b64encode(f"{self.user}:{self.token}".encode()).decode()
        return {
            "GIT_CONFIG_COUNT": "2",
            "GIT_CONFIG_KEY_0": key,
            "GIT_CONFIG_VALUE_0": "",  # drops a header that the checkout step left, as a second one is refused
            "GIT_CONFIG_KEY_1": key,
            "GIT_CONFIG_VALUE_1": f"Authorization: Basic {basic}",
        }


def boundary(repository: Repository) -> frozenset[str]:
    """The commits whose parents a shallow clone lacks."""
    shallow = repository.git_path("shallow")
    return frozenset(shallow.read_text().split() if shallow.exists() else ())


def find(repository: Repository, option: str, revision: str) -> tuple[str, str]:
    """The name and the sha of what was given with an option. A branch may exist only on `origin`."""
    for name in (revision, f"origin/{revision}"):
        if sha := repository.resolve(name):
            return name, sha
    advice = "This clone is shallow: fetch it first." if boundary(repository) else "Give a branch, tag or sha."
    raise InputError(f"{option} {revision}: there is no such commit. {advice}")


def fetch(repository: Repository, wanted: Sequence[str], depth: int | None, login: Login | None) -> None:
    """Fetches commits or refspecs from `origin`. A depth is for shallow clones only: it would cut a whole one."""
    options = ["--quiet", "--no-tags", "--no-recurse-submodules", *([f"--depth={depth}"] if depth else [])]
    environ = login.environ() if login else None
    repository.git("fetch", *options, "--end-of-options", "origin", *wanted, env=environ, timeout=TIMEOUT)
