"""A repository, and the plain questions that can be put to it. Nothing here writes to it."""

import os
import re
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

SUBMODULE_MODE = "160000"

# git sets these for its hooks. Left in place, they would aim our own checkouts at the user's own index.
_LOCATING = {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR"}
_SETTINGS = [f"core.hooksPath={os.devnull}", "core.fsmonitor=false", "core.quotePath=false", "log.showSignature=false"]
# Untracked by-products are no edits, even where nobody has told git to ignore them.
_DROPPING = re.compile(r"\?\? (.*/)?(__pycache__|node_modules|[^/]+\.egg-info)/")
_REMOTE_PATH = re.compile(r"(?:(?:https?|ssh|git)://[^/]+/|[^/\\]{2,}:(?!//))(.+/.+?)(?:\.git)?/?")


class GitError(Exception):
    """git could not answer. The message is its own."""


def unaimed(environ: Mapping[str, str]) -> dict[str, str]:
    """`environ` without the variables that tie git to one checkout."""
    return {name: value for name, value in environ.items() if name not in _LOCATING}


@dataclass(frozen=True)
class WorkingTreeStatus:
    edited: frozenset[str] = frozenset()  # tracked files
    untracked: frozenset[str] = frozenset()
    ignored: frozenset[str] = frozenset()  # files, and directories that are ignored as a whole


@dataclass(frozen=True)
class Repository:
    root: Path

    @classmethod
    def find(cls, start: Path) -> "Repository | None":
        """The repository that holds the folder `start`."""
        top = cls(start).ask("rev-parse", "--show-toplevel")
        return cls(Path(top)) if top else None

    def git(self, *args: str, env: Mapping[str, str] | None = None, timeout: float | None = None) -> str:
        return self.raw(*args, env=env, timeout=timeout).decode(errors="replace")

    def raw(self, *args: str, env: Mapping[str, str] | None = None, timeout: float | None = None) -> bytes:
        # In a CI container the checkout often belongs to another user, and git would refuse to read it.
        settings = [*_SETTINGS, "safe.directory=*"] if os.environ.get("CI") else _SETTINGS
        try:
            done = subprocess.run(
                ["git", *(word for setting in settings for word in ("-c", setting)), "--literal-pathspecs", *args],
                cwd=self.root,
                env={**unaimed(os.environ), "GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", **(env or {})},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=timeout,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise GitError(getattr(error, "strerror", None) or "git took too long") from error
        if done.returncode:
            raise GitError(done.stderr.decode(errors="replace").strip().partition("\n")[0])
        return done.stdout

    def ask(self, *args: str) -> str | None:
        """git's answer, or None if it has none."""
        try:
            return self.git(*args).strip() or None
        except GitError:
            return None

    def names(self, command: str, *args: str) -> list[str]:
        """The file names that a command lists."""
        return self.git(command, "-z", *args).split("\0")[:-1]

    def resolve(self, revision: str) -> str | None:
        return self.ask("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")

    def parents(self, sha: str) -> list[str]:
        """Read from the commit itself, so that a shallow clone cannot hide them."""
        header = self.git("cat-file", "commit", sha).partition("\n\n")[0]
        return re.findall(r"^parent (\w+)$", header, re.MULTILINE)

    def merge_base(self, one: str, other: str) -> str | None:
        return self.ask("merge-base", one, other)

    def branch(self) -> str | None:
        return self.ask("branch", "--show-current")

    def default_branch(self) -> str | None:
        """The remote's default branch if git knows it, else the first of the usual names that exists."""
        usual = [f"{where}/{name}" for where in ("remotes/origin", "heads") for name in ("main", "master", "trunk")]
        wanted = [f"refs/{ref}" for ref in ("remotes/origin/HEAD", *usual)]
        rows = self.git("for-each-ref", "--format=%(refname) %(symref:short) %(refname:short)", *wanted)
        found = {ref: name for ref, name, *_ in map(str.split, rows.splitlines())}
        return next((found[ref] for ref in wanted if ref in found), None)

    def name(self) -> str | None:
        """`acme/shop`, from the address of `origin`."""
        match = _REMOTE_PATH.fullmatch(self.ask("config", "remote.origin.url") or "")
        return match[1] if match else None

    def git_path(self, name: str) -> Path:
        """A place in the git folder that all of the repository's worktrees share."""
        return self.root / self.git("rev-parse", "--git-common-dir").strip() / name

    def files(self) -> frozenset[str]:
        """Every file that is tracked, or would be by `git add -A`."""
        return frozenset(self.names("ls-files", "--cached", "--others", "--exclude-standard"))

    def uncommitted(self) -> frozenset[str]:
        """The files that are edited, staged, deleted or untracked, and the submodules that contain any."""
        status = self.get_status()
        return status.edited | status.untracked

    def get_status(self) -> WorkingTreeStatus:
        # git's own look into a submodule would obey `ignore` settings there, and count by-products as edits.
        options = ("--no-renames", "--untracked-files=all", "--ignored=matching", "--ignore-submodules=dirty")
        edited, untracked, ignored = set(), set(), set()
        for row in self.names("status", "--porcelain", *options):
            if row.startswith("!!") or _DROPPING.match(row):
                ignored.add(row[3:].rstrip("/"))
            elif row.startswith("??"):
                untracked.add(row[3:])
            else:
                edited.add(row[3:])
        for path in self.list_submodules() if (self.root / ".gitmodules").exists() else ():
            if (self.root / path / ".git").exists() and Repository(self.root / path).uncommitted():
                edited.add(path)
        return WorkingTreeStatus(frozenset(edited), frozenset(untracked), frozenset(ignored))

    def list_submodules(self) -> dict[str, str]:
        """Returns the commit of each submodule in the index, by path."""
        rows = (row.partition("\t") for row in self.names("ls-files", "--stage") if row.startswith(SUBMODULE_MODE))
        return {path: entry.split()[1] for entry, _, path in rows}

    def changed(self, old: str, new: str) -> frozenset[str]:
        options = ("-r", "--name-only", "--no-renames", "--ignore-submodules=none")
        return frozenset(self.names("diff-tree", *options, old, new))

    def read(self, sha: str, path: str) -> str | None:
        return self.ask("cat-file", "blob", f"{sha}:{path}")
