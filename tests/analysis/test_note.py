import pytest

from bot.model.version import Version
from tests.builders import change


def analysis(text, **fields):
    return change(1, text, **fields).analysis


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("kubelet: removed the `--warp` flag.", "removes flag --warp"),
        ("Removed the feature gates `AaBb`, `CcDd` and `EeFf`.", "removes feature gates AaBb, CcDd and 1 more"),
        ("`WarpDrive` is GA and unconditionally enabled.", "locks feature gate WarpDrive"),
        ("Renamed `warp_count` to `warp_total`.", "renames metric warp_count"),
        ("kubelet: `warpFactor` now defaults to 9.", "changes the default of field warpFactor"),
        ("Dropped support for steam engines.", "drops support"),
        ("The in-tree cloud provider for Atlantis has been removed.", "removes a plugin, driver or mode"),
        ("Pods with two hulls are now rejected.", "rejects what was accepted"),
        ("Added stricter validation of hull names.", "rejects what was accepted"),
        ("The beta Kite API will no longer be served.", "stops serving an API"),
        ("`toys.k8s.io/v1beta1` is disabled by default.", "turns off API toys.k8s.io/v1beta1"),
        ("Sailing is now disabled by default.", "turns a default off"),
        ("The kubelet no longer creates the anchor chain.", "ends an earlier behavior"),
        ("Steam support in the kubelet is now completely removed.", "drops support"),
        ("Hulls moved to a new path. Nodes must be drained first.", "adds a requirement"),
        ("Kites under toys.io must have the approval annotation.", "adds a requirement"),
        ("Kites are stored as v1. Downgrading to 1.33 is not supported.", "warns of changed behavior"),
        ("Built with Go 1.99, which will no longer trust any weakly signed hull by default.", "turns a default off"),
        ("The tide file is loaded with strict deserialization.", "rejects what was accepted"),
        ("Tide files were validated strictly.", "rejects what was accepted"),
        ("Clients that read other hulls must change their keys.", "adds a requirement"),
        ("Tides moved. If you were writing them by hand, you should write waves.", "warns of changed behavior"),
        ("Changed the kubelet to require a compass.", "rejects what was accepted"),
        ("Remove kubectl log; it has a plural.", "removes a command"),
        ("Fixed slow tides. Set the gate to get the previous behavior.", "warns of changed behavior"),
    ],
)
def test_a_breaking_change_has_its_reason(text, reason):
    assert analysis(text).breaking.reason == reason


@pytest.mark.parametrize(
    "text",
    [
        "Fixed a bug where the label was removed too early.",
        "The kubelet no longer panics on an empty hull.",
        "Added a `--warp` flag. Pods above that speed will be rejected.",
        'Revert "the kite annotation is removed."',
        "Kites are now beta. To fly one, you must have a string.",
        "Fixed an error on kites created prior to upgrading.",
        "The hint no longer served a purpose.",
        "The beta Kite API will no longer be served in v1.40.",
        "Removed a noisy warning about deprecated flags.",
        "Promoted `WarpDrive` to beta and enabled it by default.",
        "Updated the default etcd to v3.9.1.",
        "Promoted `KiteTokenForCrews` to beta and enabled it by default.",
        "Prints the nodes that need to be upgraded.",
        "The sample API server has renamed its toys API group.",
        "kubeadm no longer creates an unused anchor.",
        "Remove a slow API call from attaching.",
        "Slow tides are now errors that get retried.",
        "kube-up.sh: changed the default disk size.",
        "client-go: removed the deprecated `NewWarp` function.",
        "Removed the unused `warpFactor` field. There is no user-visible impact.",
    ],
)
def test_a_harmless_change_is_not_breaking(text):
    assert (analysis(text).breaking, analysis(text).priority) == (None, 0)


def test_an_urgent_end_of_support_outranks_a_removed_flag():
    ended = analysis("Steam support in the kubelet is now removed.", urgent=True)
    assert ended.priority > analysis("kubelet: removed the `--warp` flag.", urgent=True).priority


@pytest.mark.parametrize(
    ("text", "deprecates"),
    [
        ("The `--warp` flag is now deprecated.", True),
        ("Deprecated the oar metric.", True),
        ("Deprecated oars will be hidden.", False),
        ("Documented the flags that are deprecated.", False),
    ],
)
def test_a_deprecation_that_upstream_did_not_label(text, deprecates):
    assert (analysis(text).role == "deprecates") == deprecates


def test_what_stops_a_component_ranks_first():
    worst_first = [
        "kubelet: removed the `--warp` flag.",
        "Pods with two hulls are now rejected.",
        "Removed the `--warp` flag from `kubectl run`.",
        "Removed the `warp_total` metric.",
        "client-go: `Warp()` takes a context. This is a breaking change.",
    ]
    priorities = [analysis(text).priority for text in worst_first]
    assert priorities == sorted(set(priorities), reverse=True)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Fixed a nil pointer dereference in the scheduler.", "panic"),
        ("Fixed a regression that made the kubelet crash.", "crash"),
        ("Resolved a deadlock between two tides.", "deadlock"),
        ("Prevented data loss on unmount.", "data loss"),
        ("Fixed pods failing to start at sea.", "failure to start"),
        ("Fixed a bug where `kubeadm upgrade` failed on Sundays.", "failure to upgrade"),
        ("Fixed a regression in hull sorting.", "regression"),
        ("Fixed ownership of fields whose writes are wiped on update.", None),
        ("Added a metric that counts panics.", None),
        ("Fixed the CrashLoopBackOff message.", None),
        ("Fixed hull order. Turn the gate off to prevent regressions.", None),
    ],
)
def test_serious_fixes(text, reason):
    assert analysis(text).serious == reason


@pytest.mark.parametrize(
    ("text", "blamed"),
    [
        ("Fixes a 1.31+ regression in tides.", ["1.31.0"]),
        ("Fixed a `v1.33` regression seen when moving from `v1.32`.", ["1.33.0"]),
        ("Fixed a regression in v1.32.4 and v1.33.1 with oars.", ["1.32.4", "1.33.1"]),
        ("Fixed a tide bug introduced in Kubernetes 1.30.", ["1.30.0"]),
        ("Fixed a regression in tide memory in default 1.29 configurations.", ["1.29.0"]),
        ("Fixed a Go 1.22 regression.", []),
        ("Fixed a regression in containerd 1.7.", []),
        ('Fixed the warning "broken since v1.6".', []),
        ("Fixed tides on Windows. Support for them began with 1.31.", []),
        ("Fixed a 1.40 regression.", []),
        ("Removed the oars that were introduced in 1.20.", []),
    ],
)
def test_blames(text, blamed):
    assert analysis(text).introduced_in == tuple(map(Version.parse, blamed))


def test_a_backport_may_be_the_wording_that_blames():
    found = analysis("Tides are sorted again.", wordings=("Fixed a 1.33 regression in tides.",))
    assert (found.regression, found.introduced_in) == (True, (Version(33),))


def test_components_come_from_the_text_before_the_labels():
    assert analysis("The API server and kubelets agree.", areas=("kubectl",)).components == (
        "kube-apiserver",
        "kubelet",
    )
    assert analysis("Mended `--kubelet-port` and `apiserver_up`.", areas=("kubectl",)).components == ("kubectl",)


@pytest.mark.parametrize(
    ("text", "field", "value"),
    [
        ("Kubernetes is now built using Go 1.99.1", "chore", "go"),
        ("Bumped rudder to v2.4.0.", "chore", "dependency"),
        ("Updated the scheduler to prefer calm seas.", "chore", None),
        ("e2e framework: helpers take a context.", "developer_only", True),
        ("client-go: credential plugins get a hint.", "developer_only", False),
        ("kubeadm: nodes join sooner.", "self_hosted_only", True),
        ("kube-apiserver: removed the `--warp` flag.", "self_hosted_only", True),
        ("kube-apiserver: pods with two hulls are now rejected.", "self_hosted_only", False),
        ("kubelet: removed the `--warp` flag.", "self_hosted_only", False),
    ],
)
def test_audience(text, field, value):
    assert getattr(analysis(text), field) == value


def test_real_regressions_blame_their_minor(real_catalog):
    for pr in (139192, 135087):
        assert real_catalog.by_pr[pr][0].analysis.introduced_in == (Version(34),)


@pytest.mark.parametrize(
    ("text", "harm"),
    [
        ("Fixed a 1.33 regression that restarted StatefulSets.", "a StatefulSet regression"),
        ("kubelet: fixed a nil pointer at the pier.", "a panic"),
        ("Prevented data loss in etcd.", "data loss"),
        ("Fixed a regression in the order of EndpointSlices.", "an EndpointSlice regression"),
        ("Fixed a regression in tides.", "a regression"),
    ],
)
def test_a_fix_names_its_harm(text, harm):
    assert analysis(text).fix.harm == harm


@pytest.mark.parametrize(
    ("text", "serious"),
    [
        ('Fixed a 1.33 regression with spurious "Error docking" log messages.', False),
        ("Fixed a regression in the latency annotation of the audit log.", False),
        ("Fixed a regression that hid the tide metrics.", True),
        ("Fixed a performance regression caused by logging.", True),
        ("Fixed a panic when logging a tide.", True),
    ],
)
def test_a_fix_to_a_log_line_or_an_annotation_is_not_serious(text, serious):
    assert bool(analysis(text).serious) == serious


def test_a_breaking_change_labelled_as_a_bug_is_a_fix_only_if_it_was_backported():
    text = "Pod statuses no longer include the tide."
    assert analysis(text, kinds=("bug",), releases="1.35.0").fix is None
    assert analysis(text, kinds=("bug",), releases="1.34.2 1.35.0").fix is not None
