"""Verifies and reads GitHub's webhooks."""

import hmac
from collections.abc import Mapping
from urllib.parse import parse_qs

from pydantic import AliasChoices, AliasPath, AwareDatetime, BaseModel, Field, SecretStr, ValidationError

from bot.providers.comments import may_command
from bot.providers.desk import Commented
from bot.providers.github.checks import Maker, subject
from bot.providers.github.desk import Account
from bot.providers.github.runs import REPOSITORY
from bot.providers.host import STANDING_NAME, ForgedError, MalformedError, Pushed, RunEnded, RunStarted, Webhook

# With the actions that may be work. The bot's own check runs cause none of these.
EVENTS: dict[str, tuple[str | None, ...]] = {
    "workflow_run": ("in_progress", "completed"),
    "push": (None,),
    "pull_request": ("opened", "reopened", "synchronize", "edited"),
    "check_run": ("rerequested",),
    "check_suite": ("rerequested",),
    "issue_comment": ("created",),
    "pull_request_review_comment": ("created",),
}

# A comment starts these workflows, and it may be ours. They check no commit, whoever wrote it.
_STARTED_BY_COMMENTS = {"issue_comment", "pull_request_review", "pull_request_review_comment"}


class _Payload(BaseModel):
    action: object = None


class _Event(_Payload):
    repository: str = Field(validation_alias=AliasPath("repository", "full_name"), pattern=REPOSITORY)


class _Run(_Event):
    id: int = Field(validation_alias=AliasPath("workflow_run", "id"), ge=0)
    trigger: str = Field(default="", validation_alias=AliasPath("workflow_run", "event"))

    def event(self) -> RunEnded | RunStarted | None:
        kind = RunEnded if self.action == "completed" else RunStarted
        return None if self.trigger in _STARTED_BY_COMMENTS else kind(repository=self.repository, run=str(self.id))


class _Push(_Event):
    ref: str
    deleted: bool = False

    def event(self) -> Pushed | None:
        branch = self.ref.removeprefix("refs/heads/")
        return None if self.deleted or branch == self.ref else Pushed(repository=self.repository, branch=branch)


class _PullEvent(_Event):
    number: int = Field(gt=0)
    changes: dict[str, object] = {}

    def event(self) -> Pushed | None:
        reworded = self.action == "edited" and "base" not in self.changes
        return None if reworded else Pushed(repository=self.repository, number=self.number)


class _Check(BaseModel):
    """A check run, or a suite, which has no name."""

    app: Maker | None = None
    name: str = STANDING_NAME
    external_id: str | None = None
    head_branch: str | None = None  # a fork's has none


class _Rerun(_Event):
    check: _Check = Field(validation_alias=AliasChoices("check_run", "check_suite"))

    def event(self, app_id: str | None) -> Pushed | None:
        check = self.check
        if not (check.app and check.app.is_app(app_id) and check.name == STANDING_NAME):
            return None
        number, branch = subject(check.external_id) if check.external_id else (None, check.head_branch)
        return (
            Pushed(repository=self.repository, branch=branch, number=number, again=True) if number or branch else None
        )


class _Comment(BaseModel):
    id: int = Field(gt=0)
    body: str
    user: Account | None = None
    created_at: AwareDatetime
    in_reply_to_id: int | None = None


class _Subject(BaseModel):
    number: int = Field(gt=0)
    pull_request: object = None  # on an issue that is one


class _Said(_Event):
    comment: _Comment
    subject: _Subject = Field(validation_alias=AliasChoices("issue", "pull_request"))

    def event(self, inline: bool) -> Commented | None:
        comment, user = self.comment, self.comment.user
        on_change = inline or self.subject.pull_request is not None
        if not (on_change and user and user.type == "User" and may_command(comment.body)):
            return None
        return Commented(
            repository=self.repository,
            number=self.subject.number,
            comment=str(comment.id),
            thread=str(comment.in_reply_to_id or comment.id) if inline else None,
            author=str(user.id),
            login=user.login,
            body=comment.body,
            written=comment.created_at,
        )


def read(secret: SecretStr | None, headers: Mapping[str, str], body: bytes, app_id: str | None = None) -> Webhook:
    _verify(secret, headers.get("x-hub-signature-256", ""), body)
    id, event = headers.get("x-github-delivery"), headers.get("x-github-event")
    if not id or not event:
        raise MalformedError("The X-GitHub-Delivery or X-GitHub-Event header is missing.")
    try:
        return Webhook(id, event, _work(event, _json(headers.get("content-type", ""), body), app_id))
    except ValidationError as error:  # not chained: it quotes the payload
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"])) or "body"
        raise MalformedError(f"The webhook cannot be read: {where}: {problem['msg']}.") from None


def _verify(secret: SecretStr | None, signature: str, body: bytes) -> None:
    if not secret:
        raise ForgedError("No webhook is accepted until WHYRED_GITHUB_WEBHOOK_SECRET is set.")
    expected = "sha256=" + hmac.new(secret.get_secret_value().encode(), body, "sha256").hexdigest()
    if not (signature.isascii() and hmac.compare_digest(signature, expected)):
        raise ForgedError("X-Hub-Signature-256 does not match. Give the webhook the bot's secret.")


def _json(content_type: str, body: bytes) -> bytes | str:
    """A repository's webhook is a form unless its owner chooses JSON."""
    if content_type.lower().startswith("application/x-www-form-urlencoded"):
        return parse_qs(body.decode(errors="replace")).get("payload", [""])[0]
    return body


def _work(event: str, payload: bytes | str, app_id: str | None) -> BaseModel | None:
    if _Payload.model_validate_json(payload).action not in EVENTS.get(event, ()):
        return None
    match event:
        case "workflow_run":
            return _Run.model_validate_json(payload).event()
        case "push":
            return _Push.model_validate_json(payload).event()
        case "pull_request":
            return _PullEvent.model_validate_json(payload).event()
        case "issue_comment" | "pull_request_review_comment":
            return _Said.model_validate_json(payload).event(inline=event != "issue_comment")
        case _:
            return _Rerun.model_validate_json(payload).event(app_id)
