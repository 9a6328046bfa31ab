"""Makes commits in a mirror, with no checkout. The same inputs give the same sha on every worker."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from bot.git.mirror import NO_DATE, signature
from bot.git.repository import GitError, Repository

# `--text`, so that no attribute hides a file's lines.
PATCH_OPTIONS = ("--patch", "--text", "--no-renames", "--no-color", "--no-ext-diff", "--no-textconv")


class Edit(NamedTuple):
    path: str
    old_mode: str
    new_mode: str

    @property
    def is_plain(self) -> bool:
        """Whether it rewrites or deletes a regular file."""
        return self.old_mode.startswith("100") and self.new_mode in (self.old_mode, "000000")


def edits(repository: Repository, old: str, new: str) -> list[Edit]:
    rows = repository.names("diff-tree", "-r", "--raw", "--no-renames", old, new)
    return [Edit(path, *about[1:].split()[:2]) for about, path in zip(rows[::2], rows[1::2], strict=True)]


def patch(repository: Repository, old: str, new: str) -> bytes:
    return repository.raw("diff-tree", "-r", *PATCH_OPTIONS, old, new)


def patched(repository: Repository, sha: str, text: bytes) -> str:
    """The tree of a commit with a patch applied. Raises GitError if it does not fit."""
    with TemporaryDirectory(prefix="whyred-") as scratch:
        (file := Path(scratch, "patch")).write_bytes(text)
        index = {"GIT_INDEX_FILE": str(Path(scratch, "index"))}
        repository.git("read-tree", sha, env=index)
        repository.git("apply", "--cached", "--whitespace=nowarn", str(file), env=index)
        return repository.git("write-tree", env=index).strip()


def reverted(repository: Repository, sha: str, onto: str) -> str | None:
    """The tree of `onto` without what `sha` did to its first parent. None on a conflict."""
    # Before 2.40, git takes no merge base. Two stand-ins that are children of `sha` give it that one.
    sides = [commit(repository, f"{side}^{{tree}}", sha, ["Side"]) for side in (onto, f"{sha}^")]
    try:
        return repository.git("merge-tree", "--write-tree", *sides).strip()
    except GitError as error:
        if str(error):  # git tells of a conflict on standard output alone
            raise
        return None


def commit(repository: Repository, tree: str, parent: str, paragraphs: Sequence[str], date: str = NO_DATE) -> str:
    return repository.git("commit-tree", "-p", parent, "-m", "\n\n".join(paragraphs), tree, env=signature(date)).strip()
