"""Proves that a webhook is GitLab's, and reads which pipeline has started or ended, or what was pushed or said."""

import hmac
import re
import time
from base64 import b64encode
from collections.abc import Mapping
from datetime import datetime
from hashlib import sha256

from pydantic import AliasPath, BaseModel, Field, ValidationError, field_validator

from bot.providers.comments import may_command
from bot.providers.desk import Commented
from bot.providers.gitlab.records import ENDED
from bot.providers.gitlab.settings import signing_key
from bot.providers.host import ForgedError, MalformedError, Pushed, RunEnded, RunStarted, Webhook

MAX_AGE_SECONDS = 300
_NAME = r"\.?[\w+-][\w.+-]*"
_PATH = rf"{_NAME}(?:/{_NAME})+"
_BOT = re.compile(r"(project|group)_\d+_bot|service_account_")  # a hook does not say; the desk asks GitLab


class _Pipeline(BaseModel):
    id: int = Field(gt=0)
    status: str
    source: str | None = None


class _Named(BaseModel):
    path_with_namespace: str = Field(pattern=f"^{_PATH}$", max_length=1000)


class _Project(_Named):
    id: int
    web_url: str


class _MergeRequest(BaseModel):
    target_project_id: int
    url: str


class _Upstream(BaseModel):
    pipeline_id: int


class _PipelineHook(BaseModel):
    object_attributes: _Pipeline
    project: _Project
    merge_request: _MergeRequest | None = None
    source_pipeline: _Upstream | None = None

    def event(self) -> RunEnded | RunStarted | None:
        pipeline = self.object_attributes
        if pipeline.status not in {"running", *ENDED} or pipeline.source == "external":  # a commit status made that
            return None
        parent = self.source_pipeline if pipeline.source == "parent_pipeline" else None
        kind = RunEnded if pipeline.status in ENDED else RunStarted
        return kind(repository=self._repository(), run=str(parent.pipeline_id if parent else pipeline.id))

    def _repository(self) -> str:
        """A fork's pipeline is about the merge request's target, which only that request's address names."""
        path, change = self.project.path_with_namespace, self.merge_request
        if not change or change.target_project_id == self.project.id:
            return path
        server = re.escape(self.project.web_url.removesuffix(path))
        target = re.fullmatch(rf"{server}({_PATH}?)(?:/-)?/merge_requests/\d+", change.url)
        return target[1] if target else path


class _PushHook(BaseModel):
    project: _Named
    ref: str
    after: str  # zeros for a deletion

    def event(self) -> Pushed | None:
        branch = self.ref.removeprefix("refs/heads/")
        if branch == self.ref or not self.after.strip("0"):
            return None
        return Pushed(repository=self.project.path_with_namespace, branch=branch)


class _Action(BaseModel):
    iid: int = Field(gt=0)
    action: str | None = None
    oldrev: str | None = None  # only with new commits


class _MergeRequestHook(BaseModel):
    project: _Named  # the target
    object_attributes: _Action
    changes: dict[str, object] = {}

    def event(self) -> Pushed | None:
        """Resolving the last thread, as the bot may, is an `update` too."""
        change = self.object_attributes
        moved = change.action == "update" and (change.oldrev or "target_branch" in self.changes)
        if not (moved or change.action in ("open", "reopen")):
            return None
        return Pushed(repository=self.project.path_with_namespace, number=change.iid)


class _Note(BaseModel):
    id: int = Field(gt=0)
    note: str
    author_id: int
    type: str | None = None  # None outside a thread
    discussion_id: str | None = Field(default=None, pattern="^[0-9a-f]+$")
    action: str | None = None  # since GitLab 16.11
    system: bool = False
    internal: bool | None = None
    created_at: datetime
    updated_at: datetime | None = None

    @field_validator("created_at", "updated_at", mode="before")
    @classmethod
    def _as_iso(cls, value: object) -> object:
        """GitLab also writes `2027-01-01 12:00:00 UTC`, and `2027-01-01 13:00:00 +0100`."""
        return re.sub(" (?=[+-])", "", value.replace(" UTC", "Z")) if isinstance(value, str) else value

    @property
    def is_new(self) -> bool:
        return self.action == "create" if self.action else self.updated_at == self.created_at


class _NoteHook(BaseModel):
    project: _Named
    object_attributes: _Note
    login: str = Field(validation_alias=AliasPath("user", "username"))
    number: int | None = Field(default=None, validation_alias=AliasPath("merge_request", "iid"))

    def event(self) -> Commented | None:
        """An internal note's answer would be read by more people than the note."""
        note = self.object_attributes
        by_person = not (note.system or _BOT.match(self.login))
        if not (self.number and note.is_new and by_person and not note.internal and may_command(note.note)):
            return None
        return Commented(
            repository=self.project.path_with_namespace,
            number=self.number,
            comment=str(note.id),
            thread=note.discussion_id if note.type else None,  # a reply would make a thread, which can block the merge
            author=str(note.author_id),
            login=self.login,
            body=note.note,
            written=note.created_at,
        )


_HOOKS: dict[str, type[_PipelineHook | _PushHook | _MergeRequestHook | _NoteHook]] = {
    "Note Hook": _NoteHook,
    "Pipeline Hook": _PipelineHook,
    "Push Hook": _PushHook,
    "Merge Request Hook": _MergeRequestHook,
}


def read(secret: str, headers: Mapping[str, str], body: bytes) -> Webhook:
    _verify(secret, headers, body)
    kind = headers.get("x-gitlab-event", "")[:100]
    if not kind:
        raise MalformedError("The request has no X-Gitlab-Event header.")
    # X-Gitlab-Event-UUID will not do: hooks that set one another off share it.
    id = headers.get("webhook-id") or headers.get("idempotency-key") or sha256(body).hexdigest()
    if not re.fullmatch(r"[!-~]{1,100}", id):
        raise MalformedError("The delivery's id is not one that GitLab gives.")
    try:
        return Webhook(id, kind, _HOOKS[kind].model_validate_json(body).event() if kind in _HOOKS else None)
    except ValidationError:  # its text would quote the pipeline's variables
        raise MalformedError(f"The body is not a {kind} in JSON. Give the hook no custom template.") from None


def _verify(secret: str, headers: Mapping[str, str], body: bytes) -> None:
    def sent(name: str) -> bytes:
        return headers.get(name, "").encode("latin-1", "backslashreplace")

    if not secret:
        raise ForgedError("WHYRED_GITLAB_WEBHOOK_SECRET is not set, so no webhook is accepted.")
    key = signing_key(secret)
    if key is None:
        if not hmac.compare_digest(sent("x-gitlab-token"), secret.encode()):
            raise ForgedError("The hook's secret token is not WHYRED_GITLAB_WEBHOOK_SECRET.")
        return
    stamp = sent("webhook-timestamp")
    signature = b"v1," + b64encode(hmac.digest(key, b".".join([sent("webhook-id"), stamp, body]), "sha256"))
    if not any(hmac.compare_digest(each, signature) for each in sent("webhook-signature").split()):
        raise ForgedError("The hook's signing token is not WHYRED_GITLAB_WEBHOOK_SECRET.")
    if not (stamp.isdigit() and abs(time.time() - float(stamp)) <= MAX_AGE_SECONDS):
        raise ForgedError("The signature is not from the last five minutes. Check both machines' clocks.")
