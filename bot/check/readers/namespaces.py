"""Whether the namespaces of a file's pods enforce Pod Security."""

import re
from dataclasses import dataclass, field

from bot.check.readers.tree import Mapping

_ENFORCE = "pod-security.kubernetes.io/enforce"
_PINNED = re.compile(r"v1\.(\d{1,3})")
_WITH_PODS = frozenset(
    {"Pod", "Deployment", "DaemonSet", "StatefulSet", "ReplicaSet", "ReplicationController", "Job", "CronJob"}
)


@dataclass(slots=True)
class Namespaces:
    enforcing: dict[str, int | None] = field(default_factory=dict)  # With the minor whose rules each is pinned to.
    of_pods: dict[str, set[str]] = field(default_factory=dict)  # By file. "" where an object names none.

    def read(self, root: Mapping, kind: str, file: str, doubt: str) -> None:
        if kind != "Namespace" and kind not in _WITH_PODS:
            return
        metadata = root.get("metadata")
        if not isinstance(metadata, Mapping):
            metadata = Mapping([])
        if kind in _WITH_PODS:
            self.of_pods.setdefault(file, set()).add(metadata.text("namespace"))
        elif isinstance(labels := metadata.get("labels"), Mapping) and (name := metadata.text("name")) and not doubt:
            version = labels.text(f"{_ENFORCE}-version") or "latest"
            pinned = _PINNED.fullmatch(version)
            if labels.text(_ENFORCE) in ("baseline", "restricted") and (pinned or version == "latest"):
                self.enforcing[name] = int(pinned[1]) if pinned else None

    def enforce(self, file: str, minor: int) -> bool:
        """Whether all of the file's do, with that minor's rules, since a field's record does not say whose it is."""
        names = self.of_pods.get(file, {""})
        return all(name in self.enforcing and (self.enforcing[name] or minor) >= minor for name in names)
