"""The digest mode, under the real act and the real gitlab-ci-local."""

from datetime import UTC, datetime

from tests.conftest import ROOT
from tests.e2e.act import Act
from tests.e2e.gitlab_ci_local import GitLabCi
from tests.e2e.test_gitlab_component import COMPONENT, component
from tests.fakes.git_host import GitHost
from tests.fakes.github import FakeGitHub
from tests.fakes.gitlab import FakeGitLab
from tests.fakes.slack import FakeSlack


def test_action_posts_a_red_branch_on_its_schedule(repo, source, tmp_path):
    repo.commit("Round totals (SHOP-42)")
    with FakeGitHub(repo.path) as github, FakeSlack() as slack, GitHost(repo.path, github.TOKEN) as host:
        github.finish_run("main", {"test": "failed"})
        issue = github.add_issue("Digests", number=7)
        act = Act(repo, github, host, source.path, tmp_path / "runner")

        job = act.schedule("17 7 * * *", {"mode": "digest", "slack": slack.webhook, "issue": "acme/shop#7"})

    assert job.passed, job.log
    [message], [comment] = slack.shown, issue.comments
    for shown in (message, comment["body"], job.log):  # act prints the job summary
        assert "Red branches" in shown
        assert "07:17" in shown
    assert not list(act.cache.iterdir())


def test_component_runs_one_job_that_posts(repo, source, tmp_path):
    inputs = {"source": str(source.path), "version": "main", "mode": "digest", "cron": "17 7 * * *"}
    pipeline = component(inputs | {"issue": "acme/shop#7", "time-zone": "europe/berlin"})
    repo.commit("Round totals", {COMPONENT: (ROOT / COMPONENT).read_text(), ".gitlab-ci.yml": pipeline})
    with FakeGitLab(repo.path) as gitlab:
        gitlab.finish_run("main", {"test": "failed"})
        issue = gitlab.add_issue("Digests", number=7)
        variables = {"CI_PIPELINE_CREATED_AT": datetime.now(UTC).isoformat(), "CI_PROJECT_VISIBILITY": "private"}

        ran = GitLabCi(repo, gitlab, tmp_path / "runner").run(source="schedule", variables=variables)

    assert (ran.passed, ran.jobs) == (True, ["whyred-digest"]), ran.log
    [comment] = issue.comments
    for shown in (comment["body"], ran.log):
        assert "Red branches" in shown
        assert "07:17" in shown
