"""The bot's bare copy of a repository: only the commits that it was asked about, and never a checkout."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from bot.git.fetch import Login
from bot.git.repository import GitError, Repository

TIMEOUT = 600  # the first fetch brings the whole history
NO_DATE = "2000-01-01T00:00:00Z"  # of a commit that is never pushed

_SETTINGS = ("-c", "credential.helper=", "-c", "http.followRedirects=false", "-c", "gc.autoDetach=false")
_OPTIONS = ("--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--end-of-options")


@dataclass(frozen=True)
class Mirror:
    folder: Path
    url: str
    login: Login | None
    ca_bundle: Path | None = None

    def fetch(self, shas: Sequence[str], branch: str | None = None) -> Repository:
        """The mirror, with the history of these commits, and of `branch` as its `tip`. Raises GitError."""
        environ = self._environ()
        if not all(re.fullmatch("[0-9a-f]{40}", sha) for sha in shas):
            raise GitError("the forge named something that is not a commit")
        # A few refs, used over and over, tell the server what we have, and let git collect abandoned commits.
        wanted = [f"+{sha}:refs/kept/{index}/{sha[0]}" for index, sha in enumerate(shas)]
        wanted += [f"+refs/heads/{branch}:{tip(branch)}"] if branch else []
        repository = Repository(self.folder)
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            os.utime(self.folder)  # for `prune`
            with FileLock(self.folder / "whyred-lock"):
                for left in (*self.folder.glob("*.lock"), *self.folder.glob("refs/**/*.lock")):  # by a killed git
                    left.unlink(missing_ok=True)
                repository.git("init", "--quiet", "--bare", "--template=")
                repository.git(*_SETTINGS, "fetch", *_OPTIONS, self.url, *wanted, env=environ, timeout=TIMEOUT)
        except OSError as error:
            raise GitError(error.strerror) from error
        return repository

    def remote_tip(self, branch: str) -> str | None:
        """Where the forge has the branch now. Raises GitError."""
        self.folder.mkdir(parents=True, exist_ok=True)
        ref = f"refs/heads/{branch}"
        rows = (row.split("\t") for row in self._remote("ls-remote", "--heads", self.url, ref).split("\n")[:-1])
        return next((sha for sha, name in rows if name == ref), None)

    def push(self, branch: str, old: str | None, new: str | None) -> None:
        """Moves a branch forward, only if it is still at `old`. None stands for no branch. Raises GitError."""
        if old and new and Repository(self.folder).merge_base(old, new) != old:
            raise GitError("that would rewrite history")
        # The lease forces nothing here. Without it, git would also push to a branch that was deleted or wound back.
        ref = f"refs/heads/{branch}"
        self._remote("push", "--quiet", f"--force-with-lease={ref}:{old or ''}", self.url, f"{new or ''}:{ref}")

    def _remote(self, *args: str) -> str:
        return Repository(self.folder).git(*_SETTINGS, *args, env=self._environ(), timeout=TIMEOUT)

    def _environ(self) -> dict[str, str]:
        if self.login and not self.url.startswith(f"{self.login.server.rstrip('/')}/"):
            raise GitError("the repository is not on the configured server")
        environ = {"GIT_ALLOW_PROTOCOL": "https:http", **(self.login.environ() if self.login else {})}
        if self.ca_bundle:
            environ["GIT_SSL_CAINFO"] = str(self.ca_bundle.absolute())
        return environ


def signature(date: str = NO_DATE) -> dict[str, str]:
    """Fixed, so that the same commit has the same sha each time."""
    parts = {"NAME": "whyred", "EMAIL": "whyred@localhost", "DATE": date}
    return {f"GIT_{role}_{part}": value for role in ("AUTHOR", "COMMITTER") for part, value in parts.items()}


def tip(branch: str) -> str:
    """Where a mirror keeps a branch. Each has its own ref, as jobs fetch side by side."""
    return f"refs/tips/{sha256(branch.encode()).hexdigest()[:16]}"


def prune(mirrors: Path, before: datetime) -> None:
    """Deletes those last used earlier. Each is moved away first, so that a crash leaves no half of one in use."""
    for folder in list(mirrors.glob("*/")):
        if folder.stat().st_mtime < before.timestamp():
            with TemporaryDirectory(dir=mirrors) as doomed:
                folder.rename(Path(doomed) / folder.name)


def merge(repository: Repository, base: str, head: str) -> str:
    """A commit like the one that a forge tests. Raises GitError on a conflict, and before git 2.38."""
    tree = repository.git("merge-tree", "--write-tree", base, head).strip()
    return repository.git("commit-tree", "-p", base, "-p", head, "-m", "Merge", tree, env=signature()).strip()
