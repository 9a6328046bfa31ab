"""What each kind of webhook is answered, and what it leaves in the database."""

import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import event

from bot import settings
from bot.jobs.queue import Queue
from bot.service import open_service
from bot.store import deliveries
from bot.web import deadline
from bot.web.app import create
from bot.web.webhooks import LARGEST_BODY
from tests.fakes.github import FakeGitHub
from tests.fakes.gitlab import FakeGitLab


class Door:
    def __init__(self, fake):
        self.service = open_service(settings.load(None))
        self.client = create(self.service, Queue(self.service.database)).test_client()
        self.path = f"/webhooks/{fake.NAME}"

    def post(self, headers, body):
        return self.client.post(self.path, headers=headers, data=body)

    @property
    def stored(self):
        with self.service.database.read() as c:
            return deliveries.listed(c)


@pytest.fixture(params=[FakeGitHub, FakeGitLab], ids=["github", "gitlab"])
def fake(request, repo, tmp_path, monkeypatch):
    repo.commit("Start")
    with request.param(repo.path) as fake:
        for name, value in (fake.bot_environment() | {"WHYRED_DATA_DIR": tmp_path, "WHYRED_OWNERS": "acme"}).items():
            monkeypatch.setenv(name, str(value))
        yield fake


@pytest.fixture
def webhook(fake):
    return fake.webhook(fake.finish_run("main", {"test": "boom"}))


def test_a_webhook_is_stored_once_under_the_forges_id_and_nothing_is_asked_of_the_forge(fake, webhook):
    door = Door(fake)
    assert [door.post(*webhook).status_code for _ in range(2)] == [202, 200]
    (stored,) = door.stored
    assert stored.id in webhook[0].values()
    assert (stored.state, stored.repository) == ("queued", "acme/shop")
    assert not fake.requests


def test_what_is_unproven_oversized_or_misdirected_is_refused(fake, webhook, caplog):
    door, (headers, body) = Door(fake), webhook
    proof = [name for name in headers if "signature" in name.lower() or "token" in name.lower()]
    assert door.post(headers | dict.fromkeys(proof, "sha256=wröng"), body).status_code == 401
    assert door.post({name: headers[name] for name in headers.keys() - proof}, body).status_code == 401
    assert door.post(headers, b" " * LARGEST_BODY + body).status_code == 413
    unknown = door.client.post("/webhooks/other", headers=headers, data=body)
    assert (unknown.status_code, unknown.json) == (404, {"error": "No such provider is set up."})
    assert not door.stored
    assert "Refused a webhook" in caplog.text
    assert "acme" not in caplog.text


def test_a_provider_without_a_secret_accepts_nothing(fake, webhook, monkeypatch):
    monkeypatch.delenv(f"WHYRED_{fake.NAME.upper()}_WEBHOOK_SECRET")
    door = Door(fake)
    assert door.post(*webhook).status_code == 401
    assert not door.stored


def test_an_owner_that_is_not_served_gets_no_job(fake, webhook, monkeypatch):
    monkeypatch.setenv("WHYRED_OWNERS", "acme-labs")
    door = Door(fake)
    answer = door.post(*webhook)
    assert (answer.status_code, answer.json["status"], door.stored) == (200, "ignored", [])


def test_a_full_database_is_no_acknowledgement(fake):
    door, run = Door(fake), fake.finish_run("main", {"test": "boom"})
    event.listen(door.service.database.engine, "checkout", lambda raw, *_: raw.execute("PRAGMA max_page_count = 1"))
    statuses = [door.post(*fake.webhook(run)).status_code for _ in range(60)]
    assert set(statuses) == {202, 503}
    assert len(door.stored) == statuses.count(202)


@pytest.mark.parametrize("body", [b"", b"{", b"[]", b"\xff", b"[" * 100_000], ids=lambda body: repr(body[:2]))
def test_a_genuine_body_that_cannot_be_read_is_a_bad_request(fake, body):
    door = Door(fake)
    headers = fake.signed("workflow_run", body)[0] if fake.NAME == "github" else fake.signed(body)
    assert (door.post(headers, body).status_code, door.stored) == (400, [])


def test_an_unknown_event_gets_no_job(fake):
    door = Door(fake)
    headers = fake.signed("star", b"{}")[0] if fake.NAME == "github" else fake.signed(b"{}", "Emoji Hook")
    assert (door.post(headers, b"{}").status_code, door.stored) == (200, [])


def test_a_database_that_does_not_answer_keeps_no_forge_waiting(fake, webhook, monkeypatch):
    door = Door(fake)
    with monkeypatch.context() as patch, closing(sqlite3.connect(door.service.database.file)) as other:
        patch.setattr(deadline, "SECONDS", 0.1)
        other.execute("BEGIN IMMEDIATE")
        assert door.post(*webhook).status_code == 503
    assert door.post(*webhook).status_code in (200, 202)
    assert len(door.stored) == 1


@pytest.mark.parametrize(("listed", "status"), [("ACME/shop", 202), ("acme/other", 200), ("", 200)])
def test_a_push_is_stored_only_for_a_listed_repository(fake, monkeypatch, listed, status):
    monkeypatch.setenv("WHYRED_RUN_RECIPES", listed)
    door = Door(fake)
    assert (door.post(*fake.push("main")).status_code, len(door.stored)) == (status, status == 202)


def test_no_more_of_a_comment_is_stored_than_its_command(fake, repo):
    repo.git("branch", "cart")
    door, pull = Door(fake), fake.open_pull("cart")
    assert door.post(*fake.say(pull, "writer", "Between us:\n> /whyred retry")).json["status"] == "ignored"
    assert door.post(*fake.say(pull, "writer", "Between us:\n/whyred retry")).status_code == 202
    (stored,) = door.stored
    assert "/whyred retry" in stored.payload
    assert "Between us" not in stored.payload
