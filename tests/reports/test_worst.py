"""The ranking and the folds, on notes whose analysis are inferred as real ones are."""

import pytest

from bot.catalog.events import find_events
from bot.model.change import Cited, Undoing
from bot.model.lifecycle import Event, GateList, GateSpec
from bot.model.reference import Kep
from bot.model.support import Affected, Cve
from bot.model.version import Version
from bot.render.answer import plain
from bot.render.slack import to_messages
from bot.render.upgrade.answer import report_page, report_screen
from bot.render.upgrade.as_json import report_json
from bot.render.upgrade.priority import priority_json, priority_lines
from tests.builders import NOW, catalog, change
from tests.reports.world import prs, report
from tests.user import text_of

PAGE = "https://example.com/reference"


def note(pr, text, releases="1.41.0", **fields):
    return change(pr, text, releases, **fields)


def bug(pr, text, releases="1.41.2 1.42.0"):
    return note(pr, text, releases, kinds=("bug",))


def upgrade(*changes, start="1.40.0", target="1.41.1", unused=(), **fields):
    return report(start, target, catalog(*changes, releases="1.40.3 1.41.3", **fields), unused=unused)


def order(found):
    return [pr for item in priority_json(found) for pr in item["prs"]]


def text(answer):
    return text_of(to_messages("", answer.blocks))


@pytest.mark.parametrize(
    ("worse", "milder"),
    [
        ("The kubelet no longer supports runtimes that speak CRI v7.", "kubectl no longer supports the `tide` format."),
        ("Removed support for the harbour volume plugin.", "Removed support for the harbour volume plugin on Windows."),
        ("Dropped support for signed hulls.", "Dropped support for the alpha signed hulls."),
        ("Dropped support for oars.", "Reverted a change, and so dropped support for sails."),
    ],
)
def test_what_stops_more_comes_first(worse, milder):
    assert order(upgrade(note(1, milder), note(2, worse)))[0] == 2
    assert order(upgrade(note(1, worse), note(2, milder)))[0] == 1


def test_a_fault_of_the_upgrade_itself_leads_and_sets_the_lowest_safe_patch():
    fault = bug(2, "Fixed kube-apiserver startup failure during upgrade when there are many piers.")
    found = upgrade(note(1, "Repaint the hull.", urgent=True), fault, bug(3, "Fixed a race in tides.", "1.41.3"))
    assert order(found)[:2] == [2, 1]
    assert (found.hops[0].at_least, prs(found.hops[0].reasons)) == (Version(41, 2), [2])
    assert "1.41.1 is below the lowest safe patch, 1.41.2" in text(report_screen(found, NOW))


def test_later_fixes_are_listed_and_the_lesser_ones_are_counted():
    lesser = [bug(100 + n, f"Fixed the order of oar {n}.") for n in range(30)]
    found = upgrade(*lesser, bug(1, "Fixed pods that got stuck at low tide."), bug(2, "Fixed a log message."))
    assert prs(found.other_bugs)[0] == 1
    assert 2 not in prs(found.other_bugs + found.lesser_bugs)
    assert len(found.other_bugs) + len(found.lesser_bugs) == 31
    page = text(report_page(found, "bugs", 1))
    assert f"fix {len(found.lesser_bugs)} more bugs" in page
    assert "from:1.41.1 to:1.41.3 kind:bug" in page


@pytest.mark.parametrize(
    ("words", "why"),
    [
        ("Action required for custom scheduler plugin developers: `Dock` takes a context.", "developers"),
        ("Migrated `pkg/kubelet/oars` to structured logging.", "developers"),
        ("Delete the state file if the `RaftSails` feature gate is enabled.", "alpha"),
    ],
)
def test_what_no_operator_needs_folds_away_and_stays_in_the_json(words, why):
    gates = tuple(GateList(minor, {"RaftSails": (GateSpec(39, False, False, "Alpha"),)}) for minor in (40, 41))
    found = upgrade(note(1, words, urgent=True), gate_lists=gates)
    assert (order(found), prs(found.urgent)) == ([], [1])
    assert [each["why"] for each in report_json(found)["set_aside"]] == [why]
    assert "Folded (1)" in text(report_screen(found, NOW))
    assert "#1" in text(report_page(found, "folded", 1))


def test_a_provider_folds_its_flags_and_not_its_users_kubeconfigs():
    flags = note(1, "kube-apiserver: the `--tide-table` flag is removed.", urgent=True)
    held = note(2, "kube-apiserver: the `--legacy-auth` flag is removed, so update your kubeconfig.", urgent=True)
    found = upgrade(flags, held, start="1.40.0-eks")
    assert (prs(found.left_to_provider), prs(found.urgent)) == ([1], [2])


def test_only_a_note_that_is_wholly_about_something_unused_folds():
    notes = note(1, "IPVS mode drops oars.", urgent=True), note(2, "IPVS and iptables drop sails.", urgent=True)
    assert order(upgrade(*notes, unused={"ipvs"})) == [2]
    assert order(upgrade(*notes, unused={"windows"})) == [2, 1]


def test_a_note_that_is_reversed_later_is_marked_and_then_folded():
    undone = Undoing("reversed", Cited("2", "https://example.com/pull/2", Version(42)))
    notes = note(1, "Nodes no longer fly flags.", urgent=True, undone=undone), note(2, "Flags fly again.", "1.42.0")
    assert "Reversed in 1.42.0" in plain(priority_lines(upgrade(*notes)))
    assert upgrade(*notes, target="1.42.0").hidden["1"].why == "undone"


def test_deprecations_hold_deprecations_and_no_removal_is_folded():
    texts = "Deprecated the oar field.", "Hulls with two keels are now disallowed.", "Errors have a prefix."
    found = upgrade(*(note(pr, words, deprecation=True) for pr, words in enumerate(texts, 1)))
    assert (prs(found.deprecations), prs(found.breaking), list(found.hidden)) == ([1], [2], ["3"])


def test_a_gate_that_turns_on_is_told_by_what_it_changes():
    off, on = GateSpec(39, False, False, "Alpha"), GateSpec(41, True, False, "Beta")
    names = "AnchorLights", "HullCheck"
    gates = GateList(40, dict.fromkeys(names, (off,))), GateList(41, dict.fromkeys(names, (off, on)))
    kep = Kep(7, "Reject unsigned hulls", PAGE, gates=("HullCheck",))
    graduation = note(1, "Graduated the hull check feature to beta and enabled it by default.")
    found = upgrade(graduation, gate_lists=gates, events=find_events((), gates, ()), keps=(kep,))
    (item,) = (item for item in priority_json(found) if item["kind"] == "switches")
    assert (item["text"], item["prs"]) == ("Now on by default: Reject unsigned hulls; Anchor Lights.", [1])


def test_a_long_list_opens_with_its_count_and_what_to_do():
    on = GateSpec(39, True, False, "Beta")
    gates = GateList(40, dict.fromkeys(("OarA", "OarB", "OarC", "OarD", "Keel"), (on,))), GateList(41, {"Keel": (on,)})
    (item,) = priority_json(upgrade(gate_lists=gates, events=find_events((), gates, ())))
    assert item["text"] == "4 gates go. Unset them, or components will not start: OarA, OarB, OarC, OarD."


def test_a_gate_with_no_kep_is_told_by_the_note_that_brought_it():
    off, on = GateSpec(39, False, False, "Alpha"), GateSpec(41, True, False, "Beta")
    gates = GateList(40, {"HullCheck": (off,)}), GateList(41, {"HullCheck": (off, on)})
    first = note(1, "Added the `HullCheck` feature gate. When enabled, rusty hulls are turned away.", "1.40.0")
    found = upgrade(first, gate_lists=gates, events=find_events((), gates, ()))
    assert [switch.does for switch in found.enabled_gates] == ["Rusty hulls are turned away."]


def test_facts_from_the_references_need_no_note():
    def gone(name, category, component, **fields):
        return Event(name, category, "removed", Version(41), PAGE, (component,), source="flag reference", **fields)

    events = (
        gone("--oars", "flag", "kubelet"),
        gone("--sails", "flag", "kube-apiserver"),
        gone("--keel", "flag", "kubelet", maybe_hidden=True),
        gone("tides_total", "metric", "kube-apiserver", replacement="waves_total"),
    )
    assert [plain(line) for line in priority_lines(upgrade(events=events))] == [
        "The kubelet loses --oars. Remove it first, or nodes will not start.",
        "The control plane loses --sails. Remove it first.",
        "Metrics go: tides_total (use waves_total). Update alerts.",
        "Flags leave the reference, and may be refused: --keel.",
    ]
    managed = upgrade(events=events, start="1.40.0-gke.1")
    assert [each["name"] for each in report_json(managed)["departures"]] == ["--keel", "--oars", "tides_total"]


def test_no_lost_fixes_is_not_said_over_unconfirmed_ones():
    assert "lost fixes" in text(report_screen(upgrade(start="1.40.2"), NOW))
    assert "lost fixes" not in text(report_screen(upgrade(bug(1, "Fixed oars.", "1.40.1"), start="1.40.2"), NOW))


def test_an_old_cve_with_an_unreadable_range_leaves_the_headline():
    recent = Cve("CVE-2031-0001", "A hole", PAGE, "High", (Version(39, 2),), (Affected(Version(39), Version(39, 1)),))
    old = Cve("CVE-2019-0002", "A riddle", PAGE)
    found = upgrade(cves=(recent, old))
    assert found.cves_old == {old.id}
    assert old.id not in text(report_screen(found, NOW))
    assert old.id in text(report_page(found, "undetermined", 1))


def test_eks_is_routed_through_minors_alone():
    fault = bug(2, "Fixed a 1.41 regression that restarted pods when upgrading.")
    shown = text(report_screen(upgrade(fault, start="1.40.0-eks", target="1.42.0"), NOW))
    assert "1.40.0 → 1.41 → 1.42" in shown
    assert "check that EKS has reached 1.41.2" in shown
    assert "run 1.41" not in shown


def test_a_feature_that_only_a_note_turns_on_is_in_the_report():
    found = upgrade(
        note(1, "Enabled the `TideClient` feature gate."),
        note(2, "The `OarCount` feature is now GA, and enabled by default."),
        note(3, "Added the `SailCount` feature gate, disabled by default."),
    )
    assert [each["prs"] for each in report_json(found)["turned_on"]] == [[1]]
    assert "known only from this note" in text(report_page(found, "gates", 1))
