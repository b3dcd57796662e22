"""What must be silent, each beside a near miss that must not be."""

import base64
import gzip
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.check.readers.files import File
from bot.check.readers.templates import version_branches, without_actions
from bot.check.report import check
from bot.model.version import Version
from tests.check.test_report import flow, report

OLD, NEW = flow("v1beta2"), flow("v1")  # The first goes in 1.35.
BRANCHES = "{{- if %s }}\n" + NEW + "{{- else }}\n" + OLD + "{{- end }}\n"
KUBE_VERSION = ".Capabilities.KubeVersion.Version"
POD = "apiVersion: v1\nkind: Pod\nspec:\n  containers:\n"


def found(text, start=33, target=34):
    return [(finding.severity, finding.subject) for finding in report(text, start, target).findings]


@pytest.mark.parametrize(
    ("test", "is_silent"),
    [
        (f'semverCompare ">=1.34-0" {KUBE_VERSION}', True),
        ('(semverCompare ">= 1.35" (include "web.kubeVersion" .))', True),
        ('not (semverCompare "<1.34" $kubeTargetVersion)', True),
        ('.Capabilities.APIVersions.Has "flow.k8s.io/v1"', True),
        ('or .Values.new ($.Capabilities.APIVersions.Has "flow.k8s.io/v1/Flow")', True),
        ('not (.Capabilities.APIVersions.Has "flow.k8s.io/v1beta2")', True),
        (f'{KUBE_VERSION} | trimPrefix "v" | semverCompare ">=1.34-0"', True),
        ("ge (int .Capabilities.KubeVersion.Minor) 35", True),
        ("gt (int .Capabilities.KubeVersion.Minor) 35", False),
        (f'semverCompare ">=1.36-0" {KUBE_VERSION}', False),
        (f'and .Values.new (semverCompare ">=1.34-0" {KUBE_VERSION})', False),
        ('semverCompare ">=1.34" .Values.image.tag', False),
        ('.Capabilities.APIVersions.Has "example.com/v1"', False),
        ('include "web.hasNewApiVersion" .', False),
    ],
)
def test_a_branch_is_silent_only_if_the_target_cannot_take_it(test, is_silent):
    assert found(BRANCHES % test, 34, 35) == ([] if is_silent else [("review", "flow.k8s.io/v1beta2 Flow")])


@pytest.mark.parametrize(
    ("text", "severities"),
    [
        (BRANCHES % 'include "web.hasNewApiVersion" .', []),
        (BRANCHES % ".Values.image.version", ["review"]),
        (BRANCHES % f'semverCompare ">=1.40" {KUBE_VERSION}', ["review"]),
        ("{% if kube_version is version('v1.30.0', '<') %}\n" + OLD + "{% endif %}\n---\n" + OLD, ["breaks"]),
        ("{% if kube_version < old %}\n{% set a %}{% endset %}{{ endpoint }}\n" + OLD + "{% endif %}", []),
        ("{# Until we upgraded:\n" + OLD + "#}\n" + NEW, []),
        ('kubelet --config=a --old {{ if semverCompare "<1.20" $kubeVersion }}--v=1{{ end }}', ["review"]),
    ],
)
def test_what_the_start_rejects_is_an_old_branch_only_under_a_test_of_the_cluster(text, severities):
    assert [severity for severity, _ in found(text, 35, 35)] == severities


@pytest.mark.parametrize(("change", "is_silent"), [("", True), ("{{ if .A }}{{ $new = false }}{{ end }}", False)])
def test_a_variable_stands_for_its_only_value(change, is_silent):
    variables = "{{- $v := " + KUBE_VERSION + ' }}{{- $new := semverCompare ">=1.34-0" $v -}}' + change + "\n"
    assert bool(found(variables + BRANCHES % "$new", 34, 35)) is not is_silent


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(["{{ if ", "{{ else }}", "{{ end }}", " }}", "(", ")", "not ", KUBE_VERSION, "\n", "a"]))
)
def test_any_template_keeps_its_lines(parts):
    text = "".join(parts)
    assert without_actions(text).count("\n") == text.count("\n")
    assert all(1 <= each.first <= each.last <= text.count("\n") + 1 for each in version_branches(text))


def test_an_example_in_a_templates_comment_is_silent():
    assert found("{{/* As in:\n```\n" + OLD + "```\n*/}}\n" + NEW, 34, 35) == []


def test_the_prose_of_a_templated_schema_sets_nothing():
    text = """apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  {{- include "web.metadata" . }}: [
spec:
  description: This needs the feature gate
    Gone, and then the
    kubelet --old has no say.
"""
    assert found(text) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("web:\n  args: [--old]", [("review", "--old")]),
        ("web:\n  featureGates: {Gone: true}", [("review", "Gone")]),
    ],
)
def test_what_the_start_refuses_is_not_an_unnamed_programs(text, expected):
    assert (found(text, 33, 34), found(text, 34, 35)) == (expected, [])


@pytest.mark.parametrize(
    "text",
    [
        "$K rollout status daemonset kubelet --old",
        'mv /opt/bin/kubelet "$BACKUP" --old',
        "$K create serviceaccount kubelet --old",
        "$K config set-credentials kubelet --old",
        "docker restart kubelet --old",
        "kubelet --version",
        "make_certificate kubelet ${DIR}/kubelet.conf",
        "kube-apiserver --enable-admission-plugins=${OldGuard_LIST},$OldGuard",
        "image: {repository: example.com/web}\nextraArgs: {feature-gates: Gone=true}",
        POD + "  - {name: manager, args: [--old]}",
    ],
)
def test_other_programs_flags_are_silent(text):
    assert found(text) == []


@pytest.mark.parametrize(
    "container",
    [
        "name: kubelet\n    image: example.com/{{if .A}}kubelet-a{{else}}kubelet{{end}}:1",
        "name: kubelet\n    image: {{ .Registry }}/{{if .A}}kubelet{{else}}agent{{end}}:1",
        "name: kubelet\n    image: ${IMAGE}",
        "name: kubelet\n    image: __NODE_IMAGE__",
        "name: kubelet\n    image: {{ .Registry }}/kubelet{{ if .Fips }}-fips{{ end }}:1",
        "name: main\n    image: example.com/kubelet-{{ arch }}:1",
    ],
)
def test_a_component_is_known_though_its_image_is_templated(container):
    assert found(f"{POD}  - {container}\n    args: [--config=a, --old]\n") == [("breaks", "--old")]


def test_another_tools_arguments_do_not_pass_for_a_check():
    assert report("repos:\n- hooks:\n  - {id: lint, args: [--fix]}").is_empty


def test_the_target_of_a_patch_is_judged_and_is_no_object():
    text = "patches:\n- path: a.yaml\n  target: {group: flow.k8s.io, version: %s, kind: Flow}\n"
    assert found(text % "v1beta1") == [("review", "flow.k8s.io/v1beta1 Flow")]
    assert report(text % "v1").is_empty


@pytest.mark.parametrize(
    ("target", "is_found"),
    [
        ("group: flow.k8s.io", True),
        ("kind: Flow", True),
        ("group: flow.k8s.io, kind: (Flow|Other)", True),
        ("group: example.com, kind: Flow", False),
        ("kind: Widget", False),
        ("name: web", False),
    ],
)
def test_a_target_may_leave_its_group_or_its_kind_open(target, is_found):
    text = f"patches:\n- target: {{version: v1beta1, {target}}}"
    assert found(text) == [("review", "flow.k8s.io/v1beta1 Flow")] * is_found


def stored_release(kind, status, manifest):
    release = base64.b64encode(gzip.compress(json.dumps({"manifest": manifest}).encode()))
    value = (base64.b64encode(release) if kind == "Secret" else release).decode()
    labels = {"owner": "helm", "status": status}
    return json.dumps({"apiVersion": "v1", "kind": kind, "metadata": {"labels": labels}, "data": {"release": value}})


@pytest.mark.parametrize("kind", ["Secret", "ConfigMap"])
def test_only_the_deployed_revision_of_a_release_counts(kind):
    manifest = f"---\n# Source: a.yaml\n{NEW}---\n{OLD}"
    assert found(stored_release(kind, "deployed", manifest), 34, 35) == [("breaks", "flow.k8s.io/v1beta2 Flow")]
    assert found(stored_release(kind, "superseded", manifest), 34, 35) == []


@pytest.mark.parametrize("manifest", ["a: [", " " * 10**6])
def test_a_release_that_is_damaged_or_unpacks_to_too_much_is_unread(manifest):
    assert report(stored_release("Secret", "deployed", manifest)).unread == ["input"]


def test_a_dashboard_counts_as_checked():
    checked = report(json.dumps({"panels": [{"targets": [{"expr": "sum(up{job='$job'})"}]}]}))
    assert (checked.recognised, checked.unchecked) == (["1 dashboard query"], [])


PROBE = "  - name: a\n    livenessProbe: {httpGet: {host: localhost, port: 80}}\n"
SCHEDULER = "apiVersion: kubescheduler.config.k8s.io/v1\nkind: KubeSchedulerConfiguration\n"
KUBELET = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n"
APPARMOR = "metadata:\n  annotations: {container.apparmor.security.beta.kubernetes.io/a: unconfined}"
ROLE = "node-role.kubernetes.io/"
CLASS = "apiVersion: storage.k8s.io/v1\nkind: StorageClass\nprovisioner: "
INGRESS = "apiVersion: networking.k8s.io/v1\nkind: Ingress\nmetadata:\n  annotations:\n    "


@pytest.mark.parametrize(
    ("start", "text", "expected"),
    [
        (33, POD + PROBE, ["review line 6: From 1.34, Pod Security"]),
        (33, POD + PROBE + "  hostPID: true\n---\n" + POD + PROBE, ["review line 14: From 1.34, Pod Security"]),
        (33, POD + PROBE + "    securityContext: {capabilities: {add: [NET_ADMIN]}}", []),
        (33, POD + PROBE + "  volumes: [{name: a, hostPath: {path: /}}]", []),
        (33, POD + PROBE + "  hostNetwork: True", []),
        (33, POD + PROBE + "  securityContext: {seccompProfile: {type: Unconfined}}", []),
        (33, POD + APPARMOR, ["later line 6: Label or annotation deprecated"]),
        (26, KUBELET, []),
        (34, 'BUILT=(\n  cmd/kubelet\n  kubelet\n)\nmake_token kubelet "$TOKEN"\nmake --all', []),
        (34, "ExecStart=/usr/bin/kubelet", ["review line 1: Not set for kubelet"]),
        (34, "sudo kubelet $ARGS --v=2", ["review line 1: Not set for kubelet"]),
        (32, "apiVersion: v1\nkind: Node\nstatus: {nodeInfo: {kubeProxyVersion: v1.32.0}}", []),
        (27, CLASS + "kubernetes.io/rbd", ["later line 3: In-tree provisioner deprecated since 1.28."]),
        (26, KUBELET + "featureGates: {MemoryQoS: true}", ["review line 1: Not set for kubelet"]),
        (33, CLASS + "kubernetes.io/azure-disk", ["later line 3: In-tree provisioner deprecated since 1.19."]),
        (33, "apiVersion: v1\nkind: ConfigMap\nsops: {version: 3.9.0}", []),
        (33, SCHEDULER + "profiles:\n- pluginConfig:\n  - {name: A, args: {minCandidateNodesAbsolute: 1}}", []),
        (28, POD + "  - {name: hcloud-cloud-controller-manager, args: [--cloud-provider=hcloud]}", []),
        (28, "cloud-controller-manager --cloud-provider=aws", []),
        (33, "web:\n  args: [--cloud-provider=azure]", []),
        (30, "kube-proxy --v=2", []),
        (33, "kubelet --config=a --container-runtime-endpoint=a", []),
        (30, "kube-proxy --proxy-mode=$MODE", ["review line 1: Not set for kube-proxy"]),
        (35, "kube-apiserver --v=2", []),
        (35, "kube-apiserver --audit-log-path=a --audit-log-maxage=7", ["review line 1: Not set for kube-apiserver"]),
        (25, f"tolerations: [{{key: {ROLE}master}}]", ["later line 1: Label or annotation removed"]),
        (25, f"tolerations: [{{key: {ROLE}master}}, {{key: {ROLE}control-plane}}]", []),
        (33, CLASS + "kubernetes.io/gce-pd", ["later line 3: In-tree provisioner deprecated since 1.17."]),
        (33, INGRESS + "kubernetes.io/ingress.class: a", ["later line 5: Label or annotation deprecated"]),
        (33, INGRESS + "scheduler.alpha.kubernetes.io/critical-pod: ''", ["later line 5: Label or annotation removed"]),
    ],
)
def test_on_real_notes(real_catalog, start, text, expected):
    findings = check(real_catalog, Version(start), Version(start + 1), [File("input", text.encode())]).findings
    actual = [f"{each.severity} line {each.line}: {each.problem}" for each in findings]
    assert len(actual) == len(expected), actual
    assert all(map(str.startswith, actual, expected)), actual


def test_one_files_audit_log_says_nothing_of_anothers(real_catalog):
    files = [File("a.sh", b"kube-apiserver --audit-log-path=a"), File("b.sh", b"kube-apiserver --v=2")]
    assert {each.file for each in check(real_catalog, Version(35), Version(36), files).findings} == {"a.sh"}
