"""The suspects that `whyred run` gives, on real repositories."""

import pytest

from bot.triage.suspects import MAX_TRACED
from tests.bot.cli.test_culprit import PYTEST, named
from tests.bot.cli.test_run import LINTER, RECIPES, only_failure
from tests.conftest import PUSH_TO_MAIN, Repo

NO_RERUNS = {**RECIPES, "checks": {"lint": {**RECIPES["checks"]["lint"], "rerun": False}}}
CART = {"cart.py": "TOTAL = 10\n", "test_cart.py": "import cart\ndef test_total(): assert cart.TOTAL == 10\n"}


def start(repo, recipes=RECIPES):
    repo.commit("Start", {"dsh-checks.json": recipes, "lint.py": LINTER, "cart.txt": "a\nb\n", **CART})


def branch(repo, files=None):
    repo.git("switch", "-qc", "shop-7-cart")
    return repo.commit("Start on the cart", files or {"more.py": "x = 1\n"})


def test_prove_confirms_the_suspect_of_a_new_failure(repo):
    start(repo)
    culprit = branch(repo, {"cart.txt": "TODO\n"})
    repo.commit("Add notes", {"notes.txt": "fine\n"})
    failure = only_failure(repo.report("--prove"))
    assert (named(failure), failure["suspects"][0]["tickets"]) == ([(culprit, "proven")], ["SHOP-7"])


def test_flood_of_failures_is_judged_whole_and_traced_in_part(repo):
    start(repo)
    culprit = branch(repo, {"cart.txt": "TODO\n" * (MAX_TRACED + 1)})
    *traced, last = repo.report()["checks"][0]["failures"]
    assert {each["suspects"][0]["sha"] for each in traced} == {culprit}
    assert (last["verdict"], last["suspects"]) == ("new", [])


def test_stored_runs_of_the_change_narrow_the_range(repo):
    start(repo, PYTEST)
    branch(repo, {"cart.py": "from rate import RATE\nTOTAL = 10 * RATE\n", "rate.py": "RATE = 1\n"})
    assert repo.report()["ok"]
    culprit = repo.commit("Raise it", {"rate.py": "RATE = 2\n"})
    repo.report("--budget", "0")
    repo.commit("Touch the total", {"cart.py": "from rate import RATE\nTOTAL = RATE * 10\n"})
    assert [sha for sha, _ in named(only_failure(repo.report()))] == [culprit]


def test_old_diagnostic_is_traced_to_the_base_commit_and_not_to_this_change(repo):
    start(repo)
    culprit = repo.commit("Round totals (#28)\n\nSHOP-37", {"cart.txt": "a\nTODO\n"})
    repo.commit("Add notes", {"notes.txt": "fine\n"})
    branch(repo, {"cart.txt": "new\na\nTODO\n"})
    failure = only_failure(repo.report())
    [suspect] = failure["suspects"]
    assert failure["verdict"] == "preexisting"
    assert (suspect["sha"], suspect["change"], suspect["tickets"]) == (culprit, "#28", ["SHOP-37"])


def test_old_test_failure_is_traced_by_a_few_reruns(repo):
    start(repo, PYTEST)
    culprit = repo.commit("Lower the total", {"cart.py": "TOTAL = 9\n"})
    repo.commit("Add notes", {"notes.py": "x = 1\n"})
    branch(repo)
    assert named(only_failure(repo.report("--budget", "600"))) == [(culprit, "likely")]
    assert named(only_failure(repo.report("--budget", "0"))) == []


def test_old_test_failure_is_traced_from_history_without_a_run(repo):
    start(repo, PYTEST)
    repo.report(env=PUSH_TO_MAIN)
    culprit = repo.commit("Lower the total", {"cart.py": "TOTAL = 9\n"})
    repo.report(env=PUSH_TO_MAIN)
    repo.commit("Touch the total", {"cart.py": "TOTAL = 8 + 1\n"})
    repo.report(env=PUSH_TO_MAIN)
    branch(repo)
    assert [sha for sha, _ in named(only_failure(repo.report("--budget", "0")))] == [culprit]


@pytest.mark.parametrize("options", [[], ["--prove"]])
def test_shallow_clone_never_blames_its_boundary(repo, tmp_path, options):
    start(repo)
    repo.commit("Round totals", {"cart.txt": "TODO\n"})
    for number in range(2):
        repo.commit("Add notes", {"notes.txt": f"{number}\n"})
    repo.git("clone", "-q", "--depth=2", repo.path.as_uri(), str(tmp_path / "clone"))
    clone = Repo(tmp_path / "clone")
    branch(clone)
    failure = only_failure(clone.report(*options))
    assert (failure["verdict"], failure["suspects"]) == ("preexisting", [])


def test_unknown_diagnostic_names_only_who_wrote_its_line(repo):
    start(repo, NO_RERUNS)
    repo.commit("Round totals", {"cart.txt": "TODO old\n"})
    author = branch(repo, {"cart.txt": "TODO old\nTODO new\n"})
    failures = repo.report()["checks"][0]["failures"]
    assert [(each["verdict"], named(each)) for each in failures] == [
        ("unknown", []),
        ("unknown", [(author, "possible")]),
    ]


def test_on_the_default_branch_tickets_come_from_the_commit_and_its_merge(repo):
    start(repo)
    branch(repo, {"cart.txt": "TODO\n"})
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "--no-edit", "shop-7-cart")
    repo.commit("Add notes for SHOP-8", {"notes.txt": "fine\n"})
    assert only_failure(repo.report("--base", "HEAD~2"))["suspects"][0]["tickets"] == ["SHOP-7"]


def test_run_of_the_base_beside_what_the_change_built_excuses_nothing(repo):
    test = "from pathlib import Path\ndef test_total(): assert not Path('built').exists()\n"
    repo.commit("Start", {"dsh-checks.json": PYTEST, "test_cart.py": test, ".gitignore": "built\n__pycache__\n"})
    branch(repo, {"build.py": "open('built', 'w')\n"})
    repo.git("commit", "-q", "--amend", "--no-edit", "--date=1 hour ago")
    (repo.path / "built").touch()
    repo.git("switch", "-q", "main")
    assert not repo.report()["ok"]
    repo.git("switch", "-q", "-")
    assert only_failure(repo.report("--budget", "0"))["verdict"] == "unknown"
