"""Finds ticket keys in branch names, titles and commit messages."""

import re
from collections.abc import Collection


def keys(projects: Collection[str], *texts: str) -> list[str]:
    """The keys of known projects, once each. Only knowing the projects tells `SHOP-42` from `UTF-8`."""
    if not projects:
        return []
    names = "|".join(map(re.escape, projects))
    key = re.compile(rf"(?<![^\W_])({names})-([1-9][0-9]*)(?![^\W_]|\.\d)", re.IGNORECASE)
    return list(dict.fromkeys(f"{name.upper()}-{number}" for text in texts for name, number in key.findall(text)))
