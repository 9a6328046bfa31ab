from datetime import UTC, datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest

from bot.digesting.serverless_cron import window
from checks.errors import InputError

WEEKDAYS, MONDAY, THURSDAY = "0 9 * * 1-5", "0 9 * * MON", "0 9 * * THU"


def at(text):
    return datetime.fromisoformat(f"2027-01-{text}").replace(tzinfo=UTC)


@pytest.mark.parametrize(
    ("created", "lines", "fired", "since", "until"),
    [
        ("04 09:00:00", [], WEEKDAYS, "01 09:00", "04 09:00"),
        ("04 23:40:00", [], WEEKDAYS, "01 09:00", "04 09:00"),
        ("05 08:59:59.9", [WEEKDAYS], None, "01 09:00", "04 09:00"),
        ("07 09:05:00", [MONDAY, THURSDAY], THURSDAY, "04 09:00", "07 09:00"),
        ("04 10:05:00", ["0 10 * * *"], "0 9 * * *", "03 10:00", "04 09:00"),
    ],
)
def test_window_lies_between_scheduled_times_however_late_the_start(created, lines, fired, since, until):
    assert window(at(created), lines, ZoneInfo("UTC"), fired) == (at(since), at(until))


@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/New_York", "Australia/Lord_Howe"])
@pytest.mark.parametrize("line", ["30 2 * * *", "45 1 * * *"])
def test_windows_of_a_year_join_up_and_there_is_one_a_day(zone, line):
    starts = (at("01 00:00") + timedelta(hours=20 * step) for step in range(438))
    windows = sorted({window(start, [line], ZoneInfo(zone)) for start in starts})

    assert all(earlier.until == later.since for earlier, later in pairwise(windows))
    assert all(timedelta(hours=23) <= each.until - each.since <= timedelta(hours=25) for each in windows)


@pytest.mark.parametrize("line", ["09:00", "0 9 * *", "0 25 * * *", "0 9 31 2 *", "0 0 9 * * *"])
def test_bad_line_is_named(line):
    with pytest.raises(InputError, match="is not a cron line"):
        window(at("04 09:00"), [line], ZoneInfo("UTC"))
