"""A bot that knows its address links to its own pages."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from bot.digesting.ci_blocks_stored import Store
from bot.review import render
from bot.running import standing
from bot.watching.watch import Watch
from checks.report import Check
from digest.model import Ask
from tests.bot.watching.shop import BROKEN, GREEN, RED, on_one_forge, said

URL = "https://ci.example.com"


def know_address(bot):
    bot.service.settings.__dict__["url"] = f"{URL}/"


def test_summary_links_to_its_change_and_is_not_rewritten_for_the_link(bot):
    bot.ci("main", GREEN)
    first, second = bot.open(BROKEN), bot.open(BROKEN, "other", number=32)
    run = bot.ci(first, RED)
    know_address(bot)
    bot.hear(run)
    bot.ci(second, RED)
    assert URL not in said(first)
    assert f"[full report]({URL}/r/acme/shop/-/ref/32)" in said(second)


@on_one_forge
@pytest.mark.parametrize("private", [True, False])
def test_in_public_the_summary_links_to_the_ci_run_too(bot, private):
    know_address(bot)
    pull = bot.open(BROKEN)
    run = replace(bot.service.hosts["github"].run("acme/shop", str(bot.ci(pull, RED).id)), private=private)
    watch = Watch(bot.service, "github", run)
    text = render.summary(watch.report([Check(name="test", status="failed")]), watch.forge(run.change).links, 9_000)
    assert f"[full report]({URL}/" in text
    assert text.rstrip().endswith(f") · [CI run]({run.run.url})") != private


@on_one_forge
def test_red_branch_is_linked_from_the_merged_change_the_digest_and_the_check_run(bot):
    know_address(bot)
    bot.ci("main", GREEN)
    pull = bot.land(BROKEN, "cart")
    run = bot.ci("main", RED)
    page = f"{URL}/r/acme/shop/-/ref/{run.commit}"
    assert f"[See the run]({page})" in said(pull)

    [stored] = bot.stored(run)
    ask = Ask(stored.started - timedelta(days=1), max(stored.started, datetime.now(UTC)) + timedelta(1), 5, [], {})
    assert [item.url for item in Store(bot.service).red_branches(ask).items] == [f"{URL}/runs/{stored.id}"]
    assert [item.url for item in Store(bot.service).pass_rate(ask).items] == [f"{URL}/r/acme/shop"]

    watch = Watch(bot.service, "github", bot.service.hosts["github"].run("acme/shop", str(run.id)), "ran")
    result = standing.of(watch.report([Check(name="test", status="passed")]), watch)
    assert result.url == page
    assert page in result.summary
