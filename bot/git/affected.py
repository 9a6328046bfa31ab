"""The paths at which a recipe can observe a change. A trailing slash stands for everything below a path."""

import posixpath
from collections.abc import Collection, Mapping
from typing import NamedTuple

from bot.git.repository import SUBMODULE_MODE, Repository

_SYMLINK_MODE = "120000"
_BATCH_SIZE = 200  # object ids; Windows limits the length of a command


class _TreeEntry(NamedTuple):
    path: str
    mode: str
    object_id: str
    size: int


def list_affected_paths(repository: Repository, base: str, tested: str, changed: Collection[str]) -> set[str] | None:
    """`changed`, plus what git does not list with it. None if any path may be affected."""
    tested_entries = _list_links(repository, tested)
    link_paths = {entry.path for entry in tested_entries + _list_links(repository, base)}
    affected = set(changed)
    for path in changed:
        directory, name = posixpath.split(path)
        file = repository.root / path
        if path in link_paths or file.is_symlink() or file.is_dir():
            affected.add(path.rstrip("/") + "/")
        elif name == ".gitattributes":  # line endings and filters change the checked-out content
            if not directory:
                return None
            affected.add(f"{directory}/")
    symlinks = [entry for entry in tested_entries if entry.mode == _SYMLINK_MODE]
    return _add_symlinks(affected, _read_targets(repository, symlinks))


def _list_links(repository: Repository, sha: str) -> list[_TreeEntry]:
    """The submodules and symlinks of commit `sha`."""
    entries = []
    for row in repository.names("ls-tree", "-r", "--long", sha):
        if row.startswith((SUBMODULE_MODE, _SYMLINK_MODE)):
            metadata, _, path = row.partition("\t")
            mode, _, object_id, size = metadata.split()
            entries.append(_TreeEntry(path, mode, object_id, int(size) if size.isdigit() else 0))
    return entries


def _read_targets(repository: Repository, symlinks: list[_TreeEntry]) -> dict[str, str]:
    """Maps each symlink to its target, relative to the root. Reads blobs, as a mirror has no working tree."""
    targets = {}
    for start in range(0, len(symlinks), _BATCH_SIZE):
        batch = symlinks[start : start + _BATCH_SIZE]
        # `git show` prints blobs with no separator, so sizes from the listing delimit them.
        content = repository.raw("show", "--no-textconv", *(entry.object_id for entry in batch))
        for entry in batch:
            target, content = content[: entry.size].decode(errors="replace"), content[entry.size :]
            targets[entry.path] = posixpath.normpath(posixpath.join(posixpath.dirname(entry.path), target))
    return targets


def _add_symlinks(affected: set[str], targets: Mapping[str, str]) -> set[str]:
    """`affected`, plus each symlink that leads to an affected path, directly or through other symlinks."""
    while True:
        directories = {ancestor for path in affected for ancestor in _list_ancestors(path)[:-1]}
        reached = set()
        for symlink, target in targets.items():
            if target in directories or any(f"{ancestor}/" in affected for ancestor in _list_ancestors(target)):
                reached |= {symlink, f"{symlink}/"}
            elif target in affected:
                reached.add(symlink)
        if reached <= affected:
            return affected
        affected = affected | reached


def _list_ancestors(path: str) -> list[str]:
    """From the root, which is ".", down to `path` itself."""
    names = path.rstrip("/").split("/")
    return [".", *("/".join(names[:count]) for count in range(1, len(names) + 1))]
