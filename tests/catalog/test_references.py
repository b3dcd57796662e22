from bot.catalog.coverage import reference_gaps
from bot.catalog.removals import events_between
from bot.model.lifecycle import ApiRemoval, DeprecationGuide, Replacement
from bot.model.version import Version
from tests.catalog.notes import built
from tests.references import world


def life(catalog, name):
    return [
        (event.step, event.version.minor, event.source)
        for event in catalog.events
        if event.name == name and event.components != ("kube-apiserver",)
    ]


def test_a_kind_goes_when_the_spec_says_and_the_note_explains():
    catalog = world((42, "Removed the `toys.k8s.io/v1alpha1` API."))
    assert [(r.api_version, r.kind, r.removed_in, r.change, r.replacements) for r in catalog.api_removals] == [
        (
            "toys.k8s.io/v1alpha1",
            "Kite",
            41,
            "100",
            (Replacement("toys.k8s.io/v1", 41), Replacement("toys.k8s.io/v1beta1", 40)),
        ),
        ("toys.k8s.io/v1alpha1", "Yoyo", 41, "100", ()),
        ("toys.k8s.io/v1beta1", "Kite", 42, None, (Replacement("toys.k8s.io/v1", 41),)),
    ]


def test_a_note_stands_in_where_no_spec_reaches():
    removal = world((43, "Removed the `toys.k8s.io/v1beta2` API.")).api_removals[-1]
    assert (removal.api_version, removal.removed_in, removal.source) == ("toys.k8s.io/v1beta2", 43, "release note")


def test_a_betas_replacement_is_served_three_minors_before_it_goes():
    row = ApiRemoval("toys/v1beta1", "Kite", 26, "https://example.com", (Replacement("toys/v1beta2"),))
    assert built(files=[DeprecationGuide((row,))]).api_removals[0].replacements[0].since == 23


def test_a_flag_is_hidden_until_a_note_says_that_it_is_refused():
    catalog = world((41, "kubelet: removed `--refused`."), (42, "kubelet: removed `--hushed`."))
    assert life(catalog, "--refused") == [("removed", 41, "release note")]
    assert life(catalog, "--hushed") == [("deprecated", 41, "flag reference"), ("removed", 42, "release note")]
    assert all(event.maybe_hidden for event in catalog.events if event.name == "--quiet")


def test_the_newest_page_overrules_an_older_note():
    catalog = world(
        (40, "kubelet: removed `--stays`."),
        (40, "kubelet: deprecated `--provider`."),
        (40, "Removed the `kubelet_waves_total` metric."),
    )
    assert life(catalog, "--stays") == life(catalog, "--provider") == life(catalog, "kubelet_waves_total") == []


def test_one_page_does_not_overrule_a_note_on_several_programs():
    assert life(world((40, "Removed `--quiet` from the kubelet and kube-apiserver.")), "--quiet")[0][:2] == (
        "removed",
        40,
    )


def test_a_metric_named_without_its_prefix_gets_it():
    catalog = world((41, "Removed the `tide_wait_seconds` metric. Use `tide_sli_seconds` instead."))
    (event,) = [event for event in catalog.events if "tide_wait" in event.name]
    assert (event.name, event.replacement) == ("scheduler_tide_wait_seconds", "scheduler_tide_sli_seconds")
    assert event.suffixes == ("_bucket", "_sum", "_count")


def test_an_upgrade_has_fields_by_their_paths_and_changed_defaults():
    found = {(e.name, e.step, e.was, e.value) for e in events_between(world(), Version(41), Version(42))}
    assert found == {
        ("Pod.spec.oars", "removed", None, None),
        ("kubelet_knot_errors", "removed", None, None),
        ("--grace", "default-changed", "40s", "50s"),
        ("failOnFog", "default-changed", "false", "true"),
    }


def test_a_missing_reference_is_a_gap_and_no_removal():
    catalog = world(minors=(40, 41))
    assert not events_between(catalog, Version(41), Version(42))
    assert reference_gaps(catalog, Version(40), Version(42), ["API kinds", "metrics"]) == [
        "No reference of API kinds and metrics was read for 1.42, so changes there are known only from notes, "
        "which omit many."
    ]


def test_flag_pages_tell_of_gates_before_the_first_list():
    gates = world()
    assert [gates.gate("Gate40").state_at(Version(minor)).status for minor in (40, 41)] == ["present", "removed"]
    assert gates.gate("ClientOnly").state_at(Version(42)).status == "present"
