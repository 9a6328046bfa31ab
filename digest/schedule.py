"""When a digest is due. A period is a local date, so a change of the clocks neither doubles nor drops one."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from itertools import count

from digest.settings import DigestSettings
from digest.values import DAYS


@dataclass(frozen=True, order=True)
class Period:
    key: str  # the local date: 2027-03-28
    due: datetime  # in UTC


def latest(settings: DigestSettings, now: datetime) -> Period:
    """The last period that is due by `now`."""
    tomorrow = now.astimezone(settings.zone).date() + timedelta(1)
    return next(period for period in _periods(settings, tomorrow, -1) if period.due <= now)


def previous(settings: DigestSettings, period: Period) -> Period:
    return next(_periods(settings, date.fromisoformat(period.key) - timedelta(1), -1))


def upcoming(settings: DigestSettings, now: datetime) -> Period:
    """The first period that is due after `now`."""
    yesterday = now.astimezone(settings.zone).date() - timedelta(1)
    return next(period for period in _periods(settings, yesterday, 1) if period.due > now)


def describe(settings: DigestSettings) -> str:
    days = ", ".join(DAYS[day][:3] for day in sorted(settings.days, key=lambda day: day or 7))
    return f"{settings.time:%H:%M} {settings.time_zone}, {'daily' if len(settings.days) == 7 else days}"


def _periods(settings: DigestSettings, start: date, step: int) -> Iterator[Period]:
    for offset in count(0, step):
        day = start + timedelta(offset)
        if day.isoweekday() % 7 in settings.days:
            # A time that comes twice is its first, and one that is skipped is as much later as the clocks jumped.
            yield Period(day.isoformat(), datetime.combine(day, settings.time, settings.zone).astimezone(UTC))
