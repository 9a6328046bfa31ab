from collections import Counter, defaultdict
from itertools import cycle
from random import Random
from statistics import mean

import pytest

from bot.git.log import Commit
from bot.triage.bisection import MAX_SKIPS, prove


class History:
    """A random graph on top of `good`, with a culprit in it."""

    def __init__(self, seed, size=16, merges=0.25, accuracy=0.5):
        self.random = random = Random(seed)
        self.commits, self.holds, tips = [], {"good": set()}, ["good"]
        while len(self.commits) < size or len(tips) > 1:
            sha, parents = f"c{len(self.commits)}", [tips.pop(random.randrange(len(tips)))]
            if tips and (len(self.commits) >= size or random.random() < merges):
                parents.append(tips.pop())
            elif len(self.commits) < size and random.random() < merges:
                tips += parents
            tips.append(sha)
            self.holds[sha] = {sha}.union(*(self.holds[parent] for parent in parents))
            self.commits.insert(0, Commit(sha, parents, sha, []))
        self.shas = [commit.sha for commit in self.commits]
        self.culprit = random.choice(self.shas)
        others = random.sample([sha for sha in self.shas if sha != self.culprit], 3)
        self.ranked = [self.culprit, *others[:2]] if random.random() < accuracy else others

    def outcome(self, sha):
        return "bad" if self.culprit in self.holds[sha] else "good"

    def prove(self, test, **options):
        return prove(self.commits, self.ranked, test, **options)


def line(*shas):
    return [Commit(sha, [parent], "", []) for sha, parent in zip(shas, [*shas[1:], "good"], strict=True)]


def test_culprit_of_any_graph_is_found_even_if_it_is_a_merge():
    merges = 0
    for history in map(History, range(300)):
        proof = history.prove(history.outcome)
        assert (proof.finding, proof.commits) == ("proven", [history.culprit])
        merges += len(history.commits[history.shas.index(history.culprit)].parents) > 1
    assert merges > 10


@pytest.mark.parametrize("merges", [0, 0.25])
def test_three_runs_do_on_average_when_the_first_suspect_is_mostly_right(merges):
    histories = [History(seed, merges=merges, accuracy=0.85) for seed in range(500)]
    assert mean(history.prove(history.outcome, repeats=0).runs for history in histories) <= 3


def test_best_suspect_runs_first_and_then_its_parent():
    asked = []
    proof = prove(
        line(*"edcba"), ["c", "e"], lambda sha: asked.append(sha) or ("bad" if sha >= "c" else "good"), repeats=2
    )
    assert (asked, proof.runs, proof.repeats) == ([*"cbccbb"], 2, 4)


def test_commits_that_cannot_run_leave_a_range_that_holds_the_culprit():
    findings = Counter()
    for history in map(History, range(300)):
        broken = dict.fromkeys(history.random.sample([*history.shas, "good"], 5), "skip")
        proof = history.prove(({sha: history.outcome(sha) for sha in history.holds} | broken).get)
        findings[proof.finding] += 1
        assert history.culprit in proof.commits
        assert proof.finding == "range" or (proof.commits == [history.culprit] and history.culprit not in broken)
    assert set(findings) == {"proven", "range"}


@pytest.mark.parametrize(("outcome", "finding", "named"), [("bad", "older", ["good"]), ("good", "gone", [])])
def test_no_commit_did_it_when_the_ends_agree(outcome, finding, named):
    for history in map(History, range(50)):
        proof = history.prove(lambda _: outcome)
        assert (proof.finding, proof.commits) == (finding, named)


def wrongly_proven(history, flake, everywhere, **options):
    proof = history.prove(lambda sha: flake(sha) if everywhere or history.outcome(sha) == "bad" else "good", **options)
    return proof.finding == "proven" and (everywhere or proof.commits != [history.culprit])


@pytest.mark.parametrize("everywhere", [True, False])
@pytest.mark.parametrize("chance", [0.2, 0.5, 0.8])
def test_random_failures_rarely_convict_the_innocent(chance, everywhere):
    random = Random(0)
    histories = [History(seed, size=8) for seed in range(500)]

    def flake(_):
        return "bad" if random.random() < chance else "good"

    assert sum(wrongly_proven(history, flake, everywhere) for history in histories) <= 5
    assert sum(wrongly_proven(history, flake, everywhere, repeats=0) for history in histories) > 25


@pytest.mark.parametrize("everywhere", [True, False])
@pytest.mark.parametrize("counter", [str, bool], ids=["each checkout counts", "all count together"])
def test_failing_every_other_run_never_convicts_the_innocent(counter, everywhere):
    turns = defaultdict(lambda: cycle(["bad", "good"]))
    for history in map(History, range(100)):
        assert not wrongly_proven(history, lambda sha: next(turns[counter(sha)]), everywhere, repeats=2)


def test_uncommitted_edits_can_be_the_culprit():
    proof = prove([Commit(None, [], "", []), *line("b", "a")], ["a"], lambda sha: "good" if sha else "bad")
    assert (proof.finding, proof.commits) == ("proven", [None])


def test_commit_without_a_parent_is_never_proven():
    assert prove([Commit("edge", [], "", [])], ["edge"], lambda _: "bad").finding == "range"


def test_search_gives_up_where_nothing_runs():
    proof = History(0, size=200).prove(lambda _: "skip")
    assert (proof.finding, proof.runs) == ("range", MAX_SKIPS + 1)
