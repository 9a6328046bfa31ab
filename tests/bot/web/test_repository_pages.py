import html
import re
from datetime import UTC, date, datetime, timedelta

import pytest

from bot.review.answers import Day
from bot.store import runs
from bot.web.pages import charts
from tests.bot.store.shop import Shop, red, sha
from tests.bot.web.signing import sign_in

HOSTILE = '"><script>alert(1)</script>'


@pytest.fixture
def shop(tmp_path):
    with Shop(f"sqlite:///{tmp_path}/whyred.db") as shop:
        yield shop


def browser(shop, *repositories):
    return sign_in(shop.app.test_client(), shop.token("read", *repositories))


def words(page):
    assert page.status_code == 200, page.text
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page.text)).split())


def days_ago(days):
    return datetime.now(UTC) - timedelta(days=days)


def test_empty_page_says_how_to_send_the_first_run(shop):
    assert "WHYRED_URL=http://localhost whyred publish report.json" in words(browser(shop).get("/"))


def test_repositories_show_their_default_branch_and_the_last_week(shop):
    for number, failures in enumerate([[red("old")], [], [red("a")], [red("a")]]):
        shop.save(number, *failures, started=days_ago(8 - 2 * number))
    shop.save(9, repository="acme/docs", branch="trunk")
    shop.save(10, repository="acme/new", source="outside")
    text = words(browser(shop).get("/"))
    assert f"acme/shop Failing main CI since {sha(2)[:7]} 33%" in text
    assert "acme/docs Passing trunk" in text
    assert "acme/new Unknown" in text


def test_default_branch_is_first_and_a_change_is_no_branch(shop):
    for number, branch in enumerate(["release", "release", "main"]):
        shop.save(number, branch=branch)
    shop.save(3, branch="cart", change="acme/shop#31", evidence=False)
    assert [each["branch"] for each in shop.get("branches")["branches"]] == ["release", "main"]
    with shop.database.write() as c:
        runs.describe(c, "acme/shop", provider="github", public=False, default_branch="main")
    assert [each["branch"] for each in shop.get("branches")["branches"]] == ["main", "release"]
    assert shop.get("standings")["repositories"][0]["health"]["branch"] == "main"


@pytest.mark.parametrize("page", ["", "/-/flaky"])
def test_forbidden_repository_looks_like_an_unknown_one(shop, page):
    client = browser(shop, "acme/shop")
    unknown = client.get(f"/r/acme/secret{page}")
    shop.save(1, red("a", "flaky"), repository="acme/secret")
    shop.save(2)
    forbidden = client.get(f"/r/acme/secret{page}?repository=acme/shop")
    assert (forbidden.status_code, forbidden.text) == (404, unknown.text)
    assert "secret" not in words(client.get("/")) + words(client.get(f"/r/acme/shop{page}?repository=acme/secret"))
    assert "secret" not in str(shop.get("standings", token=shop.token("read", "acme/shop")))


def test_pages_of_a_branch_s_runs_leave_none_out(shop):
    ids = [shop.save(number, branch="a&b" if number else "main") for number in range(24)]
    client = browser(shop)
    first = client.get("/r/ACME/shop?ref=a%26b").text
    shop.save(99, branch="a&b")
    second = client.get("/r/acme/shop" + html.unescape(re.search(r'rel="next" href="([^"]*)', first)[1])).text
    assert list(map(int, re.findall(r'href="/runs/(\d+)', first + second))) == ids[:0:-1]
    assert 'rel="next"' not in second
    assert "No such runs" in words(client.get("/r/acme/shop?ref=gone"))
    assert client.get("/r/acme/shop?cursor=soon").status_code == 400


def test_run_counts_its_failures_by_verdict_and_stays_failed_when_excused(shop):
    shop.save(1, red("a", "flaky"), red("b", "flaky"), red("c", "preexisting"), complete=True)
    shop.save(2, red("a", None), red("b", "unknown"))
    assert [run["verdicts"] for run in shop.get("runs")["runs"]] == [{"unknown": 2}, {"flaky": 2, "preexisting": 1}]
    assert f"Failed main CI {sha(1)[:7]} Already failing Flaky \N{MULTIPLICATION SIGN}2" in words(
        browser(shop).get("/r/acme/shop")
    )


def test_charts_have_the_days_of_the_api_as_a_table(shop):
    started = days_ago(2)
    shop.save(1, started=started, duration_ms=90_000)
    shop.save(2, red("a"), started=started, duration_ms=5)
    shop.save(3, started=started, source="outside")
    days = shop.get("trends")["days"]
    assert len(days) == 30
    assert [day for day in days if day["runs"]] == [{"day": f"{started:%F}", "runs": 2, "passed": 1, "meanMs": 90_000}]
    text = words(browser(shop).get("/r/acme/shop"))
    assert f"{started:%F} 50%, 1 of 2" in text
    assert f"{started:%F} 1 min 30 s" in text
    shop.get("trends", 400, days=91)


@pytest.mark.parametrize(("ms", "top", "height"), [(500, "2 s", 0.25), (180_000, "4 min", 0.75), (None, "2 s", None)])
def test_scale_of_durations_is_round_and_holds_the_longest(ms, top, height):
    chart = charts.durations([Day(day=date(2026, 1, 1), runs=1, passed=1, mean_ms=ms)])
    assert (chart.ticks[0], chart.bars[0].height) == (top, height)


def test_flaky_tests_are_ranked_by_cost_in_a_subgroup_too(shop):
    client = browser(shop)
    shop.save(0, repository="acme/web/shop")
    assert "No flaky tests" in words(client.get("/r/acme/web/shop/-/flaky"))
    for number, (name, ms) in enumerate([("often", 1_000), ("often", 1_000), ("dear", 9_000)], 1):
        shop.save(number, red(name, "flaky"), complete=True, duration_ms=ms, repository="acme/web/shop")
    assert re.search("test_dear 9.0 s 1 1 .* test_often 2.0 s 2 2", words(client.get("/r/acme/web/shop/-/flaky")))


def test_history_of_a_test_has_every_way_in_which_it_failed(shop):
    first = shop.save(1, red("a", "flaky"), red("b"))
    shop.save(2, red("ab"))
    last = shop.save(3, red("other", test="test_a"))
    page = shop.get("test", name="test_a", limit=1)
    rest = shop.get("test", name="test_a", cursor=page["next"])
    assert [each["report"] for each in page["history"] + rest["history"]] == [last, first]
    assert (page["runs"], page["failure"]["id"], page["flaky"]["runs"]) == (2, "other", 1)
    assert shop.get("test", name="test_b")["flaky"] is None
    shop.get("test", 404, name="test")


def test_hostile_names_stay_text(shop):
    shop.save(1, red("a", "flaky", test=HOSTILE), branch=HOSTILE, name=HOSTILE, started=days_ago(1))
    client = browser(shop)
    for path in ("/", "/r/acme/shop", f"/r/acme/shop?ref={HOSTILE}", "/r/acme/shop/-/flaky"):
        assert HOSTILE in words(page := client.get(path))
        assert "<script" not in page.text
