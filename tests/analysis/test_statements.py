import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.analysis.mentions import category_of
from bot.analysis.statements import landed_in
from bot.model.version import Version
from tests.builders import change

PAIR = ("--warp", "--woof")


def read(text, **fields):
    return list(change(1, text, **fields).analysis.statements)


def removed(text, **fields):
    gone = [s for s in read(text, **fields) if s.step in ("removed", "renamed") and not s.guessed]
    return {s.name: " + ".join(s.commands or s.components) for s in gone}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Kubelet: removed the deprecated `--warp` flag.", {"--warp": "kubelet"}),
        ("The API server's `--warp` and `--woof` options are now gone.", dict.fromkeys(PAIR, "kube-apiserver")),
        ("These kubelet flags, deprecated since v1.30, are gone:\n- `--warp`", {"--warp": "kubelet"}),
        ("The kubelet's `--warp` flag can no longer be used.", {"--warp": "kubelet"}),
        ("The kubelet's `--warp` flag can no longer be used to skip ahead.", {}),
        ("Updated the `kubelet` to no longer accept `--warp`.", {"--warp": "kubelet"}),
        ("kubelet: removed two long-deprecated flags (`--warp` and `--woof`).", dict.fromkeys(PAIR, "kubelet")),
        ("Removed the following kubelet flags:\n```\n--warp\n--woof\n```", dict.fromkeys(PAIR, "kubelet")),
        ("The API server's `--warp` option has now been removed.", {"--warp": "kube-apiserver"}),
        ("The `--warp` flag, inert since v1.20, was dropped from kube-proxy.", {"--warp": "kube-proxy"}),
        ("`--warp` in kube-scheduler did nothing for years and is removed.", {"--warp": "kube-scheduler"}),
        ("Dropped the `warp-speed` flag from `kubectl create job`.", {"--warp-speed": "kubectl create job"}),
        ("kubectl: removed the `--warp`/`-w` flag for drain.", {"--warp": "kubectl drain"}),
        ("Removed `--warp` from `kubeadm init/join`.", {"--warp": "kubeadm init + kubeadm join"}),
        (
            "kubeadm: removed `--warp` for `kubeadm reset` and `--woof` for `kubeadm token list`.",
            {"--warp": "kubeadm reset", "--woof": "kubeadm token list"},
        ),
        (
            "The following kubelet flags are removed:\n- `--warp`\n- woof-limit\n\nSet `--other` if you miss them.",
            {"--warp": "kubelet", "--woof-limit": "kubelet"},
        ),
        (
            "These kubelet flags were removed:\n* `warp` - put it in the file",
            {"--warp": "kubelet"},
        ),
        ("These kubelet flags were removed:\n* `api-servers` - use a file", {"--api-servers": "kubelet"}),
        ("kubelet: removed all logbook flags except `--woof`: `--warp`.", {"--warp": "kubelet"}),
        ("The kubelet is leaner. kube-proxy: removed `--warp`.", {"--warp": "kube-proxy"}),
        ("Support for teleporting via the --warp flag has been removed.", {"--warp": ""}),
        ("Removed `--warp` from the kubelet; use `--woof` instead.", {"--warp": "kubelet"}),
        ("Removed `--warp`, and `--woof` is now the way to go.", {"--warp": ""}),
        ("e2e.test: removed the `--warp` flag, which the kubelet never read.", {"--warp": ""}),
        (
            "Removed the GA feature gates `WarpDrive`, `Sails` and `Oars2`.",
            dict.fromkeys(["WarpDrive", "Sails", "Oars2"], ""),
        ),
        ("The `WarpDrive` feature gate that went GA in 1.30 and was locked has been removed.", {"WarpDrive": ""}),
        ("kubeadm: removed the WarpDrive feature gate.", {"WarpDrive": "kubeadm"}),
        ("The `WarpDrive` feature gate is GA. The gate has been removed.", {"WarpDrive": ""}),
        ("The label `example.kubernetes.io/warp` will no longer be added.", {"example.kubernetes.io/warp": ""}),
    ],
)
def test_what_is_removed_and_from_what(text, expected):
    assert removed(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "kubelet: the `--warp` flag will be removed in a future release.",
        "kubelet: the `--warp` flag is removed in v1.40.",
        "kubelet: the `--warp` flag is not removed after all.",
        "Removed the need for `--warp` on the kubelet.",
        "Removed the kubelet's `--warp` validation.",
        "Removed the `--warp=fast` value from the kubelet.",
        "Removed the `fast` value of the kubelet's `--warp` flag.",
        "The `fast` mode of `--warp` has been removed from the kubelet.",
        "The kubelet's `--warp` flag now prunes images that have been removed.",
        "kubelet: `--warp` is deprecated and support for oars is removed.",
        "kubeadm: removed the `--warp` flag from the kube-apiserver manifest.",
        "kubeadm: removed the `--warp` flag for the kubelet.",
        "You must remove `--warp` from the kubelet before upgrading.",
        "If the `--warp` flag is removed, the kubelet walks.",
        "kubelet: `--warp` is no longer supported together with `--config`.",
        'Revert "kubelet: removed the `--warp` flag".',
        "kubelet: renamed `--warp` to `--woof`. The old name still works.",
        "Removed WarpDrive.",
        "Fixed a bug where the kubelet wrongly drops the `warpFactor` field.",
        "Scheduling tied to the WarpDrive feature gate has been removed.",
        "The `spec.warpFactor` field is now dropped on creation unless the `WarpDrive` feature gate is on.",
    ],
)
def test_what_removes_nothing(text):
    assert removed(text) == {}


def test_a_sole_area_stands_in_for_an_unnamed_owner():
    assert removed("Removed the `--warp` flag.", areas=("kubelet", "test")) == {"--warp": "kubelet"}
    assert removed("Removed the `--warp` flag.", areas=("kubelet", "apiserver")) == {"--warp": ""}


def test_klog_flags_are_spelled_out():
    gone = removed("The old klog flags have been removed.")
    assert "kubelet" in gone["--log-file"]
    assert "--v" not in gone


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Added the `--warp` flag.", {"name": "--warp", "step": "added"}),
        ("A new `warp_jumps_total` metric counts them.", {"category": "metric", "step": "added"}),
        ("Promoted the `WarpDrive` feature gate to beta.", {"step": "beta"}),
        ("The `WarpDrive` feature gate is now generally available.", {"step": "ga"}),
        ("The `WarpDrive` feature gate is now locked to false.", {"step": "locked", "value": "false"}),
        ("The `WarpDrive` feature gate is now disabled by default.", {"step": "default-changed", "value": "false"}),
        ("`--warp` is deprecated and will be removed in v1.37.", {"step": "deprecated", "due": 37}),
        ("Deprecated `--warp` in favor of `--woof`.", {"step": "deprecated", "replacement": "--woof"}),
        ("Renamed the metric `warp_count` to `warp_total`.", {"step": "renamed", "replacement": "warp_total"}),
        ("Changed metrics:\n- warp_count -> warp_total", {"name": "warp_count", "replacement": "warp_total"}),
        ("`--warp-dir` now defaults to `/var/warp`.", {"step": "default-changed", "value": "/var/warp"}),
        (
            "kubelet: increased the default value of `WarpFactor` from 2 to 9.",
            {"name": "warpFactor", "category": "field", "value": "9", "components": ("kubelet",)},
        ),
    ],
)
def test_other_steps(text, expected):
    (statement,) = read(text)
    assert {key: getattr(statement, key) for key in expected} == expected


def test_a_change_lands_in_its_first_lasting_minor():
    assert landed_in(change(1, releases="1.33.8 1.34.0-rc.1")) == Version(34)
    assert landed_in(change(1, releases="1.32.9 1.33.8")) == Version(32, 9)
    assert landed_in(change(1, releases="1.33.0-beta.0 1.34.0", reverted=(33,))) == Version(34)
    assert read("Removed the `--warp` flag.", releases="1.33.0-beta.0", reverted=(33,)) == []


def test_identifiers_are_told_by_shape():
    words = ["--warp", "WarpDrive", "spec.warpFactor", "warp_total", "toys.k8s.io/v1", "node.kubernetes.io/warp"]
    assert list(map(category_of, words)) == ["flag", "gate", "field", "metric", "api", "label"]
    assert category_of("k8s.io/utils") is None


WORDS = """removed the following flags : , and `--warp` `WarpDrive` feature gate is was renamed to from kubelet
    `kubectl run` ( ) . -> default of warp_total v1.34 toys/v1beta1 § · `x` ` regression in 1.33 this flag
    klog locked"""


@given(st.lists(st.sampled_from([*WORDS.split(), "\n- ", "\n\n"]), max_size=25).map(" ".join) | st.text(max_size=60))
def test_any_text_is_read(text):
    assert all(statement.name and " " not in statement.name for statement in read(text))
    assert 0 <= change(1, text).analysis.priority <= 120
