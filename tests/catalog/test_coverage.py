import pytest

from bot.catalog.coverage import covered, gaps, resolve
from bot.errors import BadInput, Unavailable
from bot.model.catalog import Catalog, Release
from bot.model.version import Version, parse_version

_NAMES = ["1.36.0", "1.36.1", "1.37.0", "1.39.0", "1.39.1", "1.39.2", "1.40.0-beta.0"]
CATALOG = Catalog(
    releases=tuple(Release(Version.parse(n), "json" if n in ("1.37.0", "1.39.2") else "changelog") for n in _NAMES)
)


@pytest.mark.parametrize(
    ("typed", "role", "version"),
    [
        ("1.39", "start", "1.39.0"),
        ("1.39", "target", "1.39.2"),
        ("1.39.9", "target", "1.39.9"),
        ("1.38", "target", "1.38.0"),
        ("1.40", "target", "1.40.0-beta.0"),
    ],
)
def test_resolve(typed, role, version):
    assert str(resolve(CATALOG, parse_version(typed), role)) == version


def test_an_unknown_minor_is_told_what_is_known():
    with pytest.raises(BadInput, match=r"1\.99 .* 1\.36 to 1\.40\.0-beta\.0"):
        resolve(CATALOG, parse_version("1.99"), "target")
    with pytest.raises(Unavailable):
        resolve(Catalog(), parse_version("1.39"), "target")


def test_covered():
    names = ["1.36.1", "1.36.2", "1.37.0", "1.38.0", "1.40.0-beta.0", "1.40.0"]
    assert [name for name in names if covered(CATALOG, Version.parse(name))] == ["1.36.1", "1.37.0", "1.40.0-beta.0"]


@pytest.mark.parametrize(
    ("start", "target", "said"),
    [
        ("1.36.0", "1.36.1", []),
        ("1.36.0", "1.36.4", ["1.36.2 to 1.36.4 are missing"]),
        ("1.36.1", "1.39.1", ["no changelog for 1.37.0", "No notes of 1.38"]),
        ("1.37.3", "1.37.3", ["1.37.1 to 1.37.3 are missing"]),
        ("1.39.1", "1.39.2", ["no changelog for 1.39.2"]),
        ("1.39.1", "1.40.0", ["only up to the pre-release"]),
    ],
)
def test_gaps(start, target, said):
    found = gaps(CATALOG, Version.parse(start), Version.parse(target))
    assert all(words in gap for words, gap in zip(said, found, strict=True))
