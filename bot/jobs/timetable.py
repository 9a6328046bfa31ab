"""Has DBOS look each minute for digests that are due.

A schedule for each digest would fire twice when the clocks go back, and once for every period of an outage.
"""

from collections.abc import Callable
from typing import Any

from dbos import DBOS

from bot.digesting.delivery import deliver_all
from bot.service import Service
from checks import threads

WORKFLOW = "digests"


def declare(service: Service) -> Callable[[], None]:
    """Call before DBOS is launched, and what it gives afterwards."""

    @DBOS.workflow(name=WORKFLOW)
    def workflow(_scheduled: Any, _context: Any) -> None:
        DBOS.run_step({"name": "deliver"}, deliver_all, service)

    def begin() -> None:
        if service.settings.digests:
            DBOS.apply_schedules([{"schedule_name": WORKFLOW, "workflow_fn": workflow, "schedule": "* * * * *"}])
            threads.start(deliver_all, service)  # a late start does not wait for the minute

    return begin
