"""Seeds this project's history: each fault is one changed line that fails a test, inside one of 16 real commits."""

import json
import os
import random
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from benchmarks.measure import ROOT

SPAN = 16
CACHE = ROOT / ".cache" / "seeded-faults"
PER_MODULE = 12
SWAPS = {
    " == ": " != ", " != ": " == ", " and ": " or ", " or ": " and ", "if not ": "if ", " not in ": " in ",
    " is None": " is not None", " + 1": " - 1", " > ": " <= ", " < ": " >= ", "True": "False", "False": "True",
    "any(": "all(", "max(": "min(", "min(": "max(", "[0]": "[-1]", "[-1]": "[0]", " += ": " -= ",
}  # fmt: skip


class Case(NamedTuple):
    repo: str
    good: str
    bad: str
    culprit: str
    log: str  # what pytest printed at `bad`
    fault: str


def load(file: Path) -> list[Case]:
    return [Case(**json.loads(line)) for line in file.read_text().splitlines()]


def cases(count: int, tip: str) -> list[Case]:
    """Seeding takes minutes, so the cases are kept."""
    tip = git(ROOT, "rev-parse", "--short", tip).strip()
    clone, file = CACHE / tip, CACHE / f"{tip}.jsonl"
    if not file.exists() or len(load(file)) < count:
        shutil.rmtree(clone, ignore_errors=True)
        git(ROOT, "clone", "-q", "--no-checkout", ".", str(clone))
        git(clone, "checkout", "-q", "--detach", tip)
        with file.open("w", buffering=1) as kept:
            for _, case in zip(range(count), _seed(clone), strict=False):
                print(json.dumps(case._asdict()), file=kept)
    return load(file)[:count]


def git(folder: Path, *args: str, stdin: str = "") -> str:
    return subprocess.check_output(["git", *args], cwd=folder, input=stdin.encode()).decode()


def pytest(folder: Path, test: str) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, "-B", "-m", "pytest", "-qx", "-pno:cacheprovider", "-ppytest_socket", test]
    environ = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}  # quicker to start
    try:
        return subprocess.run(command, cwd=folder, env=environ, capture_output=True, text=True, timeout=10)
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(command, -1, "")


def _seed(clone: Path) -> Iterator[Case]:
    chance = random.Random(0)
    good, *span = git(clone, "rev-list", "--first-parent", "--reverse", f"-{SPAN + 1}", "HEAD").split()
    files = git(clone, "ls-tree", "-r", "--name-only", good).splitlines()
    files = sorted({*files} & {*git(clone, "ls-files").splitlines()})
    passes = cache(lambda test: pytest(clone, test).returncode == 0)
    tests = {module: test for module in files if module.endswith(".py") and (test := _test_of(module, files))}
    for module, test in chance.sample(sorted(tests.items()), len(tests)):
        if not passes(test):
            continue
        versions = {sha: git(clone, "show", f"{sha}:{module}") for sha in (good, *span)}
        mutations = _mutations(list(versions.values()))
        for old, new in chance.sample(mutations, min(PER_MODULE, len(mutations))):
            (clone / module).write_text(versions[span[-1]].replace(old, new))
            run = pytest(clone, test)
            (clone / module).write_text(versions[span[-1]])
            failed = re.search(r"^FAILED [^:]+::(\w+)", run.stdout, re.MULTILINE)
            if failed and f"def {failed[1]}(" in git(clone, "show", f"{good}:{test}"):
                at = chance.randrange(SPAN)
                bad = _rewrite(clone, module, {sha: versions[sha].replace(old, new) for sha in span[at:]})
                yield Case(str(clone), good, bad, f"{bad}~{SPAN - 1 - at}", run.stdout, f"{module}: {new.strip()}")


def _test_of(module: str, files: list[str]) -> str | None:
    folder, _, name = module.rpartition("/")
    test = f"tests/{folder}/test_{name}"
    if folder == "checks/parsers" and test not in files:
        return "tests/checks/parsers/test_cases.py"
    return test if test in files and folder != "bot/cli" else None  # the commands' tests are too slow


def _mutations(versions: list[str]) -> list[tuple[str, str]]:
    """Changes to the lines that stand exactly once in every version."""
    lines = [f"\n{line}\n" for line in versions[-1].splitlines() if not line.lstrip().startswith(("#", '"""'))]
    steady = [line for line in lines if all(version.count(line) == 1 for version in versions)]
    return [(line, line.replace(old, new, 1)) for line in steady for old, new in SWAPS.items() if old in line]


def _rewrite(clone: Path, module: str, texts: dict[str, str]) -> str:
    """Copies successive commits, each with its text for `module`, and returns the last copy."""
    stream = f"reset refs/heads/seeding\nfrom {next(iter(texts))}^\n"
    for sha, text in texts.items():
        tree, _, subject = git(clone, "show", "-s", "--format=%T %s", sha).partition(" ")
        stream += "commit refs/heads/seeding\ncommitter Test <test@example.com> 0 +0000\n"
        stream += f'{_data(subject)}M 040000 {tree} ""\nM 100644 inline {module}\n{_data(text)}'
    git(clone, "fast-import", "--quiet", "--force", stdin=stream)
    last = git(clone, "rev-parse", "seeding").strip()
    git(clone, "branch", "--force", f"case-{last}", last)
    return last


def _data(text: str) -> str:
    return f"data {len(text.encode())}\n{text}\n"
