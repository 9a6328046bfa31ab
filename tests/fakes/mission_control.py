"""JARVIS Mission Control 2.1: tasks and the activity log, behind its rate limit."""

import math
import re
import time
from datetime import UTC, datetime

from werkzeug import Response

from tests.fakes.server import FakeServer, RefusalError, reply, route

LIMIT = 100
EDITABLE = ("status", "assignee", "priority", "title", "description", "labels", "subtasks", "deliverables")


class FakeMissionControl(FakeServer):
    TOKEN = "fake-board-token-4f9c2d"

    def __init__(self, minute=60):
        """`minute` is how many seconds the rate limit's minute lasts."""
        super().__init__()
        self.minute, self.tasks, self.log = minute, {}, []
        self._window_ends, self._used = 0, 0

    def bot_environment(self):
        """The default pace, on this board's clock."""
        named = {"URL": self.url, "TOKEN": self.TOKEN, "REQUESTS_PER_MINUTE": int(80 * 60 / self.minute)}
        return {f"WHYRED_MISSION_CONTROL_{name}": str(value) for name, value in named.items()}

    def use_up(self):
        """Another client at the same address takes a whole minute's allowance."""
        self._window_ends, self._used = time.monotonic() + self.minute, LIMIT

    def task(self, title):
        return next((task for task in list(self.tasks.values()) if task["title"] == title), {})

    def close(self, title):
        self.task(title).update(status="DONE", updated_at=now())

    def runs(self, title=""):
        """The log without the entries that the board writes by itself."""
        return [text for _, _, action, text in list(self.log) if action.startswith("RUN_") and text.startswith(title)]

    def admit(self, request):
        if time.monotonic() >= self._window_ends:
            self._window_ends, self._used = time.monotonic() + self.minute, 0
        self._used += 1
        if self._used > LIMIT:
            refuse(429, "Too many requests", {"Retry-After": str(math.ceil(self.minute))})
        if request.headers.get("Authorization") != f"Bearer {self.TOKEN}":  # as with its middleware mounted
            refuse(401, "Unauthorized")

    @route("GET", "/<path:anything>")
    def dashboard(self, request, anything):
        return Response("<!DOCTYPE html><title>Mission Control</title>", mimetype="text/html")

    @route("GET", "/api/tasks/<id>")
    def read(self, request, id):
        return reply(self._task(id))

    @route("POST", "/api/tasks")
    def create(self, request):
        task = request.get_json()
        if not str(task.get("title", "")).strip():
            refuse(400, "Task title is required")
        if not re.fullmatch("task-[a-z0-9-]+", task["id"]) or len(task["title"]) > 200:
            self.violations.append(f"Against the board's schema: {task}")
        id = tidy(task["id"])
        self.tasks[id] = {"status": "INBOX", "created_at": now()} | task | {"id": id, "updated_at": now()}
        self._note(task.get("created_by", "system"), "CREATED", f"Task: {task['title']} ({id})")
        return reply(self.tasks[id], 201)

    @route("PATCH", "/api/tasks/<id>")
    def change(self, request, id):
        task, given = self._task(id), request.get_json()
        task |= {key: given[key] for key in EDITABLE if key in given} | {"updated_at": now()}
        self._note(given.get("updated_by", "system"), "PATCHED", f"Task {id}")
        return reply(task)

    @route("POST", "/api/logs/activity")
    def append(self, request):
        self._note(*map(request.get_json().get, ("actor", "action", "description")))
        return reply({"success": True})

    @route("GET", "/api/logs/activity")
    def recent(self, request):
        return reply({"lines": ["{} [{}] {}: {}".format(*entry) for entry in self.log[-100:]]})

    def _task(self, id):
        return self.tasks.get(tidy(id)) or refuse(404, "Task not found")

    def _note(self, *fields):
        self.log.append((now(), *(re.sub(r"[\r\n]", " ", field)[:500] for field in fields)))


def refuse(status, message, headers=None):
    error = RefusalError(status, message)
    error.response = reply({"error": message}, status, headers)
    raise error


def tidy(id):
    return re.sub(r"[^A-Za-z0-9_.-]", "", id)[:256]


def now():
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
