"""The commits of a range, and which of them wrote a line."""

import re
from dataclasses import dataclass

from bot.git import diff
from bot.git.fetch import boundary
from bot.git.repository import Repository

MAX_COMMITS = 2_000
IGNORED_REVISIONS = ".git-blame-ignore-revs"

_MARK = "\0commit\0"


@dataclass(frozen=True)
class Commit:
    """Without a sha, the uncommitted edits."""

    sha: str | None
    parents: list[str]
    message: str
    files: list[diff.FileDiff]

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]


def commits(repository: Repository, good: str, bad: str) -> list[Commit]:
    """What `bad` holds and `good` does not, children before parents. A merge has no diff of its own."""
    options = ("--topo-order", f"--max-count={MAX_COMMITS}", "--format=%x00commit%x00%H %P%n%B%x00", *diff.OPTIONS)
    cut = boundary(repository)
    found = []
    for entry in repository.git("log", *options, f"{good}..{bad}", "--").split(_MARK)[1:]:
        header, _, patch = entry.partition("\0")
        shas, _, message = header.partition("\n")
        sha, *parents = shas.split()
        # At the edge of a shallow clone, a commit seems to have written every file.
        found.append(Commit(sha, parents, message.strip(), [] if sha in cut else diff.parse(patch)))
    return found


def edits(repository: Repository, uncommitted: frozenset[str]) -> Commit:
    """The uncommitted edits, as one more commit."""
    files = [file for file in since(repository, "HEAD", uncommitted) if file.path in uncommitted]
    return Commit(None, [], "Uncommitted edits", files)


def since(repository: Repository, sha: str, uncommitted: frozenset[str]) -> list[diff.FileDiff]:
    """What leads from a commit to the working tree, whose `uncommitted` files may be untracked."""
    if not uncommitted:
        return diff.between(repository, sha, "HEAD")
    tracked = diff.between(repository, sha)
    untracked = sorted(uncommitted - {*repository.names("ls-files"), *(file.old_path for file in tracked)})
    return [*tracked, *(diff.FileDiff(path, path, [], created=True) for path in untracked)]


def blame(repository: Repository, path: str, good: str, bad: str | None) -> dict[int, str | None]:
    """The commit since `good` that wrote each line of `bad`, or of the working tree. None is an uncommitted edit."""
    ignoring = [f"--ignore-revs-file={IGNORED_REVISIONS}"] if (repository.root / IGNORED_REVISIONS).is_file() else []
    options = ("--incremental", "-w", "--no-textconv", *ignoring)
    answer = repository.ask("blame", *options, f"^{good}", *filter(None, [bad]), "--", path) or ""
    runs = re.findall(r"^([0-9a-f]{40,}) \d+ (\d+) (\d+)$((?:\n(?!filename ).*)*)", answer, re.MULTILINE)
    older = {sha for sha, _, _, about in runs if "boundary" in about.split("\n")}
    return {
        line: sha if sha.strip("0") else None
        for sha, first, count, _ in runs
        if sha not in older
        for line in range(int(first), int(first) + int(count))
    }
