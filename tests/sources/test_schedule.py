from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.errors import Unreadable
from bot.model.support import ScheduledMinor
from bot.model.version import Version
from bot.sources.calendars import read_schedule


def test_an_unquoted_minor_keeps_its_zero_and_a_planned_patch_has_not_shipped():
    text = """
schedules:
- release: 1.30
  endOfLifeDate: 2031-06-28
  next: {release: 1.30.11}
  previousPatches: [{release: 1.30.9}, {release: 1.30.10}]
- {release: "1.31", endOfLifeDate: TBD}
"""
    assert read_schedule(text).lines == (ScheduledMinor(30, date(2031, 6, 28), Version(30, 10)), ScheduledMinor(31))


def test_the_end_of_life_list_gives_final_patches():
    text = (
        "branches:\n- {release: '1.9', finalPatchRelease: 1.9.4, endOfLifeDate: '2020-01-02'}\n- junk\n- {release: [1]}"
    )
    assert read_schedule(text).lines == (ScheduledMinor(9, date(2020, 1, 2), Version(9, 4)),)


@pytest.mark.parametrize("text", ["404: Not Found", "schedules: []", "a: [", "- 1", "[" * 5000])
def test_anything_else_is_unreadable(text):
    with pytest.raises(Unreadable):
        read_schedule(text)


@given(st.text("schedules:-release 1.30\n[]{}&*!?", max_size=60))
def test_noise_is_read_or_refused(text):
    try:
        assert read_schedule(f"schedules:\n- release: 1.30\n{text}").lines
    except Unreadable:
        return
