"""The real act runs action.yml on a shallow checkout, against the fake GitHub."""

import os
import re
import sys
from pathlib import Path

import pytest

from tests.bot.cli.test_forks import followed
from tests.conftest import ROOT
from tests.e2e.act import Act, whyred_steps
from tests.fakes.git_host import GitHost
from tests.fakes.github import FakeGitHub

SHOP = {
    ".gitignore": "__pycache__/\n",
    "dsh-checks.json": {
        "tickets": ["SHOP"],
        "checks": {"lint": {"run": "ruff check --select F ."}, "test": {"run": "python -m pytest -q"}},
    },
    "cart.py": "def total(prices):\n    return sum(prices)\n",
    "test_cart.py": "from cart import total\n\n\ndef test_total():\n    assert total([4.25, 5.5]) == 9.75\n",
}
BROKEN_CART = "import math\n\n\ndef total(prices):\n    return round(sum(prices))\n"
VERDICTS = ("new", "preexisting", "flaky", "infrastructure", "unknown")


@pytest.fixture
def github(repo):
    with FakeGitHub(repo.path) as github:
        yield github


@pytest.fixture
def act(repo, github, source, tmp_path):
    with GitHost(repo.path, github.TOKEN) as host:
        yield Act(repo, github, host, source.path, tmp_path / "runner")


@pytest.fixture
def pull(repo, github):
    repo.commit("Open the shop", SHOP)
    repo.git("switch", "-qc", "cart")
    repo.commit("Describe the shop", {"README.md": "# Shop\n"})
    return github.open_pull("cart", title="Tidy the cart")


def recipes(**commands):
    return {"checks": {name: {"run": command} for name, command in commands.items()}}


def counts(job):
    return {verdict: int(job.outputs[verdict]) for verdict in VERDICTS if job.outputs[verdict] != "0"}


def test_failure_is_traced_in_one_review_and_a_fix_turns_the_same_comment_green(repo, github, act, pull):
    culprit = repo.commit("Round totals (SHOP-42)", {"cart.py": BROKEN_CART})
    head = repo.commit("Describe rounding", {"README.md": "# Shop\n\nNo cents.\n"})
    repo.git("switch", "-q", "main")
    base = repo.commit("Move on without the branch", {"NEWS": "Open\n"})

    red = act.run(pull)

    assert not red.passed
    assert (red.outputs["ok"], counts(red)) == ("false", {"new": 2}), red.log
    assert (red.report["commit"], red.report["base"], red.report["change"]) == (head, base, "acme/shop#31")
    [summary], [review] = pull.comments, pull.reviews
    red_summary = dict(summary)
    for expected in ("from this change", "test_cart.py:5", culprit[:7], "SHOP-42"):
        assert expected in summary["body"]
    assert review["commit_id"] == head
    assert ("cart.py", 1) in [(comment["path"], comment["line"]) for comment in pull.review_comments]
    assert "Installing requirements/action.txt" in red.log

    repo.commit("Keep cents", {"cart.py": SHOP["cart.py"]})
    green = act.run(pull)

    assert green.passed, green.log
    assert (green.outputs["ok"], counts(green)) == ("true", {})
    assert [comment["id"] for comment in pull.comments] == [red_summary["id"]]
    assert "pass" in summary["body"]
    assert "test_cart.py" not in summary["body"]
    assert pull.reviews == [review]
    assert "Installing" not in green.log, "the red job should have filled the cache"


@pytest.mark.parametrize(
    ("inputs", "passed", "said"),
    [
        ({"fail-on": "never"}, True, "from this change"),
        ({"fail-on": "new"}, False, "from this change"),
        ({"fail-on": "sometimes"}, False, "'sometimes' is not one of"),
        ({"fail-on": "never", "checks": "tset"}, False, "tset"),
        ({"fail-on": "never", "base": "no-such-branch"}, False, "no such commit"),
    ],
)
def test_fail_on_decides_the_job_but_never_excuses_bad_input(repo, act, pull, inputs, passed, said):
    repo.commit("Round totals", {"cart.py": BROKEN_CART})
    job = act.run(pull, inputs)
    assert job.passed == passed, job.log
    assert said in job.log


def test_push_to_the_base_branch_is_evidence_for_a_pull_request_and_spares_the_rerun(repo, github, act):
    repo.commit("Open the shop", SHOP)
    no_reruns = {"checks": {"test": {"run": "python -m pytest -q", "rerun": False}}}
    repo.commit("Round totals", {"cart.py": BROKEN_CART, "dsh-checks.json": no_reruns})
    repo.git("switch", "-qc", "docs")
    repo.commit("Describe the shop", {"README.md": "# Shop\n"})
    pull = github.open_pull("docs")
    assert counts(act.run(pull)) == {"unknown": 1}

    act.push("main")
    job = act.run(pull, {"fail-on": "new"})

    assert (job.passed, counts(job)) == (True, {"preexisting": 1}), job.log
    assert job.report["checks"][0]["failures"][0]["evidence"]["url"].endswith("/actions/runs/2")


def test_github_being_down_does_not_break_the_build(repo, github, act, pull):
    repo.commit("Round totals", {"cart.py": BROKEN_CART})
    github.fail(".*", ".*", 503)
    job = act.run(pull, {"fail-on": "never"})
    assert job.passed, job.log
    assert (job.outputs["ok"], pull.comments) == ("false", [])
    assert github.requests


def test_clone_that_cannot_be_deepened_gives_unknown(repo, github, act, pull):
    repo.commit("Round totals", {"cart.py": BROKEN_CART})
    job = act.run(pull, {"fail-on": "new"}, token=github.READ_ONLY_TOKEN)
    assert not job.passed
    assert counts(job) == {"unknown": 2}, job.log


def test_recipes_get_no_token_and_none_of_whyreds_environment(repo, github, act, pull):
    spy = '(env; cat .git/config) > "$RESULTS/seen"; ! python -c "import pydantic"'
    repo.commit("Look around", {"dsh-checks.json": recipes(spy=spy)})
    job = act.run(pull, env={"GITHUB_TOKEN": "${{ secrets.GITHUB_TOKEN }}", "SHOP_MODE": "ci"})
    assert job.passed, job.log
    seen = job.read("seen")
    assert "SHOP_MODE=ci" in seen
    assert not re.findall(f"{github.TOKEN}|extraheader|WHYRED_|GITHUB_OUTPUT|cached/venv", seen)
    assert github.writes == []


def test_inputs_choose_the_folder_and_recipes_and_the_matrix_names_the_variant(repo, act, pull):
    checks = recipes(**{"unit tests": "true", "lint": "true", "$(exit 1)": "true", "slow": "false"})
    repo.commit("Add a package", {"web app/dsh-checks.json": checks})
    inputs = {"working-directory": "web app", "checks": "\"unit tests\", lint\n'$(exit 1)'", "cache": "false"}
    job = act.run(pull, inputs, strategy={"matrix": {"os": ["linux"], "tools": [{"node": 22}]}})
    assert job.passed, job.log
    ran = {(check["name"], check["variant"]) for check in job.report["checks"]}
    assert ran == {(name, "linux, 22") for name in ("unit tests", "lint", "$(exit 1)")}
    assert not any(act.cache.iterdir())


def test_job_with_an_old_python_and_its_own_installer_settings_is_left_alone(repo, act, pull, programs, no_uv):
    settings = {
        "dsh-checks.json": recipes(version='python --version > "$RESULTS/version"'),
        ".python-version": "2.7\n",
        "uv.toml": 'required-version = "==0.0.1"\n',
        "pyproject.toml": '[project]\nname = "shop"\nversion = "1"\nrequires-python = "<3.10"\n',
        "json.py": "raise SystemExit('the checkout was imported')\n",
    }
    repo.commit("Pin the tools", settings)
    path = os.pathsep.join(
        [str(programs / "conda/old-python/bin"), os.environ["PATH"], str(Path(sys.executable).resolve().parent)]
    )
    job = act.run(pull, env={"PATH": path, "UV_PYTHON": "2.7", "PIP_REQUIRE_VIRTUALENV": "1", "PYTHONPATH": "."})
    assert job.passed, job.log
    assert job.read("version").startswith("Python 3.9.")
    assert job.read("after") == job.read("before")


def test_legs_share_one_summary_in_which_a_crashed_leg_is_missing(repo, act, pull):
    repo.commit("Round totals", {"cart.py": BROKEN_CART})
    review = whyred_steps({"mode": "publish", "expect": "linux, mac, windows"})
    job = act.run(
        pull,
        {"mode": "run", "checks": "test"},
        strategy={"fail-fast": False, "max-parallel": 1, "matrix": {"os": ["linux", "mac", "windows"]}},
        before=[{"run": "test ${{ matrix.os }} != windows"}],
        more_jobs={"review": {"runs-on": "ubuntu-latest", "needs": "ci", "if": "always()", "steps": review}},
    )
    assert (job.outputs["ok"], counts(job)) == ("false", {"new": 2, "unknown": 1}), job.log
    assert re.search(r"CI/review *\].*Job failed", job.log)
    [summary] = pull.comments
    for expected in ("test (linux) ✗", "test (mac) ✗", "no report came from windows"):
        assert expected in summary["body"]


def test_forks_report_is_posted_by_the_workflow_that_follows(repo, github, act, pull):
    repo.commit("Round totals", {"cart.py": BROKEN_CART})
    pull.fork = "visitor/shop"
    red = act.run(pull, {"checks": "lint"}, token=github.READ_ONLY_TOKEN)
    assert (red.passed, pull.comments) == (False, [])

    job = act.follow(followed(github, pull, id=1), {"mode": "publish"})

    assert job.passed, job.log
    assert "cart.py:1" in pull.comments[0]["body"]

    repo.commit("Keep cents", {"cart.py": SHOP["cart.py"]})
    assert act.run(pull, {"checks": "lint"}, token=github.READ_ONLY_TOKEN).passed
    act.follow(followed(github, pull, id=3, conclusion="success"), {"mode": "publish"})
    [summary] = pull.comments
    assert "All checks passed" in summary["body"]


def test_teams_own_command_is_judged_by_the_stored_push(repo, github, act):
    repo.commit("Open the shop", {name: text for name, text in SHOP.items() if name != "dsh-checks.json"})
    repo.commit("Round totals", {"cart.py": BROKEN_CART})
    repo.git("switch", "-qc", "docs")
    repo.commit("Describe the shop", {"README.md": "# Shop\n"})
    pull = github.open_pull("docs")
    tests = [{"id": "tests", "continue-on-error": True, "run": "python -m pytest --junitxml 'test results/a.xml'"}]
    inputs = {"reports": "test results/*.xml", "outcome": "${{ steps.tests.outcome }}", "fail-on": "new"}

    act.push("main", inputs, before=tests)
    job = act.run(pull, inputs, before=tests)

    assert (job.passed, counts(job)) == (True, {"preexisting": 1}), job.log
    assert "Already failing" in pull.comments[0]["body"]


def test_reports_are_read_after_their_step_has_failed_the_job(repo, act, pull):
    repo.commit("Round totals", {"cart.py": BROKEN_CART})
    tests = [{"id": "tests", "run": "python -m pytest --junitxml a.xml"}]
    job = act.run(pull, {"checks": "tests", "reports": "a.xml", "outcome": "${{ steps.tests.outcome }}"}, before=tests)
    assert (job.passed, counts(job)) == (False, {"unknown": 1}), job.log
    assert "test_total" in pull.comments[0]["body"]


def test_legs_folder_takes_the_place_of_artifacts(repo, act, pull):
    repo.commit("Round totals", {"cart.py": BROKEN_CART})
    shared = {"legs-folder": str(act.folder / "legs"), "fail-on": "never"}
    leg = [{"uses": "OWNER/whyred@REF", "with": {"mode": "run", **shared}}]
    job = act.run(pull, {"mode": "publish", "expect": "1", **shared}, before=leg)
    assert (job.passed, counts(job), len(pull.comments)) == (True, {"new": 2}, 1), job.log
    assert not act.artifacts.exists()


@pytest.mark.parametrize(
    ("inputs", "said"),
    [({"mode": "post"}, "must be all, run, publish or digest"), ({"mode": "publish"}, "needs `expect`")],
)
def test_inputs_that_do_not_fit_fail_the_job(act, pull, inputs, said):
    job = act.run(pull, inputs)
    assert not job.passed
    assert said in job.log


def test_action_and_workflows_are_valid(execute):
    validate = (sys.executable, "-m", "check_jsonschema", "--builtin-schema")
    workflows = sorted(ROOT.glob(".github/workflows/*.yml"))
    execute(*validate, "vendor.github-actions", ROOT / "action.yml")
    execute(*validate, "vendor.github-workflows", *workflows)
    execute("actionlint", *workflows, cwd=ROOT)


@pytest.mark.parametrize("page", ["github.md", "migrating.md"])
def test_documented_workflows_are_valid_and_use_the_actions_inputs(execute, source, page):
    workflows = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL)
    assert workflows
    local = [text.replace("OWNER/whyred@REF", "./") for text in workflows]  # actionlint then reads action.yml
    source.write({f".github/workflows/example-{number}.yml": text for number, text in enumerate(local)})
    execute("actionlint", cwd=source.path)
