"""What one object of a cluster uses: API versions, fields, components' settings, add-ons and metrics."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec

from bot.check.readers.add_ons import add_ons_of_workload
from bot.check.readers.command_lines import etcd_flag_name
from bot.check.readers.kinds import IN_TREE_PROVISIONER
from bot.check.readers.promql import metric_names
from bot.check.usage import LAST_APPLIED
from bot.cluster.api import NotRead
from bot.cluster.fields import label_uses, uses_in_tree
from bot.cluster.files import container_uses, is_privileged, role_uses
from bot.cluster.resources import ScannedKind
from bot.cluster.survey import WEBHOOKS
from bot.cluster.tally import tidy
from bot.model.inventory import ApiUse, ChoiceUse, EtcdFlagUse, FieldUse, NameUse, NodeGroup, Use

_Object = dict[str, Any]

_MIRROR_POD = "kubernetes.io/config.mirror"
_APPARMOR = "container.apparmor.security.beta.kubernetes.io/"
_BUILT_IN_API_VERSION = re.compile(
    r"(?:(?:(?:[a-z]{1,30}\.){1,3}k8s\.io|apps|autoscaling|batch|extensions|policy)/)?v\d(?:(?:alpha|beta)\d)?",
    re.ASCII,
)
_CONTROL_PLANE_MANAGER = re.compile(
    r"kube-(?:apiserver|controller-manager|scheduler)|kubelet|cloud-controller-manager|k3s|kubelite"
    r"|api-priority-and-fairness-config-.*|clusterrole-aggregation-controller"
)
_METRIC = re.compile(r"[a-zA-Z]\w{0,200}", re.ASCII)  # A name with colons is a recording rule's.
_NODE_FACTS = ("kubeletVersion", "containerRuntimeVersion", "operatingSystem", "osImage", "kernelVersion")


class _Applied(msgspec.Struct, rename="camel"):
    api_version: str


class _Rule(msgspec.Struct):
    expr: str | int = ""


class _RuleGroup(msgspec.Struct):
    rules: list[_Rule] | None = None


def uses_of(scanned: ScannedKind, item: _Object) -> Iterator[Use]:
    """If a part cannot be understood, it yields all that it can find and then raises NotRead."""
    kind, metadata = scanned.kind, item["metadata"]
    if kind == "Node":
        yield from _node_uses(item)
    elif kind == "PrometheusRule":
        yield from _metric_uses(item)
    else:
        yield from _api_versions_written(kind, metadata)
        if kind in ("Role", "ClusterRole"):
            # The server keeps its own roles current, and fills an aggregated one from others.
            if "kubernetes.io/bootstrapping" not in metadata.get("labels", ()) and "aggregationRule" not in item:
                yield from role_uses(item, kind)
        elif kind == "StorageClass":
            if IN_TREE_PROVISIONER.fullmatch(item.get("provisioner", "")):
                yield ChoiceUse(item["provisioner"], "volume type")
        elif scanned.whole and kind not in WEBHOOKS:
            yield from _spec_uses(scanned, item)


def _node_uses(node: _Object) -> Iterator[NodeGroup]:
    """A virtual node runs no kubelet and no container runtime, so it has no versions to judge."""
    labels, taints = node["metadata"].get("labels", {}), node.get("spec", {}).get("taints") or ()
    has_taint = any(taint.get("key") == "virtual-kubelet.io/provider" for taint in taints)
    if has_taint or labels.get("type") == "virtual-kubelet":
        return
    facts = node.get("status", {}).get("nodeInfo", {})
    yield NodeGroup(*(tidy(facts.get(key, "")) for key in _NODE_FACTS))


def _api_versions_written(kind: str, metadata: _Object) -> Iterator[ApiUse]:
    for entry in metadata.get("managedFields") or ():
        version = entry.get("apiVersion", "")
        if _BUILT_IN_API_VERSION.fullmatch(version) and not _CONTROL_PLANE_MANAGER.fullmatch(entry.get("manager", "")):
            yield ApiUse(version, kind, "managed")
    if applied := (metadata.get("annotations") or {}).get(LAST_APPLIED):
        with suppress(msgspec.DecodeError, RecursionError):
            version = msgspec.json.decode(applied, type=_Applied).api_version
            if _BUILT_IN_API_VERSION.fullmatch(version):
                yield ApiUse(version, kind, "applied")


def _spec_uses(scanned: ScannedKind, item: _Object) -> Iterator[Use]:
    kind, metadata, spec = scanned.kind, item["metadata"], item.get("spec") or {}
    keys = [*metadata.get("labels", ()), *metadata.get("annotations", ())]
    if kind == "Pod":
        uses = list(_pod_uses({"spec": spec}, metadata))
        # Up to 1.33 the server copies this field into the deprecated annotation, which nobody wrote then.
        if any(isinstance(use, FieldUse) and use.path.endswith(".appArmorProfile") for use in uses):
            keys = [key for key in keys if not key.startswith(_APPARMOR)]
        yield from uses
    else:
        # A CronJob's Pod template is inside its Job template.
        template = spec.get("jobTemplate", {}).get("spec", spec).pop("template", None)
        yield from uses_in_tree(scanned.api_version, kind, {"spec": spec})
        if template:
            yield from _pod_uses(template, metadata)
    yield from label_uses(keys, kind)


def _pod_uses(pod: _Object, metadata: _Object) -> Iterator[Use]:
    """`pod` is a Pod or a template of one, and `metadata` is that of the object which holds it."""
    is_mirror = _MIRROR_POD in metadata.get("annotations", ())
    # Elsewhere, a component is another cluster's, or one that an upgrade of this cluster leaves as it is.
    is_system = is_mirror or metadata.get("namespace") == "kube-system"
    labels = pod.get("metadata", {}).get("labels", {}) | metadata.get("labels", {})
    containers = pod.get("spec", {}).get("containers") or ()
    images = [container.get("image", "") for container in containers]
    for add_on, _ in add_ons_of_workload(metadata["name"], labels, images):
        if is_system or add_on.product != "kube-proxy":
            yield add_on
    settings: list[Use] = []
    for container in containers if is_system else ():
        settings += container_uses(container) or _etcd_flags(container)
    yield from settings
    if not (is_mirror and settings):  # The installer writes a component's Pod anew for each version.
        uses = uses_in_tree("v1", "Pod", pod)
        # Pod Security's rule against a probe's `host` is nothing to a Pod that it refuses anyway.
        hosts = {use for use in uses if isinstance(use, FieldUse) and use.path.endswith(".host")}
        yield from uses - hosts if hosts and is_privileged(pod["spec"]) else uses


def _etcd_flags(container: _Object) -> list[EtcdFlagUse]:
    command: list[str] = container.get("command") or [container.get("image", "")]
    if command[0].rpartition("/")[2].partition(":")[0] != "etcd":
        return []
    names = (etcd_flag_name(word) for word in command + container.get("args", []) if word.startswith("-"))
    return [EtcdFlagUse(name, in_kubeadm_config=False) for name in names if name]


def _metric_uses(item: _Object) -> Iterator[NameUse]:
    """Only a parser can tell a metric's name from a label's value, so what it refuses gives no name."""
    try:
        groups = msgspec.convert(item.get("spec", {}).get("groups") or [], list[_RuleGroup])
    except (msgspec.ValidationError, AttributeError):
        raise NotRead("not valid rules") from None
    is_understood = True
    for group in groups:
        for rule in group.rules or ():
            names = metric_names(str(rule.expr))
            if names is None:
                is_understood = False
            else:
                yield from (NameUse(name, "PrometheusRule") for name in names if _METRIC.fullmatch(name))
    if not is_understood:
        raise NotRead("an expression is not valid PromQL")
