"""From a push to the head that the bot runs, and to what the commit then shows."""

import json
from dataclasses import replace

import pytest

from bot.providers.host import Pushed, Standing
from checks.report import Run
from tests.bot.providers.test_hosts import connect, deliver
from tests.fakes.github import FakeGitHub
from tests.fakes.github_app import pem
from tests.fakes.gitlab import FakeGitLab

BRANCH = "fix/né#1"
on_github = pytest.mark.parametrize("fake", [FakeGitHub], indirect=True)
on_gitlab = pytest.mark.parametrize("fake", [FakeGitLab], indirect=True)


@pytest.fixture(params=[FakeGitHub, FakeGitLab])
def fake(request, repo):
    repo.commit("Start")
    repo.git("switch", "-qc", BRANCH)
    repo.commit("Round totals", {"cart.py": "total = 9\n"})
    with request.param(repo.path) as fake:
        yield fake


@pytest.fixture
def host(fake):
    app = {"token": None, "app_id": "99", "private_key": pem()}
    return connect(fake, **app if fake.NAME == "github" else {"status": True})


def head(fake, host, on):
    return replace(host.head(deliver(host, *fake.push(on)).event), run=Run(id="7"))


def test_branch_gives_its_head_until_it_is_gone(fake, host, repo):
    run = head(fake, host, BRANCH)
    assert (run.commit, run.branch, run.change, run.own_code) == (repo.git("rev-parse", "HEAD"), BRANCH, None, True)
    repo.git("tag", "gone")
    assert host.head(Pushed(repository="acme/shop", branch="gone")) is None


def test_change_and_its_branch_give_one_run_until_it_is_closed(fake, host, repo):
    pull, base = fake.open_pull(BRANCH), repo.git("rev-parse", "main")
    repo.git("switch", "-q", "main")
    repo.commit("Move on", {"tax.py": ""})
    run = head(fake, host, pull)
    assert (run.change[-2:], run.base, run.base_branch, run.fork, run.own_code) == ("31", base, "main", False, False)
    pull.preparing = 1
    assert replace(head(fake, host, BRANCH), started=run.started) == run
    fake.mark_merged(pull, run.commit)
    assert host.head(deliver(host, *fake.push(pull)).event) is None


@pytest.mark.parametrize("deleted", [False, True])
def test_fork_is_told_apart_from_a_branch_of_the_same_name(fake, host, deleted):
    pull, describe = fake.open_pull(BRANCH, fork="someone/shop"), fake._describe
    if deleted:
        gone = {"source_project_id": None, "head": describe(pull).get("head", {}) | {"repo": None, "label": ""}}
        fake._describe = lambda pull: describe(pull) | gone
    run = head(fake, host, pull)
    assert (run.fork, run.own_code, head(fake, host, BRANCH).change) == (True, False, None)


@pytest.mark.parametrize(
    ("fake", "event", "payload", "work"),
    [
        (FakeGitHub, "push", {"ref": "refs/tags/v1"}, False),
        (FakeGitHub, "push", {"ref": "refs/heads/old", "deleted": True}, False),
        (FakeGitHub, "pull_request", {"action": "reopened"}, True),
        (FakeGitHub, "pull_request", {"action": "closed"}, False),
        (FakeGitHub, "pull_request", {"action": "edited", "changes": {"title": {}}}, False),
        (FakeGitHub, "pull_request", {"action": "edited", "changes": {"base": {}}}, True),
        (FakeGitHub, "check_suite", {"action": "requested"}, False),
        (FakeGitLab, "Push Hook", {"ref": "refs/tags/v1", "after": "a" * 40}, False),
        (FakeGitLab, "Push Hook", {"ref": "refs/heads/old", "after": "0" * 40}, False),
        (FakeGitLab, "Merge Request Hook", {"action": "reopen"}, True),
        (FakeGitLab, "Merge Request Hook", {"action": "update"}, False),
        (FakeGitLab, "Merge Request Hook", {"action": "update", "changes": {"target_branch": {}}}, True),
    ],
)
def test_only_what_may_bring_new_code_is_work(fake, event, payload, work):
    fake = fake(None)
    fake.url = fake.api_url = "http://127.0.0.1"
    about = {"repository": {"full_name": "acme/shop"}, "project": {"path_with_namespace": "acme/shop"}}
    body = json.dumps(payload | about | {"number": 3, "object_attributes": payload | {"iid": 3}}).encode()
    sent = fake.signed(event, body) if fake.NAME == "github" else (fake.signed(body, event), body)
    assert deliver(connect(fake), *sent).event == (Pushed(repository="acme/shop", number=3) if work else None)


@on_github
def test_each_run_has_one_check_run_that_fits_and_only_a_pass_satisfies(fake, host):
    run = head(fake, host, "main")
    for state in ("running", "running", "passed", "passed"):
        host.show(run, Standing(state, "Title", "é\n" * 40_000))
    for state in ("failed", "skipped", "cancelled"):
        host.show(replace(run, run=Run(id=state)), Standing(state, "Title"))
    assert [each["conclusion"] for each in fake.check_runs] == ["success", "failure", "action_required", "cancelled"]
    assert fake.shown(run.commit)[0].summary.startswith("é\né")


@on_github
def test_rerun_buttons_name_the_branch_or_change_of_our_own_check_only(fake, host):
    for on, named in (("main", {"branch": "main"}), (fake.open_pull(BRANCH), {"number": 31})):
        host.show(run := head(fake, host, on), Standing("failed", "1 failure"))
        assert deliver(host, *fake.press_rerun(run.commit)).event == Pushed(repository="acme/shop", again=True, **named)
    suite = deliver(host, *fake.press_rerun(run.commit, suite=True)).event
    assert (suite.again, host.head(suite).change) == (True, "acme/shop#31")
    connect(fake, token=fake.APP_TOKEN).show(replace(run, run=Run(id="8")), Standing("failed", "Another App's"))
    assert [deliver(host, *fake.press_rerun(run.commit, suite=each)).event for each in (False, True)] == [None, None]


@on_github
def test_personal_token_costs_only_the_check_run(fake, caplog):
    host = connect(fake)
    host.show(head(fake, host, "main"), Standing("passed", "Passed"))
    assert not fake.check_runs
    assert "gets no check run" in caplog.text


@on_gitlab
def test_status_needs_the_setting_and_a_pipeline_with_jobs_of_its_own(fake, host):
    run, passed = head(fake, host, "main"), Standing("passed", "x" * 300)
    host.show(run, passed)
    for pipeline in ({"source": "external"}, {"status": "skipped"}, {"status": "failed"}):
        fake.add_pipeline("main", **pipeline)
        host.show(run, passed)
    real = fake.finish_run("main", {"test": "boom"})
    connect(fake).show(run, passed)
    for state in ("running", "cancelled", "skipped"):
        host.show(run, Standing(state, "Title"))
    assert not fake.writes
    fake.add_pipeline("main", source="external")
    host.show(run, passed)
    assert fake.shown(run.commit) == [("passed", "x" * 255, "")]
    assert (fake.statuses[0]["pipeline_id"], real.pipeline["status"]) == (real.id, "failed")
