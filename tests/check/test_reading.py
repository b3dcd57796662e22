import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.check.readers import limits
from bot.check.readers.limits import DEPTH, MAX_BYTES
from bot.errors import BadInput
from tests.check.inventories import flags, read, resources

BUDGET = 'apiVersion: "policy/v1beta1"\nkind: PodDisruptionBudget\nmetadata: {name: web}\n'
OBJECT = {"apiVersion": "policy/v1beta1", "kind": "PodDisruptionBudget", "metadata": {"name": "web 🚀"}}


@pytest.mark.parametrize(
    ("content", "line"),
    [
        (BUDGET, 1),
        ("\ufeff" + BUDGET.replace("\n", "\r\n"), 1),
        (BUDGET.replace("\n", "\r"), 1),
        (BUDGET.replace("\n", "\r\n").encode("utf-16"), 1),
        (BUDGET.encode("utf-16-le"), 1),
        (BUDGET.encode("utf-16-be"), 1),
        (BUDGET.encode("utf-32"), 1),
        (("# café\n" + BUDGET).encode("cp1252"), 2),
        (BUDGET.replace('"p', "“p").replace('1"', "1”"), 1),
        (BUDGET + 'note: "a “quoted” word"\n', 1),
        (BUDGET.replace(": ", ":\u00a0"), 1),
        (f"---\n# Source: a.yaml\n---\n\n---\n{BUDGET}...\n---\n", 6),
        (f"%YAML 1.2\n--- # first\n{BUDGET}", 3),
        (f"```yaml\n{BUDGET}```\n", 2),
        (f"```{BUDGET.strip()}```", 1),
        (f"Does this work?\n```\n{BUDGET}```\nThanks", 3),
        ("".join(f"    {line}\n" for line in BUDGET.splitlines()), 1),
        (BUDGET.replace("kind", "\x1b[36mkind\x1b[0m"), 1),
        ("# a\u2028b\n" + BUDGET, 2),
        (json.dumps(OBJECT), 1),
        (json.dumps(OBJECT, indent="\t"), 2),
        (json.dumps([OBJECT], indent=2), 3),
        (json.dumps({"apiVersion": "v1", "items": [OBJECT], "kind": "List"}, indent=2), 5),
        ("apiVersion: policy/v1beta1\nkind: PodDisruptionBudgetList\nitems:\n- metadata: {name: web}\n", 4),
        ("base: &base\n  apiVersion: policy/v1beta1\n<<: *base\nkind: PodDisruptionBudget\n", 2),
    ],
)
def test_the_form_of_a_manifest_changes_nothing(content, line):
    assert resources(content) == [("policy/v1beta1", "PodDisruptionBudget", line)]
    assert not read(content).scanned


@pytest.mark.parametrize(
    "content", [BUDGET * 2, f"{json.dumps(OBJECT)}\n" * 2, f"{json.dumps(OBJECT, indent=1)}\n" * 2]
)
def test_objects_joined_with_no_marker_are_told_apart(content):
    assert [kind for _, kind, _ in resources(content)] == ["PodDisruptionBudget"] * 2


@pytest.mark.parametrize("style", ["|\n      {}", "'{}'", ">\n      {}"])
def test_the_last_applied_version_counts(style):
    annotation = f"    kubectl.kubernetes.io/last-applied-configuration: {style.format(json.dumps(OBJECT))}\n"
    found = read(f"apiVersion: policy/v1\nkind: PodDisruptionBudget\nmetadata:\n  annotations:\n{annotation}")
    assert [(r.api_version, r.last_applied) for r in found.of("api")] == [
        ("policy/v1", False),
        ("policy/v1beta1", True),
    ]


def test_references_comments_and_held_objects_are_not_applied():
    text = """\
# apiVersion: batch/v1beta1
apiVersion: v1
kind: ConfigMap
metadata:
  ownerReferences: [{apiVersion: extensions/v1beta1, kind: Deployment, name: old}]
  managedFields: [{apiVersion: extensions/v1beta1, manager: kubectl}]
data:
  example.yaml: |
    apiVersion: batch/v1beta1
    kind: CronJob
    metadata: {name: example}
  README: |
    Run:
    kubelet --network-plugin=cni
"""
    assert resources(text) == [("v1", "ConfigMap", 2)]
    assert flags(text) == []


def test_a_kubeconfig_names_the_version_of_its_credential_plugin():
    text = "apiVersion: v1\nkind: Config\nusers:\n- user:\n    exec:\n      apiVersion: a.k8s.io/v1alpha1\n"
    assert ("a.k8s.io/v1alpha1", "ExecCredential", 6) in resources(text)


CHART = """\
{{- /* apiVersion: batch/v1beta1
*/ -}}
{{- if .Values.enabled }}
apiVersion: policy/v1beta1 # old
kind: PodDisruptionBudget
metadata:
  name: {{ include "web.name" . }}
  labels:
    {{- include "web.labels" . | nindent 4 }}
{{- end }}
---
{{- if semverCompare ">=1.21" .Capabilities.KubeVersion.Version }}
apiVersion: batch/v1
{{- else }}
apiVersion: batch/v1beta1
{{- end }}
kind: CronJob
---
apiVersion: v1
kind: Pod
spec:
  containers:
  - name: kube-proxy
    image: "{{ .Values.image }}:{{ .Values.tag }}"
    args:
    - --old={{ .Values.old }}
  - name: sidecar
    image: {{ .Values.sidecar }}
    args: ["--old", {{ .Values.more }}]
"""


def test_an_unrendered_chart_is_scanned():
    assert resources(CHART) == [("policy/v1beta1", "PodDisruptionBudget", 4), ("v1", "Pod", 19)]
    assert [r.api_version for r in read(CHART).of("api") if r.uncertainty] == ["batch/v1", "batch/v1beta1"]
    assert flags(CHART) == [("kube-proxy", "--old", 26)]
    assert read(CHART).scanned == ["input"]


@pytest.mark.parametrize(
    "opening", ["{{ if .Capabilities.APIVersions.Has $old }}", "{{ if .Values.on }}\n{{ else if semverCompare $old }}"]
)
def test_a_templates_test_of_the_version_holds_until_its_end(opening):
    text = f"{opening}\n{BUDGET}---\n{BUDGET}---\n{BUDGET}{{{{ end }}}}\n---\n{BUDGET}"
    assert [bool(resource.uncertainty) for resource in read(text).of("api")] == [True, True, True, False]


@pytest.mark.parametrize(
    "fault", ["spec:\n\tminAvailable: 1\n", "spec: [1\n", "a: b: c\n", "   stray: 1\n", "a: *no\n"]
)
def test_invalid_yaml_is_scanned(fault):
    assert resources(BUDGET + fault) == [("policy/v1beta1", "PodDisruptionBudget", 1)]
    assert read(BUDGET + fault).scanned


@pytest.mark.parametrize("indent", [None, 2])
def test_json_that_is_cut_off_or_has_comments_is_scanned(indent):
    whole = json.dumps({"kind": "List", "items": [OBJECT, OBJECT]}, indent=indent)
    for text in (whole[: whole.rindex("web")], whole.replace("[", "[\n  // exported: all\n", 1)):
        assert [kind for _, kind, _ in resources(text)] == ["PodDisruptionBudget"] * 2
        assert read(text).scanned


def test_metrics_are_found_in_rules_but_not_in_their_comments_or_prose():
    text = """\
groups:
- rules:
  - alert: Slow
    annotations: {summary: old_wait_seconds is high}
    expr: |
      # old_wait_seconds
      sum(rate(old_wait_seconds_bucket[5m]))
      / my_old_wait_seconds
  - record: job:old_wait_seconds:max
    expr: max(
      old_wait_seconds{job="x"})
"""
    found = read(text, wanted={"old_wait_seconds"})
    assert [word.line for word in found.of("name")] == [7, 11]
    assert found.rules == 2


def test_labels_are_found_as_keys_values_and_selectors():
    label = "node-role.kubernetes.io/old"
    text = f"nodeSelector:\n  {label}: ''\ntolerations:\n- key: {label}\nselector: has({label})\nother: {label}er\n"
    assert [word.line for word in read(text, wanted={label}).of("name")] == [2, 4, 5]


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "input is empty"),
        (b"\xef\xbb\xbf \r\n", "input is empty"),
        (b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR", "binary"),
        (bytes(100), "binary"),
        ("[" * 100_000, "nests deeper"),
        ("- " * (DEPTH.most + 1) + "x", "nests deeper"),
        ("{{ x }}\n" + "".join(f"{' ' * n}a:\n" for n in range(DEPTH.most + 1)), "nests deeper"),
        (LAUGHS, "aliases"),
    ],
    ids=range(8),
)
def test_input_that_cannot_be_checked_is_refused_with_its_cause(content, cause):
    with pytest.raises(BadInput, match=cause):
        read(content)


@pytest.mark.parametrize(
    ("limit", "name", "content"),
    [
        ("VALUES", "a.json", "[" + "1," * 20 + "1]"),
        ("SCRIPT_WORDS", "a.sh", "echo --a" + " b" * 20),
        ("SCANNED_LINES", "a.yaml", "a: {{ b }}\n" * 20),
        ("HCL_TOKENS", "a.tf", "a = [" + "1," * 20 + "]"),
        ("USAGES", "a.sh", "kubelet" + " --a" * 20),
    ],
)
def test_what_would_take_much_memory_is_refused(monkeypatch, limit, name, content):
    monkeypatch.setattr(limits, limit, getattr(limits, limit)._replace(most=10))
    with pytest.raises(BadInput, match=f"{name} .* limit of 10 "):
        read(content, name)


def test_a_file_over_the_size_limit_is_refused():
    with pytest.raises(BadInput, match="input is over the size limit of 64 MiB"):
        read(bytes(MAX_BYTES + 1))


PIECES = [
    *(
        "\n",
        "\n",
        " ",
        "  ",
        "- ",
        ": ",
        ":\n",
        "---\n",
        "{{",
        "}}",
        "{",
        "}",
        "[",
        "]",
        "'",
        '"',
        "\\",
        "|\n",
        ">\n",
        "#",
        "=",
    ),
    *(
        "&a ",
        "*a",
        "<<",
        "kind",
        "apiVersion",
        "items",
        "List",
        "command",
        "args",
        "featureGates",
        "kubelet",
        "--old",
        "```",
    ),
    *(
        "ExecStart=",
        "Environment=",
        "hyperkube",
        "sh -c ",
        "env",
        "--feature-gates",
        "SomeGate=true",
        "{{ if x }}",
        "--",
    ),
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=60))
def test_any_text_is_read_and_its_lines_exist(pieces):
    text = "first\n" + "".join(pieces).replace("\r", "")
    try:
        found = read(text)
    except BadInput as error:
        assert "binary" in str(error)  # noqa: PT017
    else:
        assert all(
            1 <= use.line <= text.count("\n") + 1 for use in found.of("flag") + found.of("gate") + found.of("api")
        )
