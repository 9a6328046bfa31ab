"""Picks the one person whom a command names, among those that a tracker's search found."""

from collections.abc import Sequence
from typing import NamedTuple

from checks.errors import InputError

MAX_LISTED = 10


class Person(NamedTuple):
    id: str
    name: str
    aliases: Sequence[str | None]  # an address, a user name


def named(typed: str, found: Sequence[Person]) -> Person:
    """Only a whole name counts, in any case: a search also finds those whose names merely start alike."""
    same = [it for it in found if typed.casefold() in (name.casefold() for name in (it.name, *it.aliases) if name)]
    if len(same) == 1:
        return same[0]
    if same:
        raise InputError(f"{len(same)} people are called {typed}. Give an email address.")
    near = f" Close to it: {', '.join(it.name for it in found[:MAX_LISTED])}." if found else ""
    raise InputError(f"Nobody who can be assigned is called {typed}. Give a whole name or an email address.{near}")
