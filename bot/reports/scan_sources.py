"""What a scan read, and what therefore still stands from the scans before it.

A finding clears only when the source that showed it has been read again without it.
"""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any

from msgspec.structs import fields, replace

from bot.lists import grouped
from bot.model.components import MAX_ADD_ONS, ScanSummary, running_add_ons, running_components
from bot.model.connection import STALE_AFTER, is_stale
from bot.model.inventory import HELM_RELEASES, SERVER_METRICS, ApiUse, ClusterInventory, NodeGroup, Use
from bot.model.topics import TOPICS
from bot.model.watch import API_VERSION, Ack, Watch
from bot.text import listed, some

# The API server forgets its callers when it restarts, and a client may call only once a month.
CALL_STANDS_FOR = timedelta(days=30)

_NODES = "nodes"
_PODS = "pods"
_WORKLOADS = (
    *("deployments.apps", "statefulsets.apps", "daemonsets.apps", "replicasets.apps"),
    *("cronjobs.batch", "jobs.batch", "replicationcontrollers", _PODS),
)
_CUT_SHORT = "some "  # A sender that had to cut a list to fit says that it did not read "some fields".
_NAMES_SHOWN = 4


def unverified_reasons(cluster: ClusterInventory) -> list[str]:
    """Sentences on why finding nothing in this inventory would prove nothing."""
    unread = [each.resource for each in cluster.unread]
    reasons = []
    if not _was_read(_NODES, cluster):
        reasons.append("The nodes were not read.")
    if workloads := [name for name in _WORKLOADS if name in unread or (name == _PODS and name not in cluster.read)]:
        short_names = [name.partition(".")[0] for name in workloads]
        has_read_any = any(name in cluster.read for name in _WORKLOADS)
        reasons.append(f"The {listed(short_names) if has_read_any else 'workloads'} were not read.")
    if objects := [name for name in unread if _resource_of(name, cluster) in (_NODES, *_WORKLOADS)]:
        reasons.append(f"{some(objects, _NAMES_SHOWN)} could not be read.")
    if any(name.startswith(_CUT_SHORT) for name in unread):
        reasons.append("The inventory was cut short to fit.")
    return reasons


def with_inventory(watch: Watch, cluster: ClusterInventory) -> Watch:
    """The watch, with what it keeps of its cluster's inventory."""
    add_ons = running_add_ons(cluster)
    # A sender that does not say when it scanned is from before most add-ons were recognised.
    has_every_add_on = cluster.scanned is not None and not unverified_reasons(cluster) and len(add_ons) < MAX_ADD_ONS
    scan = ScanSummary(add_ons, has_every_add_on, tuple(topic for topic in TOPICS if topic in cluster.unused))
    return replace(watch, components=running_components(cluster), emulated_minor=cluster.emulated_minor, scan=scan)


def stale_reasons(scanned: datetime | None, now: datetime) -> list[str]:
    return [f"The last scan is over {STALE_AFTER.days} days old."] if is_stale(scanned, now) else []


def accepted_calls(acks: Iterable[Ack]) -> tuple[str, ...]:
    """The API versions among a channel's acks. The others are CVEs and pull requests."""
    return tuple(sorted(ack.subject for ack in acks if API_VERSION.fullmatch(ack.subject)))


def without_calls(cluster: ClusterInventory, api_versions: Sequence[str]) -> tuple[ClusterInventory, list[str]]:
    """Leaves out the calls to those API versions, and gives a sentence on each that had any."""
    calls = [use for use in cluster.apis if use.evidence == "called" and use.api_version in api_versions]
    called = sorted({use.api_version for use in calls})
    sentences = [f"Calls to {api_version} are left out, as this channel accepts them." for api_version in called]
    return replace(cluster, apis=tuple(use for use in cluster.apis if use not in calls)), sentences


def kept_caveats(cluster: ClusterInventory) -> list[str]:
    """Sentences on the uses that come from an earlier scan."""
    sources: dict[str, datetime] = {}
    calls: dict[str, datetime] = {}
    for uses in _lists_of_uses(cluster).values():
        for use in uses:
            if use.last_seen and isinstance(use, ApiUse) and use.evidence == "called":
                calls[use.api_version] = use.last_seen
            elif use.last_seen:
                sources[use.source] = use.last_seen
    caveats = []
    if sources:
        names = some(sorted(sources), _NAMES_SHOWN)
        caveats.append(f"Not read since {min(sources.values()).date()}, so what was found then stands: {names}.")
    for api_version, last_seen in calls.items():
        caveats.append(
            f"A call to {api_version} was last seen on {last_seen.date()}. It stands for {CALL_STANDS_FOR.days} days, "
            f"or until you say: ack {api_version}"
        )
    return caveats


def merge_inventories(
    old: ClusterInventory, old_time: datetime, new: ClusterInventory, new_time: datetime
) -> ClusterInventory:
    """The new scan of a cluster, with each use of the old one whose source it did not read."""
    changes: dict[str, Any] = {"cluster_id": new.cluster_id or old.cluster_id}
    for name, old_uses in _lists_of_uses(old).items():
        new_uses = getattr(new, name)
        kept = []
        for use in old_uses:
            for part in _by_source(use, old):
                if _still_stands(part, part.last_seen or old_time, new, new_time):
                    kept.append(replace(part, last_seen=part.last_seen or old_time))
        if kept:  # As a rule nothing is, and then the new uses need not be compared.
            shown_again = {_identity(part) for use in new_uses for part in _by_source(use, new)}
            kept = [part for part in kept if _identity(part) not in shown_again]
        changes[name] = (*new_uses, *kept)
    # A gate counts as set if it differs from its minor's default, so the list means nothing on another minor.
    is_same_minor = old.effective_release.minor == new.effective_release.minor
    if not new.server_gates and not _was_read(SERVER_METRICS, new) and is_same_minor:
        changes["server_gates"] = old.server_gates
    # Only the nodes' labels show AKS. The other providers are in the server's version.
    if old.provider == "AKS" and new.provider is None and not _was_read(_NODES, new):
        changes["provider"] = old.provider
    return replace(new, **changes)


def _still_stands(use: Use, last_seen: datetime, new: ClusterInventory, now: datetime) -> bool:
    if isinstance(use, ApiUse) and use.evidence == "called":
        if use.due and use.due <= new.effective_release.minor:  # The cluster has since been upgraded past the removal.
            return False
        if now - last_seen < CALL_STANDS_FOR:
            return True
    has_unread_object = any(each.resource in use.objects for each in new.unread)
    return has_unread_object or not _was_read(use.source, new)


def _was_read(source: str, cluster: ClusterInventory) -> bool:
    if any(each.resource == source for each in cluster.unread):
        return False
    if source in (_NODES, *_WORKLOADS) or source.startswith(HELM_RELEASES):
        return source in cluster.read
    # A scan asks for all the rest, and names nowhere one that the cluster no longer has, such as a deleted ConfigMap.
    return bool(cluster.read)


def _lists_of_uses(cluster: ClusterInventory) -> dict[str, tuple[Use, ...]]:
    """By the name of the inventory's field."""
    lists = {}
    for field in fields(cluster):
        value = getattr(cluster, field.name)
        if isinstance(value, tuple) and value and isinstance(value[0], Use):
            lists[field.name] = value
    return lists


def _identity(use: Use) -> Use:
    return replace(use, count=0, objects=(), last_seen=None)


def _by_source(use: Use, cluster: ClusterInventory) -> Iterator[Use]:
    """An older sender names no source, so its use is split by the kinds of its objects."""
    if use.source:
        yield use
    elif isinstance(use, ApiUse) and use.evidence in ("called", "helm"):
        yield replace(use, source=SERVER_METRICS if use.evidence == "called" else HELM_RELEASES)
    elif not use.objects:
        yield replace(use, source=_NODES if isinstance(use, NodeGroup) else _PODS)
    else:
        objects = grouped(use.objects, lambda name: _source_of(name, cluster))
        for source, names in objects.items():
            count = use.count if len(objects) == 1 else len(names)
            yield replace(use, source=source, objects=tuple(names), count=count)


def _source_of(name: str, cluster: ClusterInventory) -> str:
    if name.startswith("ConfigMap "):
        return name
    # A Pod is reported under its owner's name, even if that is of a kind that no scan lists.
    return _resource_of(name, cluster) or _PODS


def _resource_of(name: str, cluster: ClusterInventory) -> str | None:
    """`deployments.apps` for the object `Deployment shop/docs`."""
    kind, _, rest = name.lower().partition(" ")
    plurals = (f"{kind}s", f"{kind}es", f"{kind[:-1]}ies")
    resources = (*cluster.read, _NODES) if rest else ()
    return next((resource for resource in resources if resource.partition(".")[0] in plurals), None)
