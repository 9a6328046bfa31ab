"""Measures what ties each edit to a failure."""

import posixpath
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from math import sqrt
from typing import Literal

from bot.triage.codebase import Codebase, Link
from bot.triage.edits import MAX_TEXT, Edit
from bot.triage.outline import Definition, without_comments
from bot.triage.scene import Scene
from bot.triage.terms import names, spelling, terms

Clue = Literal["origin", "dropped", "reach", "lines", "name", "body", "file"]

MAX_SHARING = 200  # a term that more edits share tells them apart no better than chance


class Clues:
    def __init__(self, edits: Sequence[Edit], code: Codebase) -> None:
        self._rarity = code.rarity
        self._reach = lru_cache(maxsize=256)(code.reach)
        self._of: defaultdict[Definition, list[Edit]] = defaultdict(list)
        self._index: defaultdict[Clue, defaultdict[str, list[tuple[Edit, float]]]] = defaultdict(
            lambda: defaultdict(list)
        )
        self._dropped: defaultdict[str, list[Edit]] = defaultdict(list)
        for edit in edits:
            for name in dropped(edit):
                self._dropped[name].append(edit)
            self._of[edit.definition].append(edit)
            for clue, found in _fields(edit).items():
                entry, index = (edit, 1 / self._rarity.length(found)), self._index[clue]
                for term in found:
                    index[term].append(entry)

    def measure(self, scene: Scene) -> dict[Clue, dict[Edit, float]]:
        """Each clue's strength, from 0 to about 1, for the edits that show it."""
        weights = {term: times * self._rarity[term] for term, times in scene.words.items()}
        length = sqrt(2 + sum(weight**2 for weight in weights.values()))
        words = {term: weight / length for term, weight in weights.items()}
        files = dict.fromkeys(terms(scene.title), 0.5)
        files |= dict.fromkeys(terms(" ".join(_stem(test.path) for test in scene.tests)), 1.0)
        reached = self.reached(scene)
        return {
            "origin": dict.fromkeys(self._of.get(scene.origin, ()) if scene.origin else (), 1.0),
            "dropped": {edit: 1.0 for name in scene.quoted for edit in self._dropped.get(name, ())},
            "reach": {edit: link.strength**0.25 for used, link in reached.items() for edit in self._of.get(used, ())},
            **{clue: self._match(clue, files if clue == "file" else words) for clue in self._index},
        }

    def reached(self, scene: Scene) -> dict[Definition, Link]:
        return self._reach(scene.tests or tuple(scene.frames))

    def explain(self, edit: Edit, scene: Scene) -> str:
        """The tie that is easiest for a person to check."""
        definition, reached = edit.definition, self.reached(scene)
        what = f"changed {definition.label}"
        if gone := dropped(edit) & scene.quoted:
            return f"removed {max(sorted(gone), key=len)} from {definition.label}, and the failure names it"
        if definition in scene.frames:
            return (
                f"{what}, {'where it fails' if definition in (scene.origin, scene.frames[0]) else 'in the traceback'}"
            )
        subject = "the test" if scene.tests else "the failing code"
        caller = reached[definition].caller if definition in reached else None
        if caller and not reached[caller].caller:
            return f"{what}, which {subject} {'calls' if what.endswith(')') else 'uses'}"
        if caller:
            what += f", which {subject} reaches through {caller.label}"
        fields = _fields(edit)
        shared = sorted((fields["lines"] | fields["name"]) & scene.words.keys() or fields["body"] & scene.words.keys())
        telling = sorted(shared, key=lambda term: -scene.words[term] * self._rarity[term])[:3]
        if words := ", ".join(dict.fromkeys(spelling(term, scene.text) for term in telling)):
            return f"{what}; it shares {words} with {subject if scene.tests else 'the failure'}"
        return what if caller else f"{what}, in a file that the test is named after"

    def _match(self, clue: Clue, words: dict[str, float]) -> dict[Edit, float]:
        sums: defaultdict[Edit, float] = defaultdict(float)
        index = self._index[clue]
        for term in sorted(words.keys() & index.keys()):
            if len(index[term]) <= MAX_SHARING:
                weight = words[term] * (1 if clue == "file" else self._rarity[term])
                for edit, share in index[term]:
                    sums[edit] += weight * share
        return {edit: sqrt(total) for edit, total in sums.items()}


def dropped(edit: Edit) -> set[str]:
    """The names that an edit took out of a definition."""
    gone = names(without_comments(edit.removed)) - names(without_comments(edit.added))
    return gone and gone.difference(edit.definition.mentions)


def _fields(edit: Edit) -> dict[Clue, set[str]]:
    definition, old, new = edit.definition, terms(edit.removed), terms(edit.added)
    return {
        "lines": old | new,
        "name": terms(f"{definition.owner.name if definition.owner else ''} {definition.name}"),
        "body": terms(definition.text[:MAX_TEXT]) | old | new,
        "file": terms(_stem(definition.path)),
    }


def _stem(path: str) -> str:
    return posixpath.basename(path).partition(".")[0]
