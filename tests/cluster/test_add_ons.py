"""Add-ons, etcd's flags and disruption budgets, against a real API server."""

import json

import msgspec
import pytest
import yaml

from bot.check.upgrade import Upgrade
from bot.cluster.api import Api
from bot.cluster.scanner import scan_cluster
from bot.cluster.tally import fitted
from bot.model.inventory import Unread, parse_inventory
from bot.model.version import Version
from bot.reports.cluster import judge_cluster
from tests.builders import NOW
from tests.catalog.project_world import PROJECT_WORLD
from tests.cluster.objects import budget, mirror_pod, thing, webhook, workload
from tests.deploy.conftest import ROOT

SECRET = "hunter2hunter2"
_KEDA = {"labels": {"app.kubernetes.io/name": "keda-operator", "app.kubernetes.io/version": f"3.0.1-{SECRET}"}}
_KUBEADM = "apiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration\netcd: {local: {extraArgs: [%s]}}\n"
_IS_PAIR = {"key": "app", "operator": "In", "values": ["pair", "trio"]}
_OBJECTS = [
    workload("kube-system/dns", image=f"{SECRET}.example.com/k8s/external-dns/external-dns:v0.7.2-{SECRET}"),
    workload("web/scaler", metadata=_KEDA, image=f"example.com/own-build:{SECRET}"),
    workload("kube-system/frobnicator", image=f"example.com/{SECRET}:1"),
    workload("web/agent", "DaemonSet"),
    workload("web/injector"),
    thing("v1", "Service", "web/hook", spec={"selector": {"app": "injector"}, "ports": [{"port": 443}]}),
    webhook("inside", service={"namespace": "web", "name": "hook", "path": f"/{SECRET}"}),
    webhook("outside", url=f"https://policy.invalid/{SECRET}"),
    workload("web/single", replicas=1),
    workload("web/pair", replicas=2),
    budget("web/single", minAvailable=1),
    budget("web/pair", minAvailable=1),
    budget("web/frozen", maxUnavailable=0),
    budget("web/ailing", minAvailable=2),
    budget("web/idle", maxUnavailable=0),
    budget("web/pair-again", maxUnavailable=1, selector={"matchExpressions": [_IS_PAIR]}),
    budget("web/of-nothing", maxUnavailable=0, selector=None),
    budget("web/unmanaged", maxUnavailable=1),
    mirror_pod("etcd", "--relay=on", f"--initial-cluster-token={SECRET}"),
    thing(
        "v1", "ConfigMap", "kube-system/kubeadm-config",
        data={"ClusterConfiguration": _KUBEADM % f"{{name: relay, value: {SECRET}}}"},
    ),
]  # fmt: skip
# No controller runs here, so this is what one would have counted.
_STATUSES = {
    "ailing": {"observedGeneration": 1, "expectedPods": 3, "desiredHealthy": 2, "currentHealthy": 2},
    "unmanaged": {"observedGeneration": 1, "currentHealthy": 2},
    "idle": {"observedGeneration": 1},
}


@pytest.fixture(scope="module")
def platform(_furnished):
    text = "\n".join(map(json.dumps, _OBJECTS))
    _furnished.kubectl("create", "-f", "-", stdin=text)
    try:
        for name, status in _STATUSES.items():
            patch = json.dumps({"status": status})
            _furnished.kubectl("patch", "pdb", name, "-n", "web", "--subresource=status", "--type=merge", "-p", patch)
        yield _furnished
    finally:
        _furnished.kubectl("delete", "--force", "-f", "-", stdin=text)


def scan_as(kubeconfig):
    """As the bot receives it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KUBECONFIG", str(kubeconfig))
        return parse_inventory(msgspec.json.encode(fitted(scan_cluster(Api()))))


@pytest.fixture(scope="module")
def found(platform):
    return scan_as(platform.kubeconfig)


def test_add_ons_are_known_by_image_through_a_mirror_and_by_labels(found):
    assert {(use.product, use.version, *use.objects) for use in found.add_ons} == {
        ("external-dns", "0.7.2", "Deployment kube-system/dns"),
        ("keda", "3.0.1", "Deployment web/scaler"),
        ("istio", "1.24.2", "Deployment web/istiod"),
    }


def test_daemon_sets_system_workloads_and_webhooks_backends_are_named_as_not_judged(found):
    assert {name for use in found.other_add_ons for name in use.objects} == {
        "DaemonSet web/agent",
        "Deployment kube-system/frobnicator",
        "Deployment web/injector",
        "ValidatingWebhookConfiguration outside",
    }


def test_budgets_that_allow_no_eviction_are_found(found):
    assert {(use.limit, name) for use in found.budgets for name in use.objects} == {
        ("all required", "PodDisruptionBudget web/single"),
        ("none unavailable", "PodDisruptionBudget web/frozen"),
        ("none to spare", "PodDisruptionBudget web/ailing"),
        ("none to spare", "PodDisruptionBudget web/unmanaged"),
        ("overlapping", "PodDisruptionBudget web/pair"),
        ("overlapping", "PodDisruptionBudget web/pair-again"),
    }


def test_etcds_flags_are_read_from_its_pod_and_from_kubeadm(found):
    flags = {(use.name, use.in_kubeadm_config) for use in found.etcd_flags}
    assert flags == {("--relay", True), ("--relay", False), ("--initial-cluster-token", False)}


def test_no_address_tag_or_value_leaves_the_cluster(found):
    assert SECRET not in msgspec.json.encode(found).decode()


def test_the_scan_is_judged_as_files_are(found):
    judgement = judge_cluster(found, Upgrade(PROJECT_WORLD, Version(40, 3), Version(41)), NOW)
    findings = {(each.severity, each.subject, *each.objects) for each in judgement.findings}
    assert ("breaks", "external-dns 0.7", "Deployment kube-system/dns") in findings
    assert ("review", "PodDisruptionBudget", "PodDisruptionBudget web/frozen") in findings
    assert any("Deployment kube-system/frobnicator" in sentence for sentence in judgement.caveats)


def scan_with_role(platform, name, without):
    """The sender's role, less its rules on one resource."""
    documents = yaml.safe_load_all((ROOT / "deploy/scan/access.yaml").read_text())
    rules = [rule for document in documents for rule in document.get("rules", ())]
    kept = [rule for rule in rules if without not in rule.get("resources", ())]
    role = thing("rbac.authorization.k8s.io/v1", "ClusterRole", name, rules=kept)
    platform.kubectl("create", "-f", "-", stdin=json.dumps(role))
    platform.kubectl("create", "serviceaccount", name, "-n", "web")
    platform.kubectl("create", "clusterrolebinding", name, f"--clusterrole={name}", f"--serviceaccount=web:{name}")
    return scan_as(platform.config_for(name, {"token": platform.kubectl("create", "token", name, "-n", "web")}))


def test_a_role_from_before_the_clusters_id_was_read_still_sees_all_of_it(platform, found):
    scanned = scan_with_role(platform, "older", without="namespaces")
    for name in "add_ons", "other_add_ons", "budgets", "etcd_flags", "unread":
        assert getattr(scanned, name) == getattr(found, name)


def test_budgets_that_may_not_be_read_are_a_gap(platform):
    scanned = scan_with_role(platform, "no-budgets", without="poddisruptionbudgets")
    assert Unread("poddisruptionbudgets.policy", "forbidden") in scanned.unread
