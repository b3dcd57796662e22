"""A feature gate's state in a minor, and the net changes between two minors.

What upstream's feature gate lists say, one against the next.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Literal

from msgspec.structs import replace

from bot.model.catalog import Catalog
from bot.model.change import REPOSITORY
from bot.model.lifecycle import Event, GateChange, GateList, GateSpec, GateState, Step
from bot.model.reference import FlagPage
from bot.model.version import Version
from bot.sources import layout
from bot.sources.layout import FIRST_GATE_LIST

_STAGE_STEPS: dict[str, Step] = {"Beta": "beta", "GA": "ga", "Deprecated": "deprecated"}


def list_url(minor: int) -> str:
    return f"{REPOSITORY}/blob/release-1.{minor}/{layout.gates_path(minor)}"


def respellings(gate_lists: Sequence[GateList]) -> dict[str, str]:
    """The newest spelling of each gate that a later list carries on, history and all, under a like name."""
    newest: dict[str, str] = {}
    for earlier, later in reversed(list(pairwise(sorted(gate_lists, key=lambda listed: listed.minor)))):
        arrivals = sorted(later.gates.keys() - earlier.gates.keys())
        for old in earlier.gates.keys() - later.gates.keys():
            for new in arrivals:
                if _is_respelling(old, earlier.gates[old], new, later.gates[new]):
                    newest[old] = newest.get(new, new)
                    break
    return newest


def _is_respelling(old: str, old_specs: Sequence[GateSpec], new: str, new_specs: Sequence[GateSpec]) -> bool:
    old, new = old.lower(), new.lower()
    return old == new or (old_specs[0] == new_specs[0] and (old in new or new in old))


def respelled(gate_lists: Sequence[GateList]) -> list[GateList]:
    """The same lists, oldest first, with every gate under its newest spelling."""
    ordered = sorted(gate_lists, key=lambda listed: listed.minor)
    newest = respellings(ordered)
    return [
        GateList(listed.minor, {newest.get(name, name): specs for name, specs in listed.gates.items()})
        for listed in ordered
    ]


def spec_in(specs: Sequence[GateSpec], minor: int) -> GateSpec | None:
    return next((spec for spec in reversed(specs) if spec.minor <= minor), None)


def list_events(gate_lists: Sequence[GateList]) -> Iterator[Event]:
    """Each minor's own list tells its steps. The first list to hold a gate also tells the steps before it."""
    last_specs: dict[str, GateSpec] = {}
    last_minor = 0
    for listed in respelled(gate_lists):
        url = list_url(listed.minor)
        for name in sorted(last_specs.keys() - listed.gates.keys()):
            del last_specs[name]
            if last_minor == listed.minor - 1:  # Across a missing list, the minor of a removal is unknown.
                yield Event(name, "gate", "removed", Version(listed.minor), url, basis="gate list")
        for name, specs in listed.gates.items():
            untold = [spec for spec in specs if spec.minor <= listed.minor]
            if name in last_specs and untold:
                rewritten = GateSpec(listed.minor, untold[-1].default, untold[-1].locked, untold[-1].stage)
                untold = [spec for spec in untold if spec.minor > last_minor] or [rewritten]
            for spec in untold:
                # Upstream dates a gate's prehistory 1.0 when it puts a gate on old behaviour.
                version = Version(spec.minor or listed.minor)
                if spec.minor or len(untold) == 1:
                    for step, value in _steps(last_specs.get(name), spec):
                        yield Event(name, "gate", step, version, url, value=value, basis="gate list")
                last_specs[name] = spec
        last_minor = listed.minor


def _steps(before: GateSpec | None, after: GateSpec) -> Iterator[tuple[Step, str | None]]:
    value = str(after.default).lower()
    if before is None or (before.minor == 0 and after.stage != before.stage):
        yield "added", value
    if after.stage in _STAGE_STEPS and (before is None or before.stage != after.stage):
        yield _STAGE_STEPS[after.stage], None
    if before is not None and before.default != after.default:
        yield "default-changed", value
    if after.locked and not (before and before.locked):
        yield "locked", value


_STAGES = {"beta": "Beta", "ga": "GA", "deprecated": "Deprecated"}
_BOOLEANS: dict[str | None, bool] = {"true": True, "false": False}
_WORST_FIRST = ("removed", "locked", "default-changed", "new-on")


class Gates:
    """Answers from a minor's own list, else from the history in a later list, else from the flag pages and notes."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._lists = respelled(catalog.gate_lists)
        self._events: dict[tuple[str, bool], list[Event]] = {}  # By name, and whether it is kubeadm's.
        for event in catalog.events:
            if event.category == "gate":
                self._events.setdefault((event.name, event.components == ("kubeadm",)), []).append(event)
        self._spellings = {name.lower(): name for name, _ in self._events}
        self._spellings |= {name.lower(): name for listed in self._lists for name in listed.gates}
        self._spellings |= {old.lower(): new for old, new in respellings(catalog.gate_lists).items()}

    def state(self, name: str, minor: int, *, kubeadm: bool = False) -> GateState:
        """`kubeadm` asks about kubeadm's own gates, which are a separate set and in no list."""
        name = self._spellings.get(name.lower(), name)
        events = self._events.get((name, kubeadm), [])
        told = _replay(name, [event for event in events if event.version.minor <= minor])
        if kubeadm:
            return told
        holders = [listed for listed in self._lists if name in listed.gates]
        if holder := next((listed for listed in holders if listed.minor >= minor), None):
            return _listed_state(name, minor, holder) or self._paged_state(name, minor) or told
        if not holders and (paged := self._paged_state(name, minor)):
            return paged
        lacking = [listed.minor for listed in self._lists if not holders or listed.minor > holders[-1].minor]
        if (
            told.status != "removed"
            and lacking
            and lacking[0] <= minor
            and (holders or self._ended_before(name, events, lacking[0]))
        ):
            exact = bool(holders) and holders[-1].minor == lacking[0] - 1
            return GateState(
                name, "removed", since=lacking[0], exact=exact, url=list_url(lacking[0]), basis="gate list"
            )
        if holders and told.status != "removed":
            # The list of this minor is missing. A lock is never undone, but the gate may have gone.
            last = _listed_state(name, holders[-1].minor, holders[-1])
            if last and last.locked:
                return last
            locks = [event for event in events if event.step == "locked" and event.version.minor <= minor]
            if locks and locks[-1].version.minor > holders[-1].minor:
                return _replay(name, locks[-1:])
            return GateState(name, "unknown")
        return told

    def changes(self, start: int, target: int) -> list[GateChange]:
        """At most one change for each gate: removals first, then locks, flipped defaults and new gates that are on."""
        if target <= start:
            return []
        keys = {(name, False) for listed in self._lists if listed.minor >= start for name in listed.gates}
        keys.update((self._spellings.get(name.lower(), name), False) for name in self.paged(start) | self.paged(target))
        keys.update(key for key, events in self._events.items() if events[-1].version.minor > start)
        found = [change for name, kubeadm in keys if (change := self._net_change(name, kubeadm, start, target))]
        return sorted(found, key=lambda change: (_WORST_FIRST.index(change.event), change.name, change.kubeadm))

    def paged(self, minor: int) -> set[str]:
        """The alpha and beta gates that the minor's flag page names."""
        return set(self._pages[minor].gates) if minor in self._pages else set()

    def gaps(self, start: int, target: int) -> list[str]:
        """Sentences on the minors from `start` to `target` whose gates are not known from a list."""
        listed = {gate_list.minor for gate_list in self._lists}
        missing = [minor for minor in range(max(start, FIRST_GATE_LIST), target + 1) if minor not in listed]
        gaps = []
        if start < FIRST_GATE_LIST:
            gaps.append(
                f"Upstream has no feature gate list before 1.{FIRST_GATE_LIST}. "
                + (
                    "Gates up to then are known from the flag reference, which omits stable ones, and from notes."
                    if start in self._pages
                    else "Gates removed up to then are known only from notes, which omit about half of them."
                )
            )
        if missing:
            lines = ", ".join(f"1.{minor}" for minor in missing)
            gaps.append(f"No feature gate list was read for {lines}, so changes to gates there may be missing.")
        return gaps

    @cached_property
    def _pages(self) -> dict[int, FlagPage]:
        """The API server's, since every component has the same gates and the kubelet's page lagged."""
        pages = (each.flags.get("kube-apiserver") for each in self._catalog.references.values())
        return {page.minor: page for page in pages if page and page.gates}

    def _paged_state(self, name: str, minor: int) -> GateState | None:
        page = self._pages.get(minor)
        if page is None or (gate := page.gates.get(name)) is None:
            return None
        since = minor
        while since - 1 in self._pages and self._pages[since - 1].gates.get(name) == gate:
            since -= 1
        return GateState(name, "present", gate.default, False, gate.stage, since, url=page.url, basis="flag reference")

    def _ended_before(self, name: str, events: Sequence[Event], minor: int) -> bool:
        """Whether a gate that is in no list had ended its life before that list."""
        if paged := [page.minor for page in self._pages.values() if name in page.gates]:
            return paged[-1] < minor <= max(self._pages)
        return _predates(events, minor)

    def _net_change(self, name: str, kubeadm: bool, start: int, target: int) -> GateChange | None:
        before, after = self.state(name, start, kubeadm=kubeadm), self.state(name, target, kubeadm=kubeadm)
        events = [event for event in self._events.get((name, kubeadm), []) if start < event.version.minor <= target]
        listed = not kubeadm and any(name in gates.gates for gates in self._lists)
        if after.status == "removed" and not after.exact and not listed and before.basis != "flag reference":
            return None  # It may have gone long before the start.
        if after.status == "removed" and listed and any(g.minor == start and name not in g.gates for g in self._lists):
            return None  # It came and went on the way.
        kind = _net_event(before, after, events)
        if kind is None:
            return None
        minor, url, change = after.since or target, after.url, after.change
        if kind != "removed":
            steps = ("locked",) if kind == "locked" else ("default-changed", "added")
            if cause := next((event for event in reversed(events) if event.step in steps), None):
                minor, url, change = cause.version.minor, cause.url, cause.change
        return GateChange(name, kind, minor if minor > start else target, url, after.default, change, kubeadm)


def _net_event(
    before: GateState, after: GateState, events: Sequence[Event]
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
    # The first flip shows what the default had been.
    first = next((event.value for event in events if event.step == "default-changed"), None)
    return "default-changed" if _BOOLEANS.get(first) == after.default else None


def _listed_state(name: str, minor: int, holder: GateList) -> GateState | None:
    spec = spec_in(holder.gates[name], minor)
    if spec is None or (spec.minor == 0 and minor != holder.minor):
        return None  # 1.0 stands for the time before there was a gate.
    locks = [step.minor for step in holder.gates[name] if step.locked]
    since = locks[0] if spec.locked else spec.minor
    url = list_url(holder.minor)
    return GateState(name, "present", spec.default, spec.locked, spec.stage, since or None, url=url, basis="gate list")


def _predates(events: Sequence[Event], minor: int) -> bool:
    """The same, by the notes alone. client-go's gates are never listed."""
    ended = any(event.step in ("ga", "locked", "deprecated") for event in events)
    return ended and all(event.version.minor < minor and "client-go" not in event.components for event in events)


def _replay(name: str, events: Sequence[Event]) -> GateState:
    state = GateState(name, "unknown")
    for event in events:
        minor = event.version.minor
        if event.step in ("removed", "renamed"):
            if state.status != "removed":
                state = GateState(name, "removed", since=minor, url=event.url, change=event.change, basis=event.basis)
        elif state.status != "removed" or event.step == "added":
            if not state.locked:
                state = replace(
                    state, status="present", since=minor, url=event.url, change=event.change, basis=event.basis
                )
            state = replace(
                state,
                default=_BOOLEANS.get(event.value, state.default),
                locked=state.locked or (event.step == "locked" and event.value in _BOOLEANS),
                stage=_STAGES.get(event.step, state.stage),
            )
    return state
