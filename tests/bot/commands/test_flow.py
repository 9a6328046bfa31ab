"""What is common to all commands, shown with one that only notes what it was told to do."""

import json
import re
import threading
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from click.testing import CliRunner
from sqlalchemy import update

from bot.cli import audit as cli
from bot.commands import access, help, work
from bot.commands.command import Command, Draft
from bot.commands.parsing import command_line
from bot.errors import ProviderError
from bot.settings.commands import Commands
from bot.store import audit, tables, workers
from tests.bot.watching.conftest import bot  # noqa: F401
from tests.fakes.github import FakeGitHub
from tests.fakes.gitlab import FakeGitLab

only_github = pytest.mark.parametrize("bot", [FakeGitHub], indirect=True)


class Killed(BaseException):
    pass


class Thread:
    def __init__(self, watcher):
        self.bot, self.forge, self.service = watcher, watcher.forge, watcher.service
        self.pull = watcher.open({"note.txt": "1"})
        self.done, self.afterwards = [], lambda: None
        self.set(commands=Commands(code=True))
        for login, level in (("writer", "write"), ("other", "write"), ("reader", "read")):
            self.forge.add_user(login, level)

    def do(self, asking, plan):
        self.done.append(plan)
        self.afterwards()
        return "Noted."

    def set(self, **values):
        self.service = replace(self.service, settings=self.service.settings.model_copy(update=values))

    def write(self, body, login="writer", pull=None):
        headers, sent = self.forge.say(pull or self.pull, login, body)
        comment = self.service.hosts[self.forge.NAME].webhook({k.lower(): v for k, v in headers.items()}, sent).event
        return comment.model_copy(update={"body": command_line(body)})

    def receive(self, comment):
        return work.receive(self.service, self.forge.NAME, comment, threading.Event())

    def carry_on(self, accepted):
        work.carry_on(self.service, self.forge.NAME, accepted, threading.Event())

    def say(self, *args, **options):
        if accepted := self.receive(self.write(*args, **options)):
            self.carry_on(accepted)
        return self.answers[-1]

    def confirmation(self):
        return re.search(r"/whyred confirm \w+", self.say("/whyred note this"))[0]

    @property
    def answers(self):
        bodies = [seen.body.get("body", "") for seen in self.bot.writes if isinstance(seen.body, dict)]
        return [body for body in bodies if body.startswith("<!-- whyred:answer")]

    @property
    def outcomes(self):
        with self.service.database.read() as c:
            return [entry.outcome for entry in audit.listed(c)]


@pytest.fixture
def thread(bot, monkeypatch):  # noqa: F811
    thread = Thread(bot)
    note = Command("note", "", "", lambda _, words: Draft("Would note.", {"words": words}), thread.do, writes="code")
    monkeypatch.setattr(help, "COMMANDS", [*help.COMMANDS, note, replace(note, name="build", sandbox=True)])
    return thread


def test_a_draft_is_done_once_for_its_author_on_its_change(thread):
    confirm = thread.confirmation()
    assert "another person" in thread.say(confirm, "other")
    assert "no draft" in thread.say(confirm, pull=thread.bot.open({"b": "1"}, "second", number=99))
    assert thread.done == []
    first, second = (thread.receive(thread.write(confirm.upper())) for _ in range(2))
    for accepted in (first, first, second):
        thread.carry_on(accepted)
    assert thread.receive(first.comment) is None
    assert thread.done == [{"words": ["this"]}]
    assert "confirmed already" in thread.answers[-1]
    assert thread.outcomes == ["drafted", "refused", "refused", "confirmed", "done", "refused"]
    assert len(thread.answers) == 5


def age(thread):
    with thread.service.database.write() as c:
        c.execute(update(tables.drafts).values(created_at=datetime.now(UTC) - timedelta(minutes=16)))


@only_github
@pytest.mark.parametrize(
    ("meanwhile", "reason"),
    [
        (age, "expired"),
        (lambda thread: thread.bot.push({"note.txt": "2"}), "head has changed"),
        (lambda thread: thread.forge.add_user("writer", "read"), "write access"),
        (lambda thread: thread.set(commands=Commands()), "Writing code is off"),
    ],
)
def test_everything_is_read_again_just_before_a_write(thread, meanwhile, reason):
    accepted = thread.receive(thread.write(thread.confirmation()))
    meanwhile(thread)
    thread.carry_on(accepted)
    assert reason in thread.answers[-1]
    assert thread.done == []


@only_github
@pytest.mark.parametrize("fault", [Killed(), ProviderError("unavailable", "502")])
def test_a_write_that_moved_the_head_is_finished_after_a_crash(thread, fault):
    def crash():
        thread.bot.push({"note.txt": "2"})
        thread.afterwards = lambda: None
        raise fault

    accepted, thread.afterwards = thread.receive(thread.write(thread.confirmation())), crash
    with pytest.raises(type(fault)):
        thread.carry_on(accepted)
    thread.carry_on(accepted)
    assert thread.outcomes == ["drafted", "confirmed", "done"]
    assert thread.answers[-1].endswith("Noted.")


def test_an_answer_that_was_posted_just_before_a_crash_is_not_posted_again(thread):
    thread.receive(comment := thread.write("/whyred help"))
    with thread.service.database.write() as c:
        c.execute(update(tables.audit).values(owed=True))
    thread.receive(comment)
    assert len(thread.answers) == 1


@only_github
def test_a_reader_gets_help_and_refusals_and_then_silence(thread):
    assert "`/whyred correlate REF`" in thread.say("/whyred help", "reader")
    for _ in range(access.ANSWERS_TO_A_STRANGER + 1):
        assert "needs write access" in thread.say("/whyred note", "reader")
    assert len(thread.answers) == len(thread.forge.reactions) == access.ANSWERS_TO_A_STRANGER
    assert "Did you mean /whyred correlate?" in thread.say("/whyred corelate")


@only_github
def test_an_old_comment_does_nothing_and_only_a_writer_is_told_so_once(thread):
    for login in ("reader", "writer"):
        old = thread.write("/whyred note", login).model_copy(update={"written": datetime.now(UTC) - timedelta(hours=1)})
        assert [thread.receive(old), thread.receive(old)] == [None, None]
    [answer] = thread.answers
    assert "too late" in answer
    assert thread.outcomes == ["ignored", "refused"]


@pytest.mark.parametrize("bot", [FakeGitLab], indirect=True)
def test_a_bot_with_an_ordinary_login_gets_no_reaction_and_no_answer(thread):
    thread.forge.add_user("deployer", "write", bot=True)
    assert thread.receive(thread.write("/whyred help", "deployer")) is None
    assert (thread.bot.writes, thread.outcomes) == ([], ["ignored"])


@only_github
def test_code_runs_only_in_a_sandbox_and_only_at_the_head_that_was_meant(thread):
    assert "run_recipes" in thread.say("/whyred build")
    thread.set(run_recipes=["acme/shop"])
    assert "No worker has a sandbox" in thread.say("/whyred build")
    with thread.service.database.write() as c:
        workers.beat(c, "one", sandbox=True)
    accepted = thread.receive(thread.write("/whyred build"))
    assert isinstance(accepted, work.Sandboxed)
    thread.bot.push({"note.txt": "2"})
    thread.carry_on(accepted)
    assert "head has changed" in thread.answers[-1]


def test_correlate_tells_of_this_repository_and_asks_about_no_other(thread):
    sha = thread.bot.repo.git("rev-parse", "cart")
    assert "Round totals" in thread.say(f"/whyred correlate {sha}")
    assert "Round totals" not in thread.say(f"/whyred correlate acme/vault@{sha}")
    assert not [seen for seen in thread.forge.requests if "vault" in seen.path]


@only_github
def test_a_command_is_refused_when_the_forge_does_not_say_who_may_write(thread):
    thread.forge.fail("GET", ".*/permission", 502)
    assert "did not say" in thread.say("/whyred note")
    assert thread.outcomes == ["refused"]


@only_github
def test_the_audit_log_tells_who_asked_for_what_and_outlasts_the_retention(thread):
    thread.say("/whyred note", "reader")
    with thread.service.database.write() as c:
        audit.prune(c, datetime.now(UTC))
    [entry] = json.loads(CliRunner().invoke(cli.command, ["--json", "--repo", "ACME/shop"]).stdout)
    assert (entry["login"], entry["command"], entry["outcome"]) == ("reader", "/whyred note", "refused")
    assert access.NO_ACCESS in CliRunner().invoke(cli.command).stdout
