import json

import pytest
from pydantic import ValidationError

from bot.providers.gitlab.settings import Settings
from bot.providers.gitlab.webhooks import read
from bot.providers.host import ForgedError, MalformedError, RunEnded
from tests.fakes import gitlab_contracts
from tests.fakes.gitlab import FakeGitLab

HEADERS = {"x-gitlab-token": "secret", "x-gitlab-event": "Pipeline Hook"}


def payload(project="acme/shop", change=None, **pipeline):
    about = {"id": 1, "path_with_namespace": project, "web_url": f"https://example.com/gitlab/{project}"}
    attributes = {"id": 7, "status": "failed", "source": "push"} | pipeline
    return json.dumps({"object_attributes": attributes, "project": about, "merge_request": change}).encode()


def signed(body, age=0):
    gitlab = FakeGitLab(None)
    gitlab.webhook_secret = gitlab.SIGNING_TOKEN
    return {name.lower(): value for name, value in gitlab.signed(body, age=age).items()}


def test_any_one_signature_may_match():
    headers = signed(payload())
    headers["webhook-signature"] = f"v1,b2xk {headers['webhook-signature']}"
    assert read(FakeGitLab.SIGNING_TOKEN, headers, payload()).id == headers["webhook-id"]


@pytest.mark.parametrize(
    ("age", "changed", "body"),
    [
        (400, {}, payload()),
        (-400, {}, payload()),
        (0, {}, payload(id=8)),
        (0, {"webhook-id": "another"}, payload()),
        (0, {"webhook-timestamp": "soon"}, payload()),
        (0, {"webhook-signature": "v1,é☃"}, payload()),
        (0, {"webhook-signature": "", "x-gitlab-token": FakeGitLab.SIGNING_TOKEN}, payload()),
    ],
)
def test_old_or_altered_delivery_is_forged(age, changed, body):
    with pytest.raises(ForgedError):
        read(FakeGitLab.SIGNING_TOKEN, signed(payload(), age) | changed, body)


def test_secret_token_with_accents_is_compared_as_it_was_sent():
    assert read("sécret", HEADERS | {"x-gitlab-token": "sécret".encode().decode("latin-1")}, payload()).event


@pytest.mark.parametrize("secret", ["whsec_", "whsec_cut-off"])
def test_damaged_signing_token_is_refused_at_start(secret):
    with pytest.raises(ValidationError, match="whole signing token"):
        Settings(webhook_secret=secret)


def test_id_is_the_idempotency_key_or_the_body_and_never_the_event_uuid():
    headers = HEADERS | {"x-gitlab-event-uuid": "shared"}
    assert read("secret", headers | {"idempotency-key": "key"}, payload()).id == "key"
    first, again, other = (read("secret", headers, payload(id=id)).id for id in (7, 7, 8))
    assert first == again != other


@pytest.mark.parametrize("pipeline", [{"status": "created"}, {"status": "pending"}, {"source": "external"}])
def test_unfinished_pipeline_or_a_commit_status_is_no_work(pipeline):
    assert read("secret", HEADERS, payload(**pipeline)).event is None


def test_other_events_are_no_work():
    assert read("secret", HEADERS | {"x-gitlab-event": "Wiki Page Hook"}, payload()).event is None


@pytest.mark.parametrize("body", [b"", b"[]", b"\xff", b"payload=%7B%7D", payload(id="x"), payload("acme/../other")])
def test_unreadable_pipeline_event_is_malformed(body):
    with pytest.raises(MalformedError):
        read("secret", HEADERS, body)


def test_forks_pipeline_is_about_the_target():
    change = {"target_project_id": 2, "url": "https://example.com/gitlab/acme/web/shop/-/merge_requests/3"}
    assert read("secret", HEADERS, payload("me/shop", change)).event == RunEnded(repository="acme/web/shop", run="7")


@pytest.mark.skipif(not gitlab_contracts.FOLDER, reason="WHYRED_TEST_CONTRACTS is not set")
def test_recorded_payloads_are_read():
    files = sorted((gitlab_contracts.FOLDER / "webhooks").glob("*.json"))
    assert files
    for file in files:
        sent = json.loads(file.read_bytes())
        kind = sent["object_kind"].replace("_", " ").title()
        event = read("secret", HEADERS | {"x-gitlab-event": f"{kind} Hook"}, file.read_bytes()).event
        if kind == "Pipeline":
            assert event.repository == sent["project"]["path_with_namespace"]
            assert event.run == str(sent["object_attributes"]["id"])
        elif kind in ("Push", "Merge Request"):
            assert event.repository == sent["project"]["path_with_namespace"]
            assert (event.branch or event.number) == ("master" if kind == "Push" else sent["object_attributes"]["iid"])
        else:
            assert event is None
