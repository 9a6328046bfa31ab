"""Ranks the commits of a range as causes of a failure, without running anything."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property, partial
from math import exp
from typing import NamedTuple

from bot.git import log
from bot.git.repository import Repository
from bot.triage.clues import Clue, Clues
from bot.triage.codebase import Codebase
from bot.triage.edits import Edit, edits
from bot.triage.outline import TEST_FILE
from bot.triage.scene import Scene, Scenes
from checks.report import Failure, Suspect

MAX_SUSPECTS = 3
MAX_TRACED = 200  # failures of a check; more of them mostly repeat the first ones' suspects

# Points are log odds: one more makes a commit e times as likely. docs/culprit.md says where they come from.
POINTS: dict[Clue, float] = {"reach": 2, "lines": 7, "name": 7, "body": 7, "file": 2, "origin": 1.5, "dropped": 2}
HARMLESS = 0.1  # the share of its points that an edit keeps, if it does not change what the test runs
CREATES = -2
WROTE_DIAGNOSED_LINE, WROTE_FAILING_LINE, WROTE_FRAME = 20, 9, 3
ENOUGH = 1.5  # below this, nothing ties a commit to the failure
NOBODY = 3  # the points of "none of these", when it is not known that a commit did it
LIKELY = 0.96  # of all the odds


class _Charge(NamedTuple):
    points: float
    grounds: Edit | str


class Lineup:
    """The commits after `good` up to `bad`, children first, with the `uncommitted` edits before them all."""

    def __init__(self, repository: Repository, good: str, bad: str, uncommitted: frozenset[str] = frozenset()) -> None:
        pending = [log.edits(repository, uncommitted)] if uncommitted else []
        self.commits = [*pending, *log.commits(repository, good, bad)]
        self._subjects = {commit.sha: commit.subject for commit in self.commits}
        self._changed = {file.path for commit in self.commits for file in commit.files}
        self._blame = cache(lambda path: log.blame(repository, path, good, None if uncommitted else bad))
        self._read_code = partial(Codebase, repository, bad, uncommitted, self._changed)

    @cached_property
    def _evidence(self) -> tuple[Scenes, Clues, list[str | None]]:
        """Read for the first failure, and shared by the rest. The list holds the commits that change code."""
        code = self._read_code()
        found = list(edits(self.commits, code.outlines))
        return Scenes(code), Clues(found, code), list({edit.commit.sha: 0 for edit in found if not edit.inert})

    def suspects(self, failure: Failure) -> list[Suspect]:
        """Best first. Empty when nothing points at a commit."""
        scenes, clues, able = self._evidence
        scene = scenes.of(failure)
        charges = self._charges(failure, scene, clues)
        ranked = sorted((sha for sha in charges if charges[sha].points >= ENOUGH), key=lambda sha: -charges[sha].points)
        caused = failure.verdict == "new"
        if caused and len(able) == 1 and ranked in ([], able):
            reason = _reason(charges[able[0]], scene, clues) if ranked else "no other commit changed code"
            return [Suspect(sha=able[0], subject=self._subjects[able[0]], confidence="likely", reason=reason)]
        odds = {sha: exp(charge.points) for sha, charge in charges.items()}
        total = sum(odds.values()) + len({*able} - {*charges}) + (0 if caused else exp(NOBODY))
        return [
            Suspect(
                sha=sha,
                subject=self._subjects[sha],
                confidence="likely" if odds[sha] >= LIKELY * total else "possible",
                reason=_reason(charges[sha], scene, clues),
            )
            for sha in ranked[:MAX_SUSPECTS]
        ]

    def _charges(self, failure: Failure, scene: Scene, clues: Clues) -> dict[str | None, _Charge]:
        """A commit is as suspect as its most suspect edit, so that size alone accuses nobody."""
        points: defaultdict[Edit, float] = defaultdict(float)
        for clue, strengths in clues.measure(scene).items():
            for edit, strength in strengths.items():
                points[edit] += POINTS[clue] * strength
        charges: dict[str | None, _Charge] = {}
        for edit, total in points.items():
            charge = _Charge(total * (HARMLESS if _harmless(edit, scene, clues) else 1) + CREATES * edit.creates, edit)
            if edit.commit.sha not in charges or charge.points > charges[edit.commit.sha].points:
                charges[edit.commit.sha] = charge
        for sha, blamed in dict(reversed(list(self._blamed(failure, scene)))).items():
            charges[sha] = _Charge(blamed.points + max(charges[sha].points if sha in charges else 0, 0), blamed.grounds)
        return charges

    def _blamed(self, failure: Failure, scene: Scene) -> Iterator[tuple[str | None, _Charge]]:
        for index, (path, line) in enumerate(scene.places):
            sha = self._blame(path).get(line, "") if path in self._changed else ""
            if sha not in self._subjects:
                continue
            if index or scene.origin:
                yield sha, _Charge(WROTE_FRAME, f"changed {path}:{line}, which the failure points at")
            else:
                points = WROTE_FAILING_LINE if failure.test or scene.tests else WROTE_DIAGNOSED_LINE
                yield sha, _Charge(points, f"changed {path}:{line}")


def _harmless(edit: Edit, scene: Scene, clues: Clues) -> bool:
    if edit.inert or not scene.tests:
        return edit.inert
    other_test = TEST_FILE.search(edit.definition.path) and edit.definition not in clues.reached(scene)
    return edit.types_only or bool(other_test)


def _reason(charge: _Charge, scene: Scene, clues: Clues) -> str:
    return charge.grounds if isinstance(charge.grounds, str) else clues.explain(charge.grounds, scene)
