import json

import pytest

from tests.fakes.gitlab import FakeGitLab

RECIPES = {"checks": {"test": {"run": "git show HEAD:result.xml && exit 1", "format": "junit"}}}
RESULT = '<testsuite tests="1" failures="1"><testcase name="total"><failure message="9 != 10"/></testcase></testsuite>'


@pytest.fixture
def gitlab(repo):
    repo.commit("Start", {"dsh-checks.json": RECIPES, "result.xml": RESULT})
    repo.git("branch", "cart")
    with FakeGitLab(repo.path) as gitlab:
        yield gitlab


def open_change(repo, gitlab):
    repo.git("switch", "-q", "cart")
    repo.commit("Edit", {"other.py": "x = 1\n"})
    return gitlab.ci_environment(gitlab.open_pull("cart"))


def test_target_branchs_artifact_becomes_evidence_once(repo, gitlab, tmp_path):
    pipeline = gitlab.add_pipeline(status="failed")
    elsewhere = {"WHYRED_DATA_DIR": str(tmp_path / "another-runner")}
    on_main = repo.report(env=gitlab.ci_environment(pipeline_id=pipeline["id"]) | elsewhere)
    gitlab.add_job(pipeline, "whyred", {"whyred-reports/whyred.json": on_main})
    environ = open_change(repo, gitlab)
    for _ in range(2):
        assert "found 1 report of main at" in repo.whyred("prepare", env=environ).stderr
    [kept] = (repo.path / ".git/whyred/history").iterdir()
    assert json.loads(kept.read_bytes()) == on_main
    [failure] = repo.report(env=environ)["checks"][0]["failures"]
    assert (failure["verdict"], failure["evidence"]["url"]) == ("preexisting", on_main["run"]["url"])


def test_forge_that_refuses_costs_only_the_evidence(repo, gitlab):
    gitlab.fail("GET", "/pipelines", 403, "403 Forbidden")
    done = repo.whyred("prepare", env=open_change(repo, gitlab))
    assert done.returncode == 0
    assert "could not fetch the report of main" in done.stderr
