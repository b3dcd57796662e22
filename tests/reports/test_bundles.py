import pytest

from bot.catalog.bundled import bundles
from bot.model.reference import Dependencies, Reference
from bot.model.version import Version, parse_version
from bot.render.slack import to_messages
from bot.render.upgrade.answer import report_screen
from tests.builders import NOW, catalog, change
from tests.reports.world import report
from tests.user import text_of

LISTS = [
    Reference(minor, dependencies=Dependencies(minor, versions, f"https://example.com/{minor}"))
    for minor, versions in ((40, {"etcd": "4.0.9-0"}), (41, {"etcd": "4.1.5-0", "CoreDNS": "2.2.0", "Go": "1.40.5"}))
]
KNOWN = catalog(
    change(1, "Updated etcd to v4.1.1.", "1.41.0"),
    change(2, "Updated CoreDNS to v2.1.0.", "1.41.0"),
    change(3, "Updated CoreDNS to v2.2.0.", "1.41.3"),
    change(4, "Built Kubernetes using Go 1.40.2.", "1.41.6"),
    releases="1.40.2 1.41.6 1.42.0",
    references=LISTS,
)


@pytest.mark.parametrize(
    ("version", "project", "expected"),
    [
        ("1.41", "etcd", ("4.1.5", "dependencies", "exactly")),
        ("1.41.6", "etcd", ("4.1.5", "dependencies", "at most")),
        ("1.41.1", "etcd", ("4.1.1", "note", "at least")),
        ("1.41.1", "CoreDNS", ("2.1.0", "note", "at least")),
        ("1.41.4", "CoreDNS", ("2.2.0", "note", "exactly")),
        ("1.41.6", "Go", ("1.40.2", "note", "exactly")),
        ("1.42.0", "etcd", ("4.1.1", "note", "at least")),
    ],
)
def test_the_head_of_the_branch_is_not_given_as_a_patchs_version(version, project, expected):
    typed = parse_version(version)
    found = {each.project: each for each in bundles(KNOWN, Version(41, 6) if typed.bare else typed.version, typed.bare)}
    assert (found[project].version, found[project].source, found[project].bound) == expected


def test_a_new_etcd_minor_is_a_step_unless_a_provider_runs_etcd():
    answer = report_screen(report("1.40.2", "1.41.6", KNOWN), NOW)
    assert "1.41 moves etcd from 4.0 to" in text_of(to_messages("", answer.blocks))
    assert report("1.40.2-gke.1", "1.41.6", KNOWN).etcd_steps == []
    assert report("1.41.0", "1.41.6", KNOWN).etcd_steps == []
