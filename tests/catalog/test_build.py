import re
from datetime import date

import msgspec

from bot.catalog.build import build_catalog
from bot.catalog.presence import has
from bot.catalog.support import ends_of_life
from bot.model.catalog import Catalog
from bot.model.source import ChangelogListing
from bot.model.support import Calendar, ReleaseLine
from bot.model.version import Version
from tests.catalog.notes import changelogs, written


def test_the_order_of_readings_does_not_matter_and_the_catalog_can_be_stored():
    notes = written("1.39.1", 2, "Tides turn."), written("1.40.0", 1, "Tides turn."), written("1.40.0", (), "Ebbs.")
    readings = [*changelogs(*notes), ChangelogListing((39, 40, 41))]
    catalog = build_catalog(readings)
    assert catalog == build_catalog(reversed(readings))
    assert catalog.listed == (39, 40, 41)
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(catalog), type=Catalog) == catalog


def test_upstreams_calendar_fills_in_for_the_schedule():
    calendar = Calendar("kubernetes", (ReleaseLine("1.40", end_of_life=date(2029, 2, 28)),))
    assert ends_of_life(build_catalog([calendar]))[40] == date(2029, 2, 28)


def test_real_changes_are_clean(real_catalog):
    debris = re.compile(r"[0-9a-f]{128}|\[SIG [\w ,]+\]$|Additional documentation e\.g|<!--")
    assert [change.id for change in real_catalog.changes if debris.search(change.text)] == []
    assert len(real_catalog.by_id) == len(real_catalog.changes)


def test_real_backports(real_catalog):
    for prs in ({136564, 136565, 136566, 136567}, {109931, 109932, 109933}, {136281, 135685}):
        assert any(prs <= set(change.prs) for change in real_catalog.by_pr[min(prs)])
    assert {"1.7.13", "1.8.7", "1.9.1", "1.10.0"} <= set(map(str, real_catalog.by_pr[57749][0].releases))


def test_real_pre_releases_shipped_unless_reverted(real_catalog):
    assert has(real_catalog, Version(34), real_catalog.by_pr[133467][0]) == "yes"
    assert has(real_catalog, Version(31), real_catalog.by_pr[125591][0]) == "no"
