"""The pages of a real `whyred serve`, in Chromium. WHYRED_TEST_SCREENSHOTS=DIR keeps a picture of each."""

import os
import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from bot.store import deliveries, digests, runs, tokens
from bot.store.database import Database
from checks.report import Check, Evidence, Failure, Report, Run, Suspect
from tests.bot.watching.shop import BROKEN, FILES, GREEN, RED, said
from tests.conftest import Repo, leave_ci
from tests.e2e import showcase
from tests.e2e.bot_process import Bot, eventually
from tests.e2e.postgres import free_port
from tests.fakes.github import FakeGitHub
from tests.fakes.gitlab import FakeGitLab
from tests.fakes.jira import FakeJira
from tests.fakes.signin import Person

SCREENSHOTS = os.environ.get("WHYRED_TEST_SCREENSHOTS")
SIZES = {"wide": {"width": 1280, "height": 800}, "narrow": {"width": 375, "height": 720}}
HOSTILE = "\"'><img src=//evil.example/x id=planted><script>alert(1)</script>{{7*7}}" + "W" * 120
CONFIG = """
pages.operators = ["github:maintainer"]
[digests.team]
[digests.payments]
repositories = ["acme/payments"]
enabled = false
"""
PAGES = {
    "repositories": ("/", "acme/storefront"),
    "repository": ("/r/acme/shop", "round-totals"),
    "flaky": ("/r/acme/shop/-/flaky", "test_pays_with_saved_card"),
    "test": (f"/r/acme/shop/-/test?name={quote(next(iter(showcase.FLAKY)))}", "no answer from the card reader"),
    "run": ("/r/acme/shop/-/ref/31", "assert 9 == 10"),
    "chain": ("/r/acme/shop/-/walk?ref=SHOP-42", "Totals are a cent short"),
    "digests": ("/digests", "payments"),
    "digest": ("/digests/team", "main is red"),
    "connections": ("/connections", "Serves acme."),
    "deliveries": ("/deliveries", "GitHub did not answer"),
}


@dataclass
class Site:
    bot: Bot
    database: Database
    forges: dict
    red: int
    operator: str


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder, url = tmp_path_factory.mktemp("pages"), f"http://127.0.0.1:{free_port()}"
    (config := folder / "whyred.toml").write_text(CONFIG)
    (repo := Repo(folder / "shop")).path.mkdir()
    with pytest.MonkeyPatch.context() as patch:
        leave_ci(patch)
        repo.git("init", "-q", "-b", "main")
        repo.commit("Start", FILES)
        with FakeGitHub(repo.path) as github, FakeGitLab(repo.path, "acme/till") as gitlab, FakeJira() as jira:
            jira.add_issue("SHOP-42", "Totals are a cent short")
            environment = {"WHYRED_CONFIG": str(config)} | jira.bot_environment()
            for forge in (github, gitlab):
                environment |= forge.bot_environment() | forge.sign_in_environment(url)
            bot = Bot(folder, environment)
            bot.url = url
            with bot:
                database = Database(f"sqlite:///{bot.data}/whyred.db")
                red = showcase.fill(database)
                with database.write() as c:
                    operator = tokens.create(c, "operator", "operator")
                    add_deliveries(c, "GitHub did not answer in 30 s.")
                    report = Report(ok=True, repository="acme/till", checks=[Check(name="test", status="passed")])
                    save(c, report, "gitlab")
                yield Site(bot, database, {"GitHub": github, "GitLab": gitlab}, red, operator)
                database.engine.dispose()


def save(c, report, provider, name="CI"):
    id = runs.save(c, report, provider=provider, source="uploaded", name=name, evidence=True, started=datetime.now(UTC))
    runs.describe(c, report.repository, provider=provider, public=False, default_branch=report.branch or "main")
    return id


def add_deliveries(c, cause):
    """Three webhooks and three digests, of which one each has failed."""
    for days, error in enumerate([None, cause, None]):
        about = {"provider": "github", "kind": "workflow_run", "repository": "acme/shop", "payload": "{}"}
        added = deliveries.add(c, id=showcase.sha(cause, days)[:32], **about)
        deliveries.end(c, added.key, 0, "failed" if error else "done", error)
        due = datetime.now(UTC) - timedelta(days)
        state = "failed" if error else "posted"
        digests.save_post(c, digests.Post("team", "issue", f"{due:%F}", due, state, due, due, error=error))


@pytest.fixture
def page(browser, site):
    """Fails its test after a breach of the policy, a dialog, a missing part, or a request to another host."""
    faults, ours = [], tuple(f"{each.url}/" for each in (site.bot, *site.forges.values()))

    def asked(request):
        if not request.url.startswith(ours if request.is_navigation_request() else ours[0]):
            faults.append(request.url)

    with browser.new_context(base_url=site.bot.url, viewport=SIZES["wide"]) as context:
        page = context.new_page()
        page.set_default_timeout(15_000)
        page.on("request", asked)
        page.on("response", lambda it: it.status < 400 or it.request.is_navigation_request() or faults.append(it.url))
        page.on("console", lambda it: "Content Security Policy" in it.text and faults.append(it.text))
        page.on("dialog", lambda it: (faults.append(it.message), it.dismiss()))
        yield page
    assert not faults


@pytest.fixture
def operator(page, site):
    with_token(page, site.operator)
    return page


def with_token(page, secret):
    page.goto("/sign-in")
    page.get_by_label("Token").fill(secret)
    page.get_by_role("button", name="Sign in with a token").click()
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()


def with_forge(page, site, forge, person, path="/"):
    site.forges[forge].person = person
    page.goto(path)
    page.get_by_role("link", name=f"Sign in with {forge}").click()


def look(page, name):
    """Holds the page to both widths."""
    expect(page.locator("h1")).to_have_count(1)
    for size, viewport in SIZES.items():
        page.set_viewport_size(viewport)
        for scheme in ("light", "dark") if SCREENSHOTS else ():
            page.emulate_media(color_scheme=scheme)
            page.screenshot(path=Path(SCREENSHOTS, f"{name}-{size}-{scheme}.png"), full_page=True)
        assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"], f"{name}, {size}"


def test_each_page_shows_its_subject_and_fits_a_phone(operator):
    for name, (path, words) in PAGES.items():
        answer = operator.goto(path)
        assert answer.status == 200, path
        assert "default-src 'none'" in answer.headers["content-security-policy"]
        expect(operator.get_by_role("main")).to_contain_text(words)
        look(operator, name)


def test_colours_follow_the_system(page):
    page.goto("/sign-in")
    look(page, "sign-in")
    red = {}
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        red[scheme] = int(re.search(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor"))[0])
    assert red["dark"] < 64 < 192 < red["light"]


def test_with_no_run_to_see_the_page_says_how_to_send_one(page, site):
    with_forge(page, site, "GitHub", Person("newcomer", ("acme",)))
    expect(page.get_by_role("main")).to_contain_text("whyred publish")
    look(page, "empty")


@pytest.mark.parametrize(("forge", "own"), [("GitHub", "acme/payments"), ("GitLab", "acme/till")])
def test_member_sees_their_repository_and_cannot_tell_another_from_none(page, site, forge, own):
    with_forge(page, site, forge, Person("member", ("acme",), (own,)), f"/r/{own}")
    expect(page.locator("h1")).to_contain_text(own)
    page.goto("/")
    assert set(re.findall(r"acme/\w+", page.inner_text("main"))) == {own}

    def answer(path):
        response = page.goto(path)
        return response.status, response.text()

    unknown = answer("/r/acme/nothing")
    assert unknown[0] == 404
    look(page, "not-found")
    for path in [*(path for path, _ in PAGES.values() if "acme/shop" in path), f"/runs/{site.red}", "/runs/999999"]:
        assert answer(path) == unknown, path
    assert [answer(path)[0] for path in ("/digests", "/digests/team", "/connections", "/deliveries")] == [403] * 4

    page.get_by_role("button", name="Sign out").click()
    page.goto(f"/r/{own}")
    expect(page.locator("h1")).to_have_text("Sign in")


@pytest.mark.parametrize("forge", ["GitHub", "GitLab"])
def test_someone_of_no_listed_owner_is_turned_away(page, site, forge):
    with_forge(page, site, forge, Person("outsider", ("other",), ("acme/shop", "acme/till")))
    expect(page.get_by_role("alert")).to_contain_text("not a member")
    look(page, "turned-away")
    page.goto("/")
    expect(page.locator("h1")).to_have_text("Sign in")


def test_keyboard_alone_signs_in_skips_the_header_and_opens_a_verdict(page, site):
    def tab_to(words):
        for _ in range(60):
            page.keyboard.press("Tab")
            if words in page.evaluate("document.activeElement.id + document.activeElement.textContent")[:200]:
                assert page.evaluate("getComputedStyle(document.activeElement).outlineStyle") != "none"
                return
        pytest.fail(f"Tab never reaches {words}.")

    page.goto(f"/runs/{site.red}")
    tab_to("token")
    page.keyboard.type(site.operator)
    page.keyboard.press("Enter")
    page.wait_for_url(f"{site.bot.url}/runs/{site.red}")
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Skip to content")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.get_by_role("main")).to_be_focused()
    folded = page.get_by_text("KeyError: 'books'").first
    expect(folded).to_be_hidden()
    tab_to("Already failing")
    page.keyboard.press("Enter")
    expect(folded).to_be_visible()


def test_replayed_webhook_posts_a_comment_whose_link_opens_the_run(page, site):
    github, bot = site.forges["GitHub"], site.bot
    repo = Repo(github.path)
    repo.git("switch", "-qc", "cart")
    repo.commit("Round totals", BROKEN)
    repo.git("switch", "-q", "main")
    pull = github.open_pull("cart", number=77)
    id = bot.deliver(github, github.finish_run(pull, GREEN | RED))
    eventually(lambda: bot.sql("select 1 from deliveries where id = :id and state = 'done'", id=id))
    pull.comments.clear()

    with_forge(page, site, "GitHub", Person("maintainer", ("acme",), ("acme/shop",)), "/deliveries?state=done")
    page.get_by_role("button", name=f"Replay {id}").click()
    expect(page.get_by_role("status")).to_contain_text("queued again")
    eventually(lambda: pull.comments, 20, lambda: bot.log)
    page.goto(re.search(r"\[full report\]\((.+?)\)", said(pull))[1])
    assert re.fullmatch(rf"{bot.url}/runs/\d+", page.url)
    expect(page.get_by_role("main")).to_contain_text("acme/shop#77")
    look(page, "watched-run")


def test_hostile_text_stays_text(page, site):
    script = "javascript:alert(1)"
    suspect = Suspect(sha="a" * 40, subject=HOSTILE, confidence="likely", reason=HOSTILE, tickets=[HOSTILE])
    words = dict.fromkeys(["file", "test", "message", "detail"], HOSTILE)
    why = {"evidence": Evidence(reason=HOSTILE, url=script), "suspects": [suspect]}
    failures = [Failure(id="abcdef", verdict="flaky", **words, **why)]
    check = Check(name=HOSTILE, variant=HOSTILE, command=HOSTILE, status="failed", output=HOSTILE, failures=failures)
    about = {"repository": "acme/odd", "branch": HOSTILE, "commit": "b" * 40, "run": Run(id="1", url=script)}
    with site.database.write() as c:
        id = save(c, Report(ok=False, checks=[check], notes=[HOSTILE], **about), "github", HOSTILE)
        add_deliveries(c, HOSTILE)
        secret = tokens.create(c, HOSTILE[:100], "operator", ["acme/odd"])
    with_token(page, secret)
    ours = ["/r/acme/odd", "/r/acme/odd/-/flaky", f"/r/acme/odd/-/test?name={quote(HOSTILE)}", f"/runs/{id}"]
    for number, path in enumerate(["/", *ours, "/digests/team", "/deliveries"]):
        assert page.goto(path).status == 200, path
        expect(page.get_by_role("main")).to_contain_text(HOSTILE[:75])
        expect(page.locator("script, #planted, [href^='javascript:'], [style]")).to_have_count(0)
        look(page, f"hostile-{number}")
