"""Sends the outbox to the board, in order."""

import logging
import time
from dataclasses import fields
from datetime import UTC, datetime, timedelta

from pydantic import BaseModel

from bot.errors import ProviderError
from bot.providers.board import RefusedError, Update
from bot.service import Service
from bot.store import outbox

TURN_SECONDS = 3  # a job this short never holds up a shutdown
LONGEST_BACK_OFF, LONGEST_WAIT = 300, 3600

log = logging.getLogger(__name__)


class SendUpdates(BaseModel):
    """The outbox has updates that are due."""


def send(service: Service) -> None:
    """Ends as soon as there is something to wait for. The wait is kept in the outbox, so it holds no slot."""
    end = time.monotonic() + TURN_SECONDS
    with service.database.claim("board") as ours:
        while ours and time.monotonic() < end:
            with service.database.write() as c:
                if not (row := outbox.due(c)):
                    return
                # Written first, so that it holds after a crash too.
                outbox.change(c, row.id, tries=row.tries + 1, due=_after(min(2 ** min(row.tries, 9), LONGEST_BACK_OFF)))
            result = _try(service, row)
            with service.database.write() as c:
                outbox.change(c, row.id, **result)


def _try(service: Service, row: outbox.Stored) -> dict[str, object]:
    update = Update(*(getattr(row, each.name) for each in fields(Update)))
    about = {"task": update.task, "standing": update.standing, "update": update.line}
    if service.board is None:
        log.info("Dry run: this update is not sent to the board", extra={"fields": about})
        return {"outcome": "dry run"}
    try:
        service.board.send(update, again=row.tries > 0)
    except ProviderError as error:
        cause = service.redact(str(error))
        if isinstance(error, RefusedError):
            log.error("The board refused an update", extra={"fields": about | {"error": cause}})
            return {"outcome": "refused", "error": cause}
        log.warning("The board's updates must wait", extra={"fields": about | {"error": cause}})
        return {"error": cause} | ({"due": _after(min(error.wait, LONGEST_WAIT))} if error.wait else {})
    return {"outcome": "sent", "error": None}


def _after(seconds: float) -> datetime:
    return datetime.now(UTC) + timedelta(seconds=seconds)
