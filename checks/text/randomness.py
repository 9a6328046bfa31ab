"""Tells generated strings, such as tokens and passwords, from words, identifiers and version numbers."""

import re

MIN_RANDOM_LENGTH = 16

_MIN_RANDOM_CHARACTERS = 12
_MIN_MEAN_WORD_LENGTH = 3
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\W\d_]+")
_SEPARATORS = re.compile(r"[-_./:=,+@\s]+")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
# Hex, base32 and base36: a long run in one case, with a digit between its letters.
_SINGLE_CASE_CODE = re.compile(r"(?=.{16})(?:\d*[a-z]+\d+[a-z][a-z\d]*|\d*[A-Z]+\d+[A-Z][A-Z\d]*)")
# Too long for a word or a year, or letter sequences that English words and their compounds hardly ever have.
_UNNATURAL = re.compile(
    r"\w{21}|\d{5}|[b-df-hj-np-tv-xz]{6}|(?<!s)q[^ul]|j[^aeiousdw]|[vz][bfghjkqwx]|[bcdfgkpw][xz]|x[gjkqz]"
)


def is_random(text: str) -> bool:
    """Whether `text` is long and irregular enough to be a generated secret."""
    if len(text) < MIN_RANDOM_LENGTH:
        return False
    if _UUID.search(text):
        return True
    random_count = 0
    for part in _SEPARATORS.split(text):
        if _SINGLE_CASE_CODE.fullmatch(part):
            return True
        if len(part) > _MIN_MEAN_WORD_LENGTH and not _is_number(part) and not is_natural(part):
            random_count += len(part)
    return random_count >= _MIN_RANDOM_CHARACTERS


def is_natural(text: str) -> bool:
    """Whether `text` has only words, short numbers and punctuation, as `ShopApi2024` and `test_login` do."""
    words = _WORD.findall(text)
    if sum(map(len, words)) < _MIN_MEAN_WORD_LENGTH * len(words):
        return False
    return not any(_UNNATURAL.search(word.lower()) for word in words)


def _is_number(text: str) -> bool:
    """An id or a timestamp has at most the 20 digits of a 64-bit integer."""
    return text.isdigit() and len(text) <= 20
