from datetime import UTC, date, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from digest.schedule import describe, latest, previous, upcoming
from digest.settings import DigestSettings

ZONES = ["Europe/Berlin", "America/New_York", "Asia/Kolkata", "Australia/Lord_Howe", "America/Nuuk", "Pacific/Apia"]
TIMES = ["00:00", "01:45", "02:15", "02:30", "09:00", "23:30"]


@pytest.mark.parametrize("zone", ZONES)
@pytest.mark.parametrize("time", TIMES)
def test_every_date_of_a_year_is_due_once(zone, time):
    settings = DigestSettings(time=time, days="daily", time_zone=zone)
    periods = [upcoming(settings, datetime(2027, 1, 1, tzinfo=UTC))]
    for _ in range(365):
        periods.append(upcoming(settings, periods[-1].due))
    first = date.fromisoformat(periods[0].key)
    assert [period.key for period in periods] == [str(first + timedelta(days)) for days in range(366)]
    assert all(latest(settings, period.due) == period for period in periods)


@given(
    st.sampled_from(ZONES),
    st.sampled_from(TIMES),
    st.lists(st.integers(0, 6), min_size=1),
    st.datetimes(datetime(2026, 1, 1), datetime(2030, 1, 1), timezones=st.just(UTC)),
)
def test_every_moment_lies_between_two_neighbouring_periods(zone, time, days, now):
    settings = DigestSettings(time=time, days=days, time_zone=zone)
    last, following = latest(settings, now), upcoming(settings, now)
    assert last.due <= now < following.due
    assert previous(settings, following) == last
    assert int(date.fromisoformat(last.key).strftime("%w")) in days


@pytest.mark.parametrize(
    ("now", "due"),
    [("2027-03-28T12:00Z", "2027-03-28T01:30Z"), ("2027-10-31T01:45Z", "2027-10-31T00:30Z")],
    ids=["skipped", "repeated"],
)
def test_time_within_a_clock_change_is_due_once(now, due):
    settings = DigestSettings(time="02:30", days="daily", time_zone="Europe/Berlin")
    assert latest(settings, datetime.fromisoformat(now)).due == datetime.fromisoformat(due)


def test_monday_covers_the_weekend():
    settings = DigestSettings()
    monday = latest(settings, datetime(2027, 1, 4, 9, tzinfo=UTC))
    assert previous(settings, monday).due == datetime(2027, 1, 1, 9, tzinfo=UTC)
    assert describe(DigestSettings(days=[0, 1])) == "09:00 UTC, Mon, Sun"
