"""What one object of a cluster uses.

Recognising add-ons by their images, whichever registry serves them.
"""

import re
from collections.abc import Container, Iterator
from contextlib import suppress
from typing import Any

import msgspec

from bot.check.readers.words import metric_names
from bot.cluster.api import NotRead
from bot.cluster.files import container_uses, role_uses
from bot.cluster.paths import labels, uses_in_tree
from bot.cluster.resources import Resource
from bot.cluster.tally import tidy
from bot.model.inventory import AddOn, ApiUse, NameUse, NodeGroup, Use
from bot.model.projects import project_of_image
from bot.model.version import parse_project_version


def add_on_of(image: str, workload: str, labelled: str) -> AddOn | None:
    """`labelled` is the workload's version label, which stands in where the image has only a digest."""
    folder, _, last = image.partition("@")[0].rpartition("/")
    name, _, tag = last.partition(":")
    project = project_of_image(f"{folder}/{name}", workload)
    if project is None:
        return None
    version = parse_project_version(tag.lower()) or parse_project_version(labelled)
    return AddOn(project.id, str(version or ""))


_Object = dict[str, Any]

_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_MIRROR = "kubernetes.io/config.mirror"
_BUILT_IN = re.compile(
    r"(?:(?:(?:[a-z]{1,30}\.){1,3}k8s\.io|apps|autoscaling|batch|extensions|policy)/)?v\d(?:(?:alpha|beta)\d)?",
    re.ASCII,
)
_CONTROL_PLANE = re.compile(
    r"kube-(?:apiserver|controller-manager|scheduler)|kubelet|cloud-controller-manager|k3s|kubelite"
    r"|api-priority-and-fairness-config-.*|clusterrole-aggregation-controller"
)
_METRIC = re.compile(r"[a-zA-Z]\w{0,200}", re.ASCII)  # A name with colons is a recording rule's.
_NODE_FACTS = ("kubeletVersion", "containerRuntimeVersion", "operatingSystem", "osImage", "kernelVersion")
_RUNNING = ("Deployment", "StatefulSet", "DaemonSet", "CronJob", "Job", "ReplicaSet", "ReplicationController", "Pod")


class _Applied(msgspec.Struct, rename="camel"):
    api_version: str


class _Rule(msgspec.Struct):
    expr: str | int = ""


class _RuleGroup(msgspec.Struct):
    rules: list[_Rule] | None = None


def name_of(kind: str, metadata: _Object, name: str = "") -> str:
    namespace, name = metadata.get("namespace"), name or metadata.get("name", "")
    return f"{kind} {namespace}/{name}" if namespace else f"{kind} {name}"


def reported_as(kind: str, item: _Object, read: Container[str]) -> str | None:
    """The name that its uses go under. None if it has ended, or if an owner of a kind that was `read` stands in."""
    metadata = item["metadata"]
    owners = [owner for owner in metadata.get("ownerReferences") or () if owner.get("controller")]
    if kind not in _RUNNING or not owners or owners[0]["kind"] == "Node":
        return None if kind == "Pod" and _is_over(item) else name_of(kind, metadata)
    owner = owners[0]
    is_old_revision = kind == "ReplicaSet" and item.get("spec", {}).get("replicas") == 0
    if f"{owner['apiVersion']} {owner['kind']}" in read or is_old_revision or _is_over(item):
        return None
    # An operator's Deployment is what people know by name. A Pod, or one revision's ReplicaSet, is not.
    return name_of(owner["kind"], metadata, owner["name"]) if kind in ("Pod", "ReplicaSet") else name_of(kind, metadata)


def uses_of(resource: Resource, item: _Object) -> Iterator[Use]:
    """Raises NotRead, after all that it could find, if a part cannot be understood."""
    kind, metadata = resource.kind, item["metadata"]
    if kind == "Node":
        facts = item.get("status", {}).get("nodeInfo", {})
        yield NodeGroup(*(tidy(facts.get(key, "")) for key in _NODE_FACTS))
    elif kind == "PrometheusRule":
        yield from _metrics(item)
    else:
        yield from _writers(kind, metadata)
    if kind in ("Role", "ClusterRole"):
        # The server keeps its own roles current, and fills an aggregated one from others.
        if "kubernetes.io/bootstrapping" not in metadata.get("labels", ()) and "aggregationRule" not in item:
            yield from role_uses(item, kind)
    elif resource.whole and kind not in ("Node", "PrometheusRule"):
        yield from _fields(resource, item)


def _is_over(item: _Object) -> bool:
    status = item.get("status") or {}
    return status.get("phase") in ("Succeeded", "Failed") or "completionTime" in status


def _writers(kind: str, metadata: _Object) -> Iterator[ApiUse]:
    for entry in metadata.get("managedFields") or ():
        version = entry.get("apiVersion", "")
        if _BUILT_IN.fullmatch(version) and not _CONTROL_PLANE.fullmatch(entry.get("manager", "")):
            yield ApiUse(version, kind, "managed")
    if applied := (metadata.get("annotations") or {}).get(_LAST_APPLIED):
        with suppress(msgspec.DecodeError, RecursionError):
            if _BUILT_IN.fullmatch(version := msgspec.json.decode(applied, type=_Applied).api_version):
                yield ApiUse(version, kind, "applied")


def _fields(resource: Resource, item: _Object) -> Iterator[Use]:
    kind, metadata, spec = resource.kind, item["metadata"], item.get("spec") or {}
    pod = {"spec": spec} if kind == "Pod" else None
    yield from labels([*metadata.get("labels", ()), *metadata.get("annotations", ())], kind)
    if kind != "Pod":
        holder = spec.get("jobTemplate", {}).get("spec", spec)
        pod = holder.pop("template", None)
        yield from uses_in_tree(resource.api_version, kind, {"spec": spec})
    if not pod:
        return
    is_mirror = _MIRROR in metadata.get("annotations", ())
    # Elsewhere, a component is another cluster's, or one that an upgrade of this cluster leaves as it is.
    is_system = is_mirror or metadata.get("namespace") == "kube-system"
    containers = pod.get("spec", {}).get("containers") or ()
    settings = [use for container in containers if is_system for use in container_uses(container)]
    yield from settings
    if not (is_mirror and settings):  # The installer writes a component's Pod anew for each version.
        yield from uses_in_tree("v1", "Pod", pod)
    labelled = metadata.get("labels", {}).get("app.kubernetes.io/version", "")
    for container in containers:
        add_on = add_on_of(container.get("image", ""), metadata["name"], labelled)
        if add_on and (is_system or add_on.product != "kube-proxy"):
            yield add_on


def _metrics(item: _Object) -> Iterator[NameUse]:
    """Only a parser can tell a metric's name from a label's value, so what it refuses gives no name."""
    try:
        groups = msgspec.convert(item.get("spec", {}).get("groups") or [], list[_RuleGroup])
    except (msgspec.ValidationError, AttributeError):
        raise NotRead("not valid rules") from None
    queries = [metric_names(str(rule.expr)) for group in groups for rule in group.rules or ()]
    yield from (NameUse(name, "PrometheusRule") for names in queries for name in names or () if _METRIC.fullmatch(name))
    if None in queries:
        raise NotRead("an expression is not valid PromQL")
