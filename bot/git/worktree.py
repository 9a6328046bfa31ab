"""Other commits, checked out beside the user's working tree and never in it."""

import shlex
import shutil
from collections.abc import Collection
from pathlib import Path

from bot.git.repository import Repository


def check_out(repository: Repository, sha: str, folder: Path) -> Repository:
    """Fills `folder` with a commit, and with those of its submodules that the user has checked out."""
    fresh = _borrower(repository, folder)
    fresh.git("checkout", "--quiet", "--detach", "--no-recurse-submodules", sha)
    for name, commit in fresh.list_submodules().items():
        if (repository.root / name / ".git").exists():
            check_out(Repository(repository.root / name), commit, folder / name)
    return fresh


def check_out_command(objects: Path, sha: str) -> str:
    """A command line that fills the current folder with a commit. It only reads `objects`, those of a mirror."""
    return (
        f"git init --quiet --template= && printf %s {shlex.quote(str(objects))} > .git/objects/info/alternates"
        f" && git checkout --quiet --detach {shlex.quote(sha)}"
    )


def copy_edits(repository: Repository, names: Collection[str], folder: Path) -> None:
    """Makes these files of a checkout in `folder` what they are in the user's working tree."""
    for name in names:
        if (target := folder / name).is_symlink() or target.is_file():
            target.unlink()
    for name in names:
        source, target = repository.root / name, folder / name
        if source.is_symlink() or source.is_file():
            shutil.rmtree(target, ignore_errors=True)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, target, follow_symlinks=False)
        elif (source / ".git").exists() and (head := (inner := Repository(source)).resolve("HEAD")):
            shutil.rmtree(target, ignore_errors=True)
            check_out(inner, head, target)
            copy_edits(inner, inner.uncommitted(), target)


def unversioned(repository: Repository) -> list[str]:
    """What a fresh checkout would lack: the files and whole folders that git does not track, ignored or not."""
    return [name.rstrip("/") for name in repository.names("ls-files", "--others", "--directory")]


def list_shared_git_paths(repository: Repository) -> list[Path]:
    """Returns what a checkout made by `check_out` reads from the repository, its submodules included."""
    git_directory = repository.git_path("").resolve()
    paths = [git_directory / name for name in ("objects", "config", "lfs")]
    alternates = git_directory / "objects/info/alternates"
    if alternates.is_file():
        paths += [git_directory / "objects" / line for line in alternates.read_text().splitlines()]
    for name in repository.list_submodules():
        if (repository.root / name / ".git").exists():
            paths += list_shared_git_paths(Repository(repository.root / name))
    return paths


def _borrower(repository: Repository, folder: Path) -> Repository:
    """An empty repository that reads the objects and settings of another, and has a copy of its refs.

    `git worktree` would share the settings, hooks and stash with whatever runs there, and leave an entry after a kill.
    """
    folder.mkdir(parents=True, exist_ok=True)
    fresh, theirs, ours = Repository(folder), repository.git_path("").resolve(), folder / ".git"
    hashing = repository.git("rev-parse", "--show-object-format").strip()
    fresh.git("init", "--quiet", "--template=", f"--object-format={hashing}", env={"GIT_DEFAULT_REF_FORMAT": "files"})
    (ours / "objects/info/alternates").write_bytes(bytes(theirs / "objects"))
    refs = repository.git(
        "for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/remotes", "refs/tags"
    )
    (ours / "packed-refs").write_bytes(refs.encode())
    (ours / "info").mkdir()
    for name in ("shallow", "info/exclude", "info/attributes"):
        if (theirs / name).is_file():
            shutil.copy(theirs / name, ours / name)
    fresh.git("config", "include.path", str(theirs / "config"))
    fresh.git("config", "lfs.storage", str(theirs / "lfs"))
    return fresh
