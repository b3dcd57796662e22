"""Flags and gates that are given as YAML fields, as kubeadm and kOps take them, and not on a command line."""

import re
from collections.abc import Iterator

from bot.check.readers import programs
from bot.check.readers.command_lines import CommandReader
from bot.check.readers.names import NameReader
from bot.check.readers.tree import Items, Mapping, Node, Scalar, mapping_at, scalars
from bot.check.usage import SEPARATE_ETCD, setting_name

KOPS_GROUPS = ("kops.k8s.io/", "kops/")

_CONTROL_PLANE_KUBELETS = ("masterKubelet", "controlPlaneKubelet")
# As a rule, kOps spells `--cpu-cfs-quota` as `cpuCFSQuota`. These are the exceptions.
_SPELT_OTHERWISE = {
    "appendAdmissionPlugins": "enable-admission-plugins",
    "kubeconfigPath": "kubeconfig",
    "logFormat": "logging-format",
    "logLevel": "v",
    "networkPluginName": "network-plugin",
}
# These describe the Pod that runs the component, and are no flags.
_OF_THE_POD = ("image", "enabled", "env", "cpuRequest", "cpuLimit", "memoryRequest", "memoryLimit")
_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


def read_gates(value: Node, component: str, commands: CommandReader) -> None:
    for name, setting in _named_values(value):
        commands.gate(name.text, setting.text, name.line, component)
    for text in scalars(value):
        commands.gates(text, component)


def read_arguments(value: Node, component: str, commands: CommandReader, names: NameReader) -> None:
    for name, setting in _named_values(value):
        commands.flag(name.text, name.line, setting, component)
        if name.text != "disabled-metrics":  # Turning a metric off is no use of it.
            names.value(setting, "", component)
    for text in scalars(value):
        commands.passed_on(text, component)
        names.value(text, "", component)


def read_etcd(etcd: Mapping, commands: CommandReader) -> None:
    """kubeadm upgrades a `local` etcd with Kubernetes, unless its tag is set. Talos and k0s have their own versions."""
    local = mapping_at(etcd, "local")
    uncertainty = SEPARATE_ETCD if local.get("imageTag") or not local.pairs else ""
    for name, _ in _named_values(local.get("extraArgs") or etcd.get("extraArgs") or Items([])):
        commands.etcd_flag(name.text, name.line, uncertainty)


def _named_values(node: Node) -> Iterator[tuple[Scalar, Scalar]]:
    """The entries of `a: 1`, or of `- {name: a, value: 1}` as kubeadm's v1beta4 has it."""
    if isinstance(node, Mapping):
        for key, value in node.pairs:
            for setting in scalars(value):
                yield key, setting
    elif isinstance(node, Items):
        for item in node.items:
            if isinstance(item, Mapping) and isinstance(name := item.get("name"), Scalar):
                yield name, next(iter(scalars(item.get("value"))), Scalar("", name.line))


def field_names(mapping: Mapping) -> frozenset[str]:
    """Every key at any depth, as `setting_name` spells it."""
    names: set[str] = set()
    pending: list[Node] = [mapping]
    while pending:
        node = pending.pop()
        if isinstance(node, Mapping):
            names.update(setting_name(key.text) for key, _ in node.pairs)
            pending += (value for _, value in node.pairs)
        elif isinstance(node, Items):
            pending += node.items
    return frozenset(names)


def read_kops(resource: Mapping, commands: CommandReader) -> None:
    """A Cluster or an InstanceGroup has a section for each component, with a field for each flag."""
    spec = resource.get("spec")
    for section, settings in spec.pairs if isinstance(spec, Mapping) else ():
        component = "kubelet" if section.text in _CONTROL_PLANE_KUBELETS else programs.by_setting(section.text)
        if component is None or not isinstance(settings, Mapping):
            continue
        for key, value in settings.pairs:
            if key.text == "featureGates":
                if section.text in _CONTROL_PLANE_KUBELETS:  # The others' are read as in any file.
                    read_gates(value, component, commands)
            elif key.text not in _OF_THE_POD and key.text.isalnum():
                name = _SPELT_OTHERWISE.get(key.text) or _WORD_START.sub("-", key.text).lower()
                commands.flag(name, key.line, Scalar(_as_argument(value), key.line), component, field=key.text)


def _as_argument(value: Node) -> str:
    if isinstance(value, Mapping):
        return ",".join(f"{key.text}={setting.text}" for key, setting in value.pairs if isinstance(setting, Scalar))
    return ",".join(item.text for item in scalars(value))
