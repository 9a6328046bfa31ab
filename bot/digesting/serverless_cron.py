"""The period of a run that a forge's cron line started."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from croniter import CroniterError, croniter

from checks.errors import InputError


class Window(NamedTuple):
    since: datetime
    until: datetime


def window(created: datetime, lines: Sequence[str], zone: ZoneInfo, fired: str | None = None) -> Window:
    """Between the last two times of the schedule, as of when the run was created. `fired` is the line that did that."""
    moment = created.replace(microsecond=0) + timedelta(seconds=1)
    until = max(_before(line, moment, zone) for line in ([fired] if fired else lines))
    return Window(max(_before(line, until, zone) for line in [*lines, *filter(None, [fired])]), until)


def _before(line: str, moment: datetime, zone: ZoneInfo) -> datetime:
    """On the wall's clock, so that a time which comes twice when clocks go back counts once."""
    wall = moment.astimezone(zone).replace(tzinfo=None) + timedelta(hours=2)
    try:
        if len(line.split()) != 5:
            raise CroniterError
        times = croniter(line, wall)
        while True:
            found: datetime = times.get_prev(datetime)
            # A time that the clocks skip counts from the earlier of its two readings: a forge runs it before the later.
            if (due := min(found.replace(tzinfo=zone, fold=fold).astimezone(UTC) for fold in (0, 1))) < moment:
                return due
    except CroniterError:
        raise InputError(f"{line!r} is not a cron line that ever comes due. Give one such as 17 7 * * 1-5.") from None
