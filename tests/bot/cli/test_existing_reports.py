"""`whyred run --reports`: files that another step wrote, judged by stored runs alone."""

import json

import pytest

CASE = '<testsuite tests="1"><testcase classname="cart" name="test_total">{}</testcase></testsuite>'
GREEN, RED = CASE.format(""), CASE.format('<failure message="assert 9 == 10"/>')


@pytest.fixture
def read(repo, tmp_path):
    """Reads out/tests.xml as a job of `event` would, with other output lying beside it."""
    repo.commit("Open the shop", {"cart.py": "total = 10\n"})

    def run(xml, *args, event="pull_request"):
        repo.write({"out/tests.xml": xml, "out/coverage.dat": "1"})
        env = {
            "GITHUB_ACTIONS": "true",
            "GITHUB_REPOSITORY": "acme/shop",
            "GITHUB_EVENT_NAME": event,
            "GITHUB_REF_NAME": "main",
        }
        done = repo.whyred("run", "--json", "--base=main", "--reports", "out/*.xml", *args, env=env)
        repo.write({"out/tests.xml": None, "out/coverage.dat": None})
        return done

    return run


def change(repo):
    repo.git("switch", "-qc", "cart")
    repo.commit("Round totals", {"cart.py": "total = 9\n"})


@pytest.mark.parametrize(
    ("xml", "outcome", "status"),
    [
        (GREEN, "success", "passed"),
        (GREEN, "failure", "failed"),
        (GREEN, "cancelled", "cancelled"),
        (GREEN, "skipped", "errored"),
        (GREEN, None, "passed"),
        (RED, "success", "passed"),
        (RED, None, "failed"),
        (GREEN[:-9], "success", "errored"),
        ("", None, "errored"),
    ],
)
def test_the_steps_outcome_outranks_its_files(read, xml, outcome, status):
    done = read(xml, *([f"--outcome={outcome}"] if outcome else []))
    [check] = json.loads(done.stdout)["checks"]
    assert (check["status"], done.returncode) == (status, int(status != "passed"))
    assert status == "passed" or check["failures"]


@pytest.mark.parametrize(
    ("base", "event", "args", "verdict", "code"),
    [
        ((RED, "--outcome=failure"), "push", ["--outcome=failure"], "preexisting", 0),
        ((RED, "--outcome=failure"), "push", [], "preexisting", 1),
        ((GREEN, "--outcome=success"), "push", ["--outcome=failure"], "new", 1),
        ((RED, "--outcome=failure"), "pull_request", ["--outcome=failure"], "unknown", 1),
    ],
    ids=["old", "no outcome, no excuse", "new", "only pushes are stored"],
)
def test_verdicts_come_from_stored_pushes(repo, read, base, event, args, verdict, code):
    read(*base, event=event)
    change(repo)
    done = read(RED, "--fail-on=new", *args)
    [failure] = json.loads(done.stdout)["checks"][0]["failures"]
    assert (failure["verdict"], done.returncode) == (verdict, code)


def test_a_recipe_of_the_same_name_is_not_run(repo, read, tmp_path):
    ran = tmp_path / "ran"
    repo.commit("Add a recipe", {"dsh-checks.json": {"checks": {"tests": {"run": f'echo > "{ran}"'}}}})
    change(repo)
    [check] = json.loads(read(RED, "--outcome=failure", "--name=tests").stdout)["checks"]
    assert (check["name"], ran.exists()) == ("tests", False)
    assert "no run of the base is stored" in check["failures"][0]["evidence"]["reason"]


def test_each_pattern_must_match_a_file(read):
    done = read(GREEN, "lint/*.sarif", "--fail-on=never")
    assert done.returncode == 2
    assert "matches lint/*.sarif" in done.stderr


@pytest.mark.parametrize("args", [["--reports"], ["--outcome=success"], ["--reports", "a.xml", "--prove"]])
def test_options_that_do_not_fit_are_refused(repo, args):
    done = repo.whyred("run", *args)
    assert (done.returncode, "--reports" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("xml", "args", "expected"),
    [
        (RED, [], "Pass it as `outcome`."),
        (RED, ["--outcome=cancelled"], "outcome is cancelled"),
        (GREEN, ["--outcome=failure"], "not in its reports"),
        (GREEN[:-9], ["--outcome=failure"], "is cut off"),
    ],
)
def test_incomplete_check_from_reports_gives_its_reason(read, xml, args, expected):
    [check] = json.loads(read(xml, *args).stdout)["checks"]
    assert not check["complete"]
    assert expected in check["incompleteReason"]
