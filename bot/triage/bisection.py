"""Finds the commit that brought a failure in by running commits, likeliest first."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from bot.git.log import Commit

Outcome = Literal["good", "bad", "skip"]
Test = Callable[[str | None], Outcome]
Finding = Literal[
    "proven",  # it fails at the commit, and passes at each parent
    "range",  # the runs that would tell these commits apart could not be made
    "older",  # it fails at this commit, which is before the range
    "gone",  # the bad end passes
    "unsteady",  # at this commit, a run contradicts the others
]

# A test that fails at random, with any chance p, gets through n repeats on each side with (p(1-p))^n <= 4^-n.
REPEATS = 4
MAX_SKIPS = 12

_ODDS = (85, 7, 3)  # in a hundred, that the first, second and third suspects did it
_ODDS_OF_THE_REST = 5


@dataclass(frozen=True)
class Proof:
    """What the runs showed. `runs` counts the commits that were run, and `repeats` the runs made after that."""

    finding: Finding
    commits: list[str | None]
    runs: int
    repeats: int = 0


def prove(
    commits: Sequence[Commit],
    ranked: Sequence[str | None],
    test: Test,
    *,
    repeats: int = REPEATS,
    again: Test | None = None,
) -> Proof:
    """Searches a range that is not empty, children first, whose first commit is said to be bad.

    The culprit and then each parent are run `repeats` more times, with `again` if that is a cheaper `test`.
    Give 0 for a failure that cannot be flaky.
    """
    search = _Search(commits, ranked, test)
    finding, found = search.run()
    runs, made = len(search.outcomes), 0
    for sha in [*found, *search.parents[found[0]]] if finding == "proven" else ():
        for _ in range(repeats):  # two back to back are sure to expose a test that fails every other time
            outcome, made = (again or test)(sha), made + 1
            if outcome == "skip":
                return Proof("range", found, runs, made)
            if outcome != search.outcomes[sha]:
                return Proof("unsteady", [sha], runs, made)
    return Proof(finding, found, runs, made)


class _Search:
    """A set of commits is an integer, with a bit for each."""

    def __init__(self, commits: Sequence[Commit], ranked: Sequence[str | None], test: Test) -> None:
        self.test = test
        self.outcomes: dict[str | None, Outcome] = {}
        self.parents: dict[str | None, Sequence[str | None]] = {commit.sha: commit.parents for commit in commits}
        if self.parents.get(None) == []:  # uncommitted edits sit on the newest commit
            self.parents[None] = [commit.sha for commit in commits[1:2]]
        self.bit = {commit.sha: 1 << index for index, commit in enumerate(commits)}
        self.holds = dict(self.bit)  # each commit with its ancestors
        for sha in reversed(self.bit):
            for parent in self.parents[sha]:
                self.holds[sha] |= self.holds.get(parent, 0)
        self.odds = dict(zip((sha for sha in dict.fromkeys(ranked) if sha in self.bit), _ODDS, strict=False))
        self.bad = commits[0].sha
        self.left = self.holds[self.bad]

    def run(self) -> tuple[Finding, list[str | None]]:
        choices = list(self.odds)[:1]
        while (choices := choices or self._untried()) and list(self.outcomes.values()).count("skip") < MAX_SKIPS:
            self._narrow(min(choices, key=self._imbalance))
            choices = []
            if not self.left:
                return "gone", []
        if self._outcome(self.bad) == "good":
            return "gone", []
        left = [sha for sha, bit in self.bit.items() if self.left & bit]
        return self._try_parents() if left == [self.bad] else ("range", left)

    def _untried(self) -> list[str | None]:
        return [sha for sha, bit in self.bit.items() if self.left & bit and sha not in (self.bad, *self.outcomes)]

    def _narrow(self, sha: str | None) -> None:
        outcome = self._outcome(sha)
        if outcome == "bad":
            self.bad, self.left = sha, self.left & self.holds[sha]
        elif outcome == "good":
            self.left &= ~self.holds[sha]

    def _imbalance(self, sha: str | None) -> float:
        """The run that tells most is as likely to pass as to fail."""
        return abs(self._weight(self.left) - 2 * self._weight(self.left & self.holds[sha]))

    def _weight(self, commits: int) -> float:
        suspected = sum(odds for sha, odds in self.odds.items() if commits & self.bit[sha])
        return suspected + _ODDS_OF_THE_REST * commits.bit_count() / len(self.bit)

    def _try_parents(self) -> tuple[Finding, list[str | None]]:
        """Nothing is taken on trust, not even the good end. A shallow clone's boundary has no parent to pass."""
        parents = self.parents[self.bad]
        for parent in parents:
            if self._outcome(parent) == "bad":
                return "unsteady" if parent in self.bit else "older", [parent]
        passes = {self.outcomes[parent] for parent in parents} == {"good"}
        return "proven" if passes and self.outcomes[self.bad] == "bad" else "range", [self.bad]

    def _outcome(self, sha: str | None) -> Outcome:
        if sha not in self.outcomes:
            self.outcomes[sha] = self.test(sha)
        return self.outcomes[sha]
