"""Field paths, values, grants, and flags that are spelt as fields."""

import pytest

from bot.errors import BadInput
from tests.check.inventories import POD, gates, read

ROLE = "apiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nrules:\n"


def fields(text):
    return {field.name: (field.value, [field.line, *field.location.repeats]) for field in read(text).of("field")}


def test_each_path_is_recorded_with_its_parents_and_lines():
    text = f"{POD}  - name: a\n    tty: True\n  - name: b\n  volumes: null\nstatus: {{phase: Running}}\n"
    assert fields(text) == {
        "spec": (None, [3]),
        "spec.containers": (None, [4]),
        "spec.containers.name": (None, [5, 7]),
        "spec.containers.tty": ("true", [6]),
    }


def test_no_key_or_value_that_a_user_chose_is_kept():
    text = "apiVersion: v1\nkind: Secret\nmetadata: {name: hunter, labels: {hunter: a}}\nstringData: {hunter: hunter}"
    assert "hunter" not in repr(read(f"{text}\n---\nkubelet --token=hunter"))


def test_a_configuration_file_keeps_its_enumerations_and_a_custom_resource_nothing():
    assert fields("kind: KubeProxyConfiguration\nmode: ipvs") == {"mode": ("ipvs", [2])}
    assert fields("apiVersion: example.com/v1\nkind: Thing\nspec: {mode: a}") == {}


def test_a_path_in_text_that_was_only_scanned_is_in_doubt():
    assert all("only scanned" in field.uncertainty for field in read(f"{POD}  - name: {{{{ .Name }}}}").of("field"))


@pytest.mark.parametrize(
    ("words", "value"),
    [("=gce", "gce"), (" external", "external"), ('=""', ""), ("=$CLOUD", None), ("={{ .cloud }}", None)],
)
def test_a_flag_keeps_an_enumerated_value(words, value):
    assert [flag.value for flag in read(f"kubelet --cloud-provider{words}").of("flag")] == [value]


def test_a_grant_has_the_verbs_of_every_rule_that_covers_it():
    rules = (
        '- {apiGroups: [""], resources: [pods/exec], verbs: [get]}\n'
        '- {apiGroups: ["*"], resources: ["*/exec"], verbs: [create]}\n'
        "- {apiGroups: [apps], resources: ['*'], verbs: [delete]}\n"
    )
    grant = read(ROLE + rules).of("grant")[0]
    assert (grant.group, grant.name, grant.verbs, grant.line) == ("", "pods/exec", {"get", "create"}, 4)


def test_a_role_that_multiplies_out_is_refused():
    names = ", ".join(f"n{number}" for number in range(500))
    with pytest.raises(BadInput, match="200,000 permissions"):
        read(f"{ROLE}- {{apiGroups: [{names}], resources: [{names}]}}")


def test_kops_fields_are_flags():
    text = """\
apiVersion: kops.k8s.io/v1alpha2
kind: Cluster
spec:
  kubeAPIServer:
    image: example.com/apiserver
    cloudProvider: aws
    runtimeConfig: {batch/v2alpha1: "true"}
  masterKubelet:
    cpuCFSQuota: false
    networkPluginName: cni
    featureGates: {SomeGate: "true"}
  docker: {logDriver: json-file}
"""
    inventory = read(text)
    assert [(flag.component, flag.name, flag.as_field, flag.value) for flag in inventory.of("flag")] == [
        ("kube-apiserver", "--cloud-provider", "cloudProvider", "aws"),
        ("kube-apiserver", "--runtime-config", "runtimeConfig", None),
        ("kubelet", "--cpu-cfs-quota", "cpuCFSQuota", "false"),
        ("kubelet", "--network-plugin", "networkPluginName", "cni"),
    ]
    assert [switched.api_version for switched in inventory.of("enabled api")] == ["batch/v2alpha1"]
    assert gates(text) == [("kubelet", "SomeGate", True, 11)]


@pytest.mark.parametrize(
    ("text", "named"),
    [("AppArmor", True), ("We still set the AppArmor gate.", True), ("Install AppArmor on each node.", False)],
)
def test_a_products_name_in_prose_is_no_gate(text, named):
    assert bool(read(text, wanted={"AppArmor"}).of("gate")) == named
