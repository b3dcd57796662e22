from functools import cache

import pytest

from bot.model.change import Cited, Undoing
from bot.model.reference import Kep
from bot.model.version import Version
from bot.search.finder import find
from bot.search.index import SearchIndex
from tests.builders import catalog, change
from tests.search.notes import ROUTINE, event

FEATURE, BUG = {"kinds": ("feature",)}, {"kinds": ("bug",)}
REVERSED = Undoing("reversed", Cited("31", "https://example.com/pull/31", Version(34)))
CATALOG = catalog(
    change(1, "Added the `kelp` output format, which is a stricter form of the one before.", "1.33.0", **FEATURE),
    change(2, "Fixed a crash in `kelp` output.", "1.34.1", **BUG),
    change(3, "Moved harbour dredging to GA.", "1.32.0", **FEATURE),
    change(4, "Moved recovery from harbour dredging failure to GA.", "1.34.0", **FEATURE),
    change(5, "Removed the GA feature gate `HarbourDredging`.", "1.34.0", kinds=("cleanup",)),
    change(10, "The `ferry` mode is deprecated.", "1.32.0", deprecation=True),
    change(11, "The `ferry` mode, deprecated a year ago, is removed.", "1.34.0", deprecation=True),
    change(12, "The `ferry` mode is quicker.", "1.33.0", **FEATURE),
    change(13, "Added mooring for barges. Support for the `ferry` mode is removed.", "1.34.0", **FEATURE),
    change(20, "Added the alpha gate `QuayShift`, which moves cranes overnight.", "1.32.0", **FEATURE),
    change(21, "Promoted `QuayShift` to GA.", "1.34.0", **FEATURE),
    change(30, "The pilot no longer clears berths.", "1.33.0", undone=REVERSED, **FEATURE),
    change(31, "The pilot now clears berths whenever a ship has failed to dock at any of them.", "1.34.0"),
    *ROUTINE,
    events=(event("QuayShift", "gate", "added", "1.32.0", 20), event("QuayShift", "gate", "ga", "1.34.0", 21)),
    keps=(Kep(77, "Relocate a wharf without downtime", "https://example.com/77", gates=("QuayShift",)),),
)


@cache
def index():
    return SearchIndex.open(CATALOG, None)


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("kelp output?", 1),
        ("kelp output crashes", 2),
        ("is harbour dredging stable yet", 3),
        ("harbour dredging GA in which version", 3),
        ("is ferry mode still there", 11),
        ("ferry mode gone", 11),
        ("is ferry mode going away", 11),
        ("doesnt ferry mode work anymore", 11),
        ("relocate wharf", 21),
        ("is moving cranes overnight GA", 21),
        ("pilot clears berths", 31),
        ("#30", 30),
        ("was ferry mode ripped out", 11),
    ],
)
def test_the_note_that_answers_is_first_and_is_not_doubted(query, first):
    results = find(index(), query)
    assert (results.ranked[0].prs[0], results.weak, results.query.corrections) == (first, False, {})


def test_a_note_found_by_its_kep_names_it():
    assert find(index(), "relocate wharf").keps["21"] == "KEP-77: Relocate a wharf without downtime"


@pytest.mark.parametrize("query", ["kelp output GA", "barges removed"])
def test_a_step_that_no_note_announces_is_a_weak_match(query):
    assert find(index(), query).weak


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("which coredns version comes with 1.34", 131151),
        ("reload encryption config without restarting apiserver", 113529),
        ("apiserver_encryption_config_controller_automatic_reload_success_total", 132238),
    ],
)
def test_a_named_version_and_a_removed_metric_against_the_real_notes(real_index, query, first):
    assert first in find(real_index, query).ranked[0].prs
