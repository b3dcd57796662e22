"""Gates' states and net changes, and the events that they rest on."""

from bot.catalog.events import find_events
from bot.catalog.gates import gate_changes, gate_gaps
from bot.model.lifecycle import GateList, GateSpec
from bot.model.version import Version
from tests.builders import catalog, change

ALPHA = GateSpec(30, False, False, "Alpha")


def beta(minor, default=True):
    return GateSpec(minor, default, False, "Beta")


def ga(minor):
    return GateSpec(minor, True, True, "GA")


def listed(minor, **gates):
    return GateList(minor, {"Steady": (beta(20),), **gates})


def gates(*lists, notes=()):
    return catalog(*notes, gate_lists=lists, events=find_events(notes, lists, ()))


def net(known, start, target):
    return [(each.name, each.event, each.minor) for each in gate_changes(known, start, target)]


def test_only_the_net_change_is_told_worst_first():
    known = gates(
        listed(32, Gone=(ALPHA,), Locks=(ALPHA,), Flips=(ALPHA,), Wavers=(ALPHA,)),
        listed(33, Gone=(ALPHA, ga(33)), Locks=(ALPHA, beta(33)), Flips=(ALPHA, beta(33)), Wavers=(ALPHA, beta(33))),
        listed(
            34,
            Locks=(ALPHA, beta(33), ga(34)),
            Flips=(ALPHA, beta(33)),
            Wavers=(ALPHA, beta(33), beta(34, False)),
            NewOn=(beta(34),),
            NewOff=(beta(34, False),),
        ),
    )
    assert net(known, 32, 34) == [
        ("Gone", "removed", 34),
        ("Locks", "locked", 34),
        ("Flips", "default-changed", 33),
        ("NewOn", "new-on", 34),
    ]
    assert net(known, 34, 34) == gate_gaps(known, 32, 34) == []


def test_a_respelling_is_no_removal():
    known = gates(
        listed(32, WarpAPI=(ALPHA,), Quota=(ALPHA,), Oars=(ALPHA,)),
        listed(33, WarpApi=(ALPHA,), CustomQuota=(ALPHA,), Sails=(ALPHA,)),
    )
    assert net(known, 32, 33) == [("Oars", "removed", 33)]
    assert (
        known.gate("Quota").state_at(Version(33)).status
        == known.gate("CustomQuota").state_at(Version(32)).status
        == "present"
    )


def test_a_minors_own_list_outranks_a_later_telling():
    known = gates(listed(32, Warp=(beta(31),)), listed(33, Warp=(ga(31),)))
    assert not known.gate("Warp").state_at(Version(32)).locked
    assert net(known, 32, 33) == [("Warp", "locked", 33)]


def test_a_missing_list_is_a_gap_and_not_a_removal():
    known = gates(listed(32, Warp=(ALPHA,)), listed(34))
    assert known.gate("Warp").state_at(Version(33)).status == "unknown"
    assert net(known, 32, 33) == []
    assert "1.33" in gate_gaps(known, 32, 33)[0]
    assert (known.gate("Warp").state_at(Version(34)).status, known.gate("Warp").state_at(Version(34)).exact) == (
        "removed",
        False,
    )
    assert net(known, 34, 35) == []


def test_notes_tell_of_minors_with_no_list():
    notes = [
        change(1, "Graduated the `WarpDrive` feature gate to GA and locked it.", "1.22.0"),
        change(2, "Removed the `WarpDrive` feature gate.", "1.24.0"),
    ]
    known = gates(listed(32), notes=notes)
    assert (
        known.gate("WarpDrive").state_at(Version(23)).locked,
        known.gate("WarpDrive").state_at(Version(23)).default,
    ) == (True, True)
    assert net(known, 21, 23) == [("WarpDrive", "locked", 22)]
    assert net(known, 21, 32) == [("WarpDrive", "removed", 24)]
    assert known.gate("WarpDrive").state_at(Version(33)).change == "2"
    assert "before 1.32" in gate_gaps(known, 21, 23)[0]


def test_a_gate_in_no_list_is_gone_only_if_its_life_had_ended():
    notes = [
        change(1, "The `OldOars` feature gate is now GA.", "1.22.0"),
        change(2, "Added the `ClientSails` feature gate.", "1.30.0"),
    ]
    known = gates(listed(32), notes=notes)
    assert [known.gate(name).state_at(Version(32)).status for name in ("OldOars", "ClientSails")] == [
        "removed",
        "present",
    ]
    assert net(known, 31, 32) == []


def test_a_list_outranks_a_note_that_says_removed():
    known = gates(listed(32, WarpDrive=(ga(30),)), notes=[change(1, "Removed the `WarpDrive` feature gate.", "1.31.0")])
    assert (
        known.gate("WarpDrive").state_at(Version(31)).status
        == known.gate("WarpDrive").state_at(Version(32)).status
        == "present"
    )


def test_kubeadm_has_gates_of_its_own():
    known = gates(listed(33), listed(34), notes=[change(1, "kubeadm: removed the `WarpJoin` feature gate.")])
    assert known.gate("WarpJoin", kubeadm=True).state_at(Version(34)).status == "removed"
    assert known.gate("WarpJoin").state_at(Version(34)).status == "unknown"
    assert [each.kubeadm for each in gate_changes(known, 33, 34)] == [True]


def test_real_gates(real_catalog):
    known = real_catalog
    assert ("PodIndexLabel", "removed", 35) in net(known, 34, 35)
    assert (
        known.gate("CPUCFSQuotaPeriod").state_at(Version(36)).status
        == known.gate("RuntimeClassInImageCriAPI").state_at(Version(36)).status
        == "present"
    )
    assert known.gate("BoundServiceAccountTokenVolume").state_at(Version(22)).locked
    assert known.gate("WatchListClient").state_at(Version(34)).status != "removed"


def test_a_gate_turned_on_and_off_again_before_the_release_has_not_changed():
    notes = (
        change(2, "The `WarpDrive` feature gate has been reverted to alpha.", "1.24.0"),
        change(1, "The `WarpDrive` feature gate is now enabled by default.", "1.24.0"),
    )
    known = gates(notes=notes)
    assert (net(known, 23, 24), known.gate("WarpDrive").state_at(Version(24)).default) == ([], False)


def test_a_new_gate_that_is_off_has_not_flipped():
    notes = (change(1, "Added sails. The `TallSails` feature gate is disabled by default.", "1.24.0"),)
    assert net(gates(notes=notes), 23, 24) == []


def test_what_is_locked_is_a_gate_though_no_note_calls_it_one():
    notes = (change(1, "FasterWarpDrive upgraded to GA and locked to true.", "1.24.0"),)
    assert net(gates(notes=notes), 23, 24) == [("FasterWarpDrive", "locked", 24)]


def test_a_gate_that_comes_and_goes_on_the_way_is_no_net_change():
    known = gates(listed(33), listed(34, Brief=(ga(34),)), listed(35))
    assert net(known, 33, 35) == []
    assert net(known, 34, 35) == [("Brief", "removed", 35)]
