"""The name under which an object is reported. People know a Pod by its workload's name, and not by its own."""

from collections.abc import Container
from typing import Any

from bot.check.usage import WORKLOADS


def name_of(kind: str, metadata: dict[str, Any], name: str = "") -> str:
    """As `Deployment shop/docs`. With `name`, of another object in the same namespace."""
    namespace, name = metadata.get("namespace"), name or metadata.get("name", "")
    return f"{kind} {namespace}/{name}" if namespace else f"{kind} {name}"


def _controller_of(metadata: dict[str, Any]) -> dict[str, Any] | None:
    """The reference to the object that manages this one. A mirror Pod's Node does not count."""
    for owner in metadata.get("ownerReferences") or ():
        if owner.get("controller") and owner["kind"] != "Node":
            return dict(owner)
    return None


class Owners:
    """It has to meet each owner before what that owns.

    An owner's template does not stand in for what it owns: after a stuck rollout, or with the OnDelete strategy,
    old Pods go on running what the template no longer says.
    """

    def __init__(self) -> None:
        self._reported: dict[tuple[str, str], str] = {}  # By API version and own name.

    def reported_name(
        self, api_version: str, kind: str, item: dict[str, Any], kinds_read: Container[tuple[str, str]]
    ) -> str | None:
        """None for an object that runs nothing and never will."""
        metadata = item["metadata"]
        own_name = name_of(kind, metadata)
        if kind not in WORKLOADS:
            return own_name
        owner = _controller_of(metadata)
        name = own_name
        if owner:
            owners_name = name_of(owner["kind"], metadata, owner["name"])
            if known := self._reported.get((owner["apiVersion"], owners_name)):
                name = known
            elif kind in ("Pod", "ReplicaSet") and (owner["apiVersion"], owner["kind"]) not in kinds_read:
                name = owners_name  # Such as an operator's Database. Had its kind been read, the owner would be gone.
        if kind != "Pod":
            self._reported[api_version, own_name] = name
        # A finished Job with no owner may be applied again, so it still counts.
        return None if (owner or kind == "Pod") and _has_ended(kind, item) else name


def _has_ended(kind: str, item: dict[str, Any]) -> bool:
    status = item.get("status") or {}
    if kind == "Pod":
        return status.get("phase") in ("Succeeded", "Failed") or "deletionTimestamp" in item["metadata"]
    if kind == "Job":
        reached = {each.get("type") for each in status.get("conditions") or () if each.get("status") == "True"}
        return "Complete" in reached or "Failed" in reached
    # An old revision is kept for rollbacks, with no replicas.
    return kind in ("ReplicaSet", "ReplicationController") and item.get("spec", {}).get("replicas") == 0
