import pytest

from tests.fakes.gitlab import FakeGitLab


@pytest.fixture
def publish(shop, gitlab, pull):
    def publish(token=FakeGitLab.TOKEN, **failure):
        failure = {"id": "f1", "file": "cart.py", "line": 10, "message": "Unused name", "verdict": "new"} | failure
        checks = [{"name": "lint", "status": "failed", "failures": [failure]}]
        shop.write({"report.json": {"ok": False, "commit": shop.git("rev-parse", "cart"), "checks": checks}})
        done = shop.whyred("publish", "report.json", env=gitlab.ci_environment(pull, token=token))
        assert done.returncode == 0, done.stderr
        return done.stdout

    return publish


def test_fix_becomes_a_suggestion_and_a_repeat_writes_nothing(gitlab, pull, publish):
    for _ in range(2):
        publish(fix={"line": 10, "endLine": 11, "text": "three\n"}, message="Unused\n/close")
    [finding] = pull.review_comments
    assert finding["line"] == 11
    assert "```suggestion:-1+0\nthree\n```" in finding["body"]
    assert (len(pull.comments), len(gitlab.writes)) == (1, 2)


def test_job_token_gives_the_summary_in_the_log_and_names_the_token_that_gives_more(gitlab, publish):
    log = publish(token=None)
    assert "Unused name" in log
    assert "CI_JOB_TOKEN cannot post" in log
    assert "`api` scope" in log
    assert not gitlab.writes
