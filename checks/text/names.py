"""Reads a list of names. The CI steps' first scripts import this on a Python that may be as old as 3.8."""

from __future__ import annotations

import shlex


def split_names(text: str) -> list[str]:
    """Spaces, commas and line ends separate names; quotes keep one together. Raises ValueError."""
    words = shlex.shlex(text, posix=True)
    words.whitespace, words.whitespace_split, words.commenters = ", \t\r\n", True, ""
    return list(words)
