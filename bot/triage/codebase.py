"""The code that failed: what it defines, and what a test can reach by name."""

import heapq
import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import cache
from itertools import accumulate, count
from math import sqrt
from typing import NamedTuple

from bot.git import sources
from bot.git.repository import Repository
from bot.triage.outline import SOURCE, TEST_FILE, Definition, Outline
from bot.triage.terms import Rarity

MAX_BYTES = 3_000_000
MAX_FILE_BYTES = 400_000
MAX_REACHED = 300
MAX_NAMESAKES = 12
SAMPLE = 1_500
CALL, MEMBER = 0.7, 0.3  # what is left of a link after a call, and after a step from a class to any of its members

_IMPLICIT = re.compile(r"__\w+__|constructor|new")


class Link(NamedTuple):
    strength: float
    caller: Definition | None


class Codebase:
    """Reads the `changed` files, then their neighbours, up to a limit. Others are read when a failure names them."""

    def __init__(
        self, repository: Repository, sha: str, uncommitted: Collection[str], changed: Collection[str]
    ) -> None:
        self._repository, self._sha = repository, None if uncommitted else sha
        on_disk = {path: file.stat().st_size for path in uncommitted if (file := repository.root / path).is_file()}
        self.sizes = sources.sizes(repository, sha) | on_disk
        self._named: defaultdict[str, list[Definition]] = defaultdict(list)
        self._callees = cache(lambda definition: list(self._find_callees(definition)))
        self.outlines: dict[str, Outline] = {}
        self._read(_nearest(self.sizes, changed))
        every = [definition.text for outline in self.outlines.values() for definition in outline.definitions]
        self.rarity = Rarity(every[:: 1 + len(every) // SAMPLE])

    def outline(self, path: str) -> Outline | None:
        if path not in self.outlines and SOURCE.search(path) and 0 < self.sizes.get(path, 0) <= MAX_FILE_BYTES:
            self._read([path])
        return self.outlines.get(path)

    def named(self, name: str) -> list[Definition]:
        return self._named.get(name, [])

    def reach(self, starts: Collection[Definition]) -> dict[Definition, Link]:
        """What `starts` use, directly or not, each by its strongest chain of names."""
        order = count()
        queue = [(-1.0, next(order), start, Link(1.0, None)) for start in starts]
        reached: dict[Definition, Link] = {}
        while queue and len(reached) < MAX_REACHED:
            _, _, definition, link = heapq.heappop(queue)
            if definition not in reached:
                reached[definition] = link
                for callee, share in self._callees(definition):
                    if callee not in reached:
                        strength = link.strength * share
                        heapq.heappush(queue, (-strength, next(order), callee, Link(strength, definition)))
        return reached

    def _read(self, paths: list[str]) -> None:
        for path, text in sources.read(self._repository, self._sha, paths).items():
            self.outlines[path] = Outline(path, text)
            for definition in self.outlines[path].definitions:
                self._named[definition.name].append(definition)

    def _find_callees(self, caller: Definition) -> Iterator[tuple[Definition, float]]:
        for name in caller.mentions:
            namesakes = [each for each in self.named(name) if each is not caller and _visible(each, caller)]
            near = [each for each in namesakes if each.path == caller.path] or namesakes
            if len(near) <= MAX_NAMESAKES:
                yield from ((each, CALL / sqrt(len(near))) for each in near)
        for member in caller.members:
            yield member, CALL if _IMPLICIT.fullmatch(member.name) or member.name == caller.name else MEMBER


def _visible(definition: Definition, caller: Definition) -> bool:
    return definition.path == caller.path or not TEST_FILE.search(definition.path)


def _nearest(sizes: Mapping[str, int], changed: Collection[str]) -> list[str]:
    folders = set(map(posixpath.dirname, changed))
    paths = [path for path, size in sizes.items() if size <= MAX_FILE_BYTES and SOURCE.search(path)]
    paths.sort(key=lambda path: (path not in changed, posixpath.dirname(path) not in folders))
    totals = accumulate(sizes[path] for path in paths)
    return [path for path, total in zip(paths, totals, strict=True) if total <= MAX_BYTES]
