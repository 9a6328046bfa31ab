"""The pages of digests, connections and deliveries, and the operator's routes of the API."""

from datetime import UTC, datetime

import pytest

from bot.providers.host import RunEnded
from bot.settings import Settings
from bot.store import deliveries, digests
from tests.bot.store.shop import Shop, red
from tests.bot.web.signing import csrf, sign_in

HOSTILE = "<img src=x>"


@pytest.fixture
def shop(tmp_path):
    url = f"sqlite:///{tmp_path}/whyred.db"
    given = Settings(owners=["acme"], data_dir=tmp_path, database_url=url, url="http://ci.example.com")
    with Shop(url, settings=given) as shop:
        with shop.database.write() as c:
            for number in "123":
                work = RunEnded(repository="acme/shop", run=number)
                shop.app.extensions["shared"].queue.submit(c, provider="github", id=f"d{number}", kind="run", work=work)
            deliveries.end(c, "github:d2", 0, "failed", HOSTILE)
        yield shop


def browser(shop, scope, *repositories):
    return sign_in(shop.app.test_client(), shop.token(scope, *repositories))


def ids(shop, **query):
    return [each["id"] for each in shop.get("deliveries", token=shop.token("operator"), **query)["deliveries"]]


@pytest.mark.parametrize("name", ["connections", "deliveries"])
def test_only_an_operator_is_answered(shop, name):
    shop.get(name, 403, shop.token("trackers"))
    assert browser(shop, "trackers").get(f"/{name}").status_code == 403
    assert shop.app.test_client().get(f"/{name}").status_code == 303
    assert browser(shop, "operator").get(f"/{name}").status_code == 200


def test_deliveries_come_newest_first_by_state_and_by_page(shop):
    assert (ids(shop), ids(shop, state="failed"), ids(shop, limit=1, cursor=2)) == (["d3", "d2", "d1"], ["d2"], ["d1"])
    assert "More: cursor=1" in shop.get("deliveries", token=shop.token("operator"), limit=1, format="text")
    client = browser(shop, "operator")
    page = client.get("/deliveries?state=failed").text
    assert "&lt;img src=x&gt;" in page
    assert ">d1<" not in page
    assert "state=queued&amp;cursor=1" in client.get("/deliveries?state=queued&limit=1").text
    assert client.get("/deliveries?state=lost").status_code == 400


def test_replay_takes_an_operator_and_the_form_and_happens_once(shop):
    operator, reader = browser(shop, "operator"), browser(shop, "read")

    def replay(client, proof):
        return client.post("/deliveries/replay?state=failed", data={"key": "github:d2", "csrf": proof})

    assert replay(operator, "").status_code == replay(reader, csrf(reader.get("/digests"))).status_code == 403
    assert ids(shop, state="failed") == ["d2"]
    proof = csrf(operator.get("/deliveries"))
    assert "queued again" in operator.get(replay(operator, proof).location).text
    assert ids(shop, state="failed") == []
    assert replay(operator, proof).status_code == 409


def test_page_and_api_share_one_diagnosis(shop, monkeypatch):
    with monkeypatch.context() as hidden:
        hidden.setenv("PATH", "")
        found = shop.get("connections", token=shop.token("operator"))["connections"]
    assert [each["name"] for each in found if not each["ok"]] == ["git"]
    assert "Install git." in browser(shop, "operator").get("/connections").text
    assert "FAIL  git:" in shop.get("connections", token=shop.token("operator"), format="text")


def test_digest_shows_the_viewers_repositories_and_its_deliveries(shop):
    now = datetime.now(UTC)
    for number, name in enumerate(["acme/shop", "acme/payroll"]):
        shop.save(number, red("total"), repository=name, started=now)
    with shop.database.write() as c:
        digests.save_post(c, digests.Post("default", "issue", "2026-03-02", now, "failed", now, now, error="payroll#7"))
    narrow = browser(shop, "read", "acme/shop")
    assert 'href="/digests/default"' in narrow.get("/digests").text
    page = narrow.get("/digests/default").text
    assert 'href="http://ci.example.com/r/acme/shop"' in page
    assert "2026-03-02" in page
    assert "payroll" not in page
    assert "payroll#7" in browser(shop, "operator").get("/digests/default").text
    assert narrow.get("/digests/other").status_code == 404


def test_agents_card_links_to_the_run_that_failed(shop):
    failed = shop.save(1, red("total"))
    shop.save(2, commit=shop.get(f"reports/{failed}")["commit"], name="Lint")
    assert shop.get("tools/ci_report", ref="main")["card"]["url"] == f"http://ci.example.com/runs/{failed}"
