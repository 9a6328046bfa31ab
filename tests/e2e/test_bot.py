"""The real `whyred serve` between fake forges and a real database, judged by what a reviewer or operator would see."""

import json
import re
import socket
import sys
import threading
from datetime import UTC, datetime, timedelta
from functools import partial
from uuid import uuid4

import psutil
import pytest
import requests

from tests.bot.review.samples import check, failure, report
from tests.conftest import run_whyred
from tests.e2e.bot_process import Bot, eventually
from tests.e2e.red_change import open_red_change, start_main
from tests.fakes.github import FakeGitHub
from tests.fakes.gitlab import FakeGitLab
from tests.fakes.sentry import FakeSentry

SUMMARIES = r"/(issues/\d+/comments|merge_requests/\d+/notes)$"
JOBS = "/jobs$"

on_both_forges = pytest.mark.parametrize("fake", [FakeGitHub, FakeGitLab], ids=["github", "gitlab"], indirect=True)
on_both_databases = pytest.mark.parametrize("database", ["sqlite", "postgres"], indirect=True)
on_postgres = pytest.mark.parametrize("database", ["postgres"], indirect=True)


@pytest.fixture
def fake(request, repo):
    start_main(repo)
    with getattr(request, "param", FakeGitHub)(repo.path) as fake:
        yield fake


@pytest.fixture
def database(request):
    sqlite = getattr(request, "param", "sqlite") == "sqlite"
    return {} if sqlite else {"WHYRED_DATABASE_URL": request.getfixturevalue("postgres")}


@pytest.fixture
def bot(fake, database, tmp_path):
    with Bot(tmp_path, fake.bot_environment() | database) as bot:
        yield bot


@pytest.fixture
def red(repo, fake):
    return partial(open_red_change, repo, fake)


class Hold:
    """Keeps the next matching request waiting, so that a job is caught at a known point."""

    def __init__(self, fake, method, path):
        self.reached, self.released = threading.Event(), threading.Event()
        admit = fake.admit

        def hold(request):
            if request.method == method and re.search(path, request.path) and not self.reached.is_set():
                request.get_data()  # all of it has arrived, so it takes effect even if its sender dies
                self.reached.set()
                self.released.wait(60)
            admit(request)

        fake.admit = hold


def summary(pull):
    (comment,) = pull.comments
    return comment["body"]


@on_both_forges
@on_both_databases
def test_a_webhook_or_an_upload_goes_in_and_a_review_comes_out(bot, fake, red):
    watched, run = red("watched")
    webhook = fake.webhook(run)
    assert bot.post(fake.NAME, *webhook).status_code == 202
    bot.settle()
    assert "test_total" in summary(watched)
    assert "assert 9 == 10" in summary(watched)

    fake.requests.clear()
    assert bot.post(fake.NAME, *webhook).json()["status"] == "repeat"
    assert (bot.states(), fake.requests) == ({"done": 1}, [])

    uploading, run = red("uploading")
    made = report(check(failure(message="only the upload says this")), commit=run.commit)
    bearer = {"Authorization": f"Bearer {fake.identity_token(run, 'whyred')}"}
    answer = requests.post(f"{bot.url}/api/v1/reports", made.model_dump_json(), headers=bearer, timeout=30)
    assert answer.ok, answer.text
    bot.settle()
    assert "only the upload says this" in summary(uploading)


@pytest.mark.parametrize(
    ("fake", "database"), [(FakeGitHub, "sqlite"), (FakeGitLab, "sqlite"), (FakeGitLab, "postgres")], indirect=True
)
def test_a_kill_and_forge_faults_lose_no_delivery_and_double_no_comment(bot, fake, red):
    changes = [red(f"change-{number}") for number in range(2)]
    posting = Hold(fake, "POST", SUMMARIES)
    sent = [bot.deliver(fake, run) for _, run in changes * 2]
    assert posting.reached.wait(60), bot.log
    bot.kill()
    posting.released.set()  # the comment lands, and the bot never hears of it
    eventually(lambda: any(pull.comments for pull, _ in changes))
    fake.fail("POST", SUMMARIES, 502, times=1, landed=True)
    fake.fail("GET", JOBS, 503, times=4)
    bot.start().settle()
    assert {each["id"]: each["state"] for each in bot.deliveries()} == dict.fromkeys(sent, "done")
    assert all("test_total" in summary(pull) for pull, _ in changes)
    assert {502, 503} <= {seen.status for seen in fake.requests}


@on_postgres
def test_a_worker_finishes_the_jobs_of_one_that_is_killed_for_good(bot, fake, red, tmp_path):
    changes = [red(f"change-{number}") for number in range(2)]
    reading = Hold(fake, "GET", JOBS)
    for _, run in changes:
        bot.deliver(fake, run)
    assert reading.reached.wait(60), bot.log
    with Bot(tmp_path, bot.environment, "worker") as worker:
        assert bot.states() == {"running": 1, "queued": 1}  # one at a time for a repository, whoever is free
        bot.kill()
        reading.released.set()
        worker.settle()
        assert "Took over" in worker.log
    assert all("test_total" in summary(pull) for pull, _ in changes)


def test_an_app_asks_for_what_it_missed_while_down(fake, red, tmp_path):
    pull, run = red()
    with Bot(tmp_path, fake.bot_environment(app=True)) as bot:
        bot.kill()
        fake.hook_url = f"{bot.url}/webhooks/github"
        fake.delivered(fake.webhook(run), 0)
        eventually(bot.start().states, explain=lambda: bot.log)
        bot.settle()
    assert "test_total" in summary(pull)


@on_postgres
def test_a_database_user_without_the_right_to_a_schema_is_told_so(database, tmp_path):
    owner, user = Bot(tmp_path, database), f"limited_{uuid4().hex}"
    owner.sql(f"create user {user} password 'limited'; grant all on schema public to {user}")
    url = re.sub("//.*@", f"//{user}:limited@", database["WHYRED_DATABASE_URL"])
    done = run_whyred("worker", env=owner.environment | {"WHYRED_DATABASE_URL": url})
    assert (done.returncode, "may create the schema `dbos`" in done.stderr) == (2, True), done.stderr


def test_a_refused_delivery_fails_with_its_cause_and_can_be_replayed(bot, fake, red):
    pull, run = red()
    fake.fail("GET", JOBS, 403, f"No access with {fake.BOT_TOKEN}", times=4)
    id = bot.deliver(fake, run)
    bot.settle(failed=1)
    (failed,) = bot.deliveries()
    assert (failed["attempts"], pull.comments) == (4, [])
    assert "No access with ***" in failed["error"]
    assert fake.BOT_TOKEN not in bot.log
    assert id in bot.whyred("deliveries", "--replay", id)
    bot.settle()
    assert "test_total" in summary(pull)


def test_a_rate_limit_is_waited_out_across_a_restart_and_holds_nothing_else_up(bot, fake, red):
    (limited, first), (other, second) = red("limited"), red("other")
    fake.fail("GET", JOBS, 429, times=1, headers={"Retry-After": "3000"})
    bot.deliver(fake, first)
    eventually(lambda: '"retryIn": 3000' in bot.log)
    bot.kill()
    bot.start().deliver(fake, second)
    eventually(lambda: bot.states() == {"queued": 1, "done": 1})
    assert (len(limited.comments), len(other.comments)) == (0, 1)


@on_postgres
def test_nothing_is_acknowledged_while_the_database_is_down(bot, fake, red, postgres_server):
    (caught, first), (refused, second) = red("caught"), red("refused")
    reading = Hold(fake, "GET", JOBS)
    bot.deliver(fake, first)
    assert reading.reached.wait(60), bot.log
    postgres_server.stop()
    try:
        reading.released.set()
        assert bot.post(fake.NAME, *fake.webhook(second)).status_code == 503
        assert bot.get("/healthz").status_code == 503
        eventually(lambda: "A job crashed" in bot.log)
    finally:
        postgres_server.start()
    bot.deliver(fake, second)
    bot.settle()
    assert summary(caught)
    assert summary(refused)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can change the limits of a running process")
def test_work_goes_on_by_itself_when_a_full_disk_has_room_again(bot, fake, red):
    (caught, first), (refused, second) = red("caught"), red("refused")
    reading, process = Hold(fake, "GET", JOBS), psutil.Process(bot.process.pid)
    bot.deliver(fake, first)
    assert reading.reached.wait(60), bot.log
    roomy = process.rlimit(psutil.RLIMIT_FSIZE)
    process.rlimit(psutil.RLIMIT_FSIZE, (100_000, roomy[1]))  # room for the log alone
    reading.released.set()
    assert bot.post(fake.NAME, *fake.webhook(second)).status_code == 503
    eventually(lambda: "A job crashed" in bot.log)
    process.rlimit(psutil.RLIMIT_FSIZE, roomy)
    bot.deliver(fake, second)
    bot.settle()
    assert summary(caught)
    assert summary(refused)


def test_sigterm_lets_the_job_in_hand_end(bot, fake, red):
    pull, run = red()
    reading = Hold(fake, "GET", JOBS)
    bot.deliver(fake, run)
    assert reading.reached.wait(60), bot.log
    threading.Timer(1, reading.released.set).start()
    assert bot.stop() == 0
    assert (bot.states(), len(pull.comments)) == ({"done": 1}, 1)
    assert [json.loads(line)["message"] for line in bot.log.splitlines()][-2:] == ["A job ended", "Stopped"]


def test_a_job_that_keeps_killing_its_worker_is_given_up(bot, fake, red):
    reading = Hold(fake, "GET", JOBS)
    bot.deliver(fake, red()[1])
    assert reading.reached.wait(60), bot.log
    bot.kill()
    reading.released.set()
    bot.sql("update workflow_status set recovery_attempts = 30")
    bot.start().settle(failed=1)
    assert "The worker died" in bot.sql("select error from deliveries")[0].error


def test_an_operator_sees_health_and_metrics_and_cannot_start_a_second_process(bot, fake, red):
    bot.deliver(fake, red()[1])
    bot.settle()
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+", bot.url)
    assert bot.get("/healthz").json() == {"status": "ok"}
    assert bot.get("/metrics").status_code == 401
    assert {
        'whyred_deliveries{state="done"} 1.0',
        'whyred_request_seconds_count{route="/webhooks/<provider>",status="202"} 1.0',
        "whyred_workers 1.0",
    } <= set(bot.get("/metrics", bot.token("read")).text.splitlines())
    second = run_whyred("worker", env=bot.environment)
    assert (second.returncode, "in use by another whyred process" in second.stderr) == (2, True)


def test_a_port_that_is_taken_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        done = run_whyred("serve", "--port", port, env=Bot(tmp_path).environment)
    assert (done.returncode, f"Cannot listen on 127.0.0.1, port {port}" in done.stderr) == (2, True)


def test_what_is_past_retention_is_pruned_at_start(bot, fake, red):
    old, recent = (bot.deliver(fake, red(name)[1]) for name in ("old", "recent"))
    bot.settle()
    bot.stop()
    long_ago = f"{datetime.now(UTC) - timedelta(days=91):%F %T.%f}"
    bot.sql("update deliveries set finished_at = :then where id = :id", then=long_ago, id=old)
    bot.sql("update workflow_status set completed_at = 1")
    bot.start()
    eventually(lambda: not bot.sql("select 1 from workflow_status"))
    assert bot.sql("select id from deliveries") == [(recent,)]


@pytest.mark.parametrize("setting", ["WHYRED_SENTRY_DSN", "SENTRY_DSN"])
def test_errors_go_to_sentry_only_by_our_own_setting_and_hold_no_secret(fake, red, tmp_path, setting):
    headers, body = fake.webhook(red()[1])
    with FakeSentry() as sentry, Bot(tmp_path, fake.bot_environment() | {setting: sentry.dsn}) as bot:
        refusal = f"select raise(abort, 'broke on {fake.BOT_TOKEN}')"
        bot.sql(f"create trigger broken before insert on deliveries begin {refusal}; end")
        assert bot.post(fake.NAME, headers, body).status_code == 500
        bot.stop()
    sent = json.dumps(sentry.events)
    assert ("broke on ***" in sent) == (setting == "WHYRED_SENTRY_DSN")
    assert "broke on ***" in bot.log
    secrets = (
        fake.BOT_TOKEN,
        bot.environment["WHYRED_GITHUB_WEBHOOK_SECRET"],
        headers["X-Hub-Signature-256"],
        "acme/shop",
    )
    assert [secret for secret in secrets if secret in sent + bot.log] == []
