import subprocess
import sys

import pytest

from bot.providers import current_job
from tests.conftest import ROOT, Repo


@pytest.mark.parametrize("kind", ["detached", "merged_result", "merge_train"])
@pytest.mark.parametrize("fork", [False, True])
def test_report_names_the_head_and_target_whatever_was_checked_out(shop, gitlab, pull, kind, fork):
    head = shop.commit("Check", {"dsh-checks.json": {"checks": {"test": {"run": "git --version"}}}})
    start = shop.git("rev-parse", "main")
    shop.git("switch", "-q", "main")
    tip = shop.commit("Move on", {"other.py": "x\n"})
    environ = gitlab.ci_environment(pull, kind, fork=fork)
    shop.git("switch", "-q", "--detach", environ["CI_COMMIT_SHA"])
    report = shop.report(env=environ)
    assert (report["repository"], report["change"], report["branch"]) == ("acme/web/shop", "acme/web/shop!31", "cart")
    assert (report["commit"], report["testedCommit"]) == (head, environ["CI_COMMIT_SHA"])
    assert (report["base"], report["baseBranch"]) == (start if kind == "detached" else tip, "main")
    assert not current_job(environ).own_code
    assert not gitlab.requests


@pytest.mark.parametrize("depth", [[], ["--depth=1"]], ids=["whole", "shallow"])
@pytest.mark.parametrize("squash", [False, True])
def test_a_rebased_or_squashed_train_is_still_of_the_head(shop, gitlab, pull, tmp_path, squash, depth):
    shop.commit("Check", {"dsh-checks.json": {"checks": {"test": {"run": "git --version"}}}})
    head = shop.commit("More", {"more.py": "x\n"})
    shop.git("switch", "-q", "main")
    tip = shop.commit("Move on", {"other.py": "x\n"})
    environ = gitlab.ci_environment(pull, "merge_train")
    shop.git("switch", "-qc", "train")
    shop.git(*(("merge", "--squash", head) if squash else ("cherry-pick", f"main..{head}")))
    environ["CI_COMMIT_SHA"] = tested = shop.commit("Train") if squash else shop.git("rev-parse", "HEAD")
    job = Repo(tmp_path / "job")
    shop.git("clone", "-q", "--single-branch", *depth, shop.path.as_uri(), str(job.path))
    job.whyred("prepare", env=environ)
    report = job.report(env=environ)
    assert (report["commit"], report["testedCommit"], report["base"]) == (head, tested, tip)
    assert job.git("cat-file", "-t", head) == "commit"


@pytest.mark.parametrize(("source", "own"), [("push", True), ("schedule", True), ("web", False), ("trigger", False)])
def test_only_a_push_or_schedule_is_evidence(gitlab, source, own):
    assert current_job(gitlab.ci_environment(source=source)).own_code is own


def test_tag_named_as_a_branch_is_no_evidence(gitlab):
    job = current_job(gitlab.ci_environment() | {"CI_COMMIT_BRANCH": "", "CI_COMMIT_TAG": "main"})
    assert (job.own_code, job.branch) == (False, None)


def test_push_before_is_the_base_only_on_the_default_branch(shop, gitlab):
    environ = gitlab.ci_environment(branch="cart")
    assert current_job(environ).base is None
    assert current_job(environ | {"CI_DEFAULT_BRANCH": "cart"}).base == shop.git("rev-parse", "main")


def test_git_logs_in_with_the_job_token(gitlab):
    login = current_job(gitlab.ci_environment()).login
    assert (login.server, login.user, login.token) == (gitlab.url, "gitlab-ci-token", gitlab.JOB_TOKEN)


def test_run_loads_no_client():
    code = "import sys, bot.cli.run; print({'gitlab', 'requests'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).strip() == "set()"
