import pytest

from bot.cluster.objects import uses_of
from bot.cluster.resources import ScannedKind
from bot.model.inventory import NameUse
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
