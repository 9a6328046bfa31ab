import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from werkzeug import Request
from werkzeug.serving import make_server, make_ssl_devcert

from bot.errors import ProviderError
from bot.git.fetch import fetch
from bot.git.repository import Repository
from bot.providers.host import ForgedError
from bot.review.writes import SummaryWrite
from tests.conftest import Repo
from tests.fakes.jobs import FakeJob

BOT = "https://whyred.example.com"
SUMMARY = "<!-- whyred:summary 0123abcd red 4567 1.1 -->\nRed"


@pytest.mark.parametrize("app", [False, True], ids=["token", "App"])
@pytest.mark.parametrize("root", ["", "/api/v3"], ids=["github.com", "Enterprise Server"])
def test_a_webhook_leads_to_the_log_the_reports_the_code_and_a_comment(github, connected, tmp_path, app, root):
    host, pull = connected(app, url=github.url + root), github.pulls[31]
    ended = github.finish_run(pull, {"lint": None, "test": FakeJob("assert 9 == 10", {"junit.xml": "<testsuite/>"})})
    headers, body = github.webhook(ended)
    event = host.webhook({name.lower(): value for name, value in headers.items()}, body).event
    run = host.run(event.repository, event.run)
    assert (run.name, run.commit, run.change, run.ended) == ("CI", ended.commit, "acme/shop#31", True)

    lint, test = host.jobs(run)
    assert (lint.status, test.status) == ("passed", "failed")
    host.log(run, test, tmp_path / "log")
    assert b"Z assert 9 == 10\n" in (tmp_path / "log").read_bytes()
    assert [(job, file.read_text()) for job, file in host.reports(run, [lint, test], tmp_path)] == [
        (test, "<testsuite/>")
    ]

    Repo(tmp_path).git("init", "-q", "clone")
    clone = Repo(tmp_path / "clone")
    clone.git("remote", "add", "origin", run.clone_url)
    fetch(Repository(clone.path), [run.commit], None, host.login(run.repository))
    assert clone.git("show", f"{run.commit}:cart.py") == "total = 9"

    github.add_comment(pull, SUMMARY, "github-actions[bot]")
    host.forge(run.repository, run.change).write(SummaryWrite(SUMMARY))
    assert [each.id for each in host.forge(run.repository, run.change).comments()] == [str(pull.comments[1]["id"])]


@pytest.mark.parametrize(
    ("login", "body", "posted"),
    [
        ("github-actions[bot]", SUMMARY, True),
        ("github-actions[bot]", f"Quoting {SUMMARY}", False),
        ("contributor", SUMMARY, False),
        ("whyred-bot", SUMMARY, False),
    ],
)
def test_only_a_summary_by_actions_is_the_steps(github, host, login, body, posted):
    github.add_comment(github.pulls[31], body, login)
    assert host.has_step_summary("acme/shop", "acme/shop#31") is posted


def test_threads_each_get_their_own_answer(github, host):
    ids = [github.finish_run("main", {}).id for _ in range(8)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda id: host.run("acme/shop", id).run.id, ids)) == ids


def test_an_identity_token_gives_githubs_record_and_not_its_own_claims(github, host):
    ended = github.finish_run(github.pulls[31], {})
    token = github.identity_token(ended, BOT, event_name="push", sub="repo:acme/vault:ref:refs/heads/main")
    run = host.identify(token, BOT)
    assert (run.repository, run.commit, run.change, run.own_code) == ("acme/shop", ended.commit, "acme/shop#31", False)


def test_an_identity_token_tells_two_pull_requests_of_one_branch_apart(github, host, repo):
    repo.git("branch", "release", "main")
    ended = github.finish_run(github.open_pull("cart", "release"), {})
    assert host.identify(github.identity_token(ended, BOT), BOT).change == "acme/shop#32"


def test_a_tag_named_like_a_branch_is_no_evidence(github, host):
    ended = github.finish_run("main", {})
    assert host.identify(github.identity_token(ended, BOT), BOT).own_code
    assert not host.identify(github.identity_token(ended, BOT, ref="refs/tags/main"), BOT).own_code


@pytest.mark.parametrize(
    ("claims", "said"),
    [
        ({"repository_id": "1"}, "another repository"),
        ({"repository": "acme/.."}, "names no repository"),
        ({"run_id": None}, "names no repository and run"),
        ({"run_attempt": "2"}, "latest attempt"),
    ],
)
def test_an_identity_token_that_github_does_not_bear_out_is_refused(github, host, claims, said):
    with pytest.raises(ForgedError, match=said):
        host.identify(github.identity_token(github.finish_run("main", {}), BOT, **claims), BOT)


@pytest.mark.parametrize("claims", [{"repository": "other/shop"}, {"run_id": "5"}])
def test_an_identity_token_for_a_run_that_the_bot_cannot_see_gives_no_run(github, host, claims):
    with pytest.raises(ProviderError) as failure:
        host.identify(github.identity_token(github.finish_run("main", {}), BOT, **claims), BOT)
    assert failure.value.cause == "missing"


def test_a_private_ca_is_trusted_only_when_it_is_named(github, connected, tmp_path):
    certificate, key = make_ssl_devcert(str(tmp_path / "ca"), host="localhost")
    server = make_server("127.0.0.1", 0, Request.application(github._serve), True, ssl_context=(certificate, key))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    url = f"https://localhost:{server.server_port}"
    settings = {"url": url, "issuer": f"{url}/_services/token"}
    try:
        assert {each.ok for each in connected(app=True, ca_bundle=certificate, **settings).diagnose()} == {True}
        api, issuer = [each.text for each in connected(**settings).diagnose() if not each.ok]
    finally:
        server.shutdown()
    assert "WHYRED_GITHUB_CA_BUNDLE" in api
    assert "SSLError" in issuer


def test_an_outage_does_not_make_an_identity_token_forged(github, host):
    github.fail("GET", "/actions/runs/", 502)
    with pytest.raises(ProviderError):
        host.identify(github.identity_token(github.finish_run("main", {}), BOT), BOT)


@pytest.mark.parametrize("app", [False, True])
def test_a_sound_connection_has_no_faults(connected, app):
    assert {each.ok for each in connected(app).diagnose()} == {True}


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"token": "revoked"}, "Check WHYRED_GITHUB_TOKEN"),
        ({"token": None}, "WHYRED_GITHUB_TOKEN is not set"),
        ({"webhook_secret": ""}, "Set WHYRED_GITHUB_WEBHOOK_SECRET"),
        ({"app": True, "app_id": 100}, "Check WHYRED_GITHUB_APP_ID"),
    ],
)
def test_a_wrong_setting_is_named(connected, settings, said):
    (fault,) = [each.text for each in connected(**settings).diagnose() if not each.ok]
    assert said in fault


def test_all_that_an_app_lacks_is_listed(github, connected):
    github.app["permissions"]["pull_requests"], github.app["events"], github.installed = "read", [], False
    permission, *events, installation = [each.text for each in connected(app=True).diagnose() if not each.ok]
    assert "`pull_requests: write`" in permission
    comments = ["issue_comment", "pull_request_review_comment"]
    assert [event.split("`")[1] for event in events] == ["workflow_run", "push", "pull_request", *comments]
    assert "not installed" in installation
