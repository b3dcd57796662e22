import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.catalog.presence import brings, first_with, has
from bot.model.version import Version
from tests.builders import catalog, change

KNOWN = "1.37.5 1.38.5 1.39.5 1.40.5 1.41.0-beta.0"


@pytest.mark.parametrize(
    ("releases", "version", "answer"),
    [
        ("1.39.2", "1.39.2", "yes"),
        ("1.39.2", "1.39.30", "yes"),
        ("1.39.0-rc.2", "1.39.0", "yes"),
        ("1.38.0", "1.40.1", "yes"),
        ("1.39.2", "1.39.1", "no"),
        ("1.38.2 1.39.2", "1.39.1", "no"),
        ("1.39.0-rc.2", "1.39.0-rc.1", "no"),
        ("1.40.0", "1.39.5", "no"),
        ("1.40.0", "1.39.6", "unknown"),
        ("1.40.0", "1.30.0", "unknown"),
        ("1.38.2", "1.39.5", "unknown"),
        ("1.38.2 1.40.0", "1.39.5", "unknown"),
    ],
)
def test_the_rule(releases, version, answer):
    fix = change(1, releases=releases)
    assert has(catalog(fix, releases=KNOWN), Version.parse(version), fix) == answer


def test_the_first_release_of_each_line():
    fix = change(1, releases="1.38.2 1.39.0-rc.1")
    found = [first_with(catalog(fix, releases=KNOWN), minor, fix) for minor in range(37, 42)]
    assert list(map(str, found)) == ["None", "1.38.2", "1.39.0", "1.40.0", "1.41.0-beta.0"]


_VERSIONS = st.sampled_from([Version(minor, patch) for minor in range(37, 41) for patch in range(4)])


@given(st.lists(st.sets(_VERSIONS, min_size=1, max_size=3), max_size=8), _VERSIONS, _VERSIONS)
def test_an_upgrade_brings_what_the_rule_says(shipped, start, target):
    known = catalog(*(change(pr, releases=" ".join(map(str, each))) for pr, each in enumerate(shipped)))
    expected = [c for c in known.changes if has(known, target, c) == "yes" and has(known, start, c) != "yes"]
    assert brings(known, start, target) == expected
