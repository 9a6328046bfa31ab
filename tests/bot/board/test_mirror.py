from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import permutations

import pytest
from sqlalchemy import text

from bot import settings
from bot.board import recording, sending
from bot.board.standing import Heard, standing
from bot.providers.host import RunStarted
from bot.running import standing as own_run
from bot.running.yards import CancelledError
from bot.service import open_service
from bot.store import outbox
from bot.watching.watch import Watch
from checks.report import Check, Report, Run
from tests.bot.watching.conftest import Bot
from tests.fakes.github import FakeGitHub
from tests.fakes.gitlab import FakeGitLab
from tests.fakes.jobs import FakeJob
from tests.fakes.mission_control import FakeMissionControl

THEN = datetime(2026, 1, 1, tzinfo=UTC)
TITLE = "acme/shop#31"
NEWS = recording.News("github", "watched", "acme/shop", TITLE, "CI", Run(id="1"), "a" * 40, THEN)


def heard(run, commit, state, series="CI", attempt=1, minute=None, source="watched"):
    return Heard(source, series, str(run), attempt, commit, THEN + timedelta(minutes=minute or run), state)


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        ([heard(9, "a", "failed"), heard(10, "b", "passed")], "passed"),
        ([heard(1, "a", "failed", attempt=2, minute=9), heard(2, "b", "running")], "running"),
        ([heard(1, "a", "failed"), heard(2, "a", "passed", "Docs"), heard(3, "a", "running", "Lint")], "failed"),
        ([heard(1, "a", "failed"), heard(1, "a", "passed", attempt=2)], "passed"),
        ([heard(1, "a", "failed", source="uploaded"), heard(1, "a", "running", attempt=2)], "running"),
        ([heard(1, "a", "cancelled"), heard(2, "a", "passed", "Docs")], "cancelled"),
        ([heard(1, "a", "skipped"), heard(2, "a", "passed", "Docs")], "passed"),
        ([heard(1, "a", "failed"), heard(2, "b", "running", source="ran")], "running"),
        ([heard(1, "a", "passed"), heard(2, "b", "failed"), heard(3, "a", "running")], "running"),
    ],
)
def test_task_stands_by_its_newest_head_in_whatever_order_runs_are_heard_of(runs, expected):
    assert {standing(order) for order in permutations(runs)} == {expected}


@pytest.fixture
def board():
    with FakeMissionControl(minute=0.1) as fake:
        yield fake


@pytest.fixture
def connect(board, tmp_path, monkeypatch):
    opened = []

    def service(more=None, **table):
        ours = {"WHYRED_DATA_DIR": str(tmp_path / "data"), "WHYRED_OWNERS": "acme"} | (more or {})
        ours |= {f"WHYRED_MISSION_CONTROL_{key.upper()}": value for key, value in table.items()}
        for name, value in (board.bot_environment() | ours).items():
            monkeypatch.setenv(name, value)
        opened.append(open_service(settings.load(None)))
        return opened[-1]

    yield service
    for each in opened:
        each.database.engine.dispose()


def tell(service, state, **changed):
    recording.note(service, replace(NEWS, **changed), state)
    sending.send(service)


def send_later(service):
    with service.database.write() as c:
        c.execute(text("update board_updates set due = started"))
    sending.send(service)


@pytest.mark.parametrize("fake", [FakeGitHub, FakeGitLab])
def test_watched_runs_and_the_bots_own_move_the_task(fake, board, connect, repo):
    repo.commit("Start", {"a": "1"})
    with fake(repo.path) as forge:
        service = connect(forge.bot_environment())
        bot, seen = Bot(repo, forge, service), []

        def look():
            sending.send(service)
            (task,) = board.tasks.values()
            seen.append(task["status"])

        pull = bot.open({"a": "2"})
        run = forge.finish_run(pull, {"test": None})
        record, running, hook = (
            (run.record, "in_progress", {"action": "in_progress"})
            if fake is FakeGitHub
            else (run.pipeline, "running", {})
        )
        ended, record["status"] = record["status"], running
        headers, body = forge.webhook(run, **hook)
        event = service.hosts[forge.NAME].webhook({k.lower(): v for k, v in headers.items()}, body).event
        assert isinstance(event, RunStarted)
        recording.started(service, forge.NAME, event)
        look()
        record["status"] = ended
        bot.hear(bot.hear(run))
        look()
        assert len(board.runs()) == 2
        bot.push({"a": "3"})
        run = bot.ci(pull, {"test": FakeJob(status="cancelled")})
        look()
        watch = Watch(service, forge.NAME, service.hosts[forge.NAME].run("acme/shop", str(run.id)), "ran")
        with pytest.raises(CancelledError), own_run.running(watch):  # noqa: PT012
            look()
            raise CancelledError
        look()
    assert seen == ["IN_PROGRESS", "REVIEW", "ASSIGNED", "IN_PROGRESS", "ASSIGNED"]


@pytest.mark.parametrize(("other", "status"), [("passed", "ASSIGNED"), ("timedout", "BLOCKED")])
def test_report_with_a_cancelled_check_is_red_only_if_another_failed(board, connect, other, status):
    report = Report(ok=False, checks=[Check(name="a", status="cancelled"), Check(name="b", status=other)])
    with (service := connect()).database.write() as c:
        recording.ended(c, service, NEWS, report)
    sending.send(service)
    assert board.task(TITLE)["status"] == status


def test_done_is_undone_only_by_a_run_that_starts_afterwards_and_what_people_wrote_stays(board, connect):
    tell(service := connect(), "running")
    board.task(TITLE)["comments"] = ["Ship it"]
    board.close(TITLE)
    tell(service, "failed")
    tell(service, "failed", run=Run(id="2"), name="Docs")
    assert (board.task(TITLE)["status"], len(board.runs())) == ("DONE", 3)
    tell(service, "running", run=Run(id="3"), commit="b" * 40, started=datetime.now(UTC) + timedelta(seconds=1))
    assert (board.task(TITLE)["status"], board.task(TITLE)["comments"]) == ("IN_PROGRESS", ["Ship it"])


def test_run_ends_on_the_task_where_it_began_and_a_late_start_is_dropped(board, connect):
    tell(service := connect(), "running")
    tell(service, "passed", subject=None)
    tell(service, "running")
    assert (board.task(TITLE)["status"], len(board.runs())) == ("REVIEW", 2)


@pytest.mark.parametrize("wrong", [{"url": "{}/dashboard"}, {"token": "not-the-right-token"}])
def test_wrong_address_or_token_loses_nothing(board, connect, wrong):
    service = connect(**{key: value.format(board.url) for key, value in wrong.items()})
    tell(service, "running")
    tell(service, "failed")
    assert (len(board.requests), board.writes) == (1, [])
    send_later(connect())
    assert (board.task(TITLE)["status"], len(board.runs())) == ("BLOCKED", 2)


@pytest.mark.parametrize("path", ["/tasks", "/logs/activity"])
def test_write_whose_answer_was_lost_is_not_made_twice(board, connect, path):
    board.fail("POST", path, 502, times=1, landed=True)
    tell(service := connect(), "passed")
    send_later(service)
    assert [entry[2] for entry in board.log] == ["CREATED", "RUN_PASSED"]


def test_names_are_redacted_and_inert_and_alike_branches_stay_apart(board, connect):
    service = connect()
    for n, branch in enumerate(["a/b", "a-b", "A-B", f"{board.TOKEN}<img>{'é' * 300}"]):
        tell(service, "failed", subject=f"acme/shop {branch}", run=Run(id=str(n)), name=f"x\n{board.TOKEN}")
    sent = str([(seen.path, seen.body) for seen in board.requests])
    assert len(board.tasks) == 4
    assert not any(each in sent for each in (board.TOKEN, "<", "\\n"))


@pytest.mark.parametrize(("table", "logged"), [({"dry_run": "true"}, 1), ({"url": ""}, 0)])
def test_dry_run_only_logs_and_no_url_is_off(board, connect, caplog, table, logged):
    caplog.set_level("INFO", "bot.board")
    tell(connect(**table), "failed")
    assert (board.requests, caplog.text.count("Dry run")) == ([], logged)


def test_task_that_keeps_failing_holds_up_only_its_own_updates(board, connect):
    tell(service := connect(), "running")
    board.fail("PATCH", f"/tasks/{board.task(TITLE)['id']}", 500, times=outbox.PATIENCE)
    tell(service, "failed")
    tell(service, "passed", run=Run(id="2"))
    tell(service, "failed", subject="acme/shop#32", run=Run(id="3"))
    assert len(board.tasks) == 1
    for _ in range(outbox.PATIENCE - 1):
        send_later(service)
    assert (board.task("acme/shop#32")["status"], len(board.runs(TITLE))) == ("BLOCKED", 1)
    send_later(service)
    assert (board.task(TITLE)["status"], len(board.runs(TITLE))) == ("REVIEW", 3)
