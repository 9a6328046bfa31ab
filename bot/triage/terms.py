"""Turns code and failure text into terms that can be compared, and says how telling each one is."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from math import log, sqrt

IDENTIFIER = re.compile(r"[^\W\d]\w{1,79}")

_PART = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])")
_ENDING = re.compile(r"(?<=...)(?:ing|ed|es|e|(?<!s)s)$")
_LITERAL = re.compile(r"""(["'`])([^"'`\n]{1,60})\1""")
_KEYWORDS = """
    an and are as assert assertion async at await be bool break by case catch class cls const continue def elif else err
    error except expect expected export fail failed false final fn for from func function if impl import in int is it
    lambda let mut new nil none not null of on or pass private pub public py pytest raise return self should static str
    string test tests that the this throw to true try undefined var void when while with yield
"""
_SAYS_NOTHING = frozenset(_KEYWORDS.split())


def terms(text: str) -> set[str]:
    """The whole identifiers, the stems of their parts, and the short string literals."""
    literals = {f'"{literal}"' for _, literal in _LITERAL.findall(text)}
    return literals.union(*map(_of_identifier, set(IDENTIFIER.findall(text))))


def names(text: str) -> set[str]:
    """The identifiers exactly as they are written."""
    return {word for word in IDENTIFIER.findall(text) if word.lower() not in _SAYS_NOTHING}


def spelling(term: str, text: str) -> str:
    """A term as `text` writes it: a whole name, or only the word in it that is meant."""
    name = next((word for word in IDENTIFIER.findall(text) if term in _of_identifier(word)), term)
    return next((part for part in _PART.findall(name) if term in _of_identifier(part)), name)


@lru_cache(maxsize=100_000)
def _of_identifier(word: str) -> frozenset[str]:
    parts = [part.lower() for part in _PART.findall(word)]
    stems = {_ENDING.sub("", part) for part in parts if part not in _SAYS_NOTHING}
    if len(parts) > 1:
        stems.add("_".join(parts))
    return frozenset(stems if word.isascii() else {word.lower()})


class Rarity(dict[str, float]):
    """From 0, for a term that is all over the project, to 1, for one that a sample of it never shows."""

    def __init__(self, sample: Sequence[str]) -> None:
        counts = Counter(term for text in sample for term in terms(text))
        size = len(sample) + 20  # a handful of functions cannot show that a word is common
        super().__init__((term, 1 - log(1 + count) / log(size)) for term, count in counts.items())

    def __missing__(self, term: str) -> float:
        return 1.0

    def length(self, found: set[str]) -> float:
        """What a match is divided by, so that a long text does not match everything."""
        return sqrt(2 + sum(self[term] ** 2 for term in found))
