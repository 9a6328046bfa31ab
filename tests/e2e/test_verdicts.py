"""Verdicts, from the real command on real repositories with the real tools."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest

from checks.report import EXCUSES
from tests.conftest import ROOT, Repo
from tests.e2e.verdict_scenarios import (
    BROKEN,
    NEW,
    OLD,
    PYTEST,
    SCENARIOS,
    TAX,
    TOTAL,
    UNKNOWN,
    recipe,
    shop,
    stored,
    suite,
)
from tests.run_counter import count_runs

IGNORED = {".gitignore": "__pycache__\n.*_cache\nnode_modules\n.venv\n"}
COUNTED = PYTEST | suite(total=f"unlucky()\n    {TOTAL}", tax=TAX)


@pytest.fixture(autouse=True)
def tally(tmp_path, monkeypatch):
    """How often `unlucky` has been called on a side."""
    with count_runs(tmp_path, monkeypatch) as get_run_count:
        yield get_run_count


def propose(repo, files):
    repo.git("switch", "-qc", "change")
    repo.commit("Change the shop", files | {"CHANGELOG": "Changed\n"})


def failures(report):
    return [failure for check in report["checks"] if check["status"] != "passed" for failure in check["failures"]]


def verdicts(report):
    return [failure["verdict"] for failure in failures(report)]


def state(repo):
    """All that git knows of the checkout, and the packages installed in it."""
    asked = ["status --porcelain --branch", "diff", "diff --cached", "stash list", "worktree list", "for-each-ref"]
    installed = [file for folder in (".venv", "node_modules/left-pad") for file in (repo.path / folder).rglob("*")]
    packages = {file: file.read_bytes() for file in installed if file.is_file() and not file.is_symlink()}
    return [repo.git(*each.split()) for each in asked], packages


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: scenario.name)
def test_each_failure_gets_its_verdict(scenario, repo, monkeypatch):
    for side, luck in scenario.luck.items():
        monkeypatch.setenv(f"LUCK_{side.upper()}", luck)
    repo.commit("Open the shop", IGNORED | scenario.base)
    if scenario.past:
        scenario.past(repo)
    repo.git("clean", "-fdxq")  # Python's cache misses an edit of the same size in the same second
    propose(repo, scenario.change)
    before = state(repo)

    done = repo.whyred("run", "--json", "--fail-on", "new", *scenario.args, env=scenario.env)

    assert done.stdout, done.stderr
    report = json.loads(done.stdout)
    told = "\n".join(f"{each['message']} -> {each['evidence']['reason']}" for each in failures(report))
    assert verdicts(report) == scenario.verdicts, told
    assert all(scenario.reason in each["evidence"]["reason"] for each in failures(report)), told
    excused = scenario.complete and EXCUSES.issuperset(scenario.verdicts)
    assert done.returncode == (0 if excused else 1)
    assert not (scenario.regression and done.returncode == 0)
    assert not report["ok"]
    assert state(repo) == before


def test_at_most_one_in_five_decidable_scenarios_ends_unknown():
    decidable = [scenario for scenario in SCENARIOS if scenario.decidable]
    assert len(decidable) >= 30
    assert sum(UNKNOWN in scenario.verdicts for scenario in decidable) <= len(decidable) / 5


def test_shallow_checkout_with_no_history_gets_both_new_and_preexisting(repo, tmp_path):
    repo.commit("Open the shop", IGNORED | BROKEN)
    propose(repo, shop(total=9, tax=3))
    repo.git("switch", "-q", "main")
    clone = Repo(tmp_path / "clone")
    repo.git("clone", "-q", "--depth=1", "--branch=change", repo.path.as_uri(), str(clone.path))

    assert verdicts(clone.report()) == [OLD, NEW]


def test_stored_run_spares_the_base_run_and_by_default_an_excuse_stays_red(repo, tally):
    repo.commit("Open the shop", IGNORED | COUNTED | shop(total=9))
    stored()(repo)
    propose(repo, {})

    done = repo.whyred("run", "--json")

    assert (verdicts(json.loads(done.stdout)), done.returncode) == ([OLD], 1)
    assert (tally("main"), tally("change")) == (1, 1)


@pytest.mark.parametrize(
    ("files", "runs"),
    [({}, (0, 1)), (shop(total=9), (1, 1)), (shop(total=9) | recipe("pytest -q", rerun=False), (0, 1))],
    ids=["green", "settled by one run", "reruns off"],
)
def test_nothing_runs_that_is_not_needed(repo, tally, files, runs):
    repo.commit("Open the shop", IGNORED | COUNTED | files)
    propose(repo, {})
    repo.report()
    assert (tally("main"), tally("change")) == runs


@pytest.mark.parametrize("interrupted", [False, True], ids=["to the end", "Ctrl-C"])
def test_work_in_progress_and_installed_packages_are_left_as_they_were(repo, tally, tmp_path, interrupted):
    install = "python -c \"import sysconfig as s; open(s.get_path('purelib') + '/added.py', 'w')\""
    setup = f"{install} && mkdir -p node_modules/left-pad && echo 2 > node_modules/left-pad/index.js"
    recipes = {"dsh-checks.json": {"setup": setup, "checks": {"build": {"run": "python build.py"}}}}
    build = "import luck, shop, time\ntime.sleep(60 * luck.unlucky())\nassert shop.total() == 10\n"
    repo.commit("Open the shop", IGNORED | PYTEST | recipes | {"build.py": build})
    propose(repo, {})
    repo.write({"staged.txt": "staged\n"})
    repo.git("add", "staged.txt")
    repo.write(shop(total=9) | {"notes.txt": "untracked\n", "node_modules/left-pad/index.js": "1\n"})
    venv, scratch = repo.path / ".venv", tmp_path / "scratch"
    subprocess.run(["python", "-m", "venv", "--without-pip", venv], check=True)
    scratch.mkdir()
    env = {"VIRTUAL_ENV": str(venv), "PATH": f"{venv}/bin:{os.environ['PATH']}", "TMPDIR": str(scratch)}
    env["LUCK_MAIN"] = "x" if interrupted else ""
    before = state(repo)

    command = [sys.executable, ROOT / "whyred.py", "run", "--json"]
    with subprocess.Popen(command, cwd=repo.path, env=os.environ | env, stdout=subprocess.PIPE) as process:
        while interrupted and not tally("main") and process.poll() is None:
            time.sleep(0.05)
        if interrupted:
            process.send_signal(signal.SIGINT)
        report = json.loads(process.communicate(timeout=50)[0])

    assert (verdicts(report), process.returncode) == ([UNKNOWN if interrupted else NEW], 1)
    assert tally("main") == 1
    assert state(repo) == before
    assert not list(scratch.iterdir())
