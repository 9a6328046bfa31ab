"""How `serve` and `worker` start and stop."""

import gc
import logging
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from bot import monitoring, settings
from bot.jobs.lock import sole_use
from bot.jobs.queue import Queue
from bot.jobs.worker import STOP_SECONDS, Worker
from bot.service import Service, open_service

# An answer gives up the GIL dozens of times, and by default waits 5 ms to get it back from a job that parses a log.
SWITCH_SECONDS = 0.0001

log = logging.getLogger(__name__)


@contextmanager
def opened(config: Path | None) -> Iterator[tuple[Service, Queue]]:
    service = open_service(settings.load(config))
    monitoring.log_as_json(service.settings.log_level, service.redact)
    if dsn := service.settings.sentry_dsn:
        monitoring.report_errors(dsn, service.redact)
    with sole_use(service.database):
        yield service, Queue(service.database)


@contextmanager
def working(service: Service, queue: Queue) -> Iterator[None]:
    """Runs jobs while the block runs. SIGTERM and Ctrl-C end the block."""
    sys.setswitchinterval(SWITCH_SECONDS)
    worker = Worker(service, queue)
    worker.start()
    gc.freeze()  # or each full collection would walk every library, while requests wait
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt):
            log.info("Started", extra={"fields": {"worker": worker.id}})
            yield
    finally:
        _exit_within(STOP_SECONDS + 1)
        worker.stop()
        log.info("Stopped")


def _exit_within(seconds: float) -> None:
    """Python would wait for a long job, or for a database that is down. What is cut short is resumed later."""

    def leave() -> None:
        sys.stderr.flush()
        os._exit(0)

    timer = threading.Timer(seconds, leave)
    timer.daemon = True
    timer.start()
