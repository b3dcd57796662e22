"""What an upgrade does to feature gates, and which minors' gates are not fully known."""

from collections.abc import Sequence
from typing import Literal

from bot.model.catalog import Catalog
from bot.model.layout import FIRST_GATE_LIST
from bot.model.lifecycle import Event, GateChange, Lifecycle, State
from bot.model.reference import FlagPage
from bot.model.version import Version, minor_name

_WORST_FIRST = ("removed", "locked", "default-changed", "new-on")


def gate_changes(catalog: Catalog, start: int, target: int) -> list[GateChange]:
    """At most one change for each gate: removals first, then locks, flipped defaults and new gates that are on."""
    if target <= start:
        return []
    gates = (each for each in catalog.lifecycles if each.category == "gate")
    changes = [change for gate in gates if (change := _net_change(catalog, gate, start, target))]
    return sorted(changes, key=lambda change: (_WORST_FIRST.index(change.event), change.name, change.kubeadm))


def minors_listing(catalog: Catalog, gate: Lifecycle) -> list[int]:
    """The minors whose gate list has this gate, under any of its spellings."""
    names = () if gate.component else (gate.name, *gate.old_names)
    return [each.minor for each in catalog.gate_lists if any(name in each.gates for name in names)]


def gate_pages(catalog: Catalog) -> dict[int, FlagPage]:
    """The flag pages that name each minor's alpha and beta gates, oldest first.

    They are the API server's, since every component has the same gates and the kubelet's page lagged.
    """
    pages = (each.flags.get("kube-apiserver") for each in catalog.references.values())
    return {page.minor: page for page in pages if page and page.gates}


def gate_gaps(catalog: Catalog, start: int, target: int) -> list[str]:
    """Sentences on the minors from `start` to `target` whose gates are not known from a list."""
    gaps = []
    if start < FIRST_GATE_LIST:
        if start in gate_pages(catalog):
            instead = "Gates up to then are known from the flag reference, which omits stable ones, and from notes."
        else:
            instead = "Gates removed up to then are known only from notes, which omit about half of them."
        gaps.append(f"Upstream has no feature gate list before {minor_name(FIRST_GATE_LIST)}. {instead}")
    listed = {gate_list.minor for gate_list in catalog.gate_lists}
    if missing := [minor for minor in range(max(start, FIRST_GATE_LIST), target + 1) if minor not in listed]:
        names = ", ".join(map(minor_name, missing))
        gaps.append(f"No feature gate list was read for {names}, so changes to gates there may be missing.")
    return gaps


def _net_change(catalog: Catalog, gate: Lifecycle, start: int, target: int) -> GateChange | None:
    before, after = gate.state_at(Version(start)), gate.state_at(Version(target))
    events = [event for event in gate.events if start < event.version.minor <= target]
    kind = _kind_of_change(before, after, events)
    if kind is None or (kind == "removed" and not _start_may_have(catalog, gate, start, after)):
        return None
    minor, url, change = after.since or target, after.url, after.change
    if kind != "removed":
        steps = ("locked",) if kind == "locked" else ("default-changed", "added")
        if cause := next((event for event in reversed(events) if event.step in steps), None):
            minor, url, change = cause.version.minor, cause.url, cause.change
    is_kubeadm = gate.component == "kubeadm"
    return GateChange(gate.name, kind, minor if minor > start else target, url, after.default, change, is_kubeadm)


def _start_may_have(catalog: Catalog, gate: Lifecycle, start: int, removed: State) -> bool:
    """A removal is no news if the gate came and went on the way, or may have gone long before the start."""
    if listing := minors_listing(catalog, gate):
        return start in listing or all(each.minor != start for each in catalog.gate_lists)
    return removed.exact or gate.state_at(Version(start)).source == "flag reference"


def _kind_of_change(
    before: State, after: State, events: Sequence[Event]
) -> Literal["removed", "locked", "default-changed", "new-on"] | None:
    steps = {event.step for event in events}
    if after.status != "present":
        return "removed" if after.status == "removed" and before.status != "removed" else None
    if after.locked and not before.locked and (before.status == "present" or "locked" in steps):
        return "locked"
    if after.default is None or after.default == before.default:
        return None
    if before.status != "present" and "added" in steps and after.default:
        return "new-on"
    if before.default is not None:
        return "default-changed"
    # The start's default is unknown, but it must be the opposite of what the first flip set.
    first_flip = next((event.value for event in events if event.step == "default-changed"), None)
    return "default-changed" if first_flip == str(after.default).lower() else None
