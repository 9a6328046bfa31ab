"""Queues the job that sends the board's updates, whenever one is due."""

from bot.board.sending import SendUpdates
from bot.jobs.queue import Queue
from bot.service import Service
from bot.store import outbox

LOOK_SECONDS = 0.5
NAME = "board"


def look(service: Service, queue: Queue) -> None:
    """One delivery is used again and again, so that no two are ever under way."""
    with service.database.read() as c:
        if not outbox.due(c):
            return
    with service.database.write() as c:
        if not queue.submit(c, provider=NAME, id=NAME, kind="updates", work=SendUpdates()):
            queue.replay(c, f"{NAME}:{NAME}")
    queue.wake()
