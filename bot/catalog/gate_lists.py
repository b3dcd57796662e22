"""Builds each feature gate's lifecycle from upstream's gate lists (oldest first), the flag pages and the notes."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec.structs import replace

from bot.model import layout
from bot.model.change import REPOSITORY
from bot.model.lifecycle import (
    ANY_LATER_MINOR,
    STAGE_OF_STEP,
    Event,
    GateList,
    GateSpec,
    Lifecycle,
    Period,
    State,
    Step,
)
from bot.model.reference import FlagPage
from bot.model.version import Version, minor_name

_STEP_OF_STAGE = {stage: step for step, stage in STAGE_OF_STEP.items()}


def list_url(minor: int) -> str:
    return f"{REPOSITORY}/blob/release-{minor_name(minor)}/{layout.gates_path(minor)}"


def respellings(gate_lists: Sequence[GateList]) -> dict[str, str]:
    """Maps a gate's old spelling to its newest. A later list keeps the gate's history under a similar name."""
    newest: dict[str, str] = {}
    for earlier, later in reversed(list(pairwise(gate_lists))):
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
    """The same lists, with every gate under its newest spelling."""
    newest = respellings(gate_lists)
    return [
        GateList(listed.minor, {newest.get(name, name): specs for name, specs in listed.gates.items()})
        for listed in gate_lists
    ]


def _spec_in(specs: Sequence[GateSpec], minor: int) -> GateSpec | None:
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
                yield Event(name, "gate", "removed", Version(listed.minor), url, source="gate list")
        for name, specs in listed.gates.items():
            unseen = [spec for spec in specs if spec.minor <= listed.minor]
            if name in last_specs and unseen:
                rewritten = GateSpec(listed.minor, unseen[-1].default, unseen[-1].locked, unseen[-1].stage)
                unseen = [spec for spec in unseen if spec.minor > last_minor] or [rewritten]
            for spec in unseen:
                # When upstream puts a gate on old behaviour, it dates the time before the gate as 1.0.
                version = Version(spec.minor or listed.minor)
                if spec.minor or len(unseen) == 1:
                    for step, value in _steps(last_specs.get(name), spec):
                        yield Event(name, "gate", step, version, url, value=value, source="gate list")
                last_specs[name] = spec
        last_minor = listed.minor


def _steps(before: GateSpec | None, after: GateSpec) -> Iterator[tuple[Step, str | None]]:
    value = str(after.default).lower()
    if before is None or (before.minor == 0 and after.stage != before.stage):
        yield "added", value
    if after.stage in _STEP_OF_STAGE and (before is None or before.stage != after.stage):
        yield _STEP_OF_STAGE[after.stage], None
    if before is not None and before.default != after.default:
        yield "default-changed", value
    if after.locked and not (before and before.locked):
        yield "locked", value


def gate_lifecycles(
    events: Sequence[Event], gate_lists: Sequence[GateList], pages: dict[int, FlagPage]
) -> Iterator[Lifecycle]:
    """`events` are those of all gates, oldest first. `pages` are the flag pages that name gates, by minor."""
    lists, new_names = respelled(gate_lists), respellings(gate_lists)
    own_events: dict[tuple[str, str], list[Event]] = {(name, ""): [] for each in lists for name in each.gates}
    for event in events:
        component = "kubeadm" if event.components == ("kubeadm",) else ""
        own_events.setdefault((event.name, component), []).append(event)
    known = {name.lower() for name in new_names} | {name.lower() for name, component in own_events if not component}
    for page in pages.values():
        own_events |= {(name, ""): [] for name in page.gates if name.lower() not in known}

    for (name, component), own in sorted(own_events.items()):
        # kubeadm's own gates are in no list and on no page.
        sources = _GateSources(name, own, [], {}) if component else _GateSources(name, own, lists, pages)
        old_names = tuple(sorted(old for old, new in new_names.items() if new == name))
        yield Lifecycle("gate", name, component, events=tuple(own), periods=sources.periods(), old_names=old_names)


class _GateSources:
    """All that upstream says of one gate. The gate lists count most, then the flag pages, and then the notes."""

    def __init__(
        self, name: str, events: Sequence[Event], lists: Sequence[GateList], pages: dict[int, FlagPage]
    ) -> None:
        self._name, self._events, self._lists, self._pages = name, events, lists, pages
        self._lists_with_it = [each for each in lists if name in each.gates]

    def periods(self) -> tuple[Period, ...]:
        # Its state can change only in a minor that some source speaks of, or just after one.
        published = {*self._pages, *(each.minor for each in self._lists)}
        minors = published | {minor + 1 for minor in published} | {event.version.minor for event in self._events}
        for each in self._lists_with_it:
            minors.update(spec.minor for spec in each.gates[self._name])
        starts: list[tuple[int, State]] = []
        for minor in sorted(minors):
            state = self._state(minor)
            if not starts or state != starts[-1][1]:
                starts.append((minor, state))
        ends = [minor - 1 for minor, _ in starts[1:]] + [ANY_LATER_MINOR]
        return tuple(Period(first, last, state) for (first, state), last in zip(starts, ends, strict=True))

    def _state(self, minor: int) -> State:
        # A list also holds each gate's history, so a later list can answer for this minor.
        if gate_list := next((each for each in self._lists_with_it if each.minor >= minor), None):
            return self._from_list(gate_list, minor) or self._from_page(minor) or self._from_events(minor)
        if not self._lists_with_it and (on_page := self._from_page(minor)):
            return on_page
        noted = self._from_events(minor)
        if noted.status == "removed":
            return noted
        if dropped := self._dropped_from_lists(minor):
            return dropped
        return self._after_last_list(minor) if self._lists_with_it else noted

    def _from_list(self, gate_list: GateList, minor: int) -> State | None:
        specs = gate_list.gates[self._name]
        spec = _spec_in(specs, minor)
        if spec is None or (spec.minor == 0 and minor != gate_list.minor):
            return None  # 1.0 stands for the time before there was a gate.
        since = self._locked_since(gate_list) if spec.locked else spec.minor
        url = list_url(gate_list.minor)
        return State("present", spec.default, spec.locked, spec.stage, since or None, url=url, source="gate list")

    def _locked_since(self, gate_list: GateList) -> int:
        """A list may backdate a lock, as 1.36's does for TopologyManagerPolicyOptions. Earlier lists know better."""
        since = next(spec.minor for spec in gate_list.gates[self._name] if spec.locked)
        for earlier in self._lists_with_it:
            spec = _spec_in(earlier.gates[self._name], earlier.minor)
            if since <= earlier.minor < gate_list.minor and spec and not spec.locked:
                since = earlier.minor + 1
        return since

    def _from_page(self, minor: int) -> State | None:
        page = self._pages.get(minor)
        if page is None or (gate := page.gates.get(self._name)) is None:
            return None
        since = minor
        while since - 1 in self._pages and self._pages[since - 1].gates.get(self._name) == gate:
            since -= 1
        return State("present", gate.default, False, gate.stage, since, url=page.url, source="flag reference")

    def _from_events(self, minor: int) -> State:
        state = State("unknown")
        for event in self._events:
            if event.version.minor <= minor:
                state = state.after(event)
        return replace(state, removal=None, deprecation=None)  # The lifecycle stores these events already.

    def _dropped_from_lists(self, minor: int) -> State | None:
        """A gate counts as removed by the first list that should have it and does not. It may have gone earlier."""
        last_listed = self._lists_with_it[-1].minor if self._lists_with_it else 0
        lacking = next((each.minor for each in self._lists if last_listed < each.minor <= minor), None)
        if lacking is None or not (last_listed or self._ended_before(lacking)):
            return None
        return State(
            "removed", since=lacking, exact=last_listed == lacking - 1, url=list_url(lacking), source="gate list"
        )

    def _ended_before(self, minor: int) -> bool:
        """Whether a gate that is in no list had left the flag pages, or was on its way out, before that minor."""
        if on_pages := [page.minor for page in self._pages.values() if self._name in page.gates]:
            return on_pages[-1] < minor <= max(self._pages)
        if any(event.version.minor >= minor or "client-go" in event.components for event in self._events):
            return False  # No list ever has client-go's gates.
        return any(event.step in ("ga", "locked", "deprecated") for event in self._events)

    def _after_last_list(self, minor: int) -> State:
        """This minor's list is missing, so the gate may have gone. Only a lock is certain, as none is ever undone."""
        last_list = self._lists_with_it[-1]
        last_state = self._from_list(last_list, last_list.minor)
        if last_state and last_state.locked:
            return last_state
        locks = [
            each for each in self._events if each.step == "locked" and last_list.minor < each.version.minor <= minor
        ]
        return State("unknown").after(locks[-1]) if locks else State("unknown")
