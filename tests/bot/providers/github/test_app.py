from datetime import UTC, datetime, timedelta

import pytest

from bot.errors import ProviderError
from checks.errors import InputError
from tests.fakes.github_app import pem

AN_HOUR_AGO = datetime.now(UTC) - timedelta(hours=1)


@pytest.fixture
def app(connected):
    return connected(app=True)


def test_a_token_is_for_one_repository_and_is_kept(github, app):
    assert app.login("acme/shop") == app.login("acme/shop")
    assert [seen.body for seen in github.requests if seen.method == "POST"] == [{"repositories": ["shop"]}]


def test_a_token_is_renewed_before_it_expires(github, app):
    github.token_life = 300
    assert app.login("acme/shop") != app.login("acme/shop")


def test_a_revoked_token_is_not_used_again(github, app):
    ended = github.finish_run("main", {})
    del github.tokens[app.login("acme/shop").token]
    with pytest.raises(ProviderError, match="Bad credentials"):
        app.run("acme/shop", ended.id)
    assert app.run("acme/shop", ended.id).commit == ended.commit


def test_a_repository_without_the_app_is_named(app):
    with pytest.raises(ProviderError, match="not installed on acme/vault"):
        app.run("acme/vault", "1")


@pytest.mark.parametrize(
    "saved", [lambda key: "\ufeff" + key.replace("\n", "\r\n"), lambda key: key.replace("\n", "\\n")]
)
def test_a_key_is_read_as_people_save_it(connected, tmp_path, saved):
    (file := tmp_path / "app.pem").write_bytes(saved(pem()).encode())
    assert connected(app=True, private_key=None, private_key_file=file).login("acme/shop").token.startswith("ghs_")


def test_what_is_no_key_is_refused_at_the_start(connected):
    with pytest.raises(InputError, match="WHYRED_GITHUB_PRIVATE_KEY is not a GitHub App's private key"):
        connected(app=True, private_key="a client secret")


def test_each_ended_run_that_never_arrived_is_asked_for_once(github, app):
    ended = github.finish_run("main", {})
    for _ in range(250):
        github.delivered(github.webhook(ended), 0, ago=7200)
    lost, recovered = github.webhook(ended), github.webhook(ended)
    github.delivered(lost, 0)
    wanted = [github.delivered(lost, 502), github.delivered(github.webhook(ended), 503)]
    github.delivered(recovered, 503)
    github.delivered(recovered, 202)
    github.delivered(github.webhook(ended, action="requested"), 0)
    for _ in range(100):
        github.delivered(github.webhook(ended), 202)
    assert app.ask_for_missed(AN_HOUR_AGO) == 2
    assert [seen.path for seen in github.writes] == [f"/app/hook/deliveries/{each['id']}/attempts" for each in wanted]
    assert len(github.requests) - len(github.writes) == 2  # of four pages


def test_a_token_cannot_ask_for_what_was_missed(github, host):
    assert (host.ask_for_missed(AN_HOUR_AGO), github.requests) == (0, [])
