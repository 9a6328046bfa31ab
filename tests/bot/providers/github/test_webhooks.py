import json
from urllib.parse import urlencode

import pytest
from pydantic import SecretStr

from bot.providers.github import webhooks
from bot.providers.host import ForgedError, MalformedError, RunEnded, Webhook
from tests.fakes.github import FakeGitHub

ENDED = {"action": "completed", "workflow_run": {"id": 77, "name": "Café"}, "repository": {"full_name": "acme/shop"}}


def read(payload, event="workflow_run", *, form=False, secret=FakeGitHub.WEBHOOK_SECRET, changed=None):
    body = payload if isinstance(payload, bytes) else json.dumps(payload, ensure_ascii=False).encode()
    headers, body = FakeGitHub(None).signed(event, urlencode({"payload": body}).encode() if form else body, form=form)
    named = {name.lower(): value for name, value in headers.items()} | {"x-github-delivery": "d1"}
    return webhooks.read(SecretStr(secret), named | (changed or {}), body)


@pytest.mark.parametrize("form", [False, True], ids=["JSON", "form"])
def test_a_completed_run_is_work(form):
    assert read(ENDED, form=form) == Webhook("d1", "workflow_run", RunEnded(repository="acme/shop", run="77"))


@pytest.mark.parametrize(
    ("event", "payload"),
    [
        ("ping", {"zen": "Keep it simple."}),
        ("something_new", {"action": {"nested": 1}}),
        ("check_run", ENDED),
        ("workflow_run", ENDED | {"action": "requested"}),
        ("workflow_run", ENDED | {"workflow_run": {"id": 77, "event": "issue_comment"}}),
        ("workflow_run", ENDED | {"workflow_run": {"id": 77, "event": "pull_request_review"}}),
    ],
)
def test_anything_else_is_not(event, payload):
    assert read(payload, event) == Webhook("d1", event, None)


@pytest.mark.parametrize("signature", ["", "sha256=", "sha256=" + "0" * 64, "sha256=é"])
def test_a_wrong_signature_is_refused_before_the_body_is_read(signature):
    with pytest.raises(ForgedError):
        read(b"{", changed={"x-hub-signature-256": signature})


def test_without_a_secret_nothing_is_accepted(monkeypatch):
    monkeypatch.setattr(FakeGitHub, "WEBHOOK_SECRET", "")
    with pytest.raises(ForgedError, match="WHYRED_GITHUB_WEBHOOK_SECRET"):
        read(ENDED, secret="")


@pytest.mark.parametrize(
    "payload",
    [
        b"",
        b"\xff",
        b"[]",
        pytest.param(b"[" * 100_000, id="deep"),
        ENDED | {"workflow_run": None},
        ENDED | {"workflow_run": {"id": "../1"}},
        ENDED | {"repository": {"full_name": "acme/../user"}},
    ],
)
@pytest.mark.parametrize("form", [False, True])
def test_a_signed_body_that_cannot_be_read_is_malformed(payload, form):
    with pytest.raises(MalformedError):
        read(payload, form=form)


def test_a_delivery_needs_its_id():
    with pytest.raises(MalformedError, match="X-GitHub-Delivery"):
        read(ENDED, changed={"x-github-delivery": ""})
