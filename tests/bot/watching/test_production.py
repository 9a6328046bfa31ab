"""What the bot makes of errors in production, and who hears of them."""

import json

import pytest
from click.testing import CliRunner

from bot.cli.correlate import command
from bot.correlation.facts import Audience
from bot.jobs.kinds import KINDS, work_of
from bot.jobs.queue import Queue
from bot.providers.monitor import ErrorRaised
from bot.store import deliveries
from bot.watching.production import handle
from bot.web.app import create
from tests.bot.watching.shop import BROKEN, CART, GREEN, RED, UNRELATED, on_one_forge, said
from tests.fakes.sentry_api import FakeSentryApi

IN_TOTAL, IN_TAX = [("/srv/app/cart.py", 2, "total")], [("/srv/app/tax.py", 2, "tax")]


@pytest.fixture(autouse=True)
def sentry(monkeypatch):
    with FakeSentryApi() as fake:
        for name, value in (fake.bot_environment() | {"WHYRED_SENTRY_TELL_CHANGES": "true"}).items():
            monkeypatch.setenv(name, value)
        yield fake


def release(bot, sentry):
    """Gives the change that broke `total`, its commit, and a bystander."""
    pull, bystander = bot.land(BROKEN, "cart"), bot.land(UNRELATED, "tax", "Raise the tax")
    shas = bot.repo.git("rev-list", "-2", "main").split()
    sentry.add_release("1.1", shas)
    return pull, shas[1], bystander


def hear(bot, id="WEB-1"):
    handle(bot.service, "sentry", ErrorRaised(id=id))


def open_to_all(bot):
    bot.forge.private, bot.forge.visibility = False, "internal"


def test_a_webhook_tells_the_change_that_our_ranking_finds_once_and_only_in_private(bot, sentry):
    pull, sha, bystander = release(bot, sentry)
    issue = sentry.add_issue("WEB-1", "ValueError: @all\n/close", frames=IN_TOTAL, release="1.1")
    client = create(bot.service, Queue(bot.service.database)).test_client()
    sent = [sentry.webhook(issue), sentry.webhook(issue), ({}, b"{}")]
    assert [client.post("/webhooks/sentry", headers=h, data=body).status_code for h, body in sent] == [202, 200, 401]
    with bot.service.database.read() as c:
        (work,) = (work_of(row) for row in c.execute(deliveries.deliveries.select()))
    KINDS[type(work)].handle(bot.service, "sentry", work, None)
    hear(bot)
    assert all(part in said(pull) for part in ("`ValueError: @all /close`", sha[:7], "own ranking"))
    open_to_all(bot)
    sentry.add_issue("WEB-2", frames=IN_TOTAL, release="1.1", suspect=sha)
    hear(bot, "WEB-2")
    assert (len(bot.writes), bystander.comments) == (1, [])


@on_one_forge
def test_sentrys_suspect_is_told_only_if_it_is_of_the_release_in_production_and_telling_is_on(bot, sentry):
    pull, sha, _ = release(bot, sentry)
    sentry.add_release("1.2", [bot.repo.commit("Document", {"README": "Shop"})])
    sentry.add_issue("WEB-1", frames=IN_TOTAL, release="1.2", suspect=sha)
    sentry.add_issue("WEB-2", release="1.1", suspect=sha, tags={"environment": "staging"})
    sentry.add_issue("WEB-3", release="1.1", suspect=sha)
    hear(bot, "WEB-1")
    hear(bot, "WEB-2")
    bot.service.monitors["sentry"].tells_changes = False
    hear(bot, "WEB-3")
    assert not bot.writes
    bot.service.monitors["sentry"].tells_changes = True
    hear(bot, "WEB-3")
    assert "WEB-3" in said(pull)


@on_one_forge
def test_the_ranking_shows_nothing_of_a_repository_that_the_reader_may_not_see(bot, sentry):
    release(bot, sentry)
    sentry.add_issue("WEB-1", frames=IN_TOTAL, release="1.1")
    member, outsider = (
        bot.service.correlator.walk("WEB-1", None, Audience(covers, trackers=True))
        for covers in ("acme/shop".__eq__, "acme/blog".__eq__)
    )
    assert [hop.kind for hop in member.hops] == ["error", "commit", "change"]
    assert "cart.py" in member.hops[1].why
    assert "cart.py" not in outsider.model_dump_json()


def test_in_a_checkout_releases_without_commits_are_found_by_their_tags(repo, sentry, monkeypatch):
    repo.git("tag", "v1.0", repo.commit("Start", {"src/cart.py": CART}))
    sha = repo.commit("Round totals", {"src/cart.py": BROKEN["cart.py"]})
    repo.git("tag", "v1.1", repo.commit("Document", {"README": "Shop"}))
    sentry.add_release("shop@1.0")
    sentry.add_issue("WEB-1", frames=[("webpack:///./src/cart.py", 2, "total")], release="shop@1.1")
    monkeypatch.delenv("WHYRED_SENTRY_WEBHOOK_SECRET")
    monkeypatch.chdir(repo.path)
    _, commit = json.loads(CliRunner().invoke(command, ["WEB-1", "--json"], catch_exceptions=False).stdout)["hops"]
    assert sha[:7] in commit["id"]
    assert "own ranking of the release: changed src/cart.py:2" in json.dumps(commit)


def test_a_red_review_lists_errors_in_touched_functions_and_counts_cause_no_write(bot, sentry):
    issue = sentry.add_issue("WEB-1", frames=IN_TOTAL)
    sentry.add_issue("WEB-2", frames=IN_TAX)
    sentry.add_issue("WEB-3", frames=[("/srv/app/cart.py", 5, "<module>")])
    sentry.add_issue("WEB-4", frames=IN_TOTAL)["status"] = "resolved"
    sentry.add_issue("WEB-5", frames=IN_TOTAL, tags={"environment": "staging"})
    pull = bot.open(BROKEN)
    run = bot.hear(bot.ci(pull, RED))
    assert "that this change touches (1)</summary>\n\n- `total()` in `cart.py` · [`WEB-1`]" in said(pull)
    assert len(sentry.requests) == 3
    writes, issue["count"] = len(bot.writes), "4000"
    del bot.service.__dict__["monitors"], bot.service.__dict__["trackers"]  # as after a restart
    bot.hear(run)
    assert (len(sentry.requests), len(bot.writes)) == (6, writes)


def test_a_green_change_is_silent_and_a_public_one_hears_of_no_error(bot, sentry):
    sentry.add_issue("WEB-1", frames=IN_TOTAL)
    pull = bot.open(BROKEN)
    bot.ci(pull, GREEN)
    assert not bot.writes
    open_to_all(bot)
    bot.ci(pull, RED)
    assert "production" not in said(pull)
    assert not sentry.requests


@on_one_forge
def test_an_outage_costs_one_line(bot, sentry):
    sentry.fail("GET", "", 503)
    bot.ci(pull := bot.open(BROKEN), RED)
    assert "assert 9 == 10" in said(pull)
    assert said(pull).endswith("> Could not look for open production errors (unavailable).")
