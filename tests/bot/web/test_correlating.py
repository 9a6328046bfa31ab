"""Correlation over the API, on stored Reports and a fake Jira."""

import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
from sqlalchemy import event

from bot import settings
from bot.store.failing import StoredReports
from checks.report import Suspect
from tests.bot.store.shop import Shop, red, sha
from tests.fakes.jira import FakeJira

LONG = "\n".join(f"line {number} {'x' * 70}" for number in range(300))


@pytest.fixture
def jira():
    with FakeJira() as jira:
        jira.add_issue("SHOP-42", "Secret rounding", LONG)
        yield jira


@pytest.fixture
def shop(tmp_path, jira, monkeypatch):
    for name, value in (jira.bot_environment() | {"WHYRED_OWNERS": "acme"}).items():
        monkeypatch.setenv(name, value)
    with Shop(f"sqlite:///{tmp_path}/whyred.db", settings=settings.load(None)) as shop:
        suspect = Suspect(sha=sha(9), subject="Round", confidence="likely", reason="changed total()")
        test = "tests/test_cart.py::Cart::test_total[1.5]"
        shop.save(1, red("f3a9", test=test, file="tests/test_cart.py", line=12, suspects=[suspect]))
        shop.save(2, red("other"))
        yield shop


@pytest.mark.parametrize(
    "ref", ["f3a9", "test_total", "Cart::test_total[1.5]", "test_cart.py:12", "./tests/test_cart.py:12"]
)
def test_stored_failure_leads_to_its_suspect(shop, ref):
    chain = shop.get("correlate", token=shop.token("read", "acme/shop"), ref=ref, repository=None)
    assert [hop["id"] for hop in chain["hops"]] == ["whyred:acme/shop/f3a9"]
    assert [(stop["label"], stop["cause"]) for stop in chain["breaks"]] == [(sha(9)[:7], "missing")]


def test_failures_are_found_through_indexes(shop):
    reports, asked = StoredReports(shop.database), []
    shop.save(1, red("forged"), source="outside")
    event.listen(shop.database.engine, "before_cursor_execute", lambda *call: asked.append(call[2:4]))
    assert len(list(reports.failing("ACME/shop", "test_cart.py:12"))) == 1
    assert [each.checks[0].failures[0].id for each in reports.of_commit("acme/shop", sha(1))] == ["f3a9"]
    with shop.database.read() as c:
        plans = [row[-1] for sql, values in asked[:] for row in c.exec_driver_sql(f"EXPLAIN QUERY PLAN {sql}", values)]
    for index in ("failures_by_id", "by_test_name", "by_file_name", "runs_by_commit", "runs_by_tested_commit"):
        assert any(index in plan for plan in plans), plans


def test_token_is_told_nothing_of_other_repositories(shop):
    token = shop.token("trackers", "acme/blog")
    for route in ("correlate", "show", "search"):
        assert "does not cover" in shop.get(route, 404, token, ref="f3a9", q="total")["error"]
        shop.get(route, 404, repository="elsewhere/shop", ref="f3a9", q="total")
        shop.get(route, 403, shop.token("upload"), ref="f3a9", q="total")
    assert "The forms are" in shop.get("correlate", 400, token, ref="f3a9", repository=None)["error"]


@pytest.mark.parametrize("format", ["json", "text"])
@pytest.mark.parametrize("route", ["correlate", "show", "search"])
def test_tracker_answers_only_with_the_trackers_scope(shop, jira, route, format):
    query = {"ref": "SHOP-42", "q": "rounding", "format": format}
    assert "Secret" not in str(shop.get(route, **query))
    assert not jira.requests
    assert "Secret rounding" in str(shop.get(route, token=shop.token("trackers"), **query))
    assert "Secret" not in str(shop.get(route, **query))


def test_long_text_is_paged_and_none_is_lost(shop):
    query, cursor, whole = {"token": shop.token("trackers"), "ref": "SHOP-42"}, "0", ""
    while cursor:
        page, text = (shop.get("show", cursor=cursor, format=format, **query) for format in ("json", "text"))
        whole, cursor = whole + page["text"], page["next"]
        assert len(text) <= 8_000
        assert (f"cursor={cursor}." in text) == bool(cursor)
    assert len(whole) == page["total"]
    assert all(line in whole for line in LONG.splitlines())


def test_slow_walk_holds_no_connection_and_one_too_many_is_turned_away(tmp_path, shop, jira, monkeypatch):
    monkeypatch.setattr("bot.web.turns.AT_ONCE", 1)
    asked, answer = Event(), Event()
    jira.before("GET", "/issue/", lambda: (asked.set(), answer.wait(10)))
    with Shop(f"sqlite:///{tmp_path}/whyred.db", settings=settings.load(None)) as bot, ThreadPoolExecutor() as pool:
        slow = pool.submit(bot.get, "show", token=bot.token("trackers"), ref="SHOP-42")
        assert asked.wait(10)
        # The words are also looked up as a failure's name, beside the question to Jira. That look-up ends by itself.
        deadline = time.monotonic() + 5
        while bot.database.engine.pool.checkedout():
            assert time.monotonic() < deadline, "a connection is held while Jira is waited for"
            time.sleep(0.01)
        assert not slow.done()
        assert "Try again" in bot.get("correlate", 503, ref="f3a9")["error"]
        assert bot.ids()
        answer.set()
        assert slow.result()["hop"]["title"] == "Secret rounding"
        assert bot.get("correlate", ref="f3a9")["hops"]
