"""Digests on the bot's own schedule: a simulated year, two workers, and a real bot that restarts."""

import json
import signal
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from itertools import pairwise
from random import Random
from zoneinfo import ZoneInfo

import pytest

from bot.digesting.delivery import deliver
from bot.errors import ProviderError
from bot.store.database import Database
from digest.model import Block, Item, Rows
from tests.bot.digesting.desk import Events, Inbox, desk
from tests.bot.store.shop import Shop, red
from tests.conftest import ROOT
from tests.e2e.bot_process import Bot, eventually
from tests.fakes.github import FakeGitHub
from tests.fakes.gitlab import FakeGitLab
from tests.fakes.sentry import FakeSentry
from tests.fakes.slack import FakeSlack
from tests.fakes.smtp import FakeSmtp

YEAR = [date(2026, 1, 1) + timedelta(days) for days in range(365)]
MINUTE, HOUR, DAY = timedelta(minutes=1), timedelta(hours=1), timedelta(days=1)
LOST_ANSWER, REFUSAL = ProviderError("unavailable", "No answer."), ProviderError("limited", "Slow down.")
FAULTS = [(LOST_ANSWER, True), (LOST_ANSWER, False), (REFUSAL, False)]

# The real program, whose clock starts at START and jumps to LATER on SIGUSR1.
ON_A_CLOCK = """
import importlib, os, pkgutil, signal, freezegun, whyred, bot.cli.serve, bot.providers
for each in pkgutil.walk_packages(bot.providers.__path__, "bot.providers."):
    importlib.import_module(each.name)  # pydantic builds no model on a frozen datetime
clock = freezegun.freeze_time(os.environ["START"], tick=True).start()
signal.signal(signal.SIGUSR1, lambda *_: clock.move_to(os.environ["LATER"]))
whyred.main()
"""
CONFIG = """
[digests.team]
time = "10:00"
time_zone = "europe/berlin"
blocks = ["red-branches"]
to = ["chat", "mail", "hub", "lab"]

[destinations]
mail = { email = "team@example.com" }
hub = { issue = "acme/shop#7", forge = "github" }
lab = { issue = "acme/shop#7", forge = "gitlab" }
"""


@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/New_York", "Asia/Kolkata", "Australia/Lord_Howe"])
@pytest.mark.parametrize(("at", "days"), [("02:30", "daily"), ("09:00", "Mon-Fri")])
def test_year_with_outages_doubles_no_period_and_leaves_no_gap(tmp_path, zone, at, days):
    random, place = Random(f"{zone} {at}"), ZoneInfo(zone)
    news = Block("news", "News", "github", 10, lambda ask: Rows([Item(id="1", title="Something")]))
    issue, chat = Inbox("issue", readable=True), Inbox("chat")
    due = {day: datetime.combine(day, time.fromisoformat(at), place).astimezone(UTC) for day in YEAR}
    turning = {
        day for day in YEAR if (due[day] - DAY).astimezone(place).dst() != (due[day] + DAY).astimezone(place).dst()
    }
    down = {first + DAY * more for first in random.sample(YEAR[5:-15], 12) for more in range(random.randint(1, 9))}
    down -= turning | {day - DAY for day in turning}
    assert bool(turning) == (zone != "Asia/Kolkata")
    start, troubled = due[YEAR[0]] - HOUR, set(random.sample(YEAR[5:-5], 30))

    with desk(f"sqlite:///{tmp_path}/db", start, [issue, chat], [news], time=at, days=days, time_zone=zone) as bot:
        for day in sorted(set(YEAR) - down):
            if day in turning:
                bot.look(*(due[day] + 15 * MINUTE * step for step in range(-8, 9)))
            elif day in troubled:
                issue.faults, chat.faults = [random.choice(FAULTS)], [random.choice(FAULTS)]
                bot.look(due[day], due[day] + MINUTE)
                issue.faults, chat.faults = [], []
            else:
                bot.look(due[day] + MINUTE * random.choice([0, 0, 1, 170]))

    # On each day that the bot is up, the latest day with a digest is owed, and none of those before it.
    wanted = [day for day in YEAR if days == "daily" or day.weekday() < 5]
    owed = sorted({f"team/{max(each for each in wanted if each <= day)}" for day in set(YEAR) - down})
    assert issue.marks == owed
    assert len(set(chat.marks)) == len(chat.marks) >= len(owed) - len(troubled)
    assert set(chat.marks) < set(owed)
    assert all(before.until == after.since for before, after in pairwise(issue.digests))
    for inbox in (issue, chat):
        assert inbox.digests[0].since <= start
        assert all(after.since <= before.until < after.until for before, after in pairwise(inbox.digests))
        assert inbox.digests[-1].until >= due[YEAR[-1]]
        for mark, digest in zip(inbox.marks, inbox.digests, strict=True):
            assert digest.until >= due[date.fromisoformat(mark.removeprefix("team/"))]


def test_second_worker_posts_nothing_during_or_after_the_first(postgres):
    url = postgres.replace("postgresql:", "postgresql+psycopg:")
    events, inboxes = Events("a", "2026-03-01 12:00"), [Inbox("chat"), Inbox("issue", readable=True)]

    def second():
        deliver(other, "team", [events.block], bot.inboxes.__getitem__)

    def load_while_the_second_looks(ask):
        second()
        return events.load(ask)

    with desk(url, "2026-03-02 08:00", inboxes, [replace(events.block, load=load_while_the_second_looks)]) as bot:
        other = replace(bot.service, database=Database(url))
        bot.look("2026-03-02 09:00")
        second()
        other.database.engine.dispose()
    assert [inbox.rows for inbox in inboxes] == [[["a 2026-03-01 12:00"]]] * 2


def test_bot_posts_once_to_each_destination_across_restarts(tmp_path, repo):
    with (
        FakeSlack() as slack,
        FakeSmtp(tmp_path) as smtp,
        FakeGitHub(repo.path) as github,
        FakeGitLab(repo.path) as gitlab,
        FakeSentry() as sentry,
    ):
        issues = [forge.add_issue("Digests", number=7) for forge in (github, gitlab)]
        (config := tmp_path / "whyred.toml").write_text(CONFIG)
        environment = smtp.bot_environment() | github.bot_environment() | gitlab.bot_environment()
        environment |= {"WHYRED_CONFIG": str(config), "WHYRED_SENTRY_DSN": sentry.dsn, "LATER": "2026-01-02 09:00:01"}
        environment |= {"WHYRED_DESTINATIONS_CHAT_SLACK": slack.webhook, "PYTHONPATH": str(ROOT)}
        bot = Bot(tmp_path, environment, program=("-c", ON_A_CLOCK))
        with Shop(f"sqlite:///{bot.data}/whyred.db") as shop:
            shop.save(1)
            shop.save(2, red("total"))
            shop.save(24 * 60 + 1, red("total"))

        def started(at):
            bot.environment["START"] = at
            return bot

        def wait_for(count, query):
            eventually(lambda: bot.sql(f"select count(*) from {query}")[0][0] >= count, explain=lambda: bot.log)

        def received():
            comments = ([each["body"] for each in issue.comments] for issue in issues)
            return [slack.shown, [each.get_body(["plain"]).get_content() for each in smtp.messages], *comments]

        with started("2026-01-01 08:50"):
            wait_for(4, "digest_windows")
        assert received() == [[]] * 4

        with started("2026-01-01 09:20"):
            eventually(lambda: len(sentry.check_ins) == 2, explain=lambda: bot.log)
        for (message,) in received():
            assert "Red branches" in message
            assert "acme/shop" in message

        with started("2026-01-02 08:58"):
            wait_for(1, "workflow_schedules")
            answer = bot.get("/api/v1/digests/team", shop.secret).json()
            assert [(each["period"], each["state"]) for each in answer["deliveries"]] == [("2026-01-01", "posted")] * 4
            assert list(map(len, received())) == [1] * 4
            bot.process.send_signal(signal.SIGUSR1)
            eventually(lambda: len(sentry.check_ins) == 4, explain=lambda: bot.log)
        assert list(map(len, received())) == [2] * 4

    assert [each["status"] for each in sentry.check_ins] == ["in_progress", "ok"] * 2
    monitor = sentry.check_ins[0]["monitor_config"]
    assert (monitor["schedule"]["value"], monitor["timezone"]) == ("0 10 * * 1,2,3,4,5", "Europe/Berlin")
    assert slack.SECRET not in bot.log + json.dumps(answer)
    assert not sentry.events
