import json

import pytest

from benchmarks.api_server import MISSING, api_server
from tests.cluster import objects as make
from tests.cluster.objects import owned_by, pod_spec, thing, workload

NFS = [{"name": "data", "nfs": {"server": "files", "path": "/"}}]
_POLICY = {
    "validations": [{"expression": "true"}],
    "matchConstraints": {
        "resourceRules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["*"], "resources": ["limitranges"]}]
    },
}
_PROXY = "apiVersion: kubeproxy.config.k8s.io/v1alpha1\nkind: KubeProxyConfiguration\nmode: nftables\nportRange: ''\n"
_KUBELET = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\nfeatureGates: {Knob: false}\n"
_APPLIED = {"kubectl.kubernetes.io/last-applied-configuration": '{"apiVersion": "policy/v1beta1"}'}
_FURNITURE = [
    thing("v1", "Namespace", "web"),
    make.node("head"),
    make.node("aged-1", "v1.30.2"),
    make.node("aged-2", "v1.30.2"),
    workload("web/plain", serviceAccountName="plain"),
    workload("web/files", volumes=NFS, nodeSelector={"beta.kubernetes.io/os": "linux", "team": "a"}),
    workload("web/files-1", "ReplicaSet", owned_by("apps/v1", "Deployment", "files"), volumes=NFS),
    thing("v1", "Pod", "web/files-1-a", owned_by("apps/v1", "ReplicaSet", "files-1"), spec=pod_spec(volumes=NFS)),
    thing("v1", "Pod", "web/db-1", owned_by("example.com/v1", "Database", "db"), spec=pod_spec(volumes=NFS)),
    thing("v1", "Pod", "web/db-2", owned_by("example.com/v1", "Database", "db"), spec=pod_spec(volumes=NFS)),
    workload("web/shy-0", "ReplicaSet", owned_by("example.com/v1", "Rollout", "shy"), replicas=0, volumes=NFS),
    workload("web/istiod", image="cache.example.com:5000/docker.io/istio/pilot:1.24.2-distroless"),
    workload("web/guest", image="example.com/kube-apiserver:v1.20.0", container={"args": ["--guests-own=1"]}),
    thing("v1", "Service", "web/door", spec={"ports": [{"port": 80}], "externalIPs": ["192.0.2.1"]}),
    thing("policy/v1", "PodDisruptionBudget", "web/budget", spec={"minAvailable": 1}),
    thing("admissionregistration.k8s.io/v1beta1", "ValidatingAdmissionPolicy", "limits", spec=_POLICY),
    thing("resource.k8s.io/v1beta1", "DeviceClass", "gpu", spec={}),
    thing(
        "rbac.authorization.k8s.io/v1", "Role", "web/shell",
        rules=[{"apiGroups": [""], "resources": ["pods/exec"], "verbs": ["get"]}],
    ),
    make.mirror_pod("kube-scheduler", "--feature-gates=Dial=true", "--bind-address=192.0.2.2"),
    thing("v1", "ConfigMap", "kube-system/kube-proxy", data={"config.conf": _PROXY, "kubeconfig.conf": "{"}),
    thing("v1", "ConfigMap", "kube-system/kubelet-config", data={"kubelet": _KUBELET}),
    make.helm_release("web/chart", "apiVersion: batch/v1beta1\nkind: CronJob\n---\napiVersion: a.dev/v1\nkind: A\n"),
    make.helm_release("web/chart", "apiVersion: extensions/v1beta1\nkind: Ingress\n", "superseded", 0),
    make.helm_config_map("web/mapped", "apiVersion: autoscaling/v2beta2\nkind: HorizontalPodAutoscaler\n"),
    make.PROMETHEUS_RULES,
]  # fmt: skip


@pytest.fixture(scope="session")
def _furnished(tmp_path_factory):
    if MISSING:
        pytest.skip(f"{', '.join(MISSING)} not on PATH")
    with api_server(tmp_path_factory.mktemp("kubernetes")) as server:
        server.kubectl("create", "-f", "-", stdin="\n".join(map(json.dumps, _FURNITURE)))
        server.kubectl("wait", "--for=condition=Established", "crd", "--all")
        # kubectl would write its own on creating the object.
        server.kubectl("patch", "pdb", "budget", "-n", "web", "-p", json.dumps({"metadata": {"annotations": _APPLIED}}))
        rule = make.prometheus_rule("web/alerts", 'sum by (by_label) (rate(slow_seconds_count{job="a_b"}[5m])) > 1')
        server.kubectl("create", "-f", "-", stdin=json.dumps(rule))
        yield server


@pytest.fixture
def kube(_furnished, monkeypatch, _own_environment):
    """Shared by all tests, so what one adds must not matter to another."""
    monkeypatch.setenv("KUBECONFIG", str(_furnished.kubeconfig))
    return _furnished
