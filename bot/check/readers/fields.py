"""The path of every field of an object, and the few values that may be kept. Any other could be a secret."""

import re
from dataclasses import dataclass, field

from bot.check.readers.templates import PLACEHOLDER
from bot.check.readers.tree import Items, Mapping, Node, Scalar, mapping_at, mappings, scalars
from bot.check.usage import GUARDED, UNNAMED, WORKLOADS, FileLine, Inventory, Usage

# Flags and fields whose values come from a short, public list.
FLAGS = {
    *("--cloud-provider", "--proxy-mode", "--cgroup-driver", "--authorization-mode", "--container-runtime"),
    *("--network-plugin", "--hairpin-mode", "--logging-format", "--storage-backend", "--cidr-allocator-type"),
    *("--cpu-manager-policy", "--memory-manager-policy", "--topology-manager-policy", "--endpoint-reconciler-type"),
    *("--leader-elect-resource-lock", "--audit-log-version", "--audit-webhook-version", "--detect-local-mode"),
}
FIELDS = {  # By the last key of their path.
    *("mode", "type", "format", "cgroupDriver", "hairpinMode", "swapBehavior", "detectLocalMode", "resourceLock"),
    *("cpuManagerPolicy", "memoryManagerPolicy", "topologyManagerPolicy", "trafficDistribution", "procMount"),
    *("persistentVolumeReclaimPolicy", "reclaimPolicy", "provisioner", "seLinuxChangePolicy", "allocationMode"),
}
# Maps whose keys users choose.
FREE_FORM = {
    *("labels", "annotations", "data", "stringData", "binaryData", "matchLabels", "selector", "nodeSelector"),
    *("limits", "requests", "capacity", "hard", "overhead", "podFixed", "max", "min", "default", "defaultRequest"),
    *("maxLimitRequestRatio", "parameters", "options", "volumeAttributes", "attributes", "extra", "openAPIV3Schema"),
    *("featureGates", "extraArgs", "kubeletExtraArgs", "staticPodURLHeader", "systemReserved", "kubeReserved"),
    *("evictionHard", "evictionSoft", "evictionSoftGracePeriod", "evictionMinimumReclaim", "qosReserved"),
    *("cpuManagerPolicyOptions", "topologyManagerPolicyOptions", "managedFields", "deprecatedTopology"),
}
# The keys that name no volume type, among those of a volume or of a PersistentVolume's spec that hold a mapping.
NO_VOLUME_TYPE = ("csi", "capacity", "nodeAffinity", "claimRef")
_PLAIN_VALUE = re.compile(r"[A-Za-z0-9.,/-]{0,100}")
_NAME = re.compile(r"[A-Za-z][\w-]{0,62}", re.ASCII)
_NOT_CONFIGURATION = ("apiVersion", "kind", "status", "sops")  # sops takes its block away when it decrypts.
_UNSET = ("", "null", "~")
_TRUE = ("true", "yes", "on")  # kubectl reads YAML 1.1.
_LONGEST = 400  # Characters. Upstream's longest paths have half as many.
# What Pod Security's baseline lets a container add.
_BASELINE_CAPABILITIES = {
    *("AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD", "NET_BIND_SERVICE", "SETFCAP"),
    *("SETGID", "SETPCAP", "SETUID", "SYS_CHROOT", PLACEHOLDER),
}

_Variant = tuple[str | None, str, bool]  # A field's value and uncertainty, and whether its Pod is privileged.


def pod_of(workload: Mapping, kind: str) -> Mapping:
    """A Pod itself, or the template of a workload's Pods."""
    if kind == "CronJob":
        return mapping_at(workload, "spec", "jobTemplate", "spec", "template")
    return workload if kind == "Pod" else mapping_at(workload, "spec", "template")


def _is_privileged(spec: Mapping) -> bool:
    """Whether Pod Security's baseline has always refused the Pod, for one of the common reasons."""
    if any(spec.text(key).lower() in _TRUE for key in ("hostNetwork", "hostPID", "hostIPC")):
        return True
    if _is_unconfined(mapping_at(spec, "securityContext")):
        return True
    for container in mappings(spec.get("containers")) + mappings(spec.get("initContainers")):
        context = mapping_at(container, "securityContext")
        added = {each.text for each in scalars(mapping_at(context, "capabilities").get("add")) if each.text}
        has_host_port = any(port.text("hostPort").lstrip("0").isdigit() for port in mappings(container.get("ports")))
        if _is_unconfined(context) or has_host_port or added - _BASELINE_CAPABILITIES:
            return True
    return any(mappings(volume.get("hostPath")) for volume in mappings(spec.get("volumes")))


def _is_unconfined(context: Mapping) -> bool:
    profiles = (mapping_at(context, key).text("type") for key in ("seccompProfile", "appArmorProfile"))
    return context.text("privileged").lower() in _TRUE or "Unconfined" in profiles


def kept_value(text: str, enumerated: bool) -> str | None:
    """A boolean, or a member of an enumeration. None for any other value, a template's or a variable's included."""
    if len(text) <= len("false") and text.lower() in ("true", "false"):
        return text.lower()
    return text if enumerated and _PLAIN_VALUE.fullmatch(text) else None


@dataclass(slots=True)
class _Path:
    """One path, in a tree of those seen so far, so that no path is put together twice."""

    text: str
    enumerated: bool = False
    free_form: bool = False
    below: dict[str, "_Path | None"] = field(default_factory=dict)  # None for a key that is no field.
    repeats: dict[_Variant, list[int]] = field(default_factory=dict)  # The lines of each.

    def add(self, name: str) -> "_Path | None":
        is_field = _NAME.fullmatch(name) and PLACEHOLDER not in name and len(self.text) < _LONGEST
        text = f"{self.text}.{name}" if self.text else name
        self.below[name] = _Path(text, name in FIELDS, name in FREE_FORM) if is_field else None
        return self.below[name]


class FieldReader:
    """Records the fields of one file's objects. Those of one kind share their usages, since paths repeat."""

    def __init__(self, inventory: Inventory, file: str, uncertainty: str = "") -> None:
        self._uncertainty = uncertainty
        self._inventory = inventory
        self._file = file
        self._roots: dict[tuple[str, str], _Path] = {}

    def read(self, root: Mapping, api_version: str, kind: str, uncertainty: str, guarded: frozenset[int]) -> None:
        if (api_version, kind) not in self._roots:
            self._roots[api_version, kind] = _Path("", below=dict.fromkeys(_NOT_CONFIGURATION))
        uncertainty = uncertainty or self._uncertainty
        privileged = kind in WORKLOADS and _is_privileged(mapping_at(pod_of(root, kind), "spec"))
        pending: list[tuple[Node, _Path]] = [(root, self._roots[api_version, kind])]
        for node, parent in pending:  # The list grows as the walk goes deeper.
            if type(node) is Items:
                pending += [(item, parent) for item in node.items]
            if type(node) is not Mapping:
                continue
            for key, child in node.pairs:
                path = parent.below[key.text] if key.text in parent.below else parent.add(key.text)
                if path is None:
                    continue
                value = None
                if type(child) is Scalar:
                    if child.text in _UNSET:
                        continue
                    value = kept_value(child.text, path.enumerated)
                elif not path.free_form:
                    pending.append((child, path))
                variant = value, GUARDED if key.line in guarded else uncertainty, privileged
                if variant in path.repeats:
                    path.repeats[variant].append(key.line)
                    continue
                location = FileLine(self._file, key.line, path.repeats.setdefault(variant, []))
                self._inventory.add(
                    Usage(
                        "field",
                        path.text,
                        location,
                        UNNAMED,
                        value,
                        variant[1],
                        api_version,
                        kind,
                        privileged=privileged,
                    )
                )
