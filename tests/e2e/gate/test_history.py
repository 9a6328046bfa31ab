"""A stored run excuses no more than it shows."""

import pytest


@pytest.mark.parametrize(
    ("event", "verdict", "reason"),
    [
        (None, "new", "does not fail on main"),
        ("push", "unknown", "known to be flaky, but failed in all"),
    ],
    ids=["stored-by-terminal", "stored-by-ci"],
)
def test_known_flake_that_the_change_makes_deterministic_is_not_excused(project, event, verdict, reason):
    test = "import stock\ndef test_reserve():\n    reserved = stock.reserve_stock()\n    assert reserved\n"
    files = {
        "stock.py": "import os\ndef reserve_stock():\n    return not os.environ.get('OUTAGE')\n",
        "test_stock.py": test,
    }
    project.commit_base("pytest -q", files)
    for outage, expected_status in (("1", "failed"), ("", "passed")):
        project.environ["OUTAGE"] = outage
        assert project.run_gate(event=event).check["status"] == expected_status
    project.repo.commit("Add a README", {"README": "Shop\n"})
    project.commit_change({"stock.py": "def reserve_stock():\n    return False\n"})
    project.run_gate(event="pull_request" if event else None).assert_blocked(verdict, reason)


def test_run_of_a_stashed_checkout_with_stale_build_output_excuses_nothing(project):
    files = {
        "Makefile": "dist/total:\n\tmkdir -p dist\n\tcp total dist/total\n",
        "total": "10",
        "test_total.py": "def test_total():\n    total = open('dist/total').read()\n    assert total == '10'\n",
    }
    project.commit_base("make -s dist/total && pytest -q", files)
    project.repo.write({"total": "9"})
    project.run_shell("make -s dist/total && git stash -q")
    assert project.run_gate().check["status"] == "failed"
    project.repo.git("stash", "pop", "-q")
    project.run_gate().assert_blocked("new", "does not fail on")
