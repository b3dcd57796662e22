import pytest

from bot.analysis.api_removals import find_api_removals
from bot.model.lifecycle import ApiRemoval, DeprecationGuide, Replacement
from tests.builders import change

KNOWN = change(9, "Added KiteString to `toys.k8s.io/v1alpha1`.", "1.30.0")
GUIDE = DeprecationGuide((ApiRemoval("toys.k8s.io/v1beta1", "KiteString", 36, "https://example.com/guide"),))


def told(*changes):
    return [removal for removal in find_api_removals([KNOWN, *changes], GUIDE) if removal.change]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The `toys.k8s.io/v1alpha1` API is no longer served.", [("toys.k8s.io/v1alpha1", "")]),
        ("Removed the `YoYo` resource from the `toys.k8s.io/v1alpha1` API.", [("toys.k8s.io/v1alpha1", "YoYo")]),
        ("Dropped support for the `v1alpha1` version of `KiteString`.", [("toys.k8s.io/v1alpha1", "KiteString")]),
        ("kubeadm: removed the old `v1beta7` API.", [("kubeadm.k8s.io/v1beta7", "")]),
        ("The `Toys` feature gate and `toys.k8s.io/v1alpha1` API have been removed.", [("toys.k8s.io/v1alpha1", "")]),
        ("The v1alpha1 SpinningTop API has been removed.", [("v1alpha1", "SpinningTop")]),
        (
            "Only `logs.k8s.io/v1` is left. The v1alpha1 and v1beta1 logs versions have been removed.",
            [("logs.k8s.io/v1alpha1", ""), ("logs.k8s.io/v1beta1", "")],
        ),
        ("kube-apiserver no longer serves `toys.k8s.io/v1alpha1`.", [("toys.k8s.io/v1alpha1", "")]),
        ("The following APIs will be removed: `a.k8s.io/v1beta1`.", []),
        ("Removed the tail field from the following APIs: `a.k8s.io/v1beta1`.", []),
        ("The tail field was removed from the following APIs: `a.k8s.io/v1beta1`.", []),
        ("`toys.k8s.io/v1alpha1` will be removed in 1.40.", []),
        ("`toys.k8s.io/v1alpha1` is removed in v1.40.", []),
        ("Removed the tail field in `toys.k8s.io/v1alpha1`.", []),
        ("TailLength is removed from `toys.k8s.io/v1alpha1`.", []),
        ("Dropped support for `toys.k8s.io/v1alpha1` KiteString in kubectl.", []),
        ("Removed the v1alpha1 gRPC API.", []),
        ("The `toys.k8s.io/v1beta1` API is removed.", []),
    ],
)
def test_removals_that_only_a_note_tells_of(text, expected):
    assert [(removal.api_version, removal.kind) for removal in told(change(1, text))] == expected


def test_a_note_that_says_what_remains_removes_the_resources_that_it_names():
    text = "toys.k8s.io/v1alpha1 now only contains YoYo. The rest was removed: delete kitestrings, but not yoyos."
    assert [(r.api_version, r.kind) for r in told(change(1, text))] == [("toys.k8s.io/v1alpha1", "KiteString")]


def test_a_longer_group_is_not_the_same_version_taken_up_again():
    later = change(2, "Added `output.kubeadm.k8s.io/v1alpha7`.", "1.39.0")
    assert [r.api_version for r in told(change(1, "kubeadm: removed v1alpha7."), later)] == ["kubeadm.k8s.io/v1alpha7"]


def test_a_note_gives_its_minor_and_replacement():
    (removal,) = told(change(1, "`toys.k8s.io/v1alpha1` is removed, deprecated since v1.31; use `toys.k8s.io/v1`."))
    assert (removal.removed_in, removal.replacements) == (34, (Replacement("toys.k8s.io/v1", 31),))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Introduced `toys.k8s.io/v1alpha3`. Removed `toys.k8s.io/v1alpha2`.", [("toys.k8s.io/v1alpha3", None)]),
        ("Removed `toys.k8s.io/v1alpha2`. Update files to v1beta2.", [("toys.k8s.io/v1beta2", None)]),
        ("Removed `toys.k8s.io/v1alpha2`, which followed v1alpha1.", []),
        ("Removed `toys.k8s.io/v1alpha2`. The `logs.k8s.io/v1` API gains v1beta2 fields.", []),
    ],
)
def test_a_newer_version_of_the_group_replaces_wherever_the_note_names_it(text, expected):
    (removal,) = told(change(1, text))
    assert removal.replacements == tuple(Replacement(*each) for each in expected)


def test_the_stable_version_replaces_where_the_note_names_none():
    stable = change(2, "Promoted YoYo to `toys.k8s.io/v1`.", "1.33.0")
    (removal,) = told(change(1, "Removed the `toys.k8s.io/v1alpha1` YoYo API."), stable)
    assert removal.replacements == (Replacement("toys.k8s.io/v1", 33),)


def test_a_version_that_comes_back_is_removed_only_for_its_old_kinds():
    gone = change(1, "`toys.k8s.io/v1alpha1` is removed.", "1.32.0")
    back = change(2, "Added YoYo in `toys.k8s.io/v1alpha1`.", "1.35.0")
    assert [removal.kind for removal in told(gone, back)] == ["KiteString"]


def test_the_guide_is_kept_whole_and_may_be_missing():
    assert find_api_removals([], GUIDE) == GUIDE.removals
    assert find_api_removals([], None) == ()
