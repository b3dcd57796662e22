"""The field paths, labels and volume types in an object. Of its values, only booleans and enumerations come out."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from bot.check.readers.fields import FIELDS, FREE_FORM, NO_VOLUME_TYPE, kept_value
from bot.model.inventory import MAX_TEXT, ChoiceUse, FieldUse, NameUse, Use

_FIELD = re.compile(r"[a-zA-Z][a-zA-Z0-9]{0,62}")
_UPSTREAMS_LABEL = re.compile(r"(?:[a-z0-9-]{1,63}\.){0,6}(?:kubernetes|k8s)\.io/[\w.-]{1,63}", re.ASCII)
# Fields that the server always fills in. `serviceAccount` is its copy of `serviceAccountName`.
_ASSIGNED = {"serviceAccount", "clusterIP", "clusterIPs", "ipFamilies", "imagePullPolicy", "claimRef", "status"}
# What the server fills in when a field is not set.
_DEFAULTS = {
    "dnsPolicy": "ClusterFirst",
    "enableServiceLinks": True,
    "internalTrafficPolicy": "Cluster",
    "ipFamilyPolicy": "SingleStack",
    "preemptionPolicy": "PreemptLowerPriority",
    "progressDeadlineSeconds": 600,
    "protocol": "TCP",
    "resources": {},
    "restartPolicy": "Always",
    "revisionHistoryLimit": 10,
    "schedulerName": "default-scheduler",
    "securityContext": {},
    "sessionAffinity": "None",
    "terminationGracePeriodSeconds": 30,
    "terminationMessagePath": "/dev/termination-log",
    "terminationMessagePolicy": "File",
}
# Where a key names a volume type, by kind and path.
_VOLUMES = {("Pod", "spec.volumes"), ("PersistentVolume", "spec")}


def uses_in_tree(api_version: str, kind: str, tree: dict[str, Any]) -> set[Use]:
    """Every field that somebody set. The items of a list add nothing to a path: `spec.volumes.nfs`."""
    found: set[Use] = set()
    pending: list[tuple[str, Any]] = [("", tree)]
    while pending:
        parent, node = pending.pop()
        if isinstance(node, list):
            pending += ((parent, item) for item in node if isinstance(item, dict))
            continue
        for key, value in node.items():
            if value is None or key in _ASSIGNED or _DEFAULTS.get(key) == value or not _FIELD.fullmatch(key):
                continue
            path = f"{parent}.{key}" if parent else key
            if len(path) > MAX_TEXT:
                continue
            found.add(FieldUse(api_version, kind, path, _safe_value(key, value)))
            if isinstance(value, str):
                if key in ("key", "topologyKey"):  # Of a selector, a toleration or a spread.
                    found.update(label_uses([value], kind))
            elif isinstance(value, dict) and key in FREE_FORM:
                found.update(label_uses(value, kind))
            elif isinstance(value, dict | list):
                pending.append((path, value))
                if (kind, parent) in _VOLUMES and isinstance(value, dict) and key not in NO_VOLUME_TYPE:
                    found.add(ChoiceUse(key, "volume type"))
    return found


def label_uses(keys: Iterable[str], kind: str) -> Iterator[NameUse]:
    """Only those in upstream's domains, since no release changes the meaning of another."""
    for key in keys:
        if _UPSTREAMS_LABEL.fullmatch(key) and len(key) <= MAX_TEXT:
            # AppArmor's and seccomp's end in a container's name.
            yield NameUse(key.partition("/")[0] + "/" if key.startswith("container.") else key, kind)


def _safe_value(key: str, value: object) -> str | None:
    """The value if it is a boolean or of an enumeration. Any other could be a secret."""
    if isinstance(value, bool):
        return str(value).lower()
    return kept_value(value, True) if key in FIELDS and isinstance(value, str) else None
