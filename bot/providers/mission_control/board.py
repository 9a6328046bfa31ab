"""Keeps a task and the activity log on Mission Control."""

import time
from collections.abc import Iterator
from typing import TypeVar

from pydantic import AwareDatetime, BaseModel, ValidationError

from bot.errors import Cause, ProviderError
from bot.providers.board import RefusedError, State, Update
from bot.providers.host import Diagnosis
from bot.providers.mission_control.settings import Settings
from bot.providers.rest import Rest

NAME, ACTOR = "Mission Control", "agent-whyred"
STATUSES: dict[State, str] = {
    "running": "IN_PROGRESS",
    "passed": "REVIEW",
    "failed": "BLOCKED",
    "cancelled": "ASSIGNED",
    "skipped": "ASSIGNED",
}
CLOSED = ("DONE", "CANCELLED")  # only people set these
ADVICE: dict[Cause, str] = {
    "unauthorized": "Set WHYRED_MISSION_CONTROL_TOKEN to the board's MC_AGENT_TOKEN.",
    "forbidden": "Check WHYRED_MISSION_CONTROL_TOKEN.",
    "missing": "Check WHYRED_MISSION_CONTROL_URL.",
}

_Reply = TypeVar("_Reply", bound=BaseModel)


class _Task(BaseModel):
    id: str
    status: str | None = None
    updated_at: object = None

    def stays_closed(self, update: Update) -> bool:
        if self.status not in CLOSED:
            return False
        try:
            return not update.reopens or update.reopens <= _Stamp.model_validate({"at": self.updated_at}).at
        except ValidationError:  # a task is a file, which people edit too
            return True


class _Stamp(BaseModel):
    at: AwareDatetime


class _Log(BaseModel):
    lines: list[str]


class _Logged(BaseModel):
    """Any JSON object."""


class MissionControl:
    """For one thread at a time."""

    def __init__(self, settings: Settings) -> None:
        headers = {"Authorization": f"Bearer {settings.token.get_secret_value()}"} if settings.token else {}
        self._url = settings.url.removesuffix("/api")
        self._rest = Rest(NAME, f"{self._url}/api", headers, ca_bundle=settings.ca_bundle, advice=ADVICE)
        self._gap, self._next = 60 / settings.requests_per_minute, 0.0

    def send(self, update: Update, *, again: bool) -> None:
        id, status = f"task-whyred-{update.task}", STATUSES[update.standing]
        task = self._find(id)
        if task is None:  # the board would replace a task of this id, comments and all
            new = {"id": id, "title": update.title, "status": status, "priority": "medium", "created_by": ACTOR}
            about = {"description": "Its CI runs are in the activity log.", "labels": ["whyred", "auto-created"]}
            self._call(_Task, "POST", "tasks", new | about)
        elif task.status != status and not task.stays_closed(update):
            self._call(_Task, "PATCH", f"tasks/{id}", {"status": status, "updated_by": ACTOR})
        if again and any(update.line in line for line in self._call(_Log, "GET", "logs/activity").lines):
            return
        entry = {"actor": ACTOR, "action": f"RUN_{update.state.upper()}", "description": update.line}
        self._call(_Logged, "POST", "logs/activity", entry)

    def diagnose(self) -> Iterator[Diagnosis]:
        self._call(_Log, "GET", "logs/activity")
        yield Diagnosis(True, f"{self._url} answers.")

    def _find(self, id: str) -> _Task | None:
        try:
            return self._call(_Task, "GET", f"tasks/{id}")
        except ProviderError as error:
            if error.cause != "missing":
                raise
            return None

    def _call(self, reply: type[_Reply], method: str, path: str, body: object = None) -> _Reply:
        time.sleep(max(self._next - time.monotonic(), 0))
        self._next = time.monotonic() + self._gap
        try:
            # For a path that it does not know, the board answers 200 with its dashboard.
            return reply.model_validate(self._rest.send(method, path, body=body, text=True).body)
        except ValidationError:
            raise ProviderError("rejected", f"The answer is not from {NAME}'s API. {ADVICE['missing']}") from None
        except ProviderError as error:
            # A redirect or a bad certificate is "rejected" too, and is no fault of the update's.
            if body and error.cause == "rejected" and str(error).startswith(f"{NAME} answered"):
                raise RefusedError("rejected", str(error)) from None
            raise


def connect(settings: Settings) -> MissionControl:
    return MissionControl(settings)
