"""Turns plain words into a clause of JQL or CQL that can only search for them."""

import re
from collections.abc import Iterable

MAX_TERMS = 20
MAX_RESULTS = 20


def text_clause(words: str) -> str | None:
    """None if there is no word. Punctuation is dropped, as the index has none, and in lower case OR is a word."""
    terms = [parts for term in words.lower().split() if (parts := re.findall(r"\w+(?:[.']\w+)*", term))][:MAX_TERMS]
    phrases = [rf"\"{' '.join(parts)}\"" if len(parts) > 1 else parts[0] for parts in terms]
    return f'text ~ "{" ".join(phrases)}"' if terms else None


def one_of(field: str, keys: Iterable[str]) -> str:
    """The keys come from the settings, which allow no quote in them."""
    quoted = ", ".join(f'"{key}"' for key in keys)
    return f"{field} in ({quoted})"


def confirmed(words: str, texts: Iterable[str]) -> bool:
    """The index reads `SHOP-42` as two words, so a hit counts only if it holds each key as it was typed."""
    return _keys(words) <= _keys("\n".join(texts))


def _keys(text: str) -> set[str]:
    return set(re.findall(r"(?<![^\W_])[a-z][a-z0-9]*-[0-9]+(?![^\W_])", text.lower()))
