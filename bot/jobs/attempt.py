"""One attempt at a delivery, and when the next one is due."""

import logging
import time
from hashlib import sha256

from sqlalchemy.exc import SQLAlchemyError

from bot.errors import ProviderError
from bot.jobs.kinds import KINDS, work_of
from bot.jobs.queue import Job, Queue
from bot.jobs.slots import Slots
from bot.service import Service
from bot.store import deliveries

RETRIES_IN_AN_OUTAGE = 50  # about seven hours
RETRIES_AFTER_A_REFUSAL = 3  # a log may be missing only because its job has just ended
LONGEST_BACK_OFF = 600
LONGEST_WAIT = 24 * 3600
LONGEST_ERROR = 2000
HANDED_BACK_SECONDS = 1

log = logging.getLogger(__name__)


def attempt(service: Service, queue: Queue, slots: Slots, job: Job) -> None:
    with service.database.write() as c:
        delivery = deliveries.begin(c, job.key, job.attempts)
    if delivery is None:
        return
    about = {"delivery": delivery.id, "provider": delivery.provider, "repository": delivery.repository}
    started, cause, retry_in, following = time.monotonic(), None, None, None
    work = work_of(delivery)
    kind = KINDS[type(work)]
    with slots.take(kind) as turn:
        try:
            following = kind.handle(service, delivery.provider, work, turn.cancel) if turn else None
        except Exception as error:
            if not isinstance(error, ProviderError):
                log.exception("A job crashed", extra={"fields": about})
            cause, retry_in = _cause(service, error), back_off(error, job.failures)
    if turn is None or turn.handed_back:
        cause, retry_in = None, HANDED_BACK_SECONDS
    with service.database.write() as c:
        state = queue.settle(c, job, cause, retry_in)
        if following:
            id = sha256(f"{job.key} {job.attempts}".encode()).hexdigest()[:32]  # the same if this job runs twice
            queue.submit(c, provider=delivery.provider, id=id, kind=type(following).__name__.lower(), work=following)
    if following:
        queue.wake()
    if turn is None:
        return
    outcome = {"state": state, "seconds": round(time.monotonic() - started, 3), "error": cause, "retryIn": retry_in}
    log.log(logging.WARNING if cause else logging.INFO, "A job ended", extra={"fields": about | outcome})


def back_off(error: Exception, failures: int) -> float | None:
    """Seconds until the next attempt, after so many earlier failures. None when it is time to give up."""
    wait = 0.0
    if isinstance(error, ProviderError):
        retries = RETRIES_IN_AN_OUTAGE if error.cause in ("unavailable", "limited") else RETRIES_AFTER_A_REFUSAL
        wait = min(error.wait or 0, LONGEST_WAIT)
    else:
        retries = RETRIES_IN_AN_OUTAGE if isinstance(error, SQLAlchemyError | OSError) else 0
    # Three quick tries come first, as most faults are a single bad reply.
    return max(wait, min(2.0 ** max(failures - 2, 0), LONGEST_BACK_OFF)) if failures < retries else None


def _cause(service: Service, error: Exception) -> str:
    name = error.cause if isinstance(error, ProviderError) else type(error).__name__
    text = " ".join(service.redact(f"{name}: {error}").split())[:LONGEST_ERROR]
    return "".join(filter(str.isprintable, text))
