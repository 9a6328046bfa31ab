"""The text of many files at once."""

from collections import defaultdict
from collections.abc import Sequence

from bot.git.repository import GitError, Repository

_BATCH = 200  # paths; Windows limits the length of a command


def sizes(repository: Repository, sha: str, *paths: str) -> dict[str, int]:
    """The files of a commit, or those named, and their sizes in bytes."""
    rows = (row.partition("\t") for row in repository.names("ls-tree", "-r", "--long", sha, "--", *paths))
    return {path: int(about.split()[3]) for about, _, path in rows if about.startswith("100")}


def blob(repository: Repository, sha: str, path: str) -> bytes:
    return repository.raw("cat-file", "blob", f"{sha}:{path}")


def read(repository: Repository, sha: str | None, paths: Sequence[str]) -> dict[str, str]:
    """Without a sha, from the working tree. Files that are missing, empty or binary are left out."""
    options = ("-I", "-z", "--no-color", "--no-line-number", "--no-column", "--no-recurse-submodules", "-e", "")
    lines = defaultdict(list)
    for first in range(0, len(paths), _BATCH):
        try:
            found = repository.git("grep", *options, sha or "--untracked", "--", *paths[first : first + _BATCH])
        except GitError:  # none of them holds a line
            continue
        for row in found.split("\n")[:-1]:
            name, _, line = row.partition("\0")
            lines[name].append(line)
    prefix = f"{sha}:" if sha else ""
    return {name.removeprefix(prefix): "\n".join(text).removeprefix("\ufeff") for name, text in lines.items()}
