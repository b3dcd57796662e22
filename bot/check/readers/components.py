"""Flags and gates that are given as YAML fields, and not on a command line.

kOps' Cluster and InstanceGroup, which spell a component's flags as fields.
"""

import re
from collections.abc import Iterator

from bot.check.readers import programs
from bot.check.readers.command_lines import Commands
from bot.check.readers.tree import Items, Mapping, Node, Scalar, scalars
from bot.check.readers.words import Words, spelled_out
from bot.check.usage import setting_name

_BUILT_IN = re.compile(r"kubernetes\.io/([a-z-]{1,40})")


def read_gates(value: Node, component: str, commands: Commands) -> None:
    for name, setting in _named_values(value):
        commands.gate(name.text, setting.text, name.line, component)
    for text in scalars(value):
        commands.gates(text, component)


def read_arguments(value: Node, component: str, commands: Commands, words: Words) -> None:
    for name, setting in _named_values(value):
        commands.flag(name.text, name.line, setting, component)
        if name.text != "disabled-metrics":
            words.value(setting, "", component)
    for text in scalars(value):
        commands.passed_on(text, component)
        words.value(text, "", component)


def read_volume(volume: Mapping, commands: Commands) -> None:
    """A volume's type is the name of the field that describes it."""
    for key, value in volume.pairs:
        if isinstance(value, Mapping) and key.text.isalnum() and key.text not in ("csi", "capacity"):
            commands.add("volume type", key.text, key.line)


def read_provisioner(storage_class: Mapping, commands: Commands) -> None:
    """One that is built in makes volumes of the type that it is named for."""
    for name in scalars(storage_class.get("provisioner") or storage_class.get("storageProvisioner")):
        if (built_in := _BUILT_IN.fullmatch(name.text)) and built_in[1] != "no-provisioner":
            commands.add("volume type", built_in[1].replace("-", ""), name.line)


def read_relabelling(rule: Mapping, kind: str, words: Words) -> bool:
    """Whether it is a rule that drops or keeps metrics by name. One that drops a metric has no need of it."""
    action, pattern = rule.text("action").lower(), rule.get("regex")
    labels = scalars(rule.get("sourceLabels") or rule.get("source_labels"))
    if action == "drop_metrics" or (action == "drop" and rule.get("if")):  # VictoriaMetrics' forms.
        return True
    if action not in ("drop", "keep") or all(label.text != "__name__" for label in labels):
        return False
    for each in scalars(pattern) if action == "keep" else ():
        words.metrics(spelled_out(each.text.strip()), each, kind)
    return True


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


KOPS_GROUPS = ("kops.k8s.io/", "kops/")

_CONTROL_PLANE_KUBELETS = ("masterKubelet", "controlPlaneKubelet")
_SPELT_OTHERWISE = {
    "appendAdmissionPlugins": "enable-admission-plugins",
    "kubeconfigPath": "kubeconfig",
    "logFormat": "logging-format",
    "logLevel": "v",
    "networkPluginName": "network-plugin",
}
_OF_THE_POD = ("image", "enabled", "env", "cpuRequest", "cpuLimit", "memoryRequest", "memoryLimit")
_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


def read_kops(resource: Mapping, commands: Commands) -> None:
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
