"""Which changes a report shows, and why it hides the others."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from bot.catalog.cves import cve_verdict
from bot.catalog.presence import undone_at
from bot.model.catalog import Catalog
from bot.model.change import Change
from bot.model.lifecycle import GateChange
from bot.model.topics import GATE_NAME
from bot.model.version import Version

WhyHidden = Literal["unused", "developers", "alpha", "undone", "misfiled"]


@dataclass(frozen=True, slots=True)
class Scope:
    """Any of the SIGs, and any of the components. Empty means all."""

    sigs: tuple[str, ...] = ()
    components: tuple[str, ...] = ()

    def holds(self, change: Change) -> bool:
        if self.sigs and set(self.sigs).isdisjoint(change.sigs):
            return False
        return not self.components or not set(self.components).isdisjoint(change.analysis.components)

    def __bool__(self) -> bool:
        return bool(self.sigs or self.components)

    def __str__(self) -> str:
        """The filters as they are typed."""
        filters = {"sig": self.sigs, "component": self.components}
        return " ".join(f"{name}:{','.join(values)}" for name, values in filters.items() if values)


class ChangeFilter:
    """Keeps the changes that are in scope and are not the provider's business, and counts the others."""

    def __init__(self, scope: Scope, managed: bool) -> None:
        self._scope = scope
        self._managed = managed
        self._seen: set[str] = set()
        self.left_to_provider: list[Change] = []
        self.out_of_scope = 0

    def keeps(self, change: Change) -> bool:
        """Each change is kept only the first time, so that no two lists of a report repeat it."""
        is_new = change.id not in self._seen
        return self.allows(change) and is_new

    def allows(self, change: Change) -> bool:
        """For a list that must be whole, even where another list has one of its changes too."""
        is_new = change.id not in self._seen
        self._seen.add(change.id)
        if not self._scope.holds(change):
            self.out_of_scope += is_new
            return False
        if self._managed and change.analysis.self_hosted_only:
            if is_new:
                self.left_to_provider.append(change)
            return False
        return True


class HiddenNote(NamedTuple):
    """A note that is true of an upgrade, but that an operator need not read."""

    change: Change
    why: WhyHidden
    topic: str = ""  # What the cluster does not use.


def hide(
    catalog: Catalog, change: Change, start: Version, target: Version, unused: Collection[str]
) -> HiddenNote | None:
    if change.security:
        return None
    if undone_at(catalog, target, change):
        return HiddenNote(change, "undone")
    if topic := unused_topic(change, unused):
        return HiddenNote(change, "unused", topic)
    if change.analysis.developer_only:
        return HiddenNote(change, "developers")
    if _is_about_disabled_alpha(catalog, change, start.minor, target.minor):
        return HiddenNote(change, "alpha")
    return None


def unused_topic(change: Change, unused: Collection[str]) -> str:
    """The one of `unused` that is all that the note is about, if there is one."""
    return next((topic for topic in change.analysis.topics if topic in unused), "")


def _is_about_disabled_alpha(catalog: Catalog, change: Change, start: int, target: int) -> bool:
    """Whether every gate that it names is an alpha one, and off at both ends."""
    if change.analysis.effect in ("gate", "flag", "lock"):
        return False  # Whoever has set it must know.
    names_a_gate = False
    for name in set(GATE_NAME.findall(change.text)):
        gate = catalog.gate(name)
        state = gate.state_at(Version(target))
        if state.status == "unknown":
            continue
        if state.stage != "Alpha" or state.default or gate.state_at(Version(start)).default:
            return False
        names_a_gate = True
    return names_a_gate


def gate_only_notes(catalog: Catalog, notes: Iterable[Change], gates: Iterable[GateChange]) -> frozenset[str]:
    """The ids of notes that say no more than the report's list of gates does, or that a gate list corrects."""
    ending_a_gate = {gate.change for gate in gates if gate.change and gate.event in ("removed", "locked")}
    saying_more = {event.change for event in catalog.events if event.category != "gate"}
    corrected = {note.id for note in notes if _removes_only_gates_that_stayed(catalog, note)}
    return frozenset((ending_a_gate - saying_more) | corrected)


def _removes_only_gates_that_stayed(catalog: Catalog, note: Change) -> bool:
    """Upstream sometimes puts a gate back before the `.0`, and keeps the note on its removal."""
    listed = next((each.gates for each in catalog.gate_lists if each.minor == note.releases[-1].minor), None)
    if not listed or not note.analysis.statements:
        return False
    return all(
        statement.category == "gate" and statement.step == "removed" and statement.name in listed
        for statement in note.analysis.statements
    )


def old_cves(catalog: Catalog, start: Version) -> frozenset[str]:
    """Those that no source settles for the start, and that are years older than the CVEs fixed before its minor."""
    years = {cve.id: int(cve.id.split("-")[1]) for cve in catalog.cves}
    fixed_earlier = [cve for cve in catalog.cves if cve.fixed and cve.fixed[-1].minor < start.minor]
    latest_year = max((years[cve.id] for cve in fixed_earlier), default=0)
    old = [cve for cve in catalog.cves if years[cve.id] < latest_year - 1]
    return frozenset(cve.id for cve in old if cve_verdict(cve, start).answer == "unknown")
