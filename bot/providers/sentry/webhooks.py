"""Verifies and reads the webhooks of a Sentry integration."""

import hmac
from collections.abc import Mapping
from hashlib import sha256

from pydantic import AliasPath, BaseModel, Field, ValidationError

from bot.providers.host import ForgedError, MalformedError, Webhook
from bot.providers.monitor import ErrorRaised
from bot.providers.sentry.records import Issue
from bot.providers.sentry.settings import Settings


class _Payload(BaseModel):
    action: str
    issue: Issue = Field(validation_alias=AliasPath("data", "issue"))


def read(settings: Settings, headers: Mapping[str, str], body: bytes) -> Webhook:
    secret = settings.webhook_secret.get_secret_value() if settings.webhook_secret else ""
    if not secret:
        raise ForgedError("No webhook is taken until WHYRED_SENTRY_WEBHOOK_SECRET is the integration's client secret.")
    signature = hmac.new(secret.encode(), body, "sha256").hexdigest()
    if not hmac.compare_digest(signature.encode(), headers.get("sentry-hook-signature", "").encode(errors="replace")):
        raise ForgedError("Sentry-Hook-Signature does not match. Check WHYRED_SENTRY_WEBHOOK_SECRET.")
    id = sha256(body).hexdigest()[:32]  # Request-ID is new on each send
    if (resource := headers.get("sentry-hook-resource", "")) != "issue":
        return Webhook(id, resource, None)
    try:
        payload = _Payload.model_validate_json(body)
    except ValidationError:
        raise MalformedError("The body is not that of an issue webhook.") from None
    issue = payload.issue
    raised = payload.action == "created" or (payload.action, issue.substatus) == ("unresolved", "regressed")
    wanted = raised and issue.project in settings.repositories and issue.issue_category in (None, "error")
    return Webhook(id, f"issue.{payload.action}", ErrorRaised(id=issue.short_id) if wanted else None)
