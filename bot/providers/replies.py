"""Reads a provider's JSON as one of our types."""

from collections.abc import Hashable
from functools import lru_cache
from typing import Any, TypeVar, cast

from pydantic import TypeAdapter

_T = TypeVar("_T")


def read_as(shape: type[_T], reply: str | bytes) -> _T:
    """Raises ValidationError."""
    return cast("_T", _adapter(cast("Hashable", shape)).validate_json(reply))


@lru_cache(256)
def _adapter(shape: Any) -> TypeAdapter[Any]:
    """Building one takes longer than reading most replies."""
    return TypeAdapter(shape)
