"""`whyred run` as a whole, on real repositories. The recipe is a tiny linter that objects to the word TODO."""

import json
import subprocess
import sys

import pytest

from tests.conftest import ROOT, Repo

LINTER = """\
import pathlib, sys
found = [
    f"{file.name}:{number}: error: {line}  [todo]"
    for file in sorted(pathlib.Path().glob("*.txt"))
    for number, line in enumerate(file.read_text().splitlines(), 1)
    if "TODO" in line
]
print(*found, f"Found {len(found)} errors in 1 file (checked 1 source file)", sep="\\n")
sys.exit(bool(found))
"""
RECIPES = {"tickets": ["SHOP"], "checks": {"lint": {"run": f'"{sys.executable}" lint.py'}}}


@pytest.fixture
def shop(repo):
    repo.commit("Start", {"dsh-checks.json": RECIPES, "lint.py": LINTER, "cart.txt": "a\nb\nc\nd\ne\n"})
    repo.git("switch", "-qc", "shop-7-cart")
    return repo


def only_failure(report):
    [failure] = report["checks"][0]["failures"]
    return failure


def pull_request(shop, tmp_path):
    """A depth-1 checkout of a test merge, and its event, as GitHub Actions gives them."""
    head, stale_base = shop.git("rev-parse", "HEAD", "main").split()
    shop.git("switch", "-q", "main")
    shop.commit("Add a heading", {"cart.txt": "heading\na\nb\nc\nd\ne\n"})
    shop.git("switch", "-qc", "merge")
    shop.git("merge", "-q", "--no-ff", "-m", "Test merge", head)
    shop.git("clone", "-q", "--depth=1", shop.path.as_uri(), str(tmp_path / "job"))
    pull = {
        "number": 31,
        "title": "Cart (SHOP-9)",
        "head": {"sha": head, "ref": "cart"},
        "base": {"sha": stale_base, "ref": "main"},
    }
    (tmp_path / "event.json").write_text(json.dumps({"pull_request": pull}))
    environ = {
        "GITHUB_ACTIONS": "true",
        "GITHUB_REPOSITORY": "acme/shop",
        "GITHUB_RUN_ID": "77",
        "GITHUB_EVENT_PATH": str(tmp_path / "event.json"),
        "GITHUB_OUTPUT": str(tmp_path / "outputs"),
    }
    return Repo(tmp_path / "job"), environ


def test_new_failure_is_traced_to_its_commit_and_tickets(shop):
    shop.commit("Add notes", {"notes.txt": "fine\n"})
    culprit = shop.commit("Round totals\n\nFor SHOP-42.", {"cart.txt": "a\nb\nTODO round\nd\ne\n"})
    shop.commit("More notes", {"notes.txt": "finer\n"})
    failure = only_failure(shop.report())
    assert (failure["file"], failure["line"], failure["verdict"]) == ("cart.txt", 3, "new")
    assert (failure["suspects"][0]["sha"], failure["suspects"][0]["tickets"]) == (culprit, ["SHOP-42", "SHOP-7"])


def test_suspect_names_the_change_that_merged_it(shop):
    base = shop.git("rev-parse", "HEAD")
    culprit = shop.commit("Round totals", {"cart.txt": "TODO round\n"})
    shop.git("switch", "-q", "main")
    shop.git("remote", "add", "origin", "https://example.com/acme/shop.git")
    shop.git("merge", "-q", "--no-ff", "-m", "Merge pull request #28 from acme/shop-7-cart", culprit)
    suspect = only_failure(shop.report("--base", base))["suspects"][0]
    assert (suspect["sha"], suspect["change"], suspect["tickets"]) == (culprit, "acme/shop#28", ["SHOP-7"])


def test_shallow_test_merge_is_compared_with_its_first_parent_and_placed_on_the_head(shop, tmp_path):
    culprit = shop.commit("Round totals", {"cart.txt": "a\nb\nc\nd\nTODO round\n"})
    job, environ = pull_request(shop, tmp_path)
    report = job.report(env=environ)
    failure = only_failure(report)
    assert (report["commit"], report["base"]) == (culprit, shop.git("rev-parse", "main"))
    assert (failure["verdict"], failure["line"], failure["headLine"]) == ("new", 6, 5)
    assert (failure["suspects"][0]["change"], failure["suspects"][0]["tickets"]) == ("acme/shop#31", ["SHOP-9"])
    assert {"ok=false", "new=1", "unknown=0"} <= set((tmp_path / "outputs").read_text().split())


def test_clone_that_cannot_be_deepened_gives_unknown(shop, tmp_path):
    shop.commit("Round totals", {"cart.txt": "a\nb\nc\nd\nTODO round\n"})
    job, environ = pull_request(shop, tmp_path)
    job.git("remote", "set-url", "origin", str(tmp_path / "gone"))
    prepared = job.whyred("prepare", env=environ)
    assert (prepared.returncode, "could not fetch" in prepared.stderr) == (0, True)
    failure = only_failure(job.report(env=environ))
    assert (failure["verdict"], failure["suspects"]) == ("unknown", [])
    assert "too shallow" in failure["evidence"]["reason"]


def test_working_tree_index_and_worktrees_are_left_as_they_were(shop):
    shop.write({"cart.txt": "TODO round\n", "staged.md": "x"})
    shop.git("add", "staged.md")

    def state():
        return (shop.path / ".git/index").read_bytes(), shop.git("worktree", "list"), sorted(shop.path.iterdir())

    before = state()
    failure = only_failure(shop.report(env={"GIT_INDEX_FILE": str(shop.path / ".git/index")}))
    assert (failure["verdict"], failure["suspects"][0]["sha"]) == ("new", None)
    assert state() == before


@pytest.mark.parametrize(("fail_on", "code"), [("any", 1), ("new", 1), ("never", 0)])
def test_fail_on_sets_the_exit_code_and_not_ok(shop, fail_on, code):
    shop.commit("Round totals", {"cart.txt": "TODO round\n"})
    done = shop.whyred("run", "--fail-on", fail_on, "--json")
    assert (done.returncode, json.loads(done.stdout)["ok"]) == (code, False)


@pytest.mark.parametrize(("with_git", "reason"), [(False, "no repository"), (True, "no commits")])
def test_without_history_the_verdict_is_unknown(tmp_path, with_git, reason):
    folder = Repo(tmp_path)
    folder.write({"dsh-checks.json": RECIPES, "lint.py": LINTER, "cart.txt": "TODO\n"})
    if with_git:
        folder.git("init", "-q")
    failure = only_failure(folder.report())
    assert (failure["verdict"], reason in failure["evidence"]["reason"]) == ("unknown", True)


@pytest.mark.parametrize(
    ("files", "args", "message"),
    [
        ({"dsh-checks.json": "{"}, [], "not valid JSON"),
        ({"dsh-checks.json": {"checks": {}}}, [], "no recipes"),
        ({"dsh-checks.json": None}, [], "dsh-checks.json"),
        ({}, ["lnit"], "The recipes are: lint"),
        ({}, ["--base", "nowhere"], "no such commit"),
        ({}, ["--base=--output=x"], "no such commit"),
    ],
)
def test_bad_input_gets_one_line_and_exit_code_2(shop, files, args, message):
    shop.write(files)
    done = shop.whyred("run", "--fail-on", "never", *args)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)
    assert message in done.stderr


def test_secrets_in_the_environment_reach_no_output(shop, tmp_path):
    shop.commit("Use hunter2-hunter2", {"cart.txt": "TODO hunter2-hunter2\n"})
    done = shop.whyred(
        "run", "--output", tmp_path / "report.json", env={"CI": "true", "DB_PASSWORD": "hunter2-hunter2"}
    )
    assert "TODO ***" in done.stdout
    assert "hunter2" not in done.stdout + done.stderr + (tmp_path / "report.json").read_text()


def test_json_holds_tool_output_but_no_command_to_the_runner(shop):
    shop.commit("Round totals", {"cart.txt": "TODO ##[error]\n"})
    printed = shop.whyred("run", "--json").stdout
    assert "##[" not in printed
    assert "##[error]" in only_failure(json.loads(printed))["message"]


def test_paths_skip_a_recipe_only_when_the_change_is_known_to_miss_them(repo):
    repo.commit("Start", {"dsh-checks.json": {"checks": {"docs": {"run": "exit 0", "paths": ["docs/**"]}}}})
    assert repo.report()["checks"][0]["status"] == "passed"
    repo.write({"cart.txt": "a"})
    assert repo.report()["checks"][0]["status"] == "skipped"
    assert repo.report("docs")["checks"][0]["status"] == "passed"


def test_green_run_loads_no_client_and_no_triage(shop):
    command = [sys.executable, "-X", "importtime", ROOT / "whyred.py", "run"]
    done = subprocess.run(command, cwd=shop.path, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "checks.runner" in loaded
    assert not loaded & {"github", "requests", "jinja2", "rich", "bot.executors"}
