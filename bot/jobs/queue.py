"""Puts a delivery and its job into the database, in one transaction."""

from collections.abc import Callable
from dataclasses import asdict, dataclass

from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions
from pydantic import BaseModel
from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from bot.jobs.kinds import KINDS, payload_of, work_of
from bot.store import deliveries
from bot.store.database import Database
from bot.store.deliveries import Delivery, State
from checks.errors import InputError

# Stored jobs refer to these names. A workflow with other steps needs a new name, not a new version.
APPLICATION, VERSION, WORKFLOW = "whyred", "1", "attempt"
SPARE = 1  # as a priority, after the default of 0


@dataclass(frozen=True)
class Job:
    """One attempt at a delivery. A retry is another job, so no slot or repository is held while it waits."""

    key: str
    attempts: int  # the delivery's count when this was queued, by which a job that runs twice is recognised
    failures: int = 0  # since the delivery was last sent or replayed


class Queue:
    def __init__(self, database: Database) -> None:
        self.url = database.engine.url.render_as_string(hide_password=False)
        try:
            DBOS.migrate(self.url)
        except DBAPIError as error:
            cause = str(error.orig).partition("\n")[0]
            advice = "Check that the disk has room, and that the database's user may create the schema `dbos`."
            raise InputError(f"The queue's tables cannot be made: {cause}. {advice}") from None
        self.client = DBOSClient(
            system_database_engine=database.engine,
            serializer=DBOSPortableJSONSerializer(),
            application_name=APPLICATION,
        )
        self.on_wake: Callable[[], None] | None = None
        self.unserved: set[str] = set()  # the queues that no worker can be listening to

    def takes(self, work: BaseModel) -> bool:
        return KINDS[type(work)].queue not in self.unserved

    def submit(self, c: Connection, *, provider: str, id: str, kind: str, work: BaseModel) -> bool:
        """False for a repeat of a delivery that has not failed."""
        repository, payload = getattr(work, "repository", ""), payload_of(work)
        added = deliveries.add(c, provider=provider, id=id, kind=kind, repository=repository, payload=payload)
        if added:
            self._enqueue(c, added)
        return added is not None

    def wake(self) -> None:
        """Call after the commit: this process's worker then looks at once, instead of at its next poll."""
        if self.on_wake:
            self.on_wake()

    def replay(self, c: Connection, key: str) -> bool:
        """False if the delivery is under way already."""
        if reopened := deliveries.reopen(c, key):
            self._enqueue(c, reopened)
        return reopened is not None

    def settle(self, c: Connection, job: Job, error: str | None = None, retry_in: float | None = None) -> State:
        """Records how a job ended, and queues the next attempt if there is to be one, which needs no error."""
        state: State = "queued" if retry_in is not None else "done" if error is None else "failed"
        ended = deliveries.end(c, job.key, job.attempts, state, error)
        if ended and retry_in is not None:
            self._enqueue(c, ended, job.failures + bool(error), retry_in)
        return state

    def _enqueue(self, c: Connection, delivery: Delivery, failures: int = 0, delay: float = 0) -> None:
        work = work_of(delivery)
        kind = KINDS[type(work)]
        options = EnqueueOptions(
            workflow_name=WORKFLOW,
            queue_name=kind.queue,
            app_version=VERSION,
            queue_partition_key=f"{delivery.provider}:{kind.partition(work)}",
        )
        if kind.spare:
            options["priority"] = SPARE
        if delay:
            options["delay_seconds"] = delay
        self.client.enqueue_in_transaction(c, options, asdict(Job(delivery.key, delivery.attempts, failures)))
