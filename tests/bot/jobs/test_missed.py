from datetime import UTC, datetime, timedelta

import pytest

from bot import settings
from bot.jobs.missed import keep_asking
from bot.service import open_service
from tests.fakes.github import FakeGitHub


@pytest.mark.parametrize(("status", "asked"), [(502, True), (401, False)])
def test_asking_for_missed_webhooks_outlasts_an_outage_but_not_a_refusal(repo, tmp_path, monkeypatch, status, asked):
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    repo.commit("Start")
    with FakeGitHub(repo.path) as github:
        variables = github.bot_environment(app=True) | {"WHYRED_DATA_DIR": tmp_path, "WHYRED_OWNERS": "acme"}
        for name, value in variables.items():
            monkeypatch.setenv(name, str(value))
        lost = github.delivered(github.webhook(github.finish_run("main", {})), 0)
        github.fail("GET", "/app/hook/deliveries", status, times=15)
        keep_asking("github", open_service(settings.load(None)).hosts["github"], datetime.now(UTC) - timedelta(hours=1))
        assert [seen.path for seen in github.writes] == [f"/app/hook/deliveries/{lost['id']}/attempts"] * asked
