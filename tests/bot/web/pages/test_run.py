"""The frame, a run's page and the pages that it links to."""

import re
from base64 import b64encode
from datetime import UTC, datetime, timedelta
from html import unescape

import pytest
import requests

from bot.store import runs, tables
from bot.web.pages import wording
from checks.report import Attachment, Evidence, Run, Suspect
from tests.bot.review.samples import check, report
from tests.bot.store.shop import START, Shop, red, sha
from tests.bot.web.live_bot import live_bot
from tests.bot.web.signing import sign_in
from tests.fakes.github import FakeGitHub
from tests.fakes.gitlab import FakeGitLab

FORGES = {"github": FakeGitHub, "gitlab": FakeGitLab}
PNG = b"\x89PNG\r\n\x1a\n and the rest"
ROUNDING = {"subject": "Round totals", "confidence": "likely", "reason": "changed total()"}
SUSPECT = Suspect(sha=sha(1), **ROUNDING, change="acme/shop#31", tickets=["SHOP-42"])


@pytest.fixture
def shop(tmp_path):
    with Shop(f"sqlite:///{tmp_path}/whyred.db") as shop:
        yield shop


@pytest.fixture
def client(shop):
    return sign_in(shop.app.test_client(), shop.token("read", "acme/shop"))


def store(database, *checks, provider="github", **fields):
    stored = report(*checks, **{"repository": "acme/shop", "commit": sha(1), "run": Run(id="1")} | fields)
    with database.write() as c:
        return runs.save(c, stored, provider=provider, source="uploaded", name="CI", evidence=True, started=START)


def words(html):
    return " ".join(unescape(re.sub("<[^>]+>", " ", html)).split())


def href(html, pattern):
    return unescape(re.search(rf'{pattern}[^>]*?href="([^"]+)"', html)[1])


def test_what_is_the_changes_comes_first_and_open_with_its_chain(shop, client):
    mine = red("total", "new", test="cart.py::test_total", suspects=[SUSPECT], evidence=Evidence(reason="not on main"))
    shop.save(1, red("stock", "flaky"), red("vat", "preexisting", detail="Traceback"), mine)
    shop.save(2, commit=sha(1), name="Docs")
    shop.save(3, name="Elsewhere")
    page = client.get("/runs/1").text
    groups = re.findall(r'group" id="(\w+)"( open)?', page)
    assert groups == [("new", " open"), ("preexisting", ""), ("flaky", "")]
    for text in (
        "1 failure is from this change; 2 are not",
        "test_total cart.py:10 · test assert 9 == 10 Evidence: not on main",
        f"Failure test_total likely commit {sha(1)[:7]} Round totals Change acme/shop#31 Ticket SHOP-42",
        "Reproduce pytest cart.py::test_total",
        "Excerpt Traceback",
        "Other runs of this commit Docs Passed",
    ):
        assert text in words(page)
    assert "Elsewhere" not in page


def test_five_thousand_failures_come_a_page_at_a_time(shop, client):
    failures = [red(str(number), "new") for number in range(4_975)] + [red(f"f{n}", "flaky") for n in range(25)]
    store(shop.database, check(*failures, failure_total=5_100))
    first = client.get("/runs/1").text
    assert first.count("<article") == 40
    assert "1 to 20 of 4,975" in first
    assert "no room for 100 failures" in first
    second = client.get("/runs/1" + href(first, 'rel="next"')).text
    assert re.findall(r"name=test_(\w+)", second) == [str(number) for number in range(20, 40)]
    last = client.get("/runs/1?verdict=new&cursor=4960").text
    assert (last.count("<article"), 'rel="next"' in last) == (15, False)
    assert href(last, 'rel="prev"') == "?verdict=new&cursor=4940"


def test_long_text_is_cut_and_can_be_read_whole(shop, client):
    shop.save(1, red("a", message="m" * 50_000 + "END", detail="d" * 50_000))
    page = client.get("/runs/1").text
    assert len(page) < 20_000
    whole = client.get(href(page, "</pre>\\s*<p><a"))
    assert (whole.mimetype, "END" in whole.text) == ("text/plain", True)


def test_markup_stays_text_and_only_web_addresses_are_linked(shop, client):
    text, script = '"><b>bold</b>', "javascript:void(0)"
    suspect = Suspect(sha=text, subject=text, confidence="possible", reason=text, change=text, tickets=[text])
    about = dict.fromkeys(("test", "file", "message", "detail"), text)
    failure = red("a", **about, suspects=[suspect], evidence=Evidence(reason=text, url=script))
    failed = check(failure, name=text, variant=text, output=text, complete=False, incomplete_reason=text)
    store(shop.database, failed, branch=text, base_branch=text, notes=[text], run=Run(id="1", url=script))
    for path, query in {
        "/runs/1": {},
        "/r/acme/shop/-/test": {"name": text},
        "/r/acme/shop/-/walk": {"ref": text},
    }.items():
        page = client.get(path, query_string=query).text
        assert text in unescape(page)
        assert "<b>" not in page
        assert script not in page


def test_incomplete_check_shows_its_reason(shop, client):
    store(shop.database, check(red("a"), complete=False, incomplete_reason="Give each step its own recipe."))
    assert "may be incomplete. Give each step its own recipe." in client.get("/runs/1").text


def test_attachments_are_shown_and_served_as_what_they_are(shop, client):
    shot = Attachment(name="home.png", media_type="image/png", data=b64encode(PNG).decode())
    tree = Attachment(name="home.html", media_type="text/plain", data="<h1>Cart</h1>")
    store(shop.database, check(name="lint"), check(red("a"), attachments=[shot, tree]))
    page = client.get("/runs/1").text
    assert "&lt;h1&gt;Cart" in page
    image = client.get(re.search(r'class="shot" src="([^"]+)"', page)[1])
    assert (image.data, image.mimetype, image.headers["X-Content-Type-Options"]) == (PNG, "image/png", "nosniff")
    assert client.get("/runs/1/attachments/1/home.html").mimetype == "text/plain"
    assert {client.get(f"/runs/1/attachments/{index}/home.png").status_code for index in (0, 2, 10**30)} == {404}


def test_attachments_are_kept_apart_and_go_with_their_run(shop):
    tree = Attachment(name="tree", media_type="text/plain", data="- heading")
    store(shop.database, check(red("a"), attachments=[tree]))
    with shop.database.write() as c:
        light = runs.get(c, 1)
        assert not light.report.checks[0].attachments
        origin = {key: getattr(light, key) for key in ("provider", "source", "name", "evidence", "started")}
        assert runs.save(c, light.report, **origin) == 1
        assert runs.whole(c, 1).report.checks[0].attachments == [tree]
        runs.prune(c, light.started + timedelta(1))
        assert not c.execute(tables.attachments.select()).all()


def test_ref_leads_to_the_red_run_of_the_newest_commit(shop, client):
    change = {"change": "acme/shop#31", "branch": "feature/cart"}
    shop.save(1, red("a"), **change)
    wanted = shop.save(2, red("a"), **change)
    shop.save(3, commit=sha(2), name="Docs", **change)
    for ref in ("31", "feature/cart", sha(2), sha(2)[:7]):
        assert client.get(f"/r/Acme/Shop/-/ref/{ref}").location == f"/runs/{wanted}"


def test_a_tests_history_is_linked_from_its_failure_and_paged(shop, client):
    for number in range(22):
        shop.save(number, red("a", "flaky", test="cart.py::test_a[x&y]"), red("b"))
    first = client.get(href(client.get("/runs/1").text.partition('id="flaky"')[2], r'<h3 class="mono">\s*<a')).text
    assert "Failed in 22 runs" in words(first)
    rest = client.get("/r/acme/shop/-/test" + href(first, 'rel="next"')).text
    assert re.findall(r'<td class="nowrap"><a href="/runs/(\d+)', first + rest) == [str(n) for n in range(22, 0, -1)]


@pytest.mark.parametrize(("provider", "change"), [("github", "pull/31"), ("gitlab", "-/merge_requests/31")])
def test_run_links_to_the_forge_without_asking_it_and_the_walk_asks(tmp_path, repo, provider, change):
    repo.commit("Round totals", {"cart.py": "x = 1\n"})
    head = repo.git("rev-parse", "HEAD").strip()
    failed = check(red("total", "new", suspects=[SUSPECT.model_copy(update={"sha": head})]))
    with FORGES[provider](repo.path) as forge, live_bot(tmp_path / "bot", forge) as bot, requests.Session() as client:
        store(bot.service.database, failed, provider=provider, commit=head)
        page = sign_in(client, bot.token("read"), bot.url).get(f"{bot.url}/runs/1").text
        for path in (f"commit/{head}", change, f"blob/{head}/cart.py#L10"):
            assert f'/{path}"' in page
        assert not forge.requests
        walk = words(client.get(f"{bot.url}/r/acme/shop/-/walk?ref=test_total").text)
        assert re.search(rf"failure test_total assert 9 == 10 .* commit \S*{head[:7]} Round totals", walk), walk
        assert walk.endswith("Ends here No change is known for it.")


def test_unknown_and_forbidden_are_one_page(shop, client):
    tree = Attachment(name="tree", media_type="text/plain", data="secret")
    store(shop.database, check(red("a"), attachments=[tree]), repository="acme/vault")
    paths = [f"/runs/{id}{rest}" for id in (1, 2, "x") for rest in ("", "/log", "/attachments/0/tree")]
    rests = (f"ref/{sha(1)}", "test?name=test_a", "walk?ref=test_a")
    paths += [f"/r/acme/{name}/-/{rest}" for name in ("vault", "none") for rest in rests]
    assert len({(each.status_code, each.mimetype, each.text) for each in map(client.get, paths)}) == 1
    assert client.get(paths[0]).status_code == 404
    assert all(shop.app.test_client().get(path).location.startswith("/sign-in") for path in paths)


def test_pages_err_in_html_under_the_policy_and_the_api_in_json(shop, client):
    shop.save(1)
    for path, status in {"/runs/1": 200, "/nowhere": 404, "/runs/1?cursor=x": 400, "/r/acme/shop/-/test": 400}.items():
        page = client.get(path)
        assert (page.status_code, page.mimetype, page.headers["Cache-Control"]) == (status, "text/html", "no-store")
        assert page.headers["Content-Security-Policy"].startswith("default-src 'none'; style-src 'self';")
    assert "Parameter name" in page.text
    assert client.get("/api/v1/nowhere").is_json
    with client.get(client.get("/favicon.ico").location) as icon:
        assert icon.mimetype == "image/svg+xml"


@pytest.mark.parametrize(("seconds", "text"), [(5, "just now"), (90, "1 minute ago"), (200_000, "2 days ago")])
def test_recent_times_are_relative(seconds, text):
    assert wording.ago(datetime.now(UTC) - timedelta(seconds=seconds)) == text
