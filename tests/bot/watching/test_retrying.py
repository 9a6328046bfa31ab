"""Failed jobs are run again once, when a comment asks or nothing but luck failed them."""

from dataclasses import replace
from datetime import UTC, datetime
from threading import Event

import pytest

from bot.commands import retry
from bot.commands.command import Asking
from bot.errors import ProviderError
from bot.providers.desk import Commented
from bot.providers.host import Pushed
from bot.settings.commands import Commands
from bot.watching.retrying import deserves_retry
from checks.report import Check, Evidence, Failure
from tests.bot.watching.shop import BROKEN, FAILING, JUNIT, MENDED, RED, UNRELATED, on_one_forge
from tests.fakes.jobs import FakeJob

LOST = {"test": FakeJob(status="lost")}


def red(*verdicts, complete=True, **fields):
    failures = [Failure(message="x", verdict=verdict) for verdict in verdicts]
    return Check(name="test", status="failed", complete=complete, failures=failures, **fields)


def errored(reason):
    failure = Failure(message="x", verdict="infrastructure", evidence=Evidence(reason=reason))
    return Check(name="test", status="errored", failures=[failure])


@pytest.mark.parametrize(
    ("checks", "wanted"),
    [
        ([red("flaky", "infrastructure"), Check(name="lint", status="passed")], True),
        ([red("flaky"), errored("the forge says: lost")], True),
        ([errored("the output says: No space left on device")], False),
        ([red("new"), errored("the forge says: lost")], False),
        ([red("flaky", "preexisting")], False),
        ([red("flaky", "unknown")], False),
        ([red("flaky", complete=False)], False),
        ([red("flaky", failure_total=6000)], False),
        ([red()], False),
        ([Check(name="lint", status="passed")], False),
    ],
)
def test_only_what_is_wholly_excused_by_luck_deserves_a_retry(checks, wanted):
    assert deserves_retry(checks) is wanted


def turn_on(bot):
    settings = bot.service.settings.model_copy(update={"commands": Commands(auto_retry=True)})
    bot.service = replace(bot.service, settings=settings)


def ask(bot, pull, id):
    host = bot.service.hosts[bot.forge.NAME]
    head = host.head(Pushed(repository="acme/shop", number=pull.number))
    comment = Commented(
        repository="acme/shop",
        number=pull.number,
        comment=id,
        author="1",
        login="dev",
        body="",
        written=datetime.now(UTC),
    )
    return retry.draft(Asking(bot.service, bot.forge.NAME, comment, host.desk("acme/shop"), head, Event()), [])


def test_a_lost_runner_is_retried_once_and_only_if_the_operator_says_so(bot):
    pull = bot.open(BROKEN)
    run = bot.ci(pull, LOST)
    assert not bot.forge.retried
    turn_on(bot)
    bot.hear(bot.hear(run))
    bot.ci(pull, LOST, rerun_of=run)
    assert list(map(str, bot.forge.retried)) == [str(run.id)]


@on_one_forge
def test_a_flaky_test_is_retried_only_when_its_report_is_complete(bot):
    passed = JUNIT.replace('failures="1"', "").replace('<failure message="assert 9 == 10">', "<system-out>")
    reported = {"test": FakeJob(FAILING, {"junit.xml": JUNIT})}
    green = {"test": FakeJob("", {"junit.xml": passed.replace("</failure>", "</system-out>")}, "passed")}
    bot.ci("main", green, rerun_of=bot.ci("main", reported))
    bot.repo.commit("Document", {"README": "Shop"})
    bot.ci("main", green)
    turn_on(bot)
    pull = bot.open(UNRELATED)
    bot.ci(pull, RED)
    assert not bot.forge.retried
    run = bot.ci(pull, reported)
    assert bot.forge.retried == [run.id]


def test_an_earlier_head_is_not_retried(bot):
    turn_on(bot)
    run = bot.forge.finish_run(bot.open(BROKEN), LOST)
    bot.push(MENDED)
    bot.hear(run)
    assert not bot.forge.retried


@on_one_forge
def test_a_retry_that_did_not_get_through_is_made_up_for(bot):
    turn_on(bot)
    run = bot.forge.finish_run(bot.open(BROKEN), LOST)
    bot.forge.fail("POST", "rerun-failed-jobs", 503, times=1)
    with pytest.raises(ProviderError):
        bot.hear(run)
    bot.hear(run)
    assert bot.forge.retried == [run.id]


def test_a_comment_retries_once_even_if_the_run_has_failed_again(bot):
    pull = bot.open(BROKEN)
    assert "No CI run" in ask(bot, pull, "1")
    run = bot.forge.finish_run(pull, RED)
    answer = ask(bot, pull, "2")
    assert str(run.id) in answer
    assert ask(bot, pull, "2") == answer
    bot.forge.finish_run(pull, RED, rerun_of=run)
    assert (ask(bot, pull, "2"), len(bot.forge.retried)) == (answer, 1)
    ask(bot, pull, "3")
    assert len(bot.forge.retried) == 2
