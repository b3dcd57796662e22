"""Judging by upstream's references, and by what notes say outright."""

import pytest
from msgspec.structs import replace

from bot.check.readers.files import File
from bot.check.report import check
from bot.model.version import Version
from tests.builders import change
from tests.references import world

NOTES = (
    (41, "kubelet: removed `--refused`."),
    (42, "kubelet: removed `--hushed`."),
    (39, "kubelet: deprecated the `--cloud-provider` flag."),
    (41, 'kubelet: set `--cloud-provider` to "external" or leave it empty. All other values are invalid.'),
    (41, "kube-apiserver: dropped the leases that `--storage-backend=paper` took."),
    (41, "The `old-disk` volume plugin has been disabled by default."),
    (42, "Disabled the `old-disk` volume plugin, with no option to turn it back on."),
    (41, "The Pod Security admission levels now block the `host` field in probes."),
    (41, "The subresource `pods/dock` now requires `create` permission."),
    (41, "Pod metadata.annotations[kubernetes.io/hull]: deprecated."),
    (41, "The metric `lost_oars_total` is dropped since `spare_oars_total` can now be used to count them."),
    (41, "These metrics are renamed:\n- same_name_total -> same_name_total\n- old_name_total -> new_name_total"),
    (41, "kubeadm: v1beta8 is now deprecated in favour of v1beta9."),
    (
        43,
        "Updated the `kubelet`'s logbook:\n- Old `cAdvisor` flags are no longer accepted and the `kubelet` exits if "
        "one is set (only `--stays` is kept): `--ink`, `--quill`. Delete them.",
    ),
    (43, "Promoted the `toys.k8s.io` API group from `v2alpha1` to `v2alpha2` and dropped `v2alpha1` entirely."),
    (43, "Locked the `WarpDrive` feature gate."),
)
CATALOG = world(*NOTES)
RUN = "kubelet --config=a "
CLASS = "apiVersion: storage.k8s.io/v1\nkind: StorageClass\nprovisioner: "
CONFIG = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\nfailOnFog: true\n"


def pod(spec, metadata="{}"):
    return f"apiVersion: v1\nkind: Pod\nmetadata: {metadata}\nspec: {spec}"


def role(group, resource, verbs):
    rule = f"{{apiGroups: ['{group}'], resources: [{resource}], verbs: [{verbs}]}}"
    return f"apiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nrules: [{rule}]"


def rule(expression):
    return f"{{record: a, expr: '{expression}'}}"


def report(text, target, catalog=CATALOG):
    return check(catalog, Version(target - 1), Version(target), [File("input", text.encode())])


@pytest.mark.parametrize(
    ("text", "target", "severity", "subject", "words"),
    [
        ("{apiVersion: toys.k8s.io/v1beta1, kind: Kite}", 42, "breaks", "Kite", "v1, which 1.41 already serves"),
        ("{apiVersion: toys.k8s.io/v1alpha1, kind: Kite}", 41, "breaks", "Kite", "v1beta1, which 1.40 already"),
        ("{apiVersion: toys.k8s.io/v1alpha1, kind: Yoyo}", 41, "breaks", "Yoyo", "No other version"),
        ("{apiVersion: toys.k8s.io/v1, kind: Kite}", 40, "review", "Kite", "first appears in 1.41"),
        ("{apiVersion: v1, kind: Balloon}", 42, "later", "Balloon", "Move to toys.k8s.io/v1 Kite"),
        ("{apiVersion: v1, kind: Baloon}", 42, "review", "Baloon", "Did you mean Balloon?"),
        ("{apiVersion: kubeadm.k8s.io/v1beta8, kind: InitConfiguration}", 42, "later", "Configuration", "v1beta9"),
        ("{apiVersion: toys.k8s.io/v2alpha1, kind: Top}", 43, "breaks", "Top", "toys.k8s.io/v2alpha2"),
        (pod("{anchor: {chain: 1}}"), 41, "breaks", "Pod.spec.anchor", "New beside it in 1.41: mooring"),
        (pod("{oars: 2}"), 41, "later", "Pod.spec.oars", "removed in 1.42"),
        (pod("{sails: 2}"), 41, "review", "Pod.spec.sails", "first appears in 1.42"),
        (pod("{ballast: 2}"), 42, "later", "Pod.spec.ballast", "since 1.41. The reference says: “it has no effect”"),
        (pod("{crew: a}"), 42, "later", "Pod.spec.crew", "alias"),
        (pod("{containers: [{name: a, port: 1}]}"), 42, "review", "port", "mean ports?"),
        (pod("{containers: [{livenessProbe: {host: a}}]}"), 41, "review", "livenessProbe.host", "Pod Security"),
        (pod("{volumes: [{name: a, oldDisk: {x: 1}}]}"), 41, "review", "oldDisk", "goes for good in 1.42"),
        (pod("{volumes: [{name: a, oldDisk: {x: 1}}]}"), 43, "breaks", "oldDisk", "cannot be turned back on"),
        (CLASS + "kubernetes.io/old-disk", 43, "breaks", "old-disk", "cannot be turned back on"),
        (pod("{}", "{annotations: {kubernetes.io/hull: a}}"), 42, "later", "kubernetes.io/hull", "since 1.41"),
        (CONFIG + "keel: 1", 41, "review", "keel", "removed in 1.41"),
        (CONFIG + "maxboats: 1", 41, "review", "maxboats", "Did you mean maxBoats?"),
        (CONFIG.replace("failOnFog: true", ""), 42, "review", "failOnFog", "from false to true"),
        (RUN + "--refused", 41, "breaks", "--refused", "will not start"),
        (RUN + "--hushed", 41, "later", "--hushed", "Still accepted"),
        (RUN + "--quiet", 41, "review", "--quiet", "refused, or only hidden"),
        (RUN + "--max-boat=1", 41, "review", "--max-boat", "Did you mean --max-boats?"),
        (RUN + "--young", 41, "review", "--young", "first appears in 1.42"),
        (RUN + "--dated", 41, "later", "--dated", "Use --max-boats"),
        (RUN + "--cloud-provider=sky", 42, "breaks", "--cloud-provider", "only external or nothing"),
        (RUN + "--quill", 43, "breaks", "--quill", "Removed from kubelet in 1.43"),
        (RUN + "--feature-gates=WarpDrve=true", 42, "review", "WarpDrve", "Did you mean WarpDrive?"),
        (RUN + "--feature-gates=Warpdrive=true", 42, "review", "Warpdrive", "Did you mean WarpDrive?"),
        (RUN + "--feature-gates=WarpDrive=false", 43, "breaks", "WarpDrive", "locked to true"),
        (rule("scheduler_tide_wait_seconds_bucket"), 42, "review", "tide_wait_seconds", "_bucket, _sum and _count"),
        (rule("kubelet_knot_errors"), 41, "later", "kubelet_knot_errors", "kubelet_knot_errors_total is new"),
        (rule("kubelet_old_waves"), 42, "later", "kubelet_old_waves", "Use kubelet_waves_total"),
        (rule("kubelet_lost_oars_total"), 41, "review", "kubelet_lost_oars_total", "Use spare_oars_total"),
        (role("", "pods/dock", "get"), 41, "review", "pods/dock", "create on pods/dock"),
        (role("toys.k8s.io", "yoyos", "get"), 41, "review", "yoyos", "grants nothing"),
    ],
)
def test_one_finding(text, target, severity, subject, words):
    (verdict,) = report(text, target).findings
    assert verdict.severity == severity
    assert verdict.subject.endswith(subject)
    assert words in f"{verdict.problem} {verdict.advice}"


@pytest.mark.parametrize(
    ("text", "target"),
    [
        ("{apiVersion: v1, kind: Config}", 42),
        (pod("{crew: a, crewName: a, cargo: {any: {key: 1}}, containers: [{ports: {host: a}}]}"), 42),
        (pod("{}", "{annotations: {example.org/owner: a}}"), 41),
        (RUN + "--in-file --stays --feature-gates=ClientOnly=true,AllBeta=true", 42),
        (RUN + "--stays", 43),
        (CLASS + "example.org/old-disk", 43),
        (rule("spare_oars_total + same_name_total + new_name_total + kubelet_waves_total_sum"), 41),
        (role("", "pods/dock", "get, create"), 41),
        (role("", "pods/dock", "get"), 40),
        (role("toys.k8s.io", "kites", "get"), 42),
    ],
)
def test_no_finding(text, target):
    assert report(text, target).findings == []


@pytest.mark.parametrize(
    ("text", "found"),
    [
        (RUN + "--cloud-provider=external", False),
        ("kube-apiserver --storage-backend=etcd3", False),
        ("kube-apiserver --storage-backend=paper", True),
    ],
)
def test_a_note_on_one_value_is_not_about_the_flag(text, found):
    assert bool(report(text, 41, world(*NOTES, minors=())).findings) == found


def test_a_flag_whose_removal_was_reverted_is_known_to_be_only_hidden():
    catalog = world((39, "kubelet: deprecated the `--lurking` flag."))
    assert report(RUN + "--lurking", 41, catalog).count("review") == 1
    undone = change(9, "kubelet: removed `--lurking`.", "1.41.0-alpha.1", reverted=(41,))
    found = report(RUN + "--lurking", 41, replace(catalog, changes=(*catalog.changes, undone)))
    assert [finding.severity for finding in found.findings] == ["later"]


def test_a_deprecated_version_is_given_the_stablest_that_the_target_serves():
    catalog = world((41, "Deprecated the `toys.k8s.io/v1beta1` API."), minors=(41,))
    (finding,) = report("{apiVersion: toys.k8s.io/v1beta1, kind: Kite}", 41, catalog).findings
    assert finding.advice == "Move to toys.k8s.io/v1."


def test_a_finding_names_its_kind_of_source():
    text = "\n---\n".join((pod("{anchor: 1}"), CONFIG + "keel: 1", RUN + "--quiet --refused"))
    assert {finding.subject: finding.source for finding in report(text, 41).findings} == {
        "Pod.spec.anchor": "API spec",
        "keel": "configuration reference",
        "--quiet": "flag reference",
        "--refused": "release note",
    }


def test_only_the_missing_references_that_a_text_needs_are_gaps():
    gaps = " ".join(report(RUN + "--stays", 43).gaps)
    assert "No reference of flags" in gaps
    assert "metrics" not in gaps


@pytest.mark.parametrize(
    ("labels", "namespaces", "severity"),
    [
        ("enforce: baseline", ["dock"], "breaks"),
        ("enforce: restricted, pod-security.kubernetes.io/enforce-version: v1.41", ["dock"], "breaks"),
        ("enforce: restricted, pod-security.kubernetes.io/enforce-version: v1.40", ["dock"], "review"),
        ("enforce: privileged", ["dock"], "review"),
        ("warn: baseline", ["dock"], "review"),
        ("enforce: baseline", ["dock", "sea"], "review"),
        ("enforce: baseline", ["''"], "review"),
    ],
)
def test_a_blocked_field_breaks_where_its_namespace_is_seen_to_enforce(labels, namespaces, severity):
    metadata = f"{{name: dock, labels: {{pod-security.kubernetes.io/{labels}}}}}"
    pods = (pod("{containers: [{livenessProbe: {host: a}}]}", f"{{namespace: {name}}}") for name in namespaces)
    texts = "\n---\n".join(pods), f"{{apiVersion: v1, kind: Namespace, metadata: {metadata}}}"
    found = check(CATALOG, Version(40), Version(41), [File(str(i), text.encode()) for i, text in enumerate(texts)])
    assert [finding.severity for finding in found.findings] == [severity] * len(namespaces)


@pytest.mark.parametrize(("value", "found"), [("sky", ["review"]), ("external", []), ("", [])])
def test_providers_that_are_off_by_default(value, found):
    catalog = world((41, "In-tree cloud providers are now switched off by default."), minors=())
    assert [f.severity for f in report(f"kubelet --cloud-provider={value}", 41, catalog).findings] == found


@pytest.mark.parametrize(
    ("held", "found"),
    [
        (["rule {", 'regex = "kubelet_lost_oars_total|a{2}"', 'action = "drop"', "}"], False),
        (["rule {", 'regex = "kubelet_lost_oars_total"', 'action = "keep"', "}", 'rule { action = "drop" }'], True),
        (["exclude:", "  metric_names: [kubelet_lost_oars_total]"], False),
        (["include:", "  metric_names: [kubelet_lost_oars_total]"], True),
    ],
)
def test_a_collector_in_a_config_map_does_not_use_what_it_drops(held, found):
    text = "\n    ".join(["apiVersion: v1\nkind: ConfigMap\ndata:\n  config: |", *held])
    assert bool(report(text, 41).findings) == found


def test_a_note_that_is_wrong_on_one_flag_of_a_command_is_not_trusted_on_the_others():
    removed = 41, "Removed `--oar` and `--sail` from `kubectl run`."
    assert report("kubectl run --sail", 42, world(removed)).count("breaks") == 1
    belied = world(removed, (43, "Deprecated the ignored `--oar`/`-o` flag on `kubectl run`."))
    assert [finding.severity for finding in report("kubectl run --sail", 42, belied).findings] == ["later"]
