"""What each commit did to each definition of the code that failed."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from bot.git.diff import FileDiff, Hunk
from bot.git.log import Commit
from bot.triage.outline import SOURCE, STRING, Definition, Outline, without_comments

MAX_TEXT = 4_000  # characters of one edit that are matched against failures

_PROSE = re.compile(r"\.(?:md|rst|adoc)$|(?:^|/)(?:CHANGE|LICEN[CS]E|AUTHORS|NEWS|README)[A-Z]*(?:\.txt)?$")
_TYPE_NAME = r"(?!True|False)(?:(?:\w++\.)?[A-Z][a-z]\w*+|str|int|float|bool|bytes|list|dict|tuple|string|number|any)"
_ANNOTATION = rf"""["']?{_TYPE_NAME}(?:\[[^=\n]*\]|<[^=\n]*>)?["']?"""
_TYPE = re.compile(rf"(?:(?<=[\w)]):| ->) {_ANNOTATION}(?: \| {_ANNOTATION})*+(?![(.\w])")
# The first indent can carry meaning, and so can white space in a string.
_LAYOUT = re.compile(rf"{STRING}|(?<=\S)\s+|\A\s*\n|\A\s++\Z")


@dataclass(eq=False)
class Edit:
    commit: Commit
    definition: Definition
    removed: str
    added: str
    inert: bool  # it changes only prose, comments or layout
    types_only: bool = False  # which a type checker minds, and a test seldom does

    @cached_property
    def creates(self) -> bool:
        """A new definition runs only once another edit calls it, unless it overrides one."""
        return not self.removed and self.added.strip() == self.definition.text.strip()[:MAX_TEXT]


def edits(commits: Sequence[Commit], outlines: Mapping[str, Outline]) -> Iterator[Edit]:
    """Walks back from the newest commit, and keeps track of where each file's lines end up.

    Across merged branches that changed the same file, the places are approximate.
    """
    renamed: dict[str, str] = {}
    ends_up: dict[str, list[int]] = {}
    for commit in commits:
        for file in commit.files:
            path = renamed[file.old_path] = renamed.get(file.path, file.path)
            if (outline := outlines.get(path)) and file.hunks:
                if path not in ends_up:
                    ends_up[path] = list(range(outline.length + 2))
                yield from _by_definition(commit, file, outline, ends_up[path])
            else:
                removed, added = (
                    "\n".join(line for hunk in file.hunks for line in hunk.lines[side]) for side in ("old", "new")
                )
                inert = bool(_PROSE.search(path) or (file.hunks and SOURCE.search(path) and _same(removed, added)))
                yield Edit(commit, Definition(path, 1), removed[:MAX_TEXT], added[:MAX_TEXT], inert)


def _by_definition(commit: Commit, file: FileDiff, outline: Outline, ends_up: list[int]) -> Iterator[Edit]:
    pieces = defaultdict(list)
    for hunk in reversed(file.hunks):
        places = ends_up[hunk.new.start : hunk.new.stop] or [ends_up[min(hunk.new.start, len(ends_up)) - 1]]
        for definition, removed, added, first, last in _split(hunk, places, outline):
            in_prose = first + (not hunk.new) in outline.prose and last + (not hunk.new) in outline.prose
            pieces[definition].append((removed, added, in_prose or _same(removed, added)))
        ends_up[hunk.new.start : hunk.new.stop] = places[:1] * len(hunk.old)
    for definition, parts in pieces.items():
        old, new, inert = zip(*parts, strict=True)
        types_only = all(same or _same(*(_TYPE.sub("", side[:MAX_TEXT]) for side in sides)) for *sides, same in parts)
        yield Edit(commit, definition, "\n".join(old)[:MAX_TEXT], "\n".join(new)[:MAX_TEXT], all(inert), types_only)


def _split(hunk: Hunk, places: list[int], outline: Outline) -> Iterator[tuple[Definition, str, str, int, int]]:
    """A hunk may span several definitions. What it removes goes with the first."""
    spans = defaultdict(list)
    for place, line in zip(places, hunk.lines["new"] or [""], strict=False):
        spans[outline.at(place)].append((place, line))
    removed = "\n".join(hunk.lines["old"])
    for definition, rows in spans.items():
        yield definition, removed, "\n".join(line for _, line in rows), rows[0][0], rows[-1][0]
        removed = ""


def _same(old: str, new: str) -> bool:
    return _LAYOUT.sub(r"\1", without_comments(old)) == _LAYOUT.sub(r"\1", without_comments(new))
