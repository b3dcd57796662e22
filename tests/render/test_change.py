import pytest

from bot.model.support import Cve
from bot.render.change import shipped
from bot.render.show import show_json
from tests.builders import change


@pytest.mark.parametrize(
    ("releases", "expected"),
    [
        ("1.32.12 1.33.8 1.34.4 1.35.1", "1.35.1 · also 1.34.4, 1.33.8, 1.32.12"),
        ("1.34.0-alpha.1 1.34.0-rc.0 1.34.0", "1.34.0"),
        ("1.33.4 1.34.0-rc.2", "1.34.0-rc.2 · also 1.33.4"),
        ("1.33.4 1.33.5", "1.33.4"),
        ("1.33.0-rc.1 1.33.0 1.34.0-alpha.1", "1.33.0"),
    ],
)
def test_shipped_names_the_first_release_of_each_line(releases, expected):
    assert shipped(change(1, releases=releases)) == expected


def test_a_cve_that_no_note_names_has_the_json_of_a_change():
    found = show_json([], Cve("CVE-2031-1000", "Kites escape", "https://example.com/advisory"))
    assert (found["text"], found["url"], found["releases"]) == ("Kites escape", "https://example.com/advisory", [])
