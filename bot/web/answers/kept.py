"""Keeps an answer for a moment, so that asking again costs the providers nothing."""

from collections.abc import Callable, Hashable
from threading import Condition
from typing import TypeVar

from cachetools import TTLCache, cached

MAX_ANSWERS = 1_000

_T = TypeVar("_T")


def kept(ask: Callable[..., _T], seconds: float, key: Callable[..., Hashable] = lambda *_: ()) -> Callable[..., _T]:
    """Whoever asks while the answer is being made waits for it. Errors are not kept."""
    return cached(TTLCache(MAX_ANSWERS, seconds), key, condition=Condition())(ask)
