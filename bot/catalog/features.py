"""Joins each feature gate with the KEPs that plan it and the notes that name it."""

import re
from collections import defaultdict

from msgspec.structs import replace

from bot.model.catalog import Catalog
from bot.model.change import Change
from bot.model.lifecycle import Period, State
from bot.model.reference import Feature, Kep

_GATE_SHAPED = re.compile(r"\b[A-Z][A-Za-z0-9]*[A-Z0-9][A-Za-z0-9]*")
_KEP_CITED = re.compile(r"(?:\bKEP[- ]?#?|kep\.k8s\.io/|/enhancements/issues/|/keps/sig-[a-z-]+/)([0-9]{1,5})\b")
_ABANDONED = ("rejected", "withdrawn", "replaced", "superseded", "deferred")
# A gate that this many KEPs list, such as CPUManagerPolicyAlphaOptions, guards a changing set of features.
_KEPS_OF_A_SHARED_GATE = 4


def feature_of_kep(catalog: Catalog, number: int) -> Feature | None:
    return next((each for each in catalog.features if each.title and each.keps[0].number == number), None)


def features_planned_by(catalog: Catalog, kep: Kep) -> list[Feature]:
    """The features of those of its gates that have shipped, the most talked of first."""
    features = dict.fromkeys(filter(None, map(catalog.feature, kep.gates)))
    return sorted(features, key=lambda feature: -len(feature.note_ids))


def gate_history(catalog: Catalog, gate: str) -> list[Period]:
    """The runs of released minors in which a gate's stage, default and lock stayed the same, oldest first."""
    lifecycle, newest = catalog.gate(gate), catalog.newest_minor
    first_known = lifecycle.events[0].version.minor if lifecycle.events else newest + 1
    history: list[Period] = []
    for period in lifecycle.periods:
        first, last = max(period.first, first_known), min(period.last, newest)
        if first > last or period.state.status == "unknown":
            continue
        if history and _without_source(history[-1].state) == _without_source(period.state):
            history[-1] = replace(history[-1], last=last)
        else:
            history.append(Period(first, last, period.state))
    return history


def _without_source(state: State) -> State:
    return State(state.status, state.default, state.locked, state.stage)


def with_features(catalog: Catalog) -> Catalog:
    """Adds them to a catalog that has its changes, KEPs and lifecycles."""
    return replace(catalog, features=_FeatureBuilder(catalog).features())


class _FeatureBuilder:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._first_minor: dict[str, int] = {}
        for event in catalog.events:
            if event.category == "gate" and "kubeadm" not in event.components:
                self._first_minor.setdefault(event.name, event.version.minor)
        self._spellings = {
            name.lower(): gate for gate in self._first_minor for name in (gate, *catalog.gate(gate).old_names)
        }
        self._notes = self._notes_by_name()

    def features(self) -> tuple[Feature, ...]:
        keps_by_gate = defaultdict(list)
        for kep in self._catalog.keps:
            for gate in self._gates_of(kep):
                keps_by_gate[gate].append(kep)
        features = [self._feature(gate, keps_by_gate[gate]) for gate in self._first_minor]
        # Every other KEP is a feature with no gate, since another KEP's gate says nothing of how far it has got.
        with_a_gate = {feature.keps[0].number for feature in features if feature.title}
        for kep in self._catalog.keps:
            if kep.number not in with_a_gate:
                features.append(Feature("", (kep,), tuple(note.id for note in self._notes[f"KEP-{kep.number}"])))
        return tuple(features)

    def _notes_by_name(self) -> defaultdict[str, list[Change]]:
        """The notes that name each gate, and each KEP as `KEP-1287`."""
        notes: defaultdict[str, list[Change]] = defaultdict(list)
        for change in self._catalog.changes:
            names = {self._spellings.get(word.lower()) for word in _GATE_SHAPED.findall(change.text)}
            if "KEP" in change.text or "kep" in change.text or "/enhancements/" in change.text:
                names.update(f"KEP-{int(number)}" for number in _KEP_CITED.findall(change.text))
            for name in filter(None, names):
                notes[name].append(change)
        return notes

    def _feature(self, gate: str, keps: list[Kep]) -> Feature:
        stable = self._catalog.gate(gate).stable_since() or 0

        # KEPs also list the gates that they build on. A gate's own KEP became stable with it, or began when it did.
        def distance(kep: Kep) -> tuple[bool, bool, bool, int]:
            return (
                kep.status in _ABANDONED,
                kep.milestones.get("stable") != stable,
                not _is_first_gate(kep, gate),
                abs(_began(kep) - self._first_minor[gate]),
            )

        keps = sorted(keps, key=distance)
        is_shared = len(keps) >= _KEPS_OF_A_SHARED_GATE and keps[0].milestones.get("stable") != stable
        shares_kep = is_shared or (bool(keps) and self._main_gate(keps[0]) != gate)
        notes = list(self._notes[gate])
        if keps and not shares_kep:
            notes += self._notes[f"KEP-{keps[0].number}"]
        note_ids = dict.fromkeys(note.id for note in sorted(notes, key=lambda note: note.releases[0]))
        return Feature(gate, tuple(keps), tuple(note_ids), shares_kep)

    def _gates_of(self, kep: Kep) -> list[str]:
        """Those of its gates that have shipped, the most talked of first."""
        shipped = dict.fromkeys(filter(None, (self._spellings.get(gate.lower()) for gate in kep.gates)))
        return sorted(shipped, key=lambda gate: -len(self._notes[gate]))

    def _main_gate(self, kep: Kep) -> str:
        """A gate that is older than the KEP is one that it builds on, so it counts only if there is no other."""
        gates = self._gates_of(kep)
        own = [gate for gate in gates if self._first_minor[gate] >= _began(kep) or _is_first_gate(kep, gate)]
        return (own or gates)[0]


def _began(kep: Kep) -> int:
    return min(kep.milestones.values(), default=0)


def _is_first_gate(kep: Kep, gate: str) -> bool:
    return len(kep.gates) == 1 or kep.gates[0].lower() == gate.lower()
