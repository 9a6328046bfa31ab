"""How often the suspects of a seeded fault are right, beside BM25 and blame, and what proving them costs."""

import argparse
import re
import sys
from collections import Counter
from collections.abc import Sequence
from math import log as ln
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

from benchmarks import seeded_faults
from benchmarks.seeded_faults import Case
from bot import culprits
from bot.git import log
from bot.git.repository import Repository
from bot.triage.bisection import Outcome, prove
from checks.paths import Paths
from checks.report import Suspect

K1, B = 1.2, 0.75


def whyred(case: Case) -> list[Suspect]:
    """What `whyred culprit --log` answers."""
    root = Path(case.repo)
    with TemporaryDirectory() as folder:
        (file := Path(folder, "log")).write_text(case.log, encoding="utf-8")
        return culprits.of_log(
            culprits.find_range(root, case.good, case.bad), file, Paths(case.repo), root, {}
        ).suspects


def bm25(case: Case) -> list[str | None]:
    """The log against each commit's added and removed lines."""
    diffs = {
        commit.sha: _words(" ".join(hunk.text for file in commit.files for hunk in file.hunks))
        for commit in log.commits(Repository(Path(case.repo)), case.good, case.bad)
    }
    usual = mean(words.total() for words in diffs.values())
    scores = dict.fromkeys(diffs, 0.0)
    for word in _words(case.log):
        holders = {sha: words for sha, words in diffs.items() if word in words}
        rarity = ln(1 + (len(diffs) - len(holders) + 0.5) / (len(holders) + 0.5))
        for sha, words in holders.items():
            scores[sha] += rarity * words[word] * (K1 + 1) / (words[word] + K1 * (1 - B + B * words.total() / usual))
    return sorted(scores, key=lambda sha: -scores[sha])


def blame(case: Case) -> list[str | None]:
    """The commits that wrote the lines of the traceback, the deepest first."""
    repository = Repository(Path(case.repo))
    places = re.findall(r"^(\S+\.py):(\d+):", case.log, re.MULTILINE)[::-1]
    authors = {path: log.blame(repository, path, case.good, case.bad) for path in dict(places)}
    return list(dict.fromkeys(filter(None, (authors[path].get(int(line)) for path, line in places))))


def proof(case: Case, ranked: Sequence[str | None]) -> tuple[str | None, int]:
    """The commit that real runs of the failing test prove guilty, and how many commits were run."""
    root, test = Path(case.repo), re.findall(r"^FAILED ([^\s\[]+)", case.log, re.MULTILINE)[0]

    def run(sha: str | None) -> Outcome:
        seeded_faults.git(root, "checkout", "-qf", str(sha))
        status = seeded_faults.pytest(root, test).returncode
        return "good" if status == 0 else "bad" if status == 1 else "skip"

    found = prove(log.commits(Repository(root), case.good, case.bad), ranked, run, repeats=0)
    return found.commits[0] if found.finding == "proven" else None, found.runs


def report(cases: Sequence[Case], proofs: int) -> bool:
    """Prints the figures, and returns whether they meet the targets."""
    guilty = [Repository(Path(case.repo)).resolve(case.culprit) for case in cases]
    answers = list(map(whyred, cases))
    ours = [[suspect.sha for suspect in answer] for answer in answers]
    print(f"| {len(cases)} faults | First | First three |\n|---|--:|--:|")
    for name, rankings in {"blame": map(blame, cases), "BM25": map(bm25, cases), "whyred": ours}.items():
        pairs = list(zip(guilty, rankings, strict=True))
        first, three = (mean(sha in ranking[:depth] for sha, ranking in pairs) for depth in (1, 3))
        print(f"| {name} | {first:.0%} | {three:.0%} |")
    likely = [
        suspect.sha == sha
        for sha, answer in zip(guilty, answers, strict=True)
        for suspect in answer
        if suspect.confidence == "likely"
    ]
    print(f"\n`likely`: said {len(likely)} times, right {sum(likely)} times")
    met = first >= 0.85 and three >= 0.95 and len(likely) >= len(cases) / 3 and mean(likely) >= 0.95
    if proofs:
        sample = range(0, len(cases), max(1, len(cases) // proofs))
        found = [(guilty[index], *proof(cases[index], ours[index])) for index in sample]
        right, wrong = (
            sum(sha == named for sha, named, _ in found),
            sum(named not in (sha, None) for sha, named, _ in found),
        )
        runs = mean(runs for _, _, runs in found)
        print(f"`--prove`: of {len(found)}, {right} proven and {wrong} wrong, in {runs:.2f} runs on average")
        met = met and not wrong and runs <= 3
    return met


def _words(text: str) -> Counter[str]:
    return Counter(word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", text))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tip", default="HEAD", help="the last of the 16 commits")
    parser.add_argument("--cases", type=Path, help="a file of cases from another project, one JSON object a line")
    parser.add_argument("--proofs", type=int, default=20, help="how many of this project's cases to prove")
    options = parser.parse_args()
    if options.cases:
        sys.exit(not report(seeded_faults.load(options.cases), 0))
    sys.exit(not report(seeded_faults.cases(100, options.tip), options.proofs))
