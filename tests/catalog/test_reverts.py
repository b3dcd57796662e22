import pytest

from bot.catalog.presence import brings, has
from bot.model.version import Version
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
