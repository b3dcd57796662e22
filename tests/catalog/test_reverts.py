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
