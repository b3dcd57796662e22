from datetime import date

from msgspec.structs import replace

from bot.model.source import Freshness
from bot.reports.risks import assess_risks
from tests.builders import NOW
from tests.reports.world import WORLD, chosen, ids, prs


def risks(version, **fields):
    return assess_risks(WORLD, replace(chosen(version), **fields), Freshness(NOW), NOW)


def test_what_a_version_is_exposed_to():
    found = risks("1.41.1")
    assert (ids(found.cves_open), ids(found.cves_unknown)) == (["CVE-2031-0001"], ["CVE-2031-0002"])
    assert (prs(found.known_issues), prs(found.serious_fixes)) == ([8, 9, 10], [6])
    assert (found.support.patches_behind, found.support.days_left) == (5, 30)


def test_a_fault_of_a_later_patch_is_no_risk():
    found = risks("1.42.0")
    assert 11 not in prs(found.known_issues + found.serious_fixes)


def test_a_patch_newer_than_the_notes_is_a_gap():
    found = risks("1.41.9")
    assert found.support.patches_behind == 0
    assert "1.41.7 to 1.41.9" in found.gaps[0]


def test_the_users_own_date_replaces_upstreams():
    found = risks("1.43.1", end_of_life=date(2026, 3, 12))
    assert (found.support.days_left, found.support.own, found.gaps) == (10, True, [])
