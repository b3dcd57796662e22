from bot.catalog.removals import successors
from bot.model.lifecycle import Event
from bot.model.version import Version

EVENTS = {
    old: [Event(old, "metric", "renamed", Version(minor), "", replacement=new)]
    for old, new, minor in [("a", "b", 20), ("b", "c", 25), ("c", "a", 30)]
}


def test_renames_are_followed_until_they_come_round():
    assert successors(EVENTS["a"], EVENTS.get) == ["b", "c"]


def test_a_later_rename_is_no_advice_for_an_earlier_release():
    assert successors(EVENTS["a"], EVENTS.get, Version(24)) == ["b"]
