"""`whyred culprit`, on real repositories."""

import json
import sys

import pytest

from tests.bot.cli.test_run import LINTER, RECIPES
from tests.run_counter import LUCK, count_runs

PYTEST = {"checks": {"test": {"run": f'"{sys.executable}" -B -m pytest -q -p no:cacheprovider'}}}
FINDING = "cart.txt:2: error: TODO round  [todo]\nFound 1 error in 1 file (checked 1 source file)\n"


@pytest.fixture
def culprit(repo):
    repo.commit("Start", {"dsh-checks.json": RECIPES, "lint.py": LINTER, "cart.txt": "a\nb\n"})
    repo.git("tag", "v1")
    repo.commit("Add notes", {"notes.txt": "fine\n"})
    sha = repo.commit("Round totals (#28)\n\nFor SHOP-42.", {"cart.txt": "a\nTODO round\n"})
    repo.commit("More notes", {"notes.txt": "finer\n"})
    return sha


def ask(repo, *args, good="v1", env=None):
    done = repo.whyred("culprit", "--good", good, "--json", *args, env=env)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def named(answer):
    return [(suspect["sha"], suspect["confidence"]) for suspect in answer["suspects"]]


@pytest.mark.parametrize(
    "log",
    [
        FINDING.encode(),
        FINDING.replace("\n", "\r\n").encode("utf-16"),
        "".join(f"2026-01-05T10:00:00.0000000Z {line}\n" for line in FINDING.splitlines()).encode(),
        b"Starting\nFATAL: the cart cannot round this\n",
    ],
    ids=["tool output", "saved by PowerShell", "CI log", "unknown text"],
)
def test_log_leads_to_the_commit_with_its_change_and_tickets(repo, culprit, log):
    (repo.path / "red.log").write_bytes(log)
    best = ask(repo, "--log", "red.log")["suspects"][0]
    assert (best["sha"], best["change"], best["tickets"]) == (culprit, "#28", ["SHOP-42"])
    assert best["confidence"] != "proven"


def test_log_needs_no_recipes_and_secrets_stay_out(repo, culprit):
    secret = "hunter2hunter2hunter2"
    sha = repo.commit(f"Use {secret}", {"dsh-checks.json": None, "cart.txt": "a\nTODO round up\n"})
    repo.write({"red.log": FINDING})
    answer = ask(repo, "--log", "red.log", env={"SHOP_TOKEN": secret})
    assert answer["suspects"][0]["sha"] == sha
    assert secret not in str(answer)


def test_diagnostic_is_proven_in_two_runs_and_the_checkout_is_untouched(repo, culprit):
    answer = ask(repo, "--check", "lint", "--prove")
    assert (named(answer), answer["runs"]) == ([(culprit, "proven")], 2)
    assert (repo.git("status", "--porcelain"), repo.git("worktree", "list").count("\n")) == ("", 0)


def test_each_failure_gets_its_own_culprit_and_edits_are_one(repo, culprit):
    repo.write({"notes.txt": "TODO\n"})
    assert set(named(ask(repo, "--check", "lint", "--prove"))) == {(culprit, "proven"), (None, "proven")}


def test_recipe_runs_at_the_bad_commit(repo, culprit):
    repo.commit("Fix", {"cart.txt": "a\n"})
    assert named(ask(repo, "--bad", "HEAD~1", "--check", "lint", "--prove")) == [(culprit, "proven")]
    assert ask(repo, "--check", "lint")["note"] == "No commit did this: lint passes at the bad end."


def test_no_commit_did_it_when_the_good_end_fails_too(repo, culprit):
    answer = ask(repo, "--check", "lint", "--prove", good=culprit)
    assert (answer["suspects"], f"already fails at {culprit[:7]}" in answer["note"]) == ([], True)


def test_commit_that_cannot_run_leaves_a_range(repo, culprit):
    repo.commit("Fix", {"cart.txt": "a\n"})
    broken = repo.commit("Break the linter", {"lint.py": "raise SystemExit(3)"})
    mended = repo.commit("Mend it", {"lint.py": LINTER, "cart.txt": "TODO\n"})
    answer = ask(repo, "--check", "lint", "--prove", good="HEAD~2")
    assert {sha for sha, confidence in named(answer) if confidence != "proven"} == {broken, mended}
    assert "the 2 commits" in answer["note"]


def test_bare_exit_code_is_bisected_too(repo):
    recipes = {"checks": {"smoke": {"run": f'"{sys.executable}" smoke.py'}}}
    good = repo.commit("Start", {"dsh-checks.json": recipes, "smoke.py": ""})
    culprit = repo.commit("Leave early", {"smoke.py": "raise SystemExit(1)"})
    repo.commit("Add more", {"more.py": "x = 1"})
    assert named(ask(repo, "--check", "smoke", "--prove", good=good)) == [(culprit, "proven")]


def test_test_that_fails_only_after_another_is_still_proven(repo):
    tests = "import cart\ndef test_fill(): cart.fill()\ndef test_empty(): assert not cart.items\n"
    files = {"dsh-checks.json": PYTEST, "test_cart.py": tests, "cart.py": "items = []\ndef fill(): pass\n"}
    good = repo.commit("Start", files)
    culprit = repo.commit("Keep items", {"cart.py": "items = []\ndef fill(): items.append(1)\n"})
    assert named(ask(repo, "--check", "test", "--prove", good=good)) == [(culprit, "proven")]


def test_test_that_fails_every_other_run_convicts_nobody(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("LUCK_MAIN", "x" + "x." * 10)
    test = "import luck\ndef test_turn():\n    if luck.unlucky():\n        raise ValueError\n"
    good = repo.commit("Start", {"dsh-checks.json": PYTEST, "luck.py": LUCK, "test_turn.py": test})
    repo.commit("Add more", {"more.py": "x = 1"})
    with count_runs(tmp_path, monkeypatch):
        answer = ask(repo, "--check", "test", "--prove", good=good)
    assert (answer["suspects"], "comes and goes" in answer["note"]) == ([], True)


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("--good v1", "either --log FILE or --check NAME"),
        ("--good v1 --log cart.txt --check lint", "either --log FILE or --check NAME"),
        ("--good v1 --log cart.txt --prove", "--prove needs a recipe"),
        ("--good v9 --check lint", "--good v9: there is no such commit"),
        ("--good HEAD --bad v1 --check lint", "Give an older commit"),
        ("--good v1 --check lnit", "The recipes are: lint"),
        ("--good v1 --log missing.log", "missing.log"),
    ],
)
def test_bad_usage_is_explained(repo, culprit, args, message):
    done = repo.whyred("culprit", *args.split())
    assert (done.returncode, done.stdout, message in done.stderr) == (2, "", True)
