"""Tells apart the tests that share a name, by their ordinal among those tests."""

from array import array
from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Iterable
from functools import cached_property

ListedTest = tuple[Hashable, bool]  # a test's key, and whether it failed


class Namesakes:
    """`tests` is in definition order. It is not read before the first failure, so a generator costs nothing."""

    def __init__(self, tests: Iterable[ListedTest]) -> None:
        self._tests = tests

    def pop_discriminator(self, key: Hashable) -> str:
        """The ordinal of the next failed test with `key`. It is empty if no other test has that key."""
        ordinals = self._ordinals.get(hash(key))
        return f"namesake {ordinals.popleft()}" if ordinals else ""

    @cached_property
    def _ordinals(self) -> dict[int, deque[int]]:
        hashes = array("q")
        failed_indexes = set()
        for key, failed in self._tests:
            if failed:
                failed_indexes.add(len(hashes))
            hashes.append(hash(key))
        failed_hashes = {hashes[index] for index in failed_indexes}
        counts: Counter[int] = Counter()
        ordinals: defaultdict[int, deque[int]] = defaultdict(deque)
        for index, key_hash in enumerate(hashes):
            if key_hash in failed_hashes:
                counts[key_hash] += 1
                if index in failed_indexes:
                    ordinals[key_hash].append(counts[key_hash])
        return {key_hash: queue for key_hash, queue in ordinals.items() if counts[key_hash] > 1}
