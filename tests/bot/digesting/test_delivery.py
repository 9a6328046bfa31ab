"""The bot's ledger. 2026-03-02 is a Monday, and digests are due on weekdays at 09:00 UTC."""

from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial

import pytest
import sentry_sdk

from bot.digesting import overrides
from bot.digesting.delivery import CARRIED, connect, deliver
from bot.errors import ProviderError
from checks.errors import InputError
from digest.model import Block, Item, Rows
from tests.bot.digesting.desk import Events, Inbox, desk
from tests.fakes.sentry import FakeSentry

MONDAY, TUESDAY, WEDNESDAY = (f"2026-03-0{day} 09:00" for day in (2, 3, 4))
SATURDAY, NIGHT = "2026-02-28 12:00", "2026-03-02 23:00"
LOST_ANSWER = ProviderError("unavailable", "No answer came.")


@pytest.fixture
def events():
    return Events("a", SATURDAY, NIGHT)


@pytest.fixture
def start(tmp_path, events):
    with ExitStack() as stack:
        yield lambda *inboxes, blocks=(events.block,), **digest: stack.enter_context(
            desk(f"sqlite:///{tmp_path}/whyred.db", "2026-03-02 08:00", inboxes, blocks, **digest)
        )


def test_new_digest_waits_for_its_time_and_monday_covers_the_weekend(start, events):
    bot = start(chat := Inbox("chat"), Inbox("mail"))
    assert not events.asks
    bot.look(MONDAY, "2026-03-02 09:01", TUESDAY, WEDNESDAY)
    assert chat.rows == [[f"a {SATURDAY}"], [f"a {NIGHT}"]]
    assert [state for name, state in bot.states if name == "chat"] == ["posted", "posted", "silent"]
    assert len(events.asks) == 3


def test_outage_ends_in_one_catch_up(start):
    start(chat := Inbox("chat")).look("2026-03-20 15:00", "2026-03-20 15:01")
    assert chat.rows == [[f"a {SATURDAY}", f"a {NIGHT}"]]


@pytest.mark.parametrize(
    "error", [ProviderError("limited", "Slow down.", 90), ProviderError("unavailable", "Refused.", 90, landed=False)]
)
def test_clear_failure_is_tried_again_without_repeating_the_others(start, error):
    bot = start(chat := Inbox("chat"), mail := Inbox("mail"))
    chat.faults = [(error, False)]
    bot.look(MONDAY, "2026-03-02 09:01")
    assert (len(chat.rows), len(mail.rows)) == (0, 1)
    bot.look("2026-03-02 09:02", "2026-03-02 09:03")
    assert chat.rows == mail.rows == [[f"a {SATURDAY}"]]


@pytest.mark.parametrize("arrives", [True, False])
@pytest.mark.parametrize("error", [LOST_ANSWER, SystemExit()], ids=["lost answer", "death"])
@pytest.mark.parametrize("readable", [True, False])
def test_doubt_is_settled_by_reading_back_or_else_carried(start, readable, error, arrives):
    bot = start(inbox := Inbox("inbox", readable))
    inbox.faults = [(error, arrives)]
    with suppress(SystemExit):
        bot.look(MONDAY)
    bot.look("2026-03-02 09:01", "2026-03-02 12:00", TUESDAY)
    assert bot.states == [("inbox", "posted" if readable else "unclear"), ("inbox", "posted")]
    if readable:
        assert inbox.rows == [[f"a {SATURDAY}"], [f"a {NIGHT}"]]
    else:
        assert inbox.rows == [[f"a {SATURDAY}"]] * arrives + [[f"a {SATURDAY}", f"a {NIGHT}"]]
        assert CARRIED in inbox.digests[-1].notes


def test_unavailable_block_catches_up_and_the_others_do_not_repeat(start, events):
    other = Events("b", SATURDAY, NIGHT)
    bot = start(chat := Inbox("chat"), blocks=[events.block, other.block])
    other.down = True
    bot.look(MONDAY, TUESDAY)
    other.down = False
    bot.look(WEDNESDAY, "2026-03-05 09:00")
    assert chat.rows == [[f"a {SATURDAY}"], [f"a {NIGHT}"], [f"b {SATURDAY}", f"b {NIGHT}"]]


def test_overrides_take_effect_and_owe_nothing_from_before(start):
    bot = start(chat := Inbox("chat"))
    change = partial(overrides.change, bot.service, "Team")
    change(enabled=False)
    bot.look(MONDAY, "2026-03-02 10:00")
    change(enabled=True)
    bot.look("2026-03-02 10:01")
    assert change(time="12.30", time_zone="europe/berlin").upcoming.isoformat() == "2026-03-02T11:30:00+00:00"
    with pytest.raises(InputError, match=r"noonish.*Nothing was changed"):
        change(time="noonish")
    bot.look("2026-03-02 11:29")
    assert not chat.rows
    bot.look("2026-03-02 11:30")
    change(time="15:00")
    bot.look("2026-03-02 14:00")
    assert chat.marks == ["team/2026-03-02"]
    change(blocks={"a": False})
    assert change(blocks={"b": True}).settings.blocks == {"a": False, "b": True}
    assert overrides.reset(bot.service, "team").settings == bot.service.settings.digests["team"]


@pytest.mark.parametrize(("person", "accounts"), [(None, [{}]), ("Ann", [{"github": "ann"}]), ("anne", [])])
def test_blocks_are_asked_for_the_person_and_never_for_the_bot(start, events, person, accounts):
    bot = start(chat := Inbox("chat"), person=person, people={"ann": {"github": "ann"}})
    bot.look(MONDAY)
    assert [ask.accounts for ask in events.asks] == accounts
    assert len(chat.rows) == len(accounts)


def test_mistyped_destination_is_a_shown_failure(start, events):
    bot = start(Inbox("chta"))
    bot.clock.move_to(MONDAY)
    deliver(bot.service, "team", [events.block], partial(connect, bot.service))
    [post] = overrides.status(bot.service)[0].posts
    assert (post.state, post.error.partition(".")[0]) == ("failed", "No destination is named chta")


def test_public_destination_learns_nothing_private(start):
    def refuse(ask):
        raise ProviderError("forbidden", "acme/secret is closed.")

    rows = [Item(id=f"acme/secret#{number}", title="", repository="acme/secret") for number in range(20)]
    rows.append(Item(id="acme/shop#1", title="", repository="acme/shop", private=False))
    forge = Block("forge", "Forge", "github", 10, lambda ask: Rows(rows[: ask.limit + 1], len(rows)))
    tracker = Block("errors", "Errors", "sentry", 20, lambda ask: Rows([Item(id="E-1", title="secret")]))
    blocks = [forge, tracker, replace(forge, id="closed", load=refuse)]
    start(chat := Inbox("chat"), issue := Inbox("issue", public=True), blocks=blocks).look(MONDAY)
    assert "E-1" in chat.rows[0]
    assert issue.rows == [["acme/shop#1"]]
    assert "secret" not in issue.digests[0].model_dump_json()
    assert not issue.digests[0].sections[0].truncated


def test_digest_that_is_switched_off_still_checks_in_when_it_would_be_due(start):
    bot = start(chat := Inbox("chat"))
    bot.look(MONDAY)
    overrides.change(bot.service, "team", enabled=False)
    with FakeSentry() as sentry, sentry_sdk.new_scope() as scope:
        scope.set_client(client := sentry_sdk.Client(sentry.dsn, default_integrations=False, spotlight=False))
        bot.look(NIGHT, TUESDAY, "2026-03-03 12:00")
        client.close(timeout=10)
    assert ([each["status"] for each in sentry.check_ins], len(chat.rows)) == (["in_progress", "ok"], 1)
