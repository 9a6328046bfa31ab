"""Whether the board answers, and what has not reached it."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from sqlalchemy.exc import DBAPIError

from bot.providers import connect_board
from bot.providers.board import BoardSettings
from bot.providers.host import Diagnosis
from bot.review.wording import plural
from bot.store import outbox
from bot.store.database import Database

RECENT = timedelta(days=1)
MOST_LISTED = 10


def diagnose(name: str, settings: BoardSettings, database: Database) -> Iterator[Diagnosis]:
    if not database.file or database.file.exists():
        with suppress(DBAPIError):  # the database has a check of its own
            yield from _backlog(database)
    if settings.dry_run:
        yield Diagnosis(True, "This is a dry run: updates go to the bot's log, and nothing to the board.")
    else:
        yield from connect_board(name, settings).diagnose()


def _backlog(database: Database) -> Iterator[Diagnosis]:
    with database.read() as c:
        first, waiting = outbox.first_waiting(c), outbox.count_waiting(c)
        refused = outbox.refused(c, datetime.now(UTC) - RECENT)
    if first:
        yield Diagnosis(True, f"{plural(waiting, 'update')} to be sent. {first.error or ''}".strip())
    if refused:
        listed = "".join(f"\n  {each.line}\n    {each.error}" for each in refused[-MOST_LISTED:])
        told = f"The board refused {plural(len(refused), 'update')} in the last day. Look in its log for why."
        yield Diagnosis(False, told + listed)
