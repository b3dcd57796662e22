from datetime import date

from bot.catalog.support import newest_patch, supported_minors
from bot.model.support import ReleaseLine, ScheduledMinor
from bot.model.version import Version
from tests.builders import catalog

RELEASES = "1.40.2 1.41.2 1.42.1 1.43.0 1.44.0-rc.1"


def test_the_later_fact_wins():
    early, late = date(2030, 1, 1), date(2030, 2, 1)
    rows = ScheduledMinor(41), ScheduledMinor(40, late, Version(40, 3)), ScheduledMinor(40, early, Version(40, 9))
    assert catalog(support=rows).release_lines["kubernetes"] == (
        ReleaseLine("1.41"),
        ReleaseLine("1.40", end_of_life=late, latest="1.40.9"),
    )


def test_a_minor_newer_than_the_schedule_is_supported():
    known = catalog(
        releases=RELEASES, support=(ScheduledMinor(40, date(2030, 1, 1)), ScheduledMinor(41, date(2030, 5, 1)))
    )
    assert supported_minors(known, date(2029, 12, 31)) == [40, 41, 42, 43]
    assert supported_minors(known, date(2030, 1, 1)) == [41, 42, 43]
    assert supported_minors(known, date(2035, 1, 1)) == [42, 43]


def test_with_no_schedule_the_newest_three_are_supported():
    assert supported_minors(catalog(releases=RELEASES), date(2030, 1, 1)) == [41, 42, 43]


def test_the_newest_patch_comes_from_whichever_source_is_ahead():
    known = catalog(
        releases=RELEASES, support=(ScheduledMinor(40, None, Version(40, 9)), ScheduledMinor(41, None, Version(41, 1)))
    )
    assert [newest_patch(known, minor) for minor in (39, 40, 41)] == [None, Version(40, 9), Version(41, 2)]
