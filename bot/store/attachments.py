"""A Report's screenshots and trees. They are kept apart, so that lists and evidence do not unpack megabytes."""

import zlib

from pydantic import TypeAdapter
from sqlalchemy import Connection, delete, insert, select

from bot.store.tables import attachments
from checks.report import Attachment, Report

_OF_A_CHECK = TypeAdapter(list[Attachment])


def save(c: Connection, run: int, report: Report) -> None:
    """A Report that has none leaves the run's as they are: it may have been loaded without them."""
    rows = [
        {"run": run, "position": at, "check": check.name, "data": zlib.compress(_OF_A_CHECK.dump_json(own))}
        for at, check in enumerate(report.checks)
        if (own := check.attachments)
    ]
    if rows:
        c.execute(delete(attachments).where(attachments.c.run == run))
        c.execute(insert(attachments), rows)


def put_back(c: Connection, run: int, report: Report) -> None:
    for row in c.execute(select(attachments).where(attachments.c.run == run)):
        for check in report.checks[row.position : row.position + 1]:
            if check.name == row.check:
                check.attachments = _OF_A_CHECK.validate_json(zlib.decompress(row.data))
