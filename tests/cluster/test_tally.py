import msgspec
import pytest

from bot.check.readers.add_ons import add_on_of
from bot.cluster.tally import Tally, fitted
from bot.model.inventory import MAX_BYTES, ClusterInventory, NameUse, parse_inventory


def sent(tally):
    body = msgspec.json.encode(fitted(ClusterInventory(1, "v1.33.4", **tally.lists())))
    assert len(body) < MAX_BYTES
    return parse_inventory(body)


def test_a_few_objects_stand_for_all():
    tally = Tally()
    for number in [*range(500), 7]:
        tally.add("rules", f"Role \x1b{number:03}" + "x" * 500, [NameUse("up", "Rule")])
    (use,) = sent(tally).names
    assert (use.count, len(use.objects), use.objects[0][:9]) == (500, 10, "Role 000x")


def test_what_does_not_fit_is_a_gap():
    tally = Tally()
    tally.add("rules", "Rule a/b", (NameUse(f"metric_{number}_{'x' * 200}", "Rule") for number in range(5000)))
    assert [each.resource for each in sent(tally).unread] == ["some names"]


@pytest.mark.parametrize(
    ("image", "workload", "expected"),
    [
        ("ghcr.io/kedacore/keda:2.17.1", "a", ("keda", "2.17.1")),
        ("ghcr.io/kedacore/keda-metrics-apiserver:2.17.1", "keda", ("keda", "2.17.1")),
        ("example.com/rancher/mirrored-istio-pilot:1.24.1-distroless", "a", ("istio", "1.24.1")),
        ("example.com:5000/pilot:1.24", "istiod-canary", ("istio", "1.24")),
        ("example.com/pilot:1.24", "drone", None),
        ("public.ecr.aws/karpenter/controller:1.5.0@sha256:ab", "a", ("karpenter", "1.5.0")),
        ("mcr.microsoft.com/aks/karpenter/controller:1.5.0", "karpenter", None),
        ("example.com/ingress-nginx/controller:v1.5.0", "ingress", ("ingress-nginx", "1.5.0")),
        ("reg.kyverno.io/kyverno/kyverno@sha256:12", "a", ("kyverno", "9.8.7")),
        ("example.com/eks/kube-proxy:v1.29.0-minimal-eksbuild.1", "a", ("kube-proxy", "1.29.0")),
    ],
)
def test_an_add_on_is_known_through_any_mirror(image, workload, expected):
    found = add_on_of(image, workload, {"app.kubernetes.io/version": "v9.8.7"})
    assert (found and (found.product, found.version)) == expected
