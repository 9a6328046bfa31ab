"""Places a path, as a tool printed it, on a file of the repository."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Collection
from functools import cached_property
from itertools import chain
from pathlib import Path
from urllib.parse import unquote

DEEPEST = 64  # folders

_ABSOLUTE = re.compile(r"/|[A-Za-z]:/")
_LIBRARY = re.compile(
    r"(?:^|[/\\])(?:node_modules|site-packages|dist-packages|gems|vendor|lib[/\\]python[\d.]*)[/\\]|^(?:node:|<)"
)


def is_library(path: str) -> bool:
    """Whether the path is in an installed package or the language's runtime."""
    return bool(_LIBRARY.search(path))


def normalise(path: str) -> str:
    """One spelling for POSIX paths, Windows paths and file URLs."""
    if path.startswith("file://"):
        path = re.sub(r"^/(?=[A-Za-z]:)", "", unquote(path.removeprefix("file://")))
    return posixpath.normpath(path.replace("\\", "/"))


class Paths:
    """`cwd` is the tool's folder, from `root`. `files` lists the repository, and is called at most once."""

    def __init__(
        self, root: str, cwd: str = "", files: Callable[[], Collection[str]] | None = None, *, confined: bool = False
    ) -> None:
        self._confined = confined
        self.root = normalise(root).rstrip("/") + "/"
        self._cwd = normalise(cwd)
        self._list = files
        self._on_windows = self.root[1:2] == ":"
        self._endings: dict[str, dict[str, list[str]]] = {}

    def place(self, printed: str, package: str = "") -> str | None:
        """The path from the root; as printed when it is outside; None when it could be several files.

        `package` is the folder or the name of the workspace package that printed it.
        """
        path = normalise(printed)
        if _ABSOLUTE.match(path):
            inside = self._under_root(path)
            if inside and self._on_windows:
                return self._tracked(inside, any_case=True) or inside
            return inside or self._from_elsewhere(path) or printed
        folder = self._folder(normalise(package))
        joined = posixpath.normpath(posixpath.join(folder, path))
        if joined.startswith("../"):
            return printed
        if tracked := self._tracked(joined, any_case=self._on_windows or "\\" in printed):
            return tracked
        matches = [] if is_library(path) else self._ending_in(path)
        if not matches or self._exists(self.root + joined):
            return joined
        matches = [file for file in matches if file.startswith(f"{folder}/")] or matches
        if path in matches:
            return path
        return matches[0] if len(matches) == 1 else None

    def served_at(self, path: str) -> str | None:
        """The one file of the repository that a web server may have at this path, whichever folder it serves."""
        matches = self._ending_in(path.lstrip("/"))
        near = [file for file in matches if file.startswith(f"{self._cwd}/")] or matches
        return near[0] if len(near) == 1 else None

    def _exists(self, path: str) -> bool:
        """A sandboxed tool is not told which files exist outside its checkout."""
        return _exists(path) and not (self._confined and self._under_root(os.path.realpath(path)) is None)

    def _under_root(self, path: str) -> str | None:
        start = path[: len(self.root)]
        same = start.lower() == self.root.lower() if self._on_windows else start == self.root
        return path[len(start) :] if same else None

    def _from_elsewhere(self, path: str) -> str | None:
        """The file that a container, another machine or a symbolic link knew by this path."""
        if self._exists(path):
            return self._under_root(Path(path).resolve().as_posix())
        if is_library(path):
            return None
        for tail in _tails(path):
            for file in (posixpath.normpath(f"{self._cwd}/{tail}"), tail):
                if tracked := self._tracked(file, any_case=path[1:2] == ":"):
                    return tracked
        return None

    def _folder(self, package: str) -> str:
        if _ABSOLUTE.match(package):
            manifest = f"{package}/package.json"
            return posixpath.dirname(self._under_root(manifest) or self._from_elsewhere(manifest) or f"{self._cwd}/")
        folder = posixpath.normpath(posixpath.join(self._cwd, package))
        if package == "." or not self._ending_in("package.json") or self._tracked(f"{folder}/package.json"):
            return self._cwd if package.startswith("@") else folder
        named = self._ending_in(f"{posixpath.basename(package)}/package.json")
        return posixpath.dirname(named[0]) if len(named) == 1 else self._cwd

    def _tracked(self, path: str, *, any_case: bool = False) -> str | None:
        """The repository's own spelling of a path from the root."""
        if path in self._by_name.get(posixpath.basename(path), ()):
            return path
        spellings = self._by_lower_case.get(path.lower(), ()) if any_case else ()
        return spellings[0] if len(spellings) == 1 else None

    def _ending_in(self, path: str) -> list[str]:
        """Files of one name are indexed by each of their endings, when that name is first asked for."""
        name = posixpath.basename(path)
        if name not in self._endings:
            index = self._endings[name] = {}
            for file in self._by_name.get(name, ()):
                for tail in _tails(file):
                    index.setdefault(tail, []).append(file)
        return self._endings[name].get(path, [])

    @cached_property
    def _by_name(self) -> dict[str, set[str]]:
        index = defaultdict(set)
        for file in self._list() if self._list else ():
            index[file.rpartition("/")[2]].add(file)
        return index

    @cached_property
    def _by_lower_case(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for file in chain.from_iterable(self._by_name.values()):
            index[file.lower()].append(file)
        return index


def _tails(path: str) -> list[str]:
    """`a/b/c`, `b/c` and `c`."""
    parts = path.lstrip("/").split("/")[-DEEPEST:]
    return ["/".join(parts[at:]) for at in range(len(parts))]


def _exists(path: str) -> bool:
    try:
        return not path.startswith("//") and Path(path).exists()  # on Windows, "//" would ask the network
    except (OSError, ValueError):
        return False
