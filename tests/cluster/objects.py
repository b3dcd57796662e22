"""Objects for a cluster, as an API server takes them."""

import base64
import gzip
import json


def thing(api_version, kind, name, metadata=None, **fields):
    namespace, _, name = name.rpartition("/")
    metadata = {"name": name} | ({"namespace": namespace} if namespace else {}) | (metadata or {})
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata} | fields


def pod_spec(image="example.com/app:1", container=None, **spec):
    return {"containers": [{"name": "app", "image": image} | (container or {})]} | spec


def workload(name, kind="Deployment", metadata=None, replicas=None, **pod):
    labels = {"app": name.rpartition("/")[2]}
    spec = {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod_spec(**pod)}}
    return thing("apps/v1", kind, name, metadata, spec=spec | ({} if replicas is None else {"replicas": replicas}))


def owned_by(api_version, kind, name):
    return {
        "ownerReferences": [{"apiVersion": api_version, "kind": kind, "name": name, "uid": name, "controller": True}]
    }


def node(name, kubelet="v1.33.4", runtime="containerd://2.1.4", metadata=None):
    facts = {"kubeletVersion": kubelet, "containerRuntimeVersion": runtime, "operatingSystem": "linux"}
    return thing("v1", "Node", name, metadata, status={"nodeInfo": facts | {"osImage": "Debian", "kernelVersion": "6"}})


def mirror_pod(component, *flags, **container):
    metadata = {"annotations": {"kubernetes.io/config.mirror": "1"}} | owned_by("v1", "Node", "head")
    container |= {"command": [component, *flags]}
    spec = pod_spec(f"example.com/{component}:v1.33.4", container, nodeName="head")
    return thing("v1", "Pod", f"kube-system/{component}-head", metadata, spec=spec)


def helm_release(name, manifest, status="deployed", revision=1, **more):
    namespace, _, name = name.partition("/")
    packed = base64.b64encode(gzip.compress(json.dumps({"manifest": manifest} | more).encode()))
    labels = {"labels": {"owner": "helm", "name": name, "status": status}}
    secret, data = f"{namespace}/sh.helm.release.v1.{name}.v{revision}", {"release": base64.b64encode(packed).decode()}
    return thing("v1", "Secret", secret, labels, type="helm.sh/release.v1", data=data)


def helm_config_map(name, manifest):
    secret = helm_release(name, manifest)
    data = {"release": base64.b64decode(secret["data"]["release"]).decode()}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": secret["metadata"], "data": data}


def prometheus_rule(name, *expressions):
    rules = [{"alert": "Odd", "expr": expression} for expression in expressions]
    return thing("monitoring.coreos.com/v1", "PrometheusRule", name, spec={"groups": [{"name": "g", "rules": rules}]})


PROMETHEUS_RULES = thing(
    "apiextensions.k8s.io/v1", "CustomResourceDefinition", "prometheusrules.monitoring.coreos.com",
    spec={
        "group": "monitoring.coreos.com", "scope": "Namespaced",
        "names": {"plural": "prometheusrules", "kind": "PrometheusRule"},
        "versions": [{
            "name": "v1", "storage": True, "served": True,
            "schema": {"openAPIV3Schema": {"x-kubernetes-preserve-unknown-fields": True, "type": "object"}},
        }],
    },
)  # fmt: skip


def budget(name, **spec):
    selector = {"matchLabels": {"app": name.rpartition("/")[2]}}
    return thing("policy/v1", "PodDisruptionBudget", name, spec={"selector": selector} | spec)


def webhook(name, **client):
    hook = {"name": "a.example.com", "clientConfig": client, "sideEffects": "None", "admissionReviewVersions": ["v1"]}
    return thing("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", name, webhooks=[hook])
