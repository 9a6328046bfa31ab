"""The real bot mirrors runs to a board whose rate limit runs on a shorter clock."""

import json
import re

import pytest
import requests

from tests.conftest import Repo, run_whyred
from tests.e2e.bot_process import Bot, eventually
from tests.e2e.red_change import open_red_change, start_main
from tests.fakes.github import FakeGitHub
from tests.fakes.mission_control import FakeMissionControl


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    folder = tmp_path_factory.mktemp("board")
    (repo := Repo(folder / "shop")).path.mkdir()
    repo.git("init", "-q", "-b", "main")
    start_main(repo)
    with (
        FakeGitHub(repo.path) as forge,
        FakeMissionControl(minute=1) as board,
        Bot(folder, forge.bot_environment() | board.bot_environment()) as bot,
    ):
        yield repo, forge, board, bot


def test_burst_of_120_updates_arrives_whole_and_in_order_through_a_rate_limit_and_a_kill(world):
    _, _, board, bot = world
    headers = {"Authorization": f"Bearer {bot.token('upload')}"}
    board.before("POST", "/logs/activity", board.use_up)
    for n in range(120):
        check = {"name": "test", "status": "failed" if n % 3 == 0 else "passed"}
        report = {"ok": n % 3 != 0, "repository": "acme/burst", "branch": f"b{n % 4}", "commit": f"{n:07}"}
        answer = requests.post(
            f"{bot.url}/api/v1/reports", json=report | {"checks": [check]}, headers=headers, timeout=30
        )
        assert answer.ok, answer.text
    eventually(board.runs)
    bot.kill()
    assert len(board.runs("acme/burst")) < 120
    bot.start()
    eventually(lambda: len(board.runs("acme/burst")) >= 120, explain=lambda: bot.log)
    assert [int(re.search(r" at (\d+)", line)[1]) for line in board.runs("acme/burst")] == list(range(120))
    statuses = [board.task(f"acme/burst b{n} (outside CI)")["status"] for n in range(4)]
    assert statuses == ["REVIEW", "BLOCKED", "REVIEW", "REVIEW"]
    assert 429 in {seen.status for seen in board.requests}


def test_change_goes_from_running_to_red_and_its_review_does_not_wait_for_the_board(world):
    repo, forge, board, bot = world
    pull, run = open_red_change(repo, forge)
    run.record["status"] = "in_progress"
    assert bot.post("github", *forge.webhook(run, action="in_progress")).status_code == 202
    eventually(lambda: board.runs("acme/shop#31"), explain=lambda: bot.log)
    assert board.task("acme/shop#31")["status"] == "IN_PROGRESS"

    board.fail("GET", "/tasks/task-whyred-acme-shop", 429, times=1, headers={"Retry-After": "600"})
    run.record["status"] = "completed"
    bot.deliver(forge, run)
    eventually(lambda: pull.comments and bot.sql("select 1 from board_updates where error like '%429%'"))
    bot.settle()
    assert board.task("acme/shop#31")["status"] == "IN_PROGRESS"

    bot.sql("update board_updates set due = started where outcome = 'waiting'")  # the ten minutes are over
    eventually(lambda: len(board.runs("acme/shop#31")) == 2)
    assert board.task("acme/shop#31")["status"] == "BLOCKED"


def test_refused_update_is_shown_by_doctor_and_the_next_goes_through(world):
    _, forge, board, bot = world
    board.fail("POST", "/api/tasks", 400, "No such priority", times=1)
    for name in ("First", "Second"):
        bot.deliver(forge, forge.finish_run("main", {"test": None}, name=name))
        bot.settle()
    (line,) = eventually(lambda: board.runs("acme/shop main"))
    assert "Second passed" in line
    checks = json.loads(run_whyred("doctor", "--json", env=bot.environment).stdout)["checks"]
    refused, answers = (check for check in checks if check["name"] == "mission_control")
    assert (refused["ok"], answers["ok"]) == (False, True)
    assert "First passed" in refused["text"]
    assert "No such priority" in refused["text"]


def test_upload_that_the_forge_confirms_moves_the_task_of_its_branch(world):
    repo, forge, board, bot = world
    repo.git("branch", "release", "main")
    run = forge.finish_run("release", {"test": None})
    report = {"ok": False, "repository": "acme/shop", "commit": run.commit, "run": {"id": run.id}}
    report["checks"] = [{"name": "types", "status": "failed"}]
    headers = {"Authorization": f"Bearer {bot.token('upload')}"}
    assert requests.post(f"{bot.url}/api/v1/reports", json=report, headers=headers, timeout=30).ok
    (line,) = eventually(lambda: board.runs("acme/shop release"))
    assert line.endswith("failed: types")
    assert board.task("acme/shop release")["status"] == "BLOCKED"
