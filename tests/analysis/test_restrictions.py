import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.analysis.restrictions import find_restrictions
from bot.analysis.statements import worded_deprecations
from tests.builders import change


def read(text, releases="1.34.0"):
    return [(each.name, each.outcome, *each.values) for each in find_restrictions([change(1, text, releases)])]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Disabled the `old-disk` volume plugin, with no way to turn it on.", [("olddisk", "refused")]),
        ("The oldDisk volume plugin has been disabled by default.", [("olddisk", "disabled")]),
        ("The in-tree volume plugin oldDisk support was completely removed.", [("olddisk", "refused")]),
        ("Removed the in-tree `oldDisk` volume plugin; a CSI driver takes over.", []),
        ("The `a` and `b` volume plugins are deprecated.", [("a", "deprecated"), ("b", "deprecated")]),
        ("The `OldGuard` admission plugin, deprecated for years, is removed.", [("oldguard", "refused")]),
        ("Removed the `OldGuard` admission plugin from the default set.", []),
        ('kube-proxy: the "slow" proxy mode is no longer supported.', [("slow", "refused")]),
        ("kubelet: `--rudder=wood` is no longer supported.", [("--rudder", "refused", "wood")]),
        ("kubelet: `--rudder=wood` is no longer needed.", []),
        ("kubelet: `--rudder` now only accepts `steel` or `iron`.", [("--rudder", "limited", "steel", "iron")]),
        (
            'Set `--rudder` to "steel" or leave it empty. Any other value is invalid.',
            [("--rudder", "limited", "steel", "")],
        ),
        ("Removed the in-tree gcp cloud provider.", [("--cloud-provider", "refused", "gce")]),
        ("In-tree cloud providers are now turned off by default.", [("--cloud-provider", "disabled", "external", "")]),
        ("The Pod Security admission levels now block the `mast` field in probes.", [("mast", "refused", "probe")]),
        ("The Pod Security admission levels no longer block the `mast` field.", []),
        ("`ships/dock` now requires `create` permission.", [("ships/dock", "refused", "create")]),
    ],
)
def test_what_a_note_rules_out(text, expected):
    assert read(text) == expected


def test_an_early_note_is_not_trusted_to_refuse():
    assert read("The `OldGuard` admission plugin has been removed.", "1.4.0") == []


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("kubeadm: added v1beta9. v1beta8 is now marked as deprecated.", "kubeadm.k8s.io/v1beta8"),
        ("Ship metadata.annotations[kubernetes.io/hull]: deprecated from now on.", "kubernetes.io/hull"),
        ("Warns of the deprecated annotation `toys.kubernetes.io/hull`.", "toys.kubernetes.io/hull"),
    ],
)
def test_deprecations_in_other_words(text, name):
    assert [event.name for event in worded_deprecations([change(1, text)])] == [name]


def test_a_family_of_annotations_is_dated_by_the_note_that_names_its_topic():
    notes = [
        change(1, "The beta Rigging annotations are deprecated.", "1.30.0"),
        change(2, "Stopped copying to deprecated annotations (prefix `mast.rigging.kubernetes.io/`).", "1.34.0"),
    ]
    assert [(e.name, e.version.minor) for e in worded_deprecations(notes)] == [("mast.rigging.kubernetes.io/", 30)]


_WORDS = "the removed is `a` `--b` `--b=c` volume plugin admission mode proxy and , . now only accepts `x/y` requires"


@given(st.lists(st.sampled_from(_WORDS.split()), max_size=25).map(" ".join))
def test_a_restriction_names_something_in_its_note(text):
    assert all(name.strip("-") in text for name, *_ in read(text))
