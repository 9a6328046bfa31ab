"""Runs jobs through DBOS, one at a time for a partition, and sees that none is left behind."""

import logging
import socket
import threading
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from dbos import DBOS, DBOSPortableJSONSerializer, WorkflowStatus
from sqlalchemy.exc import SQLAlchemyError

from bot.jobs import board, timetable
from bot.jobs.attempt import attempt, back_off
from bot.jobs.capacity import capacity
from bot.jobs.kinds import RECIPES
from bot.jobs.pruning import prune
from bot.jobs.queue import APPLICATION, SPARE, VERSION, WORKFLOW, Job, Queue
from bot.jobs.slots import Slots
from bot.service import Service
from bot.store import workers

POLL_SECONDS = 0.1
BEAT_SECONDS = 1
SWEEP_SECONDS = 2
PRUNE_SECONDS = 3600
SETTLE_SECONDS = 4  # after an outage every worker looks dead, until each has had time to beat again
STOP_SECONDS = 8  # `docker stop` kills after 10
MOST_CRASHES = 25

log = logging.getLogger(__name__)


class Worker:
    """DBOS is global, so a process has one of these."""

    def __init__(self, service: Service, queue: Queue) -> None:
        self._service, self._queue = service, queue
        alone = service.database.file is not None
        # At launch DBOS resumes the jobs of its own id, so only a process that is alone can keep one.
        self.id = "local" if alone else f"{socket.gethostname()}-{uuid.uuid4().hex[:8]}"
        self._slots = Slots(capacity(service.settings))
        if alone:
            queue.unserved = {RECIPES} - self._slots.sizes.keys()
        self._stopping = threading.Event()
        self._running: set[Job] = set()
        self._idle: set[str] = set()
        self._waiting: set[str] = set()
        self._beating_since = self._last_beat = self._last_wake = time.monotonic()

    def start(self) -> None:
        DBOS(
            config={
                "name": APPLICATION,
                "system_database_url": self._queue.url,
                "application_version": VERSION,
                "executor_id": self.id,
                "serializer": DBOSPortableJSONSerializer(),
                "enable_otlp": False,
                "log_level": "WARNING",
            }
        )

        @DBOS.workflow(name=WORKFLOW, max_recovery_attempts=MOST_CRASHES)
        def workflow(job: dict[str, Any]) -> None:
            DBOS.run_step({"name": "handle"}, self._run, Job(**job))

        begin_digests = timetable.declare(self._service)
        self._beat()
        self._every(BEAT_SECONDS, self._beat)
        for name, size in self._slots.sizes.items():
            self._register(name, size)  # after its launch, DBOS looks for new queues only once a second
        DBOS.listen_queues(list(self._slots.sizes))
        DBOS.launch()
        self._queue.on_wake = self._wake
        begin_digests()
        self._every(SWEEP_SECONDS, self._sweep)
        if self._service.settings.board:
            self._every(board.LOOK_SECONDS, partial(board.look, self._service, self._queue))
        self._every(PRUNE_SECONDS, partial(prune, self._service))

    def stop(self) -> None:
        """Takes no more jobs and waits a little for those in hand. The process must then exit."""
        self._queue.on_wake = None
        self._slots.close(RECIPES)
        DBOS.destroy(workflow_completion_timeout_sec=STOP_SECONDS)
        self._stopping.set()
        if not self._running:
            with suppress(SQLAlchemyError), self._service.database.write() as c:
                workers.leave(c, self.id)

    def _register(self, name: str, size: int) -> None:
        """The limit is shared, so it is not lowered under other workers."""
        with self._service.database.read() as c:
            others = workers.alive(c) - {self.id}
        if others and (known := self._queue.client.retrieve_queue(name)):
            size = max(size, known.worker_concurrency or 0)
        self._queue.client.register_queue(
            name,
            application_name=APPLICATION,
            worker_concurrency=size,
            partition_concurrency=1,
            polling_interval_sec=POLL_SECONDS,
        )

    def _wake(self) -> None:
        """In a burst the regular poll is soon enough, and one for each webhook would halve their rate."""
        last, self._last_wake = self._last_wake, time.monotonic()
        if self._last_wake - last > POLL_SECONDS:
            for name in self._slots.sizes:
                DBOS.wake_queue(name)

    def _run(self, job: Job) -> None:
        self._running.add(job)
        try:
            attempt(self._service, self._queue, self._slots, job)
        finally:
            self._running.discard(job)

    def _beat(self) -> None:
        with self._service.database.write() as c:
            workers.beat(c, self.id, sandbox=RECIPES in self._slots.sizes)
        now = time.monotonic()
        if now - self._last_beat > SETTLE_SECONDS:
            self._beating_since = now
        self._last_beat = now

    def _sweep(self) -> None:
        if self._queue.on_wake is None:  # DBOS is shutting down
            return
        statuses = ["PENDING", "ERROR", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]
        found = DBOS.list_workflows(name=WORKFLOW, status=statuses, load_output=False)
        pending = [each for each in found if each.status == "PENDING"]
        self._take_over({each.executor_id for each in pending if each.executor_id} - {self.id})
        # A job whose end could not be written, as on a full disk, stays pending and would block its repository.
        idle = {each.workflow_id for each in pending if each.executor_id == self.id and _job(each) not in self._running}
        stuck, self._idle = idle & self._idle, idle
        for each in found:
            if each.status != "PENDING" or each.workflow_id in stuck:
                self._replace(each)
        self._give_way(pending)

    def _give_way(self, pending: list[WorkflowStatus]) -> None:
        """A job that has waited from one sweep to the next has found no free slot in any worker."""
        waiting: dict[str, str] = {}
        for name in {
            each.queue_name or "" for each in pending if each.executor_id == self.id and each.priority == SPARE
        }:
            busy = {each.queue_partition_key for each in pending if each.queue_name == name}
            for each in DBOS.list_workflows(queue_name=name, status="ENQUEUED", load_input=False, load_output=False):
                if each.priority != SPARE and each.queue_partition_key not in busy:
                    waiting[each.workflow_id] = name
        for name in {waiting[id] for id in self._waiting & waiting.keys()}:
            self._slots.make_room(name)
        self._waiting = set(waiting)

    def _take_over(self, others: set[str]) -> None:
        steady = time.monotonic() - self._last_beat < SETTLE_SECONDS < self._last_beat - self._beating_since
        if others and steady:
            with self._service.database.read() as c:
                dead = sorted(others - workers.alive(c))
            if dead and DBOS.recover_workflows(dead):
                log.warning("Took over the jobs of dead workers", extra={"fields": {"workers": dead}})

    def _replace(self, lost: WorkflowStatus) -> None:
        job, cause, retry_in = _job(lost), f"The worker died {MOST_CRASHES} times on this job. Check its memory.", None
        if lost.status != "MAX_RECOVERY_ATTEMPTS_EXCEEDED":
            cause = "The job's progress could not be stored."
            retry_in = back_off(OSError(cause), job.failures)
        with self._service.database.write() as c:
            self._queue.settle(c, job, cause, retry_in)
        DBOS.delete_workflows([lost.workflow_id])

    def _every(self, seconds: float, chore: Callable[[], None]) -> None:
        def repeat() -> None:
            failing = False
            while not self._stopping.is_set():
                try:
                    chore()
                    failing = False
                except Exception:
                    if not failing:
                        log.exception("A chore failed, and will be tried again")
                    failing = True
                self._stopping.wait(seconds)

        threading.Thread(target=repeat, daemon=True).start()


def _job(workflow: WorkflowStatus) -> Job:
    assert workflow.input is not None
    return Job(**workflow.input["args"][0])
