"""The path of every field of an object, and the few values that may be kept. Any other could be a secret."""

import re
from dataclasses import dataclass, field

from bot.check.readers.outline import PLACEHOLDER
from bot.check.readers.tree import Items, Mapping, Node, Scalar
from bot.check.usage import GUARDED, UNNAMED, FileLine, Inventory, Usage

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
_NOT_CONFIGURATION = ("apiVersion", "kind", "status")
_UNSET = ("", "null", "~")
_LONGEST = 400  # Characters. Upstream's longest paths have half as many.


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
    repeats: dict[tuple[str | None, str], list[int]] = field(default_factory=dict)  # Lines, by value and uncertainty.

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
                variant = value, GUARDED if key.line in guarded else uncertainty
                if variant in path.repeats:
                    path.repeats[variant].append(key.line)
                    continue
                location = FileLine(self._file, key.line, path.repeats.setdefault(variant, []))
                self._inventory.add(Usage("field", path.text, location, UNNAMED, *variant, api_version, kind))
