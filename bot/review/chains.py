"""The part of a summary that shows what is behind each suspect. It is made for each review, and never stored."""

from collections.abc import Sequence
from dataclasses import dataclass

OPEN, CLOSE = "<!-- chains -->", "<!-- end of chains -->"


@dataclass(frozen=True)
class Chains:
    lines: Sequence[str] = ()  # Markdown, already inert and fit for its readers
    losses: Sequence[str] = ()  # plain sentences, one for each provider that did not answer

    marks = (OPEN, CLOSE)


def comparable(new: str, old: str) -> tuple[str, str]:
    """Two summaries, without their chains if an outage leaves the new one no more links than the old one has."""
    (new_rest, now), (old_rest, before) = _split(new), _split(old)
    poorer = "\n> " in now and now.count("](") <= before.count("](")
    return (new_rest, old_rest) if poorer else (new, old)


def _split(body: str) -> tuple[str, str]:
    """All but the chains, and the chains. Tool output may hold the marks too, but it stands before ours."""
    rest, _, after = body.rpartition(f"\n{CLOSE}")
    before, opened, chains = rest.rpartition(f"\n{OPEN}")
    return (before + after, chains) if opened else (body, "")
