"""No value leaves the cluster: whatever stands where a secret may, the inventory is the same."""

import json
from shlex import quote

import msgspec
import yaml
from hypothesis import example, given
from hypothesis import strategies as st

from bot.cluster.files import config_uses, release_uses
from bot.cluster.objects import uses_of
from bot.cluster.resources import SCANNED_KINDS
from bot.cluster.tally import Tally
from tests.cluster import objects as make
from tests.cluster.objects import thing, workload

# Secrets that look like what a scan is after, as well as ones that look like nothing.
_SHAPES = (
    *(
        "{}",
        "--{}",
        "--{}=1",
        "a --{}=1",
        "K{}=true",
        "https://u:{}@example.com/?a={}",
        "{}_total",
        "{}.k8s.io/v1beta1",
    ),
    *("kubernetes.io/{}", "kubelet --{}=1", "a\nkube-proxy --{}=1\n", "x' --{}='", '{{"apiVersion": "{}/v1"}}'),
    "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\nfeatureGates: {{K{}: true}}\n",
)
secrets = st.text(min_size=1).map("s{}".format) | st.builds(
    lambda shape, word: shape.format(word, word),
    st.sampled_from(_SHAPES),
    st.from_regex(r"[a-z]{9,20}", fullmatch=True),
)


def cluster_with(secret):
    marks = {"labels": {"team": secret}, "annotations": {"kubernetes.io/change-cause": secret}}
    marks["annotations"]["kubectl.kubernetes.io/last-applied-configuration"] = json.dumps(
        {"apiVersion": "v1", "data": secret}
    )
    environment = [{"name": name, "value": secret} for name in ("PASSWORD", "KUBE_PROXY_PASSWORD")]
    probe = {"httpGet": {"path": secret, "httpHeaders": [{"name": "Authorization", "value": secret}]}}
    container = {
        "env": environment,
        "command": ["sh", "-c", f"login {quote(secret)}"],
        "args": [secret],
        "livenessProbe": probe,
    }
    volumes = [
        {"name": "a", "gitRepo": {"repository": secret}},
        {"name": "b", "csi": {"volumeAttributes": {"key": secret}}},
        {"name": "c", "flexVolume": {"options": {"type": secret}}},
    ]
    yield workload("web/app", metadata=marks, container=container, volumes=volumes, nodeSelector={"a": secret})
    yield workload("kube-system/agent", metadata=marks, container=container)
    yield make.mirror_pod("kube-apiserver", f"--oidc-client-id={secret}", f"--etcd-servers={secret}", env=environment)
    yield make.mirror_pod("etcd", f"--initial-cluster-token={secret}", env=environment)
    script = ["sh", "-c", f"exec kube-proxy --master={quote(secret)} --v=2"]
    yield workload("kube-system/proxy", "DaemonSet", image="kube-proxy:v1.33.0", container={"command": script})
    yield thing("v1", "Service", "web/s", marks, spec={"externalName": secret, "selector": {"app": secret}})
    yield thing("networking.k8s.io/v1", "Ingress", "web/i", marks, spec={"rules": [{"host": secret}]})
    yield thing("v1", "Node", "n", marks, spec={"providerID": secret})
    rule = {"apiGroups": [""], "resources": ["secrets"], "resourceNames": [secret], "verbs": ["get"]}
    yield thing("rbac.authorization.k8s.io/v1", "Role", "web/r", marks, rules=[rule])
    yield make.prometheus_rule("web/p", f"up{{token={json.dumps(secret, ensure_ascii=False)}}} # {secret!r}")


def inventory_with(secret):
    tally, resources = Tally(), {resource.kind: resource for resource in SCANNED_KINDS}
    for item in cluster_with(secret):
        tally.add("source", item["kind"], uses_of(resources[item["kind"]], item))
    headers = {"staticPodURL": secret, "staticPodURLHeader": {"Authorization": [secret]}}
    arguments = {
        "extraArgs": [{"name": "oidc-client-id", "value": secret}],
        "extraEnvs": [{"name": "A", "value": secret}],
    }
    for config in (
        {"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration"} | headers,
        {"apiVersion": "kubeadm.k8s.io/v1beta4", "kind": "ClusterConfiguration", "apiServer": arguments},
    ):
        tally.add("source", "ConfigMap", config_uses(yaml.safe_dump(config)))
    manifest = yaml.safe_dump(thing("v1", "Secret", "web/s", stringData={"password": secret}))
    stored = make.helm_release("web/h", manifest, config={"password": secret})["data"]["release"]
    tally.add("source", "Helm release", release_uses(stored, in_secret=True))
    return msgspec.json.encode(tally.lists())


PLAIN = inventory_with("x")


def test_the_cluster_is_not_empty():
    for name in b"gitRepo", b"--oidc-client-id", b"--master", b"staticPodURL", b'"helm"', b'"up"', b"change-cause":
        assert name in PLAIN


@given(secrets)
def test_the_inventory_does_not_depend_on_any_value(secret):
    assert json.loads(inventory_with(secret)) == json.loads(PLAIN)


for _shape in _SHAPES:
    example(_shape.format("hunterhunter", "hunterhunter"))(test_the_inventory_does_not_depend_on_any_value)
