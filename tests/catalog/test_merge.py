from bot.model.change import Note
from bot.model.version import Version
from tests.catalog.notes import built, json_file, written


def test_json_labels_a_note_and_adds_none():
    labelled = Note("Tide draft", (1,), sigs=("node",), kinds=("bug",), urgent=True, unpublished=True)
    (change,) = built(written("1.40.0", 1, "Tides."), files=[json_file("1.40.0", labelled, Note("Ebb", (2,)))]).changes
    assert (change.text, change.sigs, change.kinds, change.urgent) == ("Tides.", ("node",), ("bug",), True)


def test_json_stands_in_until_the_changelog_has_the_release():
    notes = Note("Old", (1,)), Note("New", (2,)), Note("Hidden", (3,), unpublished=True), Note("Later", (4,))
    catalog = built(written("1.40.0", 1, "Old"), written("1.41.0", 4, "Later"), files=[json_file("1.40.1", *notes)])
    assert [change.text for change in catalog.by_release[Version(40, 1)]] == ["New"]
    assert catalog.origins[Version(40, 1)] == "json"


def test_a_minor_from_json_keeps_what_the_next_alpha_repeats():
    catalog = built(written("1.41.0-alpha.1", 1, "Tides."), files=[json_file("1.40.0", Note("Tides.", (1,)))])
    assert catalog.changes[0].releases[0] == Version(40)


def test_empty_files_and_those_of_old_patches_cover_nothing():
    assert built(files=[json_file("1.40.0"), json_file("1.14.4", Note("Tides.", (1,)))]).releases == ()
