from datetime import date, timedelta

import pytest
from msgspec.structs import replace

from bot.catalog.support import with_release_lines
from bot.errors import BadInput
from bot.model.analysis import NoteAnalysis
from bot.model.catalog import pack_references
from bot.model.reference import ApiSpec, ConfigPage, FlagPage, MetricsPage, Reference
from bot.model.source import Freshness
from bot.model.support import ScheduledMinor
from bot.model.version import Version
from bot.reports.filters import Scope
from tests.builders import NOW, catalog, change
from tests.project_notes import notes_catalog
from tests.reports.world import WORLD, ids, prs, regression, report


def test_each_change_is_told_once_under_its_worst_heading():
    found = report("1.40.3", "1.42.2")
    assert (prs(found.urgent), prs(found.breaking), prs(found.deprecations)) == ([1, 5], [3, 2], [4])


def test_what_the_start_has_is_not_brought():
    assert not report("1.41.0", "1.42.2").urgent


def test_a_fix_is_lost_only_if_it_comes_later_on_the_targets_line():
    found = report("1.40.3", "1.41.1")
    assert (prs(found.lost), prs(found.maybe_lost)) == ([6, 12, 13], [7])
    assert found.cves_lost == {"CVE-2031-0001"}
    assert not report("1.40.3", "1.41.3").lost
    assert not report("1.40.0", "1.41.1").lost


def test_a_stop_on_the_way_has_a_lowest_safe_patch_that_a_mere_metric_does_not_raise():
    stop, _ = report("1.40.3", "1.42.2").hops
    assert (stop.version, stop.at_least, prs(stop.reasons)) == (Version(41, 6), Version(41, 3), [8, 6])


def test_a_fault_that_the_start_already_has_is_no_reason():
    assert prs(report("1.40.0", "1.42.2").hops[0].reasons) == [8]
    assert report("1.41.0", "1.41.1").hops[0].reasons == []


def test_a_regression_in_a_patch_counts_only_from_that_patch():
    assert report("1.41.6", "1.42.0").hops[0].at_least == Version(42)
    assert report("1.41.6", "1.42.1").hops[0].at_least == Version(42, 2)


def test_a_minor_with_no_notes_is_a_hop_and_a_gap():
    known = catalog(releases="1.40.1 1.42.1", support=(ScheduledMinor(41, None, Version(41, 9)),))
    found = report("1.40.1", "1.42.1", known)
    assert found.hops[0] == (Version(41, 9), Version(41, 9), [], None)
    assert any("notes of 1.41" in gap for gap in found.gaps)


@pytest.mark.parametrize(
    ("target", "expected"),
    [("1.40.3", []), ("1.41.1", [8, 9, 10]), ("1.42.0", [9, 17]), ("1.42.1", [9, 11]), ("1.43.1", [])],
)
def test_regressions_are_read_from_every_line_by_the_version_blamed(target, expected):
    assert sorted(prs(report("1.40.0", target).known_issues)) == expected


def test_a_regression_whose_fix_skips_the_line_is_only_possible():
    known = catalog(regression(1, "Fixed it.", "1.40.2 1.42.0", "1.40.0"), releases="1.41.1")
    found = report("1.40.0", "1.41.1", known)
    assert (prs(found.known_issues), prs(found.maybe_issues)) == ([], [1])


def test_cves_are_fixed_open_or_undetermined():
    found = report("1.40.1", "1.41.2")
    assert (ids(found.cves_fixed), found.cves_open, ids(found.cves_unknown)) == (
        ["CVE-2031-0001"],
        [],
        ["CVE-2031-0002"],
    )
    assert report("1.40.2", "1.41.2").cves_fixed == []


def test_a_replacement_is_one_that_the_target_serves():
    assert [api.replacement.name for api in report("1.40.0", "1.42.0").removed_apis] == ["toys/v1beta2"]
    assert [api.replacement.name for api in report("1.40.0", "1.43.0").removed_apis] == ["toys/v1"] * 2


def test_gates_and_bundled_versions_show_their_net_change():
    found = report("1.40.0", "1.43.0")
    assert {gate.name: gate.event for gate in found.gates} == {
        "Gone": "removed", "Flips": "default-changed", "Fresh": "new-on",
    }  # fmt: skip
    assert [(move.project, str(move.before), str(move.after)) for move in found.bundled] == [("etcd", "4.0.1", "4.1.0")]


def test_a_provider_takes_kubeadms_notes_away():
    found = report("1.40.3-eks-1a2b", "1.41.6")
    assert (prs(found.urgent), prs(found.left_to_provider), found.provider) == ([1], [5], "EKS")


def test_narrowing_counts_what_it_leaves_out_and_spares_the_route():
    found = report("1.40.3", "1.42.2", scope=Scope(sigs=("node",), components=("kubelet",)))
    assert (prs(found.urgent), found.breaking, found.deprecations) == ([1], [], [])
    assert found.out_of_scope == 6
    assert found.hops == report("1.40.3", "1.42.2").hops


def test_a_downgrade_is_refused_with_what_is_known():
    with pytest.raises(BadInput, match=r"downgrade.*upgrade 1\.40\.3 1\.41\.0.*1\.40 to 1\.43\.1"):
        report("1.41.0", "1.40.3")


def references(minor):
    servers = "kubelet", "kube-proxy", "kube-apiserver", "kube-controller-manager", "kube-scheduler"
    flags = {name: FlagPage(minor, name, {}) for name in servers}
    configs = {name: ConfigPage(minor, name, "v1", (), {}) for name in servers[:2]}
    return Reference(minor, ApiSpec(minor, (), {}), flags, configs, MetricsPage(minor, {}))


ETCD_NOTES = notes_catalog({"addons/etcd/CHANGELOG-4.1.md": "## v4.1.0 (2026-01-01)"}).project_notes
CURRENT = replace(WORLD, packed_references=pack_references([references(40), references(41)]), project_notes=ETCD_NOTES)


def test_with_every_source_current_the_only_gap_is_what_runs_around_kubernetes():
    (gap,) = report("1.40.3", "1.41.6", CURRENT).gaps
    assert "add-ons, node images and providers" in gap


@pytest.mark.parametrize(
    ("removals", "words"),
    [((), "guide was not read"), ((replace(WORLD.api_removals[0], removed_in=39),), "guide ends at 1.39")],
)
def test_the_guide_is_missed_only_where_no_spec_stands_in(removals, words):
    assert report("1.40.3", "1.41.6", replace(CURRENT, api_removals=removals)).gaps[:-1] == []
    assert words in report("1.40.3", "1.41.6", replace(WORLD, api_removals=removals)).gaps[-2]


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"release_lines": with_release_lines(WORLD, (), ()).release_lines}, "schedule was not read"),
        (
            {"release_lines": with_release_lines(WORLD, (ScheduledMinor(40, date(2026, 1, 1)),), ()).release_lines},
            "no end of life for 1.41",
        ),
        (
            {
                "release_lines": with_release_lines(
                    WORLD, (ScheduledMinor(41, date(2027, 1, 1), Version(41, 9)),), ()
                ).release_lines
            },
            "1.41.6 (of 1.41.9)",
        ),
        ({"packed_references": pack_references([references(40)])}, "metrics was read for 1.41"),
        ({"gate_lists": ()}, "gate list"),
        ({"cve_feed_date": None}, "feed was not read"),
        ({"cve_feed_date": date(2025, 1, 1)}, "feed dates from 2025-01-01"),
    ],
)
def test_a_missing_or_stale_source_is_a_gap(fields, words):
    gap, _ = report("1.40.3", "1.41.6", replace(CURRENT, **fields)).gaps
    assert words in gap


def test_an_old_or_failed_sync_is_a_gap_where_it_matters():
    failures = dict.fromkeys(["changelogs/CHANGELOG-1.20.md", "changelogs/CHANGELOG-1.43.md"], "timed out")
    old, failed, _ = report("1.40.3", "1.41.6", CURRENT, freshness=Freshness(NOW - timedelta(days=3), failures)).gaps
    assert "2026-02-27" in old
    assert "1.43" in failed
    assert "1.20" not in failed


def test_a_patch_upgrade_tells_of_the_serious_fixes_that_it_brings():
    assert prs(report("1.41.1", "1.41.3").gained) == [8, 6]


def test_an_advisory_sets_the_lowest_safe_patch_of_a_line_with_no_notes():
    section = change(1, "CVE-2031-0001: A hole", "1.40.2", advisory=True, cves=("CVE-2031-0001",))
    (hop,) = report("1.40.2", "1.41.1", catalog(section, releases="1.42.0", cves=WORLD.cves)).hops
    assert (hop.at_least, prs(hop.reasons)) == (Version(41, 2), [1])


@pytest.mark.parametrize(("target", "certain", "possible"), [("1.41.1", [1], []), ("1.41.2", [], [1])])
def test_a_known_issue_is_only_possible_from_the_patch_that_was_to_fix_it(target, certain, possible):
    issue = change(1, "Tides stall. This will be fixed in v1.41.2.", "1.41.0", known_issue=True)
    found = report("1.40.0", target, catalog(issue, releases="1.40.0 1.41.1 1.41.2"))
    assert (prs(found.known_issues), prs(found.maybe_issues)) == (certain, possible)


def test_deprecations_that_upstream_did_not_label_are_kept_apart():
    known = catalog(
        change(1, "Oars are deprecated.", "1.41.0", analysis=NoteAnalysis(role="deprecates")), releases="1.40.0"
    )
    found = report("1.40.0", "1.41.0", known)
    assert (found.deprecations, prs(found.inferred_deprecations)) == ([], [1])
