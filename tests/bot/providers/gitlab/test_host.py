"""What is particular to GitLab. tests/bot/providers/test_hosts.py has what every forge must do."""

from datetime import date, timedelta

import pytest
from werkzeug.serving import make_ssl_devcert

from bot.errors import ProviderError
from bot.providers.gitlab import host as gitlab_host
from bot.providers.host import ForgedError
from checks import parsers
from checks.paths import Paths
from tests.bot.providers.test_hosts import AUDIENCE, JUNIT, connect, deliver, summary
from tests.fakes.gitlab import FakeGitLab, Token
from tests.fakes.jobs import FakeJob

SHOP = "acme/web/shop"
RED = {"test": "boom"}


@pytest.fixture
def host(gitlab):
    return connect(gitlab)


def statuses(host, run):
    return {job.name: job.status for job in host.jobs(host.run(SHOP, str(run.id)))}


def reports(host, ended, to):
    run = host.run(SHOP, str(ended.id))
    return [(job.name, file) for job, file in host.reports(run, host.jobs(run), to)]


@pytest.mark.parametrize("kind", ["merged_result", "merge_train"])
def test_merged_pipeline_reports_on_the_head_that_it_merged(gitlab, host, pull, shop, kind):
    ended = gitlab.finish_run(pull, RED, kind=kind)
    shop.commit("Later")
    gitlab.finish_run(pull, RED)
    run = host.run(SHOP, str(ended.id))
    assert (run.commit, run.tested_commit) == (shop.git("rev-parse", "cart^"), ended.pipeline["sha"])
    assert (run.base, run.change) == (shop.git("rev-parse", "main"), f"{SHOP}!31")


def test_squashed_train_reports_on_the_head(gitlab, host, pull, shop):
    squash = shop.git("commit-tree", "cart^{tree}", "-p", "main", "-m", "Squash")
    run = host.run(SHOP, str(gitlab.finish_run(pull, RED, kind="merge_train", sha=squash).id))
    assert (run.commit, run.tested_commit) == (shop.git("rev-parse", "cart"), squash)


@pytest.mark.parametrize("more", [{"source": "web"}, {"source": "trigger"}, {"source": "api"}, {"tag": True}])
def test_only_a_push_or_a_schedule_of_a_branch_is_evidence(gitlab, host, more):
    assert not host.run(SHOP, str(gitlab.finish_run("main", RED, **more).id)).own_code


def test_merged_change_is_not_reviewed(gitlab, host, pull):
    ended = gitlab.finish_run(pull, RED)
    gitlab.mark_merged(pull, ended.commit)
    assert host.run(SHOP, str(ended.id)).change is None


def test_branch_is_not_taken_for_a_forks_namesake(gitlab, host):
    gitlab.open_pull("cart", fork=True)
    assert host.run(SHOP, str(gitlab.finish_run("cart", RED).id)).change is None


@pytest.mark.parametrize("in_fork", [True, False])
def test_forks_pipeline_is_read_where_it_ran(gitlab, host, tmp_path, in_fork):
    ended = gitlab.finish_run(gitlab.open_pull("cart", fork=True), RED, in_fork=in_fork)
    event = deliver(host, *gitlab.webhook(ended)).event
    run = host.run(event.repository, event.run)
    assert (run.repository, run.change, run.fork, run.own_code) == (SHOP, f"{SHOP}!31", True, False)
    host.log(run, host.jobs(run)[0], tmp_path / "log")
    assert b"boom" in (tmp_path / "log").read_bytes()
    for claims in ({}, {"job_project_id": None}):  # before GitLab 18.4
        assert host.identify(gitlab.identity_token(ended, AUDIENCE, **claims), AUDIENCE) == run


def test_push_in_a_fork_is_never_the_targets_run(gitlab, host):
    gitlab.open_pull("cart", fork=True)
    ended = gitlab.finish_run("main", RED, project_id=gitlab.FORK_ID)
    assert host.identify(gitlab.identity_token(ended, AUDIENCE), AUDIENCE).repository == gitlab.FORK
    with pytest.raises(ProviderError, match="has no pipeline"):
        host.run(SHOP, str(ended.id))


@pytest.mark.parametrize("claims", [{"pipeline_id": None}, {"job_project_id": "999"}])
def test_identity_token_of_no_visible_pipeline_is_refused(gitlab, host, claims):
    with pytest.raises(ForgedError):
        host.identify(gitlab.identity_token(gitlab.finish_run("main", RED), AUDIENCE, **claims), AUDIENCE)


def test_job_that_may_fail_has_passed_and_a_stuck_one_is_not_excused(gitlab, host):
    ended = gitlab.finish_run("main", {"optional": "boom", "stuck": "", "deploy": None})
    optional, stuck, deploy = gitlab.jobs
    optional["allow_failure"], stuck["failure_reason"], deploy["status"] = True, "stuck_or_timeout_failure", "manual"
    assert statuses(host, ended) == {"optional": "passed", "stuck": "failed", "deploy": "skipped"}


def test_child_pipelines_are_part_of_their_parents_run(gitlab, host):
    parent = gitlab.finish_run("main", {"test": None})
    child = gitlab.finish_child(parent, "web", {"test": None})
    grandchild = gitlab.finish_child(child, "unit", RED)
    assert statuses(host, parent) == {"test": "passed", "web / test": "passed", "web / unit / test": "failed"}
    assert deliver(host, *gitlab.webhook(child)).event.run == str(parent.id)
    assert host.identify(gitlab.identity_token(grandchild, AUDIENCE), AUDIENCE) == host.run(SHOP, str(parent.id))
    grandchild.pipeline["status"] = "running"
    assert not host.run(SHOP, str(parent.id)).ended


def test_bridge_that_failed_with_no_failed_job_below_is_the_failure(gitlab, host):
    parent = gitlab.finish_run("main", {})
    gitlab.add_bridge(parent.pipeline, "invalid", None, status="failed")
    gitlab.finish_child(parent, "web", {"test": None})
    gitlab.bridges[-1]["status"] = "failed"
    assert statuses(host, parent) == {"invalid": "failed", "web": "failed", "web / test": "passed"}


def test_every_retry_in_a_child_or_of_its_bridge_is_a_later_attempt(gitlab, host):
    parent = gitlab.finish_run("main", {})
    child = gitlab.finish_child(parent, "web", RED)
    attempts = [host.run(SHOP, str(parent.id)).run.attempt]
    gitlab.finish_run("main", RED, rerun_of=child)
    attempts.append(host.run(SHOP, str(parent.id)).run.attempt)
    gitlab.finish_child(parent, "web", {"test": None})
    assert [*attempts, host.run(SHOP, str(parent.id)).run.attempt] == [1, 2, 3]


def test_trace_is_cut_at_the_limit_and_a_lost_one_is_missing(gitlab, host, tmp_path, monkeypatch):
    monkeypatch.setattr(gitlab_host, "MAX_LOG_BYTES", 100_000)
    run = host.run(SHOP, str(gitlab.finish_run("main", {"test": "x" * 300_000}).id))
    [job] = host.jobs(run)
    host.log(run, job, tmp_path / "log")
    assert (tmp_path / "log").read_bytes() == gitlab.jobs.pop()["trace"][:100_000]
    with pytest.raises(ProviderError, match="404"):
        host.log(run, job, tmp_path / "log")


@pytest.mark.parametrize("archive", [None, b"not a zip file"])
def test_report_that_is_not_in_the_archive_comes_from_the_pipeline(gitlab, host, tmp_path, archive):
    failure = (
        "<failure>&gt;   assert total() == 10\nE   assert 9 == 10\n\ntests/test_cart.py:3: AssertionError</failure>"
    )
    cases = f'<testcase classname="tests.test_cart" name="test_total">{failure}</testcase><testcase name="test_ok"/>'
    ended = gitlab.finish_run("main", {"test": FakeJob(reports={"junit.xml": f"<testsuite>{cases}</testsuite>"})})
    gitlab.jobs[0]["archive"] = archive
    [(_, file)] = reports(host, ended, tmp_path)
    check = parsers.examine([file], Paths(str(tmp_path)), redact=str)[0]
    assert [(each.test, each.message) for each in check.failures] == [
        ("tests/test_cart.py::test_total", "assert 9 == 10")
    ]
    assert check.summary.tests_passed == 1


def test_suite_that_gitlab_joined_or_could_not_read_is_left_out(gitlab, host, tmp_path):
    texts = {"test 1/2": JUNIT, "test 2/2": JUNIT, "cut": JUNIT[:30], "whole": JUNIT}
    ended = gitlab.finish_run("main", {name: FakeJob(reports={"junit.xml": text}) for name, text in texts.items()})
    for job in gitlab.jobs:
        job["archive"] = None
    assert [name for name, _ in reports(host, ended, tmp_path)] == ["whole"]


@pytest.mark.parametrize(("login", "level", "counts"), [("ci_bot", 20, True), ("guest", 10, False)])
def test_step_summary_may_come_from_another_member(gitlab, host, pull, login, level, counts):
    gitlab.members[login] = level
    gitlab.add_comment(pull, summary("whyred"), "project_7_bot_of_a_stranger")
    gitlab.add_comment(pull, summary("whyred"), login)
    assert host.has_step_summary(SHOP, f"{SHOP}!31") == counts


@pytest.mark.parametrize(
    ("token", "fix"),
    [
        (Token("maintainer", writes=False), "`api` scope"),
        (Token("maintainer", expires_at=str(date.today() + timedelta(days=2))), "Rotate it"),
        (Token("project_42_reader"), "Developer"),
    ],
)
def test_diagnosis_names_the_fix(gitlab, token, fix):
    gitlab.tokens["odd"] = token
    [fault] = [each.text for each in connect(gitlab, token="odd").diagnose() if not each.ok]
    assert fix in fault


def test_private_authority_is_trusted_for_the_api_and_the_keys(shop, tmp_path):
    tls = make_ssl_devcert(str(tmp_path / "ca"), host="localhost")
    with FakeGitLab(shop.path, tls=tls) as gitlab:
        assert "WHYRED_GITLAB_CA_BUNDLE" in next(connect(gitlab).diagnose()).text
        token = gitlab.identity_token(gitlab.finish_run("main", RED), AUDIENCE)
        assert connect(gitlab, ca_bundle=tls[0]).identify(token, AUDIENCE).branch == "main"
