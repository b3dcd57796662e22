import pytest

from bot.catalog.presence import brings, has, undone_at
from bot.catalog.reverts import mark_reverts
from bot.model.lifecycle import GateList, GateSpec
from bot.model.version import Version
from bot.render.answer import plain
from bot.render.change import change_json, change_line
from tests.catalog.notes import built, written

FEATURE = "Promoted the tide gauge selector to stable"


def catalog_with(revert, release="1.40.0-rc.0"):
    return built(written("1.40.0-alpha.1", 1000, FEATURE), written(release, 1100, revert))


@pytest.mark.parametrize(
    "revert",
    [
        f'Revert "{FEATURE}"',
        "(reverts #1000)",
        "Reverted promoting tide gauge selector to stable. It made every harbour far too slow.",
    ],
)
def test_a_reverted_change_never_shipped(revert):
    catalog = catalog_with(revert)
    change = catalog.by_id["1000"]
    assert [has(catalog, Version(minor), change) for minor in (40, 41)] == ["no", "no"]
    assert [each.id for each in brings(catalog, Version(39), Version(40))] == ["1100"]


@pytest.mark.parametrize(
    ("revert", "release"),
    [
        ("Reverted the lighthouse colour", "1.40.0"),
        ("Partially reverts #1000", "1.40.0"),
        ("Reverts #1000", "1.41.0"),
        ("Reverts #1000", "1.40.1"),
    ],
)
def test_other_reverts_leave_it_shipped(revert, release):
    assert catalog_with(revert, release).by_id["1000"].reverted == ()


@pytest.mark.parametrize(
    ("revert", "reverted"),
    [
        ("The `TideGauges` feature has been reverted to alpha.", (40,)),
        ("Reverted the graduation of `TideGauges`, which was slow.", (40,)),
        ("The `HarbourLights` feature has been reverted to alpha.", ()),
    ],
)
def test_a_return_to_alpha_reverts_only_the_promotion(revert, reverted):
    catalog = built(
        written("1.40.0", 900, "`TideGauges` report in metres."),
        written("1.40.0", 1000, "`TideGauges` graduated to beta, so every harbour now measures its own water level."),
        written("1.40.0", 1100, revert),
    )
    assert (catalog.by_id["900"].reverted, catalog.by_id["1000"].reverted) == ((), reverted)


@pytest.mark.parametrize(("release", "reverted"), [("1.40.0-beta.0", (40,)), ("1.40.0", ())])
def test_an_allusion_is_enough_where_the_final_notes_dropped_its_target(release, reverted):
    catalog = built(
        written(release, 1000, "When merging lists, harbour apply now prefers the order of each new request"),
        written("1.40.0", 1100, "The order in which harbour apply is merging lists was reverted to match last year"),
    )
    assert catalog.by_id["1000"].reverted == reverted


ON = written("1.40.0", 1000, "Graduated the `TideGauges` feature gate to beta. By default, harbours measure tides.")
OFF = "Reverted the `TideGauges` feature gate to default-off to give sailors a year."


def test_a_gate_that_goes_off_and_on_again_links_each_note_to_the_next():
    catalog = built(
        ON,
        written("1.40.1", 1100, OFF),
        written("1.41.0", 1100, OFF),
        written("1.42.0", 1200, "The `TideGauges` feature gate is enabled by default."),
    )
    first, second, third = (catalog.by_id[pr] for pr in ("1000", "1100", "1200"))
    assert (first.undone.how, first.undone.by.id, first.undone.again.id) == ("reversed", "1100", "1200")
    assert (second.undone.by.id, third.undone) == ("1200", None)
    assert [undone_at(catalog, Version(40, patch), first) for patch in (0, 1)] == [False, True]
    assert has(catalog, Version(40), first) == "yes"
    assert plain(change_line(first)).startswith("↩️ Reversed in 1.40.1 by #1100, then done in 1.42.0 by #1200: Grad")
    assert change_json(first)["undone"]["by"]["url"].endswith("/pull/1100")


@pytest.mark.parametrize(
    ("later", "reverses"),
    [
        ("The pilot now clears the `berthName` field for ships after docking.", True),
        ("The pilot now clears the `cargoList` field for ships.", False),
        ("The keeper now clears the `berthName` field for ships.", False),
    ],
)
def test_a_note_that_says_the_opposite_reverses(later, reverses):
    earlier = written("1.40.0", 1000, "The pilot no longer cleared the `berthName` field for ships.")
    assert bool(built(earlier, written("1.41.0", 1100, later)).by_id["1000"].undone) == reverses


def test_a_revert_in_a_later_release_reverses_every_change_that_it_names():
    notes = [written("1.40.0", 1000, "Raised the sluice"), written("1.40.0", 1001, "Painted every buoy green")]
    catalog = built(*notes, written("1.40.2", 1100, "This reverts #1000 and #1001"))
    assert [str(catalog.by_id[pr].undone.by.release) for pr in ("1000", "1001")] == ["1.40.2", "1.40.2"]


@pytest.mark.parametrize(
    ("release", "text", "kept", "retracted"),
    [
        ("1.40.0-alpha.1", "Removed the `--tide-port` flag.", 40, True),
        ("1.40.0-rc.1", "Removed the `--tide-port` flag.", 40, False),
        ("1.40.0-alpha.1", "Tides are measured faster.", 40, False),
        ("1.40.0-alpha.1", "Removed the `--tide-port` flag.", 3, False),
    ],
)
def test_a_removal_that_thorough_final_notes_leave_out_is_retracted(release, text, kept, retracted):
    others = [written(at, pr, f"Buoy {pr} floats") for pr in range(kept) for at in ("1.40.0-alpha.1", "1.40.0")]
    catalog = built(written(release, 1000, text), *others)
    assert undone_at(catalog, Version(40), catalog.by_id["1000"]) == retracted


def test_the_gate_list_decides_between_two_announcements_of_one_promotion():
    catalog = built(
        written("1.40.0", 1000, "`TideGauges` is graduated to GA"),
        written("1.42.0", 1200, "Promoted the `TideGauges` feature gate to stable, for every harbour."),
    )
    specs = (GateSpec(39, True, False, "Beta"), GateSpec(42, True, True, "GA"))
    first, second = mark_reverts(list(catalog.changes), [GateList(42, {"TideGauges": specs})])
    assert (first.reverted, first.undone.again.id, second.undone) == ((40,), "1200", None)
