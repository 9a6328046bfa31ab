"""The real git repository behind a fake forge."""

import subprocess
from typing import NamedTuple


class Shown(NamedTuple):
    """A check run or a commit status, in the words of a Standing."""

    state: str
    title: str
    summary: str = ""


class OnRepository:
    """For a fake that keeps the repository's folder in `path`."""

    protected = ()  # the names or patterns of the branches that take no push

    def _commits(self, pull):
        return self._git("rev-list", f"{pull.base}..{pull.branch}", "--").split()

    def _commit_fields(self, sha):
        """Its full sha, author, date and message."""
        return self._git("log", "-1", "--format=%H%n%an%n%aI%n%B", sha, "--").strip().split("\n", 3)

    def _sha(self, branch):
        return self._git("rev-parse", f"refs/heads/{branch}").strip()

    def _tip(self, branch):
        """Empty if there is no such branch."""
        return self._git("show-ref", "--verify", "--hash", f"refs/heads/{branch}", check=False).strip()

    def _git(self, *args, check=True):
        done = subprocess.run(["git", *args], cwd=self.path, capture_output=True, check=check)
        return done.stdout.decode(errors="replace")

    def _content(self, ref, path):
        """A file's bytes, a folder's names with whether each is a folder, or None."""
        name = f"{ref or 'main'}:{path}"
        kind = self._git("cat-file", "-t", name, check=False).strip()
        if kind == "blob":
            return subprocess.check_output(["git", "cat-file", "blob", name], cwd=self.path)
        entries = self._git("ls-tree", "-z", name).split("\0")[:-1] if kind else []
        return {each.partition("\t")[2]: each.split()[1] == "tree" for each in entries} or None
