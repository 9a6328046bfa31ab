"""The line of chain in the bot's review, with trackers connected."""

import pytest

from bot import settings
from bot.service import open_service
from tests.bot.watching.shop import BROKEN, GREEN, RED, on_one_forge, said
from tests.fakes.confluence import FakeConfluence
from tests.fakes.figma import FakeFigma
from tests.fakes.jira import FakeJira


@pytest.fixture
def trackers(bot, monkeypatch):
    with FakeJira() as jira, FakeConfluence() as wiki, FakeFigma() as figma:
        wiki.linked, figma.linked = wiki.add_page(7, "Secret rules"), figma.add_frame("A" * 22, "1:2", "Secret cart")
        jira.add_issue("SHOP-42", "Secret rounding", f"See {wiki.linked} and {figma.linked}")
        for name, value in (jira.bot_environment() | wiki.bot_environment() | figma.bot_environment()).items():
            monkeypatch.setenv(name, value)
        restart(bot)
        bot.ci("main", GREEN)
        yield jira, wiki, figma
        bot.service.database.engine.dispose()


def restart(bot):
    bot.service.database.engine.dispose()
    bot.service = open_service(settings.load(None))


def chain(pull):
    (line,) = (line for line in said(pull).splitlines() if "→" in line)
    return line


def test_private_review_has_titles_and_the_stored_report_has_none(bot, trackers):
    run = bot.ci(pull := bot.open(BROKEN, title="SHOP-42"), RED)
    commit, change, ticket, behind = chain(pull).split(" → ")
    assert run.commit[:7] in commit
    assert "31`]" in change
    assert ticket.endswith("/browse/SHOP-42) Secret rounding")
    assert "Secret rules" in behind
    assert "Secret cart" in behind
    assert "Secret" not in bot.stored(run)[0].report.model_dump_json()


def test_review_that_may_be_public_has_only_keys_and_asks_no_tracker(bot, trackers):
    _, wiki, figma = trackers
    bot.forge.private, bot.forge.visibility = False, "internal"
    links = f"{wiki.linked} {wiki.site}/display/ENG/Secret+rules {figma.linked}"
    bot.ci(pull := bot.open(BROKEN, title="SHOP-42", body=links), RED)
    assert all(each in chain(pull) for each in ("/browse/SHOP-42)", "pageId=7)", "A" * 22))
    assert "secret" not in said(pull).lower()
    assert "designs" not in said(pull)
    assert not any(tracker.requests for tracker in trackers)


@on_one_forge
def test_tracker_that_is_down_costs_a_line_and_never_an_edit(bot, trackers):
    jira, _, figma = trackers
    jira.fail("GET", "/issue/", 503)
    figma.fail("GET", "/", 403)
    run = bot.ci(pull := bot.open(BROKEN, title="SHOP-42"), RED)
    assert "SHOP-42" in chain(pull)
    assert "Could not read SHOP-42" in said(pull)
    jira._faults.clear()
    bot.hear(run)
    assert "Secret rounding" in chain(pull)
    assert "Could not read SHOP-42" not in said(pull)
    jira.fail("GET", "/issue/", 503)
    restart(bot)
    jira.requests.clear()
    bot.hear(run)
    assert jira.requests
    assert len(bot.writes) == 2
