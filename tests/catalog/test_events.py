from bot.catalog.events import find_events
from bot.model.lifecycle import ApiRemoval, GateList, GateSpec, Replacement
from bot.model.version import Version
from tests.builders import catalog, change


def life(name, *changes, lists=()):
    return [(event.step, event.version.minor) for event in find_events(changes, lists, ()) if event.name == name]


def test_a_flags_life_comes_oldest_first_without_repeats():
    assert life(
        "--warp",
        change(4, "kubelet: removed `--warp`, which was deprecated.", "1.34.0"),
        change(3, "The kubelet's `--warp` flag has been removed.", "1.34.0"),
        change(2, "kubelet: deprecated the `--warp` flag.", "1.31.0"),
        change(1, "kubelet: added the `--warp` flag.", "1.20.0"),
    ) == [("added", 20), ("deprecated", 31), ("removed", 34)]


def test_a_removal_that_a_later_note_contradicts_is_dropped():
    assert life(
        "--warp",
        change(1, "kubelet: removed the `--warp` flag.", "1.25.0"),
        change(2, "kubelet: deprecated the `--warp` flag.", "1.26.0"),
    ) == [("deprecated", 26)]


def test_a_flag_that_is_recommended_later_has_come_back():
    assert life(
        "--warp",
        change(1, "kubelet: removed the `--warp` flag.", "1.25.0"),
        change(2, "kubelet: removed the `--oars` flag. Use `--warp` instead.", "1.30.0"),
    ) == [("removed", 25), ("added", 30)]


def test_ownerless_flags_take_the_owner_that_an_earlier_note_gave():
    notes = [change(1, "kube-proxy: deprecated `--warp`.", "1.30.0"), change(2, "Removed `--warp` and `--oars`.")]
    assert {event.components for event in find_events(notes, (), ())} == {("kube-proxy",)}


def test_a_lists_event_cites_the_note_that_agrees():
    specs = (GateSpec(31, False, False, "Alpha"), GateSpec(33, True, True, "GA"))
    lists = [GateList(33, {"WarpDrive": specs}), GateList(34, {"Sails": specs})]
    note = change(7, "Removed the `WarpDrive` feature gate.")
    assert life("WarpDrive", note, lists=lists) == [
        ("added", 31),
        ("ga", 33),
        ("default-changed", 33),
        ("locked", 33),
        ("removed", 34),
    ]
    assert find_events([note], lists, ())[-1].url == note.url


def test_an_api_removal_is_an_event():
    removal = ApiRemoval("toys/v1beta1", "Kite", 36, "https://example.com", (Replacement("toys/v1"),))
    (event,) = catalog(api_removals=(removal,)).events
    assert (event.name, event.step, event.replacement) == ("toys/v1beta1 Kite", "removed", "toys/v1")


def test_real_events(real_catalog):
    events = {(e.name, e.step, e.version, e.components, e.value) for e in real_catalog.events}
    assert ("failCgroupV1", "default-changed", Version(35), ("kubelet",), "true") in events
    assert ("--cloud-provider", "removed", Version(33), ("kube-apiserver",), None) in events
    assert ("--network-plugin", "removed", Version(24), ("kubelet",), None) in events
    config = [e.step for e in real_catalog.events if (e.name, e.components) == ("--config", ("kubelet",))]
    assert config[-1] == "added"
