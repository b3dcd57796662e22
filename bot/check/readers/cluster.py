"""Reads the inventory that a cluster sent into the usages that the rules judge."""

from collections.abc import Container, Iterator

from msgspec.structs import replace

from bot.check.readers import programs
from bot.check.readers.names import NameReader
from bot.check.readers.tree import Scalar
from bot.check.usage import SEPARATE_ETCD, UNNAMED, ClusterObjects, Inventory, Usage, UsageKind, api_usage
from bot.model.inventory import ClusterInventory, Use

_OLD_ENTRY = "only managed fields show it, which may be years old, and no client was seen to call it"


def read_cluster(cluster: ClusterInventory, wanted: Container[str]) -> Inventory:
    """Of the cluster's metrics, labels and keys, only the `wanted` names are kept."""
    inventory = Inventory(rules=cluster.read.get("prometheusrules.monitoring.coreos.com", 0))
    for usage in (*_apis(cluster), *_settings(cluster), *_add_ons(cluster), *_nodes(cluster)):
        inventory.add(usage)
    for name in cluster.names:
        _name_reader(inventory, name, wanted).value(Scalar(name.name, 0), name.kind, UNNAMED)
    for use in cluster.fields:
        field = Usage("field", use.path, objects_of(use), api_version=use.api_version, object_kind=use.kind)
        inventory.add(replace(field, value=use.value))
        *_, parent, key = ["", *use.path.split(".")]
        component = programs.by_object(use.api_version, use.kind) or programs.OTHER
        _name_reader(inventory, use, wanted).key(Scalar(key, 0), parent, use.kind, component)
    return inventory


def objects_of(use: Use) -> ClusterObjects:
    return ClusterObjects(use.objects, use.count, use.source)


def _name_reader(inventory: Inventory, use: Use, wanted: Container[str]) -> NameReader:
    return NameReader(inventory, lambda _line: objects_of(use), wanted)


def _apis(cluster: ClusterInventory) -> Iterator[Usage]:
    called = {(use.api_version, use.kind) for use in cluster.apis if use.evidence == "called"}
    for use in cluster.apis:
        if use.evidence == "switched":
            yield Usage("enabled api", use.api_version, objects_of(use), api_version=use.api_version)
        else:
            is_old = use.evidence == "managed" and (use.api_version, use.kind) not in called
            usage = api_usage(use.api_version, use.kind, objects_of(use), _OLD_ENTRY if is_old else "")
            yield replace(usage, last_applied=use.evidence == "applied")


def _settings(cluster: ClusterInventory) -> Iterator[Usage]:
    for grant in cluster.grants:
        yield Usage("grant", grant.resource, objects_of(grant), group=grant.group, verbs=frozenset(grant.verbs))
    for choice in cluster.choices:
        yield Usage(choice.topic, choice.name, objects_of(choice))
    for flag in cluster.flags:
        yield Usage("flag", flag.name, objects_of(flag), flag.component, flag.value)
    for gate in cluster.gates:
        value = None if gate.value is None else str(gate.value).lower()
        yield Usage("gate", gate.name, objects_of(gate), gate.component, value)
    for use in cluster.settings:
        kind: UsageKind = "configuration file" if use.is_file else "command line"
        yield Usage(kind, use.component, objects_of(use), use.component, settings=frozenset(use.names))
    configured = {flag.name for flag in cluster.etcd_flags if flag.in_kubeadm_config}
    for etcd_flag in cluster.etcd_flags:
        if etcd_flag.in_kubeadm_config:
            yield Usage("etcd flag", etcd_flag.name, objects_of(etcd_flag))
        elif etcd_flag.name not in configured:
            yield Usage("etcd flag", etcd_flag.name, objects_of(etcd_flag), uncertainty=SEPARATE_ETCD)


def _add_ons(cluster: ClusterInventory) -> Iterator[Usage]:
    # A Pod may lack the label that gives its Deployment's version.
    has_version = {(use.product, name) for use in cluster.add_ons if use.version for name in use.objects}
    for use in cluster.add_ons:
        if use.version or not use.objects or any((use.product, name) not in has_version for name in use.objects):
            yield Usage("version", use.product, objects_of(use), value=use.version)
    for other in cluster.other_add_ons:
        yield Usage("other add-on", "", objects_of(other))


def _nodes(cluster: ClusterInventory) -> Iterator[Usage]:
    provider = (cluster.provider or "").lower()
    for nodes in cluster.nodes:
        if nodes.is_virtual:
            continue
        runtime, _, version = nodes.runtime.partition("://")
        yield Usage("version", "kubelet", objects_of(nodes), value=nodes.kubelet, provider=provider)
        # On Fargate, AWS chooses and replaces the image and the runtime.
        if not (nodes.objects and all(name.startswith("Node fargate-") for name in nodes.objects)):
            yield Usage("runtime", runtime, objects_of(nodes), value=version)
            yield Usage("node image", nodes.os_image, objects_of(nodes), value=nodes.kubelet, provider=provider)
    for budget in cluster.budgets:
        yield Usage("budget", budget.limit, objects_of(budget))
