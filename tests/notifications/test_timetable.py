from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.model.subscription import Timetable
from bot.notifications.planning import next_after

ZONES = ["UTC", "Europe/Berlin", "America/New_York", "Australia/Lord_Howe", "America/Nuuk", "Pacific/Kiritimati"]


@pytest.mark.parametrize(
    ("timetable", "start", "due"),
    [
        (Timetable(time(9), "Europe/Berlin"), "2026-03-27T09:00", ["2026-03-28T08:00", "2026-03-29T07:00"]),
        (Timetable(time(2, 30), "America/New_York"), "2026-03-08T00:00", ["2026-03-08T07:30", "2026-03-09T06:30"]),
        (Timetable(time(1, 30), "America/New_York"), "2026-11-01T00:00", ["2026-11-01T05:30", "2026-11-02T06:30"]),
        (Timetable(time(9), "Asia/Tokyo", 0), "2026-03-01T23:59", ["2026-03-02T00:00", "2026-03-09T00:00"]),
    ],
    ids=["spring", "skipped hour", "repeated hour", "local Monday"],
)
def test_due_times_follow_the_local_clock(timetable, start, due):
    moment = datetime.fromisoformat(f"{start}Z")
    for expected in due:
        moment = next_after(timetable, moment)
        assert moment == datetime.fromisoformat(f"{expected}Z")


@given(st.sampled_from(ZONES), st.integers(0, 47))
def test_a_year_has_one_daily_digest_a_day(zone, half_hours):
    timetable = Timetable(time(half_hours // 2, half_hours % 2 * 30), zone)
    first = moment = next_after(timetable, datetime(2026, 1, 1, tzinfo=UTC))
    for _ in range(365):
        moment, before = next_after(timetable, moment), moment
        assert timedelta(hours=23) <= moment - before <= timedelta(hours=25)
    assert moment - first == timedelta(days=365)
    assert moment.astimezone(ZoneInfo(zone)).time() == timetable.at
