"""Digests over the API."""

from datetime import UTC, datetime

import pytest

from bot import settings
from bot.store import digests
from tests.bot.store.shop import Shop, red
from tests.fakes.jira import FakeJira

CONFIG = """
owners = ["acme"]
people.ann.jira = "ann"
[digests.ann]
person = "ann"
[digests.payroll]
repositories = ["acme/payroll"]
"""


@pytest.fixture
def jira():
    with FakeJira() as jira:
        jira.add_issue("SHOP-42", "Secret rounding")
        yield jira


@pytest.fixture
def shop(tmp_path, jira, monkeypatch):
    for name, value in jira.bot_environment().items():
        monkeypatch.setenv(name, value)
    (config := tmp_path / "whyred.toml").write_text(CONFIG)
    with Shop(f"sqlite:///{tmp_path}/whyred.db", settings=settings.load(config)) as shop:
        for number, name in enumerate(["acme/shop", "acme/payroll"]):
            shop.save(number, red("total"), repository=name, started=datetime.now(UTC))
        yield shop


def test_with_none_configured_there_is_a_default(tmp_path):
    with Shop(f"sqlite:///{tmp_path}/whyred.db") as shop:
        assert [each["name"] for each in shop.get("digests")["digests"]] == ["default"]
        assert shop.get("digests/default")["sections"][0]["block"] == "red-branches"
        shop.get("digests/other", 404)


def test_token_sees_only_its_repositories_even_after_another_has_asked(shop):
    now, narrow = datetime.now(UTC), shop.token("read", "acme/shop")
    with shop.database.write() as c:
        digests.save_post(c, digests.Post("ann", "issue", "2026-03-02", now, "failed", now, now, error="payroll#7"))
    whole = shop.get("digests/ann")
    assert "acme/payroll" in str(whole["sections"])
    assert whole["deliveries"][0]["error"] == "payroll#7"
    for form in ("json", "text"):
        answer = str(shop.get("digests/ann", token=narrow, format=form))
        assert "acme/shop" in answer
        assert "failed" in answer
        assert "payroll" not in answer + str(shop.get("digests", token=narrow, format=form))
    shop.get("digests/payroll", 404, narrow)


def test_trackers_are_asked_only_for_their_scope_and_once_in_a_while(shop, jira):
    assert "jira" not in [section["provider"] for section in shop.get("digests/ann")["sections"]]
    assert not jira.requests
    trackers = shop.token("trackers")
    first = shop.get("digests/ann", token=trackers)
    assert "jira" in [section["provider"] for section in first["sections"]]
    assert jira.requests
    jira.requests.clear()
    assert shop.get("digests/Ann", token=trackers) == first
    assert not jira.requests
