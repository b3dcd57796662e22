"""Documents in strings, in scripts and among other lines."""

import base64
import json
from textwrap import indent

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.check.readers import files as reading
from bot.check.readers import text as text_module
from bot.errors import BadInput
from tests.check.inventories import POD, flags, read, resources

AUDIT = "apiVersion: audit.k8s.io/v1beta1\nkind: Policy\nrules: []\n"
BUDGET = {"apiVersion": "policy/v1beta1", "kind": "PodDisruptionBudget", "metadata": {"name": "web"}}
SERVICE = {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web"}}
LIST = {"apiVersion": "v1", "items": [SERVICE, BUDGET, SERVICE], "kind": "List"}
KINDS = ["Service", "PodDisruptionBudget", "Service"]
STRAYS = ["Warning: a thing: it is old", "$ kubectl get all", "[INFO] done", "2026-01-02 saved", "200", "it's {odd"]


def held(text):
    return [(r.object_kind, r.line) for r in read(text).of("api") if r.uncertainty]


def in_block(text):
    return f"files:\n- content: |\n{indent(text, '    ')}"


@pytest.mark.parametrize("depth", [1, 4, 9])
def test_a_document_is_read_at_any_depth(depth):
    block = quoted = AUDIT
    for _ in range(depth):
        block, quoted = in_block(block), json.dumps({"value": quoted})
    assert held(block) == [("Policy", 2 * depth + 1)]
    assert held(quoted) == [("Policy", 1)]


def test_embedding_has_a_limit():
    text = AUDIT
    for _ in range(40):
        text = in_block(text)
    with pytest.raises(BadInput, match="limit of 32 levels"):
        read(text)


def test_a_file_in_base64_is_read():
    assert held(f"files:\n- encoding: base64\n  content: {base64.b64encode(AUDIT.encode()).decode()}") == [
        ("Policy", 3)
    ]


def test_a_reference_in_an_annotation_is_no_object():
    assert held("""owner: '{"apiVersion": "apps/v1beta1", "kind": "Deployment", "name": "web"}'""") == []


@pytest.mark.parametrize(
    ("patch", "component", "line"),
    [
        ("machine:\n  kubelet:\n    extraArgs:\n      old: x\n", "kubelet", 6),
        ("cluster:\n  apiServer:\n    extraArgs:\n      old: x\n", "kube-apiserver", 6),
        ("- op: add\n  path: /machine/kubelet/extraArgs\n  value:\n    old: x\n", "kubelet", 6),
        ("- op: replace\n  path: /cluster/scheduler/extraArgs/old\n  value: x\n", "kube-scheduler", 4),
        (
            "- op: add\n  path: /spec/clusterConfiguration/apiServer/extraArgs/-\n  value: {name: old}",
            "kube-apiserver",
            5,
        ),
    ],
)
def test_patches_are_read(patch, component, line):
    assert flags(f"patches:\n- |\n{indent(patch, '  ')}") == [(component, "--old", line)]


def test_a_talos_patch_need_not_be_a_string():
    text = "config_patches:\n- cluster: {apiServer: {extraArgs: {old: x}}}"
    assert flags(text) == [("kube-apiserver", "--old", 2)]
    assert read(text, wanted={"extraArgs"}).of("name") == []


def test_a_patch_that_removes_a_label_does_not_use_it():
    assert read("- {op: remove, path: /spec/old_name}", wanted={"old_name"}).of("name") == []


@pytest.mark.parametrize(
    "script",
    [
        f"set -e\ncat <<EOF | kubectl apply -f -\n{AUDIT}---\n{AUDIT}EOF\nkubelet --old",
        f"f() {{\n\tkubectl apply -f - <<-'END'\n{indent(AUDIT + '---' + chr(10) + AUDIT, chr(9))}\tEND\nkubelet --old",
        f"set -e\n\necho '{AUDIT}---\n{AUDIT}' | kubectl apply -f -\nkubelet --old",
    ],
)
def test_a_scripts_documents_are_read_whole_and_so_is_the_rest(script):
    assert [(kind, line) for _, kind, line in resources(script)] == [("Policy", 3), ("Policy", 7)]
    assert flags(script) == [("kubelet", "--old", 11)]
    assert not read(script).scanned


def test_a_heredoc_in_a_container_counts_as_applied_only_if_it_is_piped_to_kubectl():
    def pod(command):
        return f"{POD}  - command:\n    - sh\n    - -c\n    - |\n" + indent(f"{command}\n{AUDIT}EOF\n", " " * 6)

    assert ("audit.k8s.io/v1beta1", "Policy", 10) in resources(pod("kubectl apply -f - <<EOF"))
    assert held(pod("cat >/tmp/example <<EOF")) == [("Policy", 10)]


@pytest.mark.parametrize("script", [f"echo '{json.dumps(BUDGET)}'", r'printf "apiVersion: a/v1\nkind: Pod\n"'])
def test_an_echoed_line_is_read(script):
    assert [line for _, _, line in resources(f"set -e\n{script} | kubectl create -f -\n")] == [2]


@given(st.lists(st.tuples(st.integers(0, 60), st.sampled_from(STRAYS)), max_size=3), st.sampled_from([None, 0, 2]))
def test_stray_lines_hide_no_json_and_move_no_line(strays, spaces):
    lines = f"{json.dumps(LIST, indent=spaces)}\n{json.dumps(BUDGET, indent=spaces)}".split("\n")
    for at, stray in strays:
        lines.insert(at, stray)
    found = resources("\n".join(lines))
    assert [kind for _, kind, _ in found] == [*KINDS, "PodDisruptionBudget"]
    assert all(version in lines[line - 1] for version, _, line in found)


@pytest.mark.parametrize("seam", ["", " ", ",\n", "ops@host:~$ curl\n"])
def test_values_may_share_a_line_with_what_follows(seam):
    inventory = read(json.dumps(SERVICE) + seam + json.dumps([BUDGET]) + "ops@host:~$ ")
    assert [resource.object_kind for resource in inventory.of("api")] == KINDS[:2]
    assert not inventory.scanned


def test_what_stands_beside_json_is_read_too():
    assert flags(f"{json.dumps(BUDGET)}\nkubelet --old=1") == [("kubelet", "--old", 2)]


def test_json_that_a_template_has_damaged_keeps_its_objects_apart():
    text = json.dumps(LIST, indent=2).replace('"web"', "{{ .Name }}")
    assert [kind for _, kind, _ in resources(text)] == KINDS


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(LIST, indent=2),
        json.dumps(LIST["items"]),
        json.dumps(LIST, indent=2)[:-40],
        json.dumps({"kind": "JobList", "apiVersion": "batch/v1", "items": [{"spec": {"a": 1}}] * 2}),
        json.dumps({"apiVersion": "batch/v1", "items": [{"spec": {"a": 1}}] * 2, "kind": "JobList"}),
        "apiVersion: v1\nitems:\n" + f"- {indent(AUDIT, '  ')[2:]}" * 3 + "kind: List\n",
        "apiVersion: v1\nitems:\n" + f"- {indent(AUDIT, '  ')[2:]}" * 3 + "kind: List\nnot: [yaml\n",
    ],
)
def test_a_list_read_item_by_item_gives_the_same(text, monkeypatch):
    whole = read(text)
    monkeypatch.setattr(reading, "_LONG", 0)
    assert whole.of("api")
    assert (read(text).of("api"), read(text).scanned) == (whole.of("api"), whole.scanned)


def test_a_huge_text_is_narrowed_to_ascii_and_reads_the_same(monkeypatch):
    content = "\n\ufeff".join([json.dumps(BUDGET | {"note": "Ready 🚀 é"}, ensure_ascii=False)] * 2).encode()
    monkeypatch.setattr(text_module, "_HUGE", 0)
    assert text_module.decode(content).isascii()
    assert [line for _, _, line in resources(content)] == [1, 2]
