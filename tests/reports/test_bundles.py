import pytest

from bot.model.reference import Dependencies, Reference
from bot.model.version import Version
from bot.render.slack import to_messages
from bot.render.upgrade.answer import report_screen
from bot.reports.bundled import bundles
from tests.builders import NOW, catalog, change
from tests.reports.world import report
from tests.user import text_of

LISTS = [
    Reference(minor, dependencies=Dependencies(minor, versions, f"https://example.com/{minor}"))
    for minor, versions in ((40, {"etcd": "4.0.9-0"}), (41, {"etcd": "4.1.5-0", "CoreDNS": "2.2.0"}))
]
KNOWN = catalog(
    change(1, "Updated etcd to v4.1.1.", "1.41.0"),
    change(2, "Updated CoreDNS to v2.1.0.", "1.41.0"),
    change(3, "Updated CoreDNS to v2.2.0.", "1.41.3"),
    releases="1.40.2 1.41.6 1.42.0",
    references=LISTS,
)


@pytest.mark.parametrize(
    ("version", "project", "expected"),
    [
        ("1.41.6", "etcd", ("4.1.5", "dependencies", False)),
        ("1.41.1", "etcd", ("4.1.5", "dependencies", True)),
        ("1.41.1", "CoreDNS", ("2.1.0", "note", True)),
        ("1.42.0", "etcd", ("4.1.1", "note", True)),
    ],
)
def test_the_list_decides_unless_a_note_dates_the_update_later(version, project, expected):
    (found,) = (each for each in bundles(KNOWN, Version.parse(version)) if each.project == project)
    assert (found.version, found.source, bool(found.caveat)) == expected


def test_a_new_etcd_minor_is_a_step_unless_a_provider_runs_etcd():
    answer = report_screen(report("1.40.2", "1.41.6", KNOWN), NOW)
    assert "1.41 moves etcd from 4.0 to" in text_of(to_messages("", answer.blocks))
    assert report("1.40.2-gke.1", "1.41.6", KNOWN).etcd_steps == []
    assert report("1.41.0", "1.41.6", KNOWN).etcd_steps == []
