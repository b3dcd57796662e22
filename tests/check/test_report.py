import pytest
from msgspec.structs import replace

from bot.catalog.lifecycles import with_lifecycles
from bot.check.readers.files import File
from bot.check.report import check
from bot.errors import BadInput
from bot.model.analysis import NoteAnalysis
from bot.model.lifecycle import ApiRemoval, Event, GateList, GateSpec, Replacement
from bot.model.version import Version
from tests.builders import catalog, change

URL = "https://example.com/source"
KUBELET = ("kubelet",)


def event(name, category, step, minor, components=(), **fields):
    return Event(name, category, step, Version(minor), URL, components, **fields)


def gate_list(minor):
    gates = {
        "Settled": (GateSpec(30, True, False, "Beta"), GateSpec(34, True, True, "GA"))[: 1 + (minor >= 34)],
        "Young": (GateSpec(32, False, False, "Alpha"),),
    }
    return GateList(minor, gates | ({"Gone": (GateSpec(30, False, False, "Alpha"),)} if minor < 34 else {}))


CATALOG = catalog(
    change(1, "The `--old` flag is gone.", "1.34.0", urgent=True),
    change(2, "Drain every node first.", "1.34.0", urgent=True),
    change(3, "The `verb` label of the metric `some_requests_total` was dropped.", "1.34.0"),
    change(4, "Service `spec.oldField` is deprecated.", "1.34.0", deprecation=True),
    change(5, "Fixed a crash with `--kept`.", "1.34.0", analysis=NoteAnalysis(components=KUBELET)),
    change(6, "The OldGuard admission plugin was removed.", "1.34.0", deprecation=True),
    change(7, "The `old-disk` volume plugin and kube-proxy's `slow` mode are disabled.", "1.34.0", urgent=True),
    change(
        8, "Annotations under `each.old.kubernetes.io/` are deprecated; use `newField`.", "1.34.0", deprecation=True
    ),
    releases="1.32.0 1.33.0 1.35.0",
    gate_lists=tuple(map(gate_list, range(32, 36))),
    api_removals=(
        ApiRemoval("flow.k8s.io/v1beta1", "Flow", 33, URL, (Replacement("flow.k8s.io/v1beta2", 31),)),
        ApiRemoval("flow.k8s.io/v1beta2", "Flow", 35, URL, (Replacement("flow.k8s.io/v1", 34),)),
        ApiRemoval("draft.k8s.io/v1alpha1", "", 34, URL, advice="use admission instead"),
        ApiRemoval("early/v1beta1", "Draft", 32, URL, (Replacement("draft.k8s.io/v1alpha1", 30),)),
        ApiRemoval("v1alpha2", "Preset", 34, URL),
    ),
    events=(
        event("--back", "flag", "removed", 32, KUBELET),
        event("--back", "flag", "added", 33, KUBELET),
        event("--old", "flag", "deprecated", 32, KUBELET, replacement="--new"),
        event("--overdue", "flag", "deprecated", 32, KUBELET, due=34),
        event("--old", "flag", "removed", 34, KUBELET, change="1"),
        event("--vague", "flag", "removed", 34),
        event("--replicas", "flag", "removed", 34, ("kubectl",), commands=("kubectl run",)),
        event("OwnGate", "gate", "removed", 34, ("kubeadm",)),
        event("old_size_bytes", "metric", "renamed", 34, replacement="new_size_bytes"),
        event("spec.oldField", "field", "deprecated", 34, change="4"),
        event("failOnOld", "field", "default-changed", 34, KUBELET, value="true"),
    ),
)
CONFIG = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n"
RUN = "kubelet --config=/etc/kubelet.yaml "


def report(text, start=33, target=34):
    return check(CATALOG, Version(start), Version(target), [File("input", text.encode())])


def flow(version):
    return f"apiVersion: flow.k8s.io/{version}\nkind: Flow\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (flow("v1beta1"), [("breaks", "flow.k8s.io/v1beta1 Flow", 33)]),
        (flow("v1beta2"), [("later", "flow.k8s.io/v1beta2 Flow", 35)]),
        (flow("v1"), []),
        ("apiVersion: example.com/v1beta1\nkind: Flow\n", []),
        ("apiVersion: draft.k8s.io/v1alpha1\nkind: Any\n", [("breaks", "draft.k8s.io/v1alpha1 Any", 34)]),
        (RUN + "--old", [("breaks", "--old", 34)]),
        (RUN + "--back --kept", []),
        (RUN + "--vague", [("review", "--vague", 34)]),
        (RUN + "--overdue", [("review", "--overdue", 32)]),
        ("kube-proxy --old", []),
        ("--old", [("review", "--old", 34)]),
        ("kubectl -n web run web --replicas=2", [("breaks", "--replicas", 34)]),
        ("kubectl scale web --replicas=2", []),
        ("kubectl scale deployment run --replicas=2", []),
        ("kubectl -n run scale web --replicas=2", []),
        ("$KUBECTL --context=prod run web --replicas=2", [("breaks", "--replicas", 34)]),
        ("extraArgs: [--old]", [("review", "--old", 34)]),
        ("apiVersion: settings.k8s.io/v1alpha2\nkind: Preset\n", [("breaks", "settings.k8s.io/v1alpha2 Preset", 34)]),
        ("apiVersion: example.com/v1alpha2\nkind: Preset\n", []),
        ("apiVersion: cbt.storage.k8s.io/v1alpha2\nkind: Preset\n", []),
        (RUN + "--emulated-version=1.33 --feature-gates=Settled=false", [("review", "Settled", 34)]),
        (RUN + "--emulated-version=1.33 --feature-gates=Gone=false", [("breaks", "Gone", 34)]),
        (RUN + "--feature-gates=Gone=true,Young=true,AllBeta=true", [("breaks", "Gone", 34)]),
        (RUN + "--feature-gates=Settled=false", [("breaks", "Settled", 34)]),
        (RUN + "--feature-gates=Settled=true", [("later", "Settled", 34)]),
        (RUN + "--feature-gates=Settled=$ON", [("review", "Settled", 34)]),
        ("controller:\n  featureGates: {Gone: true}", [("review", "Gone", 34)]),
        ("kubeadm init --feature-gates=OwnGate=true,Gone=true", [("breaks", "OwnGate", 34)]),
        (RUN + "--feature-gates=OwnGate=true", [("review", "OwnGate", 34)]),
        ("kube-apiserver --enable-admission-plugins=Other,OldGuard", [("review", "OldGuard", 34)]),
        ("expr: old_size_bytes > new_size_bytes", [("review", "old_size_bytes", 34)]),
        ("rate(some_requests_total[5m])", [("review", "some_requests_total", 34)]),
        ("apiVersion: v1\nkind: Service\nspec: {oldField: 1}", [("review", "oldField", 34)]),
        ("apiVersion: example.com/v1\nkind: Widget\nspec: {oldField: 1}", []),
        ("volumes:\n- {name: a, oldDisk: {}}\n- {name: slow, emptyDir: {}}", [("review", "oldDisk", 34)]),
        ("kind: KubeProxyConfiguration\nmode: slow", [("review", "slow", 34)]),
        ("each.old.kubernetes.io/web: a\nnewField: a", [("review", "each.old.kubernetes.io/", 34)]),
        ("We still have OwnGate on.", [("review", "OwnGate", 34)]),
        ("flow.k8s.io/v1beta1 Flow", [("review", "flow.k8s.io/v1beta1 Flow", 33)]),
        ("kubelet --config=$(cat /etc/name) --old", [("breaks", "--old", 34)]),
        ("name: {{ .Name }}\nargs: [--feature-gates=Gone=true]", [("review", "Gone", 34)]),
        (CONFIG, [("review", "failOnOld", 34)]),
        (CONFIG + "failOnOld: false", []),
        ("apiVersion: kubelet.config.k8s.io/v1\nkind: CredentialProviderConfig", []),
        (CONFIG + "---\n" + RUN + "--fail-on-old=false", []),
        ("message: kubelet --v=2 failed", []),
        ("kubelet --v=2", [("review", "failOnOld", 34)]),
    ],
)
def test_findings(text, expected):
    assert [(v.severity, v.subject, v.minor) for v in report(text).findings] == expected


@pytest.mark.parametrize("text", [RUN + "--old", RUN + "--feature-gates=Gone=true", "--feature-gates=Settled=false"])
def test_a_break_says_whether_the_start_has_it_too(text):
    assert "already" not in report(text).findings[0].problem
    assert "1.34 already rejects it" in report(text, 34, 35).findings[0].problem


@pytest.mark.parametrize("text", [RUN + "--old", RUN + "--feature-gates=Gone=true"])
def test_a_removal_after_the_target_is_for_later(text):
    assert [(v.severity, v.minor) for v in report(text, 32, 33).findings] == [("later", 34)]


def test_a_note_off_the_path_is_not_for_review():
    assert not report(CONFIG + "---\nexpr: old_size_bytes", 34, 35).findings


@pytest.mark.parametrize(
    ("start", "target", "advice"),
    [
        (32, 33, "Use flow.k8s.io/v1beta2, which 1.32 already serves (until 1.35 removes it)."),
        (32, 35, "Use flow.k8s.io/v1beta2, which 1.32 already serves, then flow.k8s.io/v1 (from 1.34) for 1.35."),
        (34, 34, "Use flow.k8s.io/v1, which 1.34 already serves."),
    ],
)
def test_the_replacement_is_one_that_the_start_serves(start, target, advice):
    assert report(flow("v1beta1"), start, target).findings[0].advice == advice


def test_where_the_replacement_is_gone_too_its_advice_holds():
    assert report("apiVersion: early/v1beta1\nkind: Draft").findings[0].advice == "Use admission instead."


def test_an_alpha_api_that_no_note_removes_is_not_vouched_for():
    assert report(flow("v1alpha1")).unchecked == [
        "An alpha API may go without a note, so see that 1.34 serves flow.k8s.io/v1alpha1 Flow."
    ]
    assert not report("apiVersion: kubeproxy.config.k8s.io/v1alpha1\nkind: KubeProxyConfiguration").unchecked
    assert report("apiVersion: kubescheduler.config.k8s.io/v1alpha2\nkind: KubeSchedulerConfiguration").unchecked


def verdicts(text, known, start=33, target=34):
    found = check(known, Version(start), Version(target), [File("input", text.encode())])
    return found.findings


@pytest.mark.parametrize(("releases", "severity"), [("1.34.0-alpha.1", "review"), ("1.34.0-alpha.1 1.34.0", "breaks")])
@pytest.mark.parametrize("text", [RUN + "--old", "kubeadm init --feature-gates=OwnGate=true"])
def test_a_removal_that_the_final_notes_leave_out_may_have_been_reverted(text, releases, severity):
    events = (
        event("--old", "flag", "removed", 34, KUBELET, change="1"),
        event("OwnGate", "gate", "removed", 34, ("kubeadm",), change="1"),
    )
    known = catalog(change(1, "Both are gone.", releases), releases="1.33.0 1.34.0", events=events)
    assert [each.severity for each in verdicts(text, known)] == [severity]


@pytest.mark.parametrize(
    ("step", "target", "value", "severity"),
    [
        ("beta", 27, False, "review"),
        ("beta", 27, True, "later"),
        ("beta", 26, False, "later"),
        ("ga", 26, False, "review"),
    ],
)
def test_a_gate_in_no_list_may_be_locked_before_it_goes(step, target, value, severity):
    events = (event("Early", "gate", step, 25, change="1"), event("Early", "gate", "removed", 29, change="2"))
    known = catalog(change(1, "On.", "1.25.0"), change(2, "Gone.", "1.29.0"), events=events)
    found = verdicts(f"{RUN}--feature-gates=Early={str(value).lower()}", known, 25, target)
    assert [each.severity for each in found] == [severity]


@pytest.mark.parametrize(
    ("version", "advice"),
    [
        ("v1alpha1", "flow.k8s.io/v1alpha2 replaced it by 1.30. An alpha may go without a note"),
        ("v1alpha3", "Move to a version of it that the target serves"),
    ],
)
def test_no_older_or_unconfirmed_alpha_is_said_to_be_served(version, advice):
    removals = (
        ApiRemoval("flow.k8s.io/v1alpha1", "", 30, URL, (Replacement("flow.k8s.io/v1alpha2"),), change="1"),
        ApiRemoval("flow.k8s.io/v1alpha3", "Flow", 34, URL, change="2"),
    )
    assert verdicts(flow(version), with_lifecycles(replace(CATALOG, api_removals=removals), ()))[0].advice.startswith(
        advice
    )


def test_objects_are_unchecked_without_the_guide():
    found = check(replace(CATALOG, api_removals=()), Version(33), Version(34), [File("input", flow("v1").encode())])
    assert "guide was not read" in found.unchecked[0]


def test_the_report_says_what_it_did_not_check():
    found = report(RUN + "--old --feature-gates=Unheard=true\nagent --old\n---\nkind: {{ .Kind }}")
    assert found.recognised == ["3 kubelet flags", "1 feature gate"]
    for part in ("No reference of flags", "only scanned", "programs other than", "reads with --config"):
        assert part in " ".join(found.not_checked)
    assert [note.id for note in found.unsettled] == ["2", "7"]


def test_text_with_nothing_in_it_is_a_gap():
    found = report("hello there")
    assert not found.recognised
    assert found.unchecked == ["Nothing was recognised, and so nothing checked, in input."]


def test_a_downgrade_is_refused():
    with pytest.raises(BadInput, match="older than"):
        report(flow("v1"), 34, 33)


@pytest.mark.parametrize(
    ("text", "subjects"),
    [
        ("kube-apiserver --runtime-config=api/all=true,draft.k8s.io/v1alpha1=true", ["draft.k8s.io/v1alpha1"]),
        ("kube-apiserver --runtime-config=flow.k8s.io/v1beta2=true,redraft.k8s.io/v1alpha1=true", []),
        ("other-server --runtime-config=draft.k8s.io/v1alpha1=true", []),
    ],
)
def test_an_api_that_goes_is_reviewed_in_the_runtime_config(text, subjects):
    found = [(finding.severity, finding.subject) for finding in report(text).findings]
    assert found == [("review", subject) for subject in subjects]
