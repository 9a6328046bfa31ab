"""What it costs to rank 500 commits, and to judge 5,000 failures against 5,000."""

import random
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import NoReturn

from benchmarks.measure import WHYRED, compare, measure
from benchmarks.seeded_faults import git
from bot.git.repository import Repository
from bot.triage.classifier import TriageContext, classify_check
from bot.triage.evidence import CheckRun
from bot.triage.identity import get_fingerprint
from bot.triage.suspects import Lineup
from checks.report import Check, Failure

COMMITS, FAILURES, MODULES, FUNCTIONS = 500, 5_000, 100, 25
VERBS = ("load", "save", "round", "merge", "split", "check", "price", "ship", "cancel", "find")
NOUNS = ("cart", "order", "tax", "coupon", "invoice", "stock", "parcel", "refund", "basket", "receipt")


def function(chance: random.Random, number: int) -> str:
    calls = (f"    {chance.choice(NOUNS)} = {name(chance.randrange(MODULES * FUNCTIONS))}(item)\n" for _ in range(4))
    return f"def {name(number)}(item):\n{''.join(calls)}    return item\n\n"


def name(number: int) -> str:
    return f"{VERBS[number % 10]}_{NOUNS[number // 10 % 10]}_{number}"


def write_history(root: Path, length: int = COMMITS) -> None:
    """Each commit rewrites four functions in each of two modules."""
    chance = random.Random(0)
    modules = [[function(chance, each * FUNCTIONS + at) for at in range(FUNCTIONS)] for each in range(MODULES)]
    tests = "".join(f"def test_{at}():\n    assert {name(at % (MODULES * FUNCTIONS))}(1)\n" for at in range(FAILURES))
    commits = [{"tests/test_shop.py": tests} | {f"shop/m{at}.py": "".join(code) for at, code in enumerate(modules)}]
    for _ in range(length):
        for module in (edited := chance.sample(range(MODULES), 2)):
            for at in chance.sample(range(FUNCTIONS), 4):
                modules[module][at] = function(chance, module * FUNCTIONS + at)
        commits.append({f"shop/m{module}.py": "".join(modules[module]) for module in edited})
    stream = "".join(
        "commit refs/heads/main\ncommitter Test <test@example.com> 0 +0000\ndata 4\nEdit\n"
        + "".join(f"M 100644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in files.items())
        for files in commits
    )
    git(root, "init", "-q", "-b", "main")
    git(root, "fast-import", "--quiet", stdin=stream)
    git(root, "checkout", "-q", "main")


def failures(run: int) -> list[Failure]:
    """Each is unlike the others. Between runs, only addresses, timings and temporary folders differ."""
    found = []
    for at in range(FAILURES):
        called, line = name(at % (MODULES * FUNCTIONS)), 2 * at + 2
        message = (
            f"ValueError: <Order {at} at 0x7f{run}{at:09x}> not in /tmp/pytest-of-ci/pytest-{run}/o after 0.{run}s"
        )
        detail = (
            f"    def test_{at}():\n>       assert {called}(1)\n\ntests/test_shop.py:{line}: \n_ _ _ _ _ _\n\n"
            f"    def {called}(item):\n>       order = find(item)\nE       {message}\n\n"
            f"shop/m{at // FUNCTIONS % MODULES}.py:{at % FUNCTIONS * 7 + 2}: ValueError"
        )
        test = f"tests/test_shop.py::test_{at}"
        failure = Failure(file="tests/test_shop.py", line=line, test=test, message=message, detail=detail)
        failure.fingerprint = get_fingerprint(failure)  # as a parser does
        found.append(failure)
    return found


def timed(what: str, work: Callable[[], object]) -> None:
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    print(f"| {what} | {time.perf_counter() - wall:.2f} s | {time.process_time() - cpu:.2f} s |")


def no_rerun(*_: object, **__: object) -> NoReturn:
    sys.exit("The stored run should have settled every verdict.")


def main(root: Path, log: Path) -> None:
    write_history(root)
    good, ours = f"main~{COMMITS}", failures(1)
    log.write_text(f"{'=' * 9} FAILURES {'=' * 9}\n____ test_0 ____\n{ours[0].detail}\n=== 1 failed in 0.10s ===\n")
    cases = {
        "git log --patch": lambda: measure("git", "log", "--patch", f"{good}..", cwd=root),
        "whyred culprit --log": lambda: measure(*WHYRED, "culprit", "--good", good, "--log", log, cwd=root),
    }
    compare(cases, rounds=3)
    check, base = (Check(name="test", status="failed", complete=True, failures=each) for each in (ours, failures(2)))
    case = TriageContext(
        "base", "main", lambda _: [], SimpleNamespace(list_runs=lambda _: [CheckRun("base", base)]), no_rerun
    )
    print("\n| Once, in this process | Wall | CPU |\n|---|--:|--:|")
    timed(f"judge {FAILURES:,} failures against as many", lambda: classify_check(check, case, 60))
    if {failure.verdict for failure in ours} != {"preexisting"}:
        sys.exit("Every failure should be preexisting.")
    timed(f"rank for {FAILURES:,} failures", lambda: list(map(Lineup(Repository(root), good, "main").suspects, ours)))


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        Path(folder, "shop").mkdir()
        main(Path(folder, "shop"), Path(folder, "log.txt"))
