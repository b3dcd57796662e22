import pytest

from bot.cluster.objects import uses_of
from bot.cluster.resources import ScannedKind
from bot.model.inventory import ChoiceUse, FieldUse, NameUse
from tests.cluster.objects import node, pod_spec, thing


def uses(item):
    return list(uses_of(ScannedKind(item["apiVersion"], item["kind"], whole=True), item))


def test_a_virtual_node_has_no_versions():
    assert uses(node("real"))
    assert not uses(node("labelled", "v1.19.10", metadata={"labels": {"type": "virtual-kubelet"}}))
    assert not uses(node("tainted", "v1.19.10") | {"spec": {"taints": [{"key": "virtual-kubelet.io/provider"}]}})


@pytest.mark.parametrize(("context", "is_used"), [({}, True), ({"appArmorProfile": {"type": "Unconfined"}}, False)])
def test_an_annotation_that_the_server_copied_from_a_field_is_no_use(context, is_used):
    prefix = "container.apparmor.security.beta.kubernetes.io/"
    pod = thing("v1", "Pod", "a/b", {"annotations": {f"{prefix}app": "x"}}, spec=pod_spec(securityContext=context))
    assert (NameUse(prefix, "Pod") in uses(pod)) is is_used


@pytest.mark.parametrize("is_privileged", [False, True])
def test_a_probes_host_is_no_use_in_a_pod_that_the_baseline_refuses(is_privileged):
    container = {"name": "app", "livenessProbe": {"httpGet": {"host": "localhost"}}}
    pod = thing("v1", "Pod", "a/b", spec={"hostNetwork": is_privileged, "containers": [container]})
    assert (FieldUse("v1", "Pod", "spec.containers.livenessProbe.httpGet.host") not in uses(pod)) is is_privileged


@pytest.mark.parametrize(("name", "is_used"), [("kubernetes.io/rbd", True), ("disk.example.com", False)])
def test_a_storage_class_gives_only_a_provisioner_that_is_built_in(name, is_used):
    found = uses(thing("storage.k8s.io/v1", "StorageClass", "a") | {"provisioner": name, "parameters": {"key": "a"}})
    assert found == ([ChoiceUse(name, "volume type")] if is_used else [])
