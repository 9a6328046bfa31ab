"""The plugin in the real DSH web client, in Chromium, against a real bot.

With WHYRED_TEST_SCREENSHOTS set to a folder, the tests leave pictures of what they saw there.
"""

import os
import re
import shutil
import subprocess
from datetime import UTC, datetime
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.e2e.dsh import DISCOUNT, TEST_DISCOUNT, TWO_FAILURES, Dsh, red_shop

SCREENSHOTS = os.environ.get("WHYRED_TEST_SCREENSHOTS")
HOSTILE = "<img src=x onerror=alert(1)> [a](javascript:alert(1))"
BRANCH = "shop-42-discounts"
FIX = "Ask the agent to fix this"

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """Its checkout is DSH's default workspace. The token is in DSH's store, where the settings can replace it."""
    folder = tmp_path_factory.mktemp("web")
    with red_shop(folder) as shop, Dsh(folder, shop.door.url, None) as shop.dsh:
        workspace = folder / "deepseek-harness" / "default-workspace"
        workspace.parent.mkdir()
        shop.checkout.path = shop.checkout.path.rename(workspace)
        (shop.dsh.home / ".credentials.yaml").touch(0o600)
        (shop.dsh.home / ".credentials.yaml").write_text(f"version: 1\nrefs:\n  WHYRED_TOKEN: {shop.token}\n")
        error = shop.sentry.add_issue("WEB-3", HOSTILE)  # here, because the bot keeps a digest for a while
        error["firstSeen"] = error["lastSeen"] = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"
        shop.dsh.install("web")
        with shop.dsh.web(folder) as shop.address:
            yield shop


@pytest.fixture(scope="module")
def tab(shop, browser):
    """One for all tests, because the client is slow to load."""
    page = browser.new_page(locale="en-US", viewport={"width": 1400, "height": 900})
    page.clock.install()
    page.goto(shop.address)
    press(page, "Continue")
    expect(pill(page)).to_be_visible()
    return page


@pytest.fixture
def page(tab, shop):
    """A new session in a clean checkout. A test fails if the page throws."""
    faults = []
    tab.once("pageerror", lambda error: faults.append(error))
    shop.checkout.git("switch", "-qf", BRANCH)
    shop.checkout.git("reset", "-q", "--hard", f"origin/{BRANCH}")
    shop.checkout.git("clean", "-qfd")
    tab.keyboard.press("Escape")
    unused = tab.get_by_role("treeitem", name="New Session", selected=True)
    if not unused.count():
        tab.get_by_role("button", name="New session").last.click()
    expect(unused).to_be_visible()
    wait_half_a_minute(tab)
    expect(pill(tab)).to_have_accessible_name(f"{BRANCH} · clean · CI failed")
    composer(tab).fill("")
    yield tab
    assert not faults


def press(within, name):
    """With the keyboard, so that every test also shows that no mouse is needed."""
    within.get_by_role("button", name=name).first.press("Enter")


def pill(page):
    return page.locator(".whyred-pill")


def composer(page):
    return page.locator("[contenteditable=true]")


def panel(page):
    return page.get_by_role("region", name="CI report")


def wait_half_a_minute(page):
    page.clock.fast_forward(30_000)


def send(page, text):
    composer(page).click()
    page.keyboard.insert_text(text)
    page.keyboard.press("Enter")


def cards(page, shop, *calls):
    """Has the agent make the calls, and unfolds their cards."""
    shop.dsh.model.will_call(*calls)
    send(page, "Why is CI red?")
    page.get_by_text(re.compile("^Completed in")).click()
    page.get_by_text("Called tools").click()
    found = page.locator(".whyred-card")
    expect(found).to_have_count(len(calls))
    return found.all()


def photograph(page, name):
    for scheme in ("dark", "light") if SCREENSHOTS else ():
        page.emulate_media(color_scheme=scheme)
        page.wait_for_timeout(400)  # the theme fades
        page.screenshot(path=Path(SCREENSHOTS, f"dsh-{name}-{scheme}.png"))


def test_a_cards_failure_opens_at_its_line_and_fills_the_composer(page, shop):
    (card,) = cards(page, shop, ("ci_report", {}))
    expect(card.get_by_role("heading", level=4)).to_have_text(["From this change", "Already failing"])
    expect(card.locator(".whyred-chip")).to_have_text(["test: failed", "lint: passed"])
    expect(card.get_by_role("button")).to_contain_text(["test_discount.py:5", "test_cart.py:5"])

    press(card, "test_cart.py:5")
    expect(panel(page).locator("mark")).to_have_text("assert total() == 10")
    press(card, "test_discount.py:5")
    expect(panel(page).locator("mark")).to_have_text("assert discount(100) == 90")
    expect(panel(page).locator("mark")).to_have_attribute("data-line", "5")
    expect(panel(page).get_by_role("status")).to_have_count(0)

    asked = len(shop.dsh.model.requests)
    press(panel(page), FIX)
    expect(composer(page)).to_contain_text("test_discount.py:5")
    photograph(page, "report")
    composer(page).fill("Keep the API.")
    press(panel(page), FIX)
    expect(composer(page)).to_contain_text(re.compile(r"Keep the API\..*test_discount\.py:5", re.S))
    assert len(shop.dsh.model.requests) == asked


def test_the_panel_says_when_the_code_is_not_what_failed(page, shop):
    tested = shop.checkout.git("rev-parse", "HEAD")
    later = shop.checkout.commit("Work on")
    shop.checkout.write({"test_discount.py": "# Soon.\n"})
    wait_half_a_minute(page)
    expect(pill(page)).to_have_accessible_name(f"{BRANCH} · 1 changed · CI failed on another commit")
    pill(page).press("Enter")
    press(page, "Open the report")
    expect(panel(page)).to_contain_text(f"This report is for commit {tested[:7]}, and this folder is at {later[:7]}.")
    expect(panel(page)).to_contain_text("This file has uncommitted changes.")
    expect(panel(page)).to_contain_text("test_discount.py has no line 5")


def test_the_widget_groups_changed_files_and_hides_outside_a_repository(page, shop):
    checkout = shop.checkout
    checkout.git("switch", "-qc", "rival")
    checkout.commit("Half price", {"discount.py": DISCOUNT.replace("0.8", "0.5")})
    checkout.git("switch", "-q", BRANCH)
    checkout.commit("Take a tenth off", {"discount.py": DISCOUNT.replace("0.8", "0.9")})
    with pytest.raises(subprocess.CalledProcessError):
        checkout.git("merge", "rival")
    checkout.git("mv", "cart.py", "basket.py")
    checkout.write({"test_cart.py": "", "to do.txt": "Round"})

    wait_half_a_minute(page)
    expect(pill(page)).to_contain_text("1 in conflict")
    pill(page).press("Enter")
    details = page.get_by_role("dialog", name="Branch and CI")
    expect(details).to_contain_text(f"origin/{BRANCH} · 1 ahead")
    expect(details.locator("section")).to_have_text(
        [
            "Conflicts (1)UUdiscount.py",
            "Staged (1)R cart.py → basket.py",
            "Not staged (1) Mtest_cart.py",
            "Untracked (1)??to do.txt",
        ]
    )
    photograph(page, "widget")
    page.keyboard.press("Escape")
    expect(details).to_be_hidden()

    checkout.git("merge", "--quit")
    away = shutil.move(checkout.path / ".git", shop.dsh.home / "git")
    try:
        wait_half_a_minute(page)
        expect(pill(page)).to_have_count(0)
    finally:
        shutil.move(away, checkout.path / ".git")


def test_chains_digests_and_errors_have_cards(page, shop):
    calls = ("ci_correlate", {"ref": "SHOP-42"}), ("ci_digest", {}), ("ci_search", {"kind": "biscuit"})
    chain, digest, refusal = cards(page, shop, *calls)
    expect(chain.get_by_role("link", name="SHOP-42", exact=True)).to_have_attribute("href", re.compile(shop.jira.url))
    expect(chain.locator("li li").filter(has_text="Zebra rounding rules")).to_be_visible()
    expect(digest).to_contain_text("main is red")
    expect(refusal.get_by_role("status")).to_contain_text('"kind" must be one of')
    chain.scroll_into_view_if_needed()
    photograph(page, "chain")


def test_the_slash_command_answers_without_the_model(page, shop):
    send(page, "Hello")  # DSH shows a command's answer only once a session has had a turn
    expect(page.get_by_text(shop.dsh.model.ANSWER)).to_be_visible()
    asked = len(shop.dsh.model.requests)
    send(page, "/whyred report")
    expect(page.get_by_role("article", name="/whyred")).to_contain_text("test_discount.py:5")
    send(page, "/whyred dance")
    expect(page.get_by_role("article", name="/whyred").get_by_role("status")).to_contain_text("Use /whyred status")
    photograph(page, "command")
    assert len(shop.dsh.model.requests) == asked


def test_hostile_text_stays_text(page, shop):
    branch = "<svg/onload=alert(1)>"
    files = {"test_discount.py": TEST_DISCOUNT.replace("== 90", f"== 90  # {HOSTILE}")}
    pull = shop.open(branch, files, HOSTILE, title=HOSTILE)
    shop.watch(shop.forge.finish_run(pull, {"test": TWO_FAILURES.replace("80.0 == 90", HOSTILE)}))
    shop.checkout.git("fetch", "-q", shop.repo.path, f"{branch}:{branch}")
    shop.checkout.git("switch", "-q", branch)
    shop.checkout.write({"<img src=x onerror=alert(1)>": ""})

    found = cards(page, shop, ("ci_report", {}), ("ci_correlate", {"ref": shop.name(pull)}), ("ci_digest", {}))
    for card in found:
        expect(card).to_contain_text(HOSTILE)
    press(found[0], "test_discount.py:5")
    expect(panel(page).locator("mark")).to_contain_text(HOSTILE)
    press(panel(page), FIX)
    expect(composer(page)).to_contain_text("test_discount.py:5")
    expect(composer(page)).not_to_contain_text("onerror")
    wait_half_a_minute(page)
    expect(pill(page)).to_contain_text(branch)
    expect(page.locator(".whyred-widget li")).to_contain_text("<img src=x")
    expect(page.locator(".whyred :is(img, svg, script, a:not([href^=http]))")).to_have_count(0)


@pytest.mark.parametrize(("url", "links"), [("https://ci.example.com/1", 1), ("javascript:alert(1)//http://", 0)])
def test_only_a_web_address_becomes_a_link(page, url, links):
    def from_another_bot(route):
        state = route.fetch().json()
        route.fulfill(json=state | {"report": state["report"] | {"url": url, "headline": "Look here"}})

    with page.route("**/whyred.state?*", from_another_bot):
        pill(page).press("Enter")
        press(page, "Open the report")
        wait_half_a_minute(page)
        expect(panel(page).get_by_role("heading", level=3)).to_have_text("Look here")
        expect(panel(page).get_by_role("link")).to_have_count(links)


def test_settings_are_saved_and_show_each_connection(page, shop):
    for name in ("Plugins", "View whyred", "Configure whyred"):
        press(page, name)
    connections = page.get_by_role("region", name="Connections")
    address, token = page.get_by_label("Bot address"), page.get_by_label("Token", exact=True)
    expect(address).to_have_value(shop.door.url)

    def save(url, secret):
        address.fill(url)
        token.fill(secret)
        token.press("Enter")

    save(shop.bot.url, "mistyped")
    expect(connections).to_contain_text(f"The whyred bot at {shop.bot.url} refused the token")
    expect(connections.get_by_role("listitem")).to_have_count(0)

    save(shop.door.url, shop.token)
    for name in ("github", "jira", "confluence", "sentry", "figma"):
        expect(connections.get_by_role("listitem").filter(has_text=name)).to_contain_text("Connected")
    expect(token).to_have_value("")
    assert shop.token not in page.content()
    assert {request.method for request in shop.door.requests} == {"GET"}
    photograph(page, "settings")
