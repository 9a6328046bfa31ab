from datetime import UTC, datetime, timedelta

import pytest
from freezegun import freeze_time

from bot.board import recording
from bot.errors import ProviderError
from bot.providers.host import RunStarted
from bot.running import standing
from bot.store import running
from bot.watching.watch import Watch
from checks.report import Check
from tests.fakes.github import FakeGitHub


def going(bot, **filters):
    with bot.service.database.read() as c:
        return [each.commit for each in running.under_way(c, "Acme/Shop", **filters)]


def hear_start(bot, run):
    recording.started(bot.service, bot.forge.NAME, RunStarted(repository="acme/shop", run=str(run.id)))


def begin(bot):
    """The run has ended on the forge, and the bot has heard only of its start."""
    run = bot.forge.finish_run(bot.open({"a": "2"}), {"test": None})
    record, status = (run.record, "in_progress") if bot.forge.NAME == "github" else (run.pipeline, "running")
    ended, record["status"] = record["status"], status
    hear_start(bot, run)
    hear_start(bot, run)
    record["status"] = ended
    return run


def test_run_is_under_way_until_it_ends_or_expires_and_a_late_start_is_dropped(bot):
    run = begin(bot)
    for filters in ({"commit": run.commit[:7]}, {"branch": "cart"}, {"change": "acme/shop#31"}, {"change": 31}):
        assert going(bot, **filters) == [run.commit]
    assert going(bot, commit="%") == going(bot, branch="main") == going(bot, change="3") == []
    with freeze_time(datetime.now(UTC) + running.EXPIRY + timedelta(minutes=1)):
        assert going(bot) == []
    bot.hear(run)
    assert going(bot) == []
    hear_start(bot, run)
    assert going(bot) == []


@pytest.mark.parametrize("bot", [FakeGitHub], indirect=True)  # on GitLab, it takes the jobs to tell that it has ended
def test_run_that_ended_and_cannot_be_read_is_not_under_way(bot):
    run = begin(bot)
    bot.forge.fail("GET", "/jobs", 401)
    with pytest.raises(ProviderError):
        bot.hear(run)
    assert going(bot) == []


def test_own_run_is_under_way_until_it_is_saved(bot):
    run = bot.forge.finish_run("main", {"test": None})
    watch = Watch(bot.service, bot.forge.NAME, bot.service.hosts[bot.forge.NAME].run("acme/shop", str(run.id)), "ran")
    with standing.running(watch):
        assert going(bot, branch="main") == [run.commit]
        watch.save(watch.report([Check(name="test", status="passed")]))
    assert going(bot) == []
