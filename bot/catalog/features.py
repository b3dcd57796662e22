"""Features: a gate, the KEPs that plan it and the notes that name it, joined."""

import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from bot.catalog.gates import Gates, respellings
from bot.model.catalog import Catalog
from bot.model.change import Change
from bot.model.lifecycle import GateState
from bot.model.reference import Kep

_GATE_SHAPED = re.compile(r"\b[A-Z][A-Za-z0-9]*[A-Z0-9][A-Za-z0-9]*")
_KEP_CITED = re.compile(r"(?:\bKEP[- ]?#?|kep\.k8s\.io/|/enhancements/issues/|/keps/sig-[a-z-]+/)([0-9]{1,5})\b")
_ABANDONED = ("rejected", "withdrawn", "replaced", "superseded", "deferred")
_UMBRELLA = 4  # KEPs that list one gate.


@dataclass(frozen=True, slots=True, eq=False)
class Feature:
    gate: str  # Empty for a KEP that names no gate which ever shipped.
    keps: tuple[Kep, ...]  # The one most about it first.
    notes: tuple[Change, ...]  # All that name its gate or its KEP, oldest first.
    shares_kep: bool = False  # A lesser gate of a KEP whose title is about another.

    @property
    def title(self) -> str:
        return self.keps[0].title if self.keps and not self.shares_kep else ""

    @property
    def name(self) -> str:
        return self.gate or f"KEP-{self.keps[0].number}"


class Period(NamedTuple):
    """The minors in which a gate stayed the same."""

    first: int
    last: int
    state: GateState


class Features:
    def __init__(self, catalog: Catalog) -> None:
        self.gates = Gates(catalog)
        self.newest = max((minor for minor, version in catalog.newest.items() if not version.prerelease), default=0)
        self._first: dict[str, int] = {}
        for event in catalog.events:
            if event.category == "gate" and "kubeadm" not in event.components:
                self._first.setdefault(event.name, event.version.minor)
        self._spellings = {name.lower(): name for name in self._first}
        self._spellings |= {old.lower(): new for old, new in respellings(catalog.gate_lists).items()}
        self._naming = _notes_by_name(catalog, self._spellings)
        planning: defaultdict[str, list[Kep]] = defaultdict(list)
        for kep in catalog.keps:
            for gate in self.gates_of(kep):
                planning[gate].append(kep)
        self._by_gate = {gate: self._join(gate, planning[gate]) for gate in self._first}
        self._by_kep = {kep.number: self._of_kep(kep) for kep in catalog.keps}
        self.all = list(dict.fromkeys([*self._by_gate.values(), *self._by_kep.values()]))

    def of_gate(self, name: str) -> Feature | None:
        return self._by_gate.get(self._spellings.get(name.lower(), ""))

    def of_kep(self, number: int) -> Feature | None:
        return self._by_kep.get(number)

    def gates_of(self, kep: Kep) -> list[str]:
        """Those of its gates that have shipped, the most talked of first."""
        known = dict.fromkeys(filter(None, (self._spellings.get(gate.lower()) for gate in kep.gates)))
        return sorted(known, key=lambda gate: -len(self._naming[gate]))

    def periods(self, gate: str) -> list[Period]:
        """Oldest first, up to the newest minor that has shipped."""
        minors = range(self._first.get(gate, self.newest + 1), self.newest + 1)
        states = [(minor, state) for minor in minors if (state := self.gates.state(gate, minor)).status != "unknown"]
        runs = (list(run) for _, run in groupby(states, key=lambda pair: _outwardly(pair[1])))
        return [Period(run[0][0], run[-1][0], run[0][1]) for run in runs]

    def _join(self, gate: str, keps: list[Kep]) -> Feature:
        stable = next((period.first for period in self.periods(gate) if period.state.stage == "GA"), 0) if keps else 0

        # Other KEPs also list the gates that they build on. A gate's own became stable with it, or began when it did.
        def distance(kep: Kep) -> tuple[bool, bool, bool, int]:
            began = min(kep.milestones.values(), default=0)
            borrowed = len(kep.gates) > 1 and _is_borrowed(kep, gate)
            return (
                kep.status in _ABANDONED,
                kep.milestones.get("stable") != stable,
                borrowed,
                abs(began - self._first[gate]),
            )

        keps = sorted(keps, key=distance)
        # A gate such as CPUManagerPolicyAlphaOptions guards a changing set of features, and is none of them.
        umbrella = len(keps) >= _UMBRELLA and keps[0].milestones.get("stable") != stable
        lesser = umbrella or (bool(keps) and self._main_gate(keps[0]) != gate)
        cited = self._naming[f"KEP-{keps[0].number}"] if keps and not lesser else []
        notes = {change.id: change for change in (*self._naming[gate], *cited)}
        return Feature(gate, tuple(keps), tuple(sorted(notes.values(), key=lambda note: note.releases[0])), lesser)

    def _main_gate(self, kep: Kep) -> str:
        """Not a gate from long before the KEP, which is one that it builds on, unless it has no other."""
        gates, began = self.gates_of(kep), min(kep.milestones.values(), default=0)
        own = [gate for gate in gates if self._first[gate] >= began or not _is_borrowed(kep, gate)]
        return next(iter(own or gates), "")

    def _of_kep(self, kep: Kep) -> Feature:
        feature = self._by_gate.get(self._main_gate(kep))
        if feature and feature.keps[0] is kep and not feature.shares_kep:
            return feature
        # Another KEP's gate says nothing of how far this one has got.
        return Feature("", (kep,), tuple(self._naming[f"KEP-{kep.number}"]))


def features_of(catalog: Catalog) -> Features:
    """Kept beside the catalog's own cached properties, so that they are freed with their generation."""
    cached = catalog.__dict__
    features: Features = cached.get(__name__) or cached.setdefault(__name__, Features(catalog))
    return features


def _is_borrowed(kep: Kep, gate: str) -> bool:
    return kep.gates[0].lower() != gate.lower()


def _outwardly(state: GateState) -> tuple[str, str, bool | None, bool]:
    return state.status, state.stage, state.default, state.locked


def _notes_by_name(catalog: Catalog, spellings: dict[str, str]) -> defaultdict[str, list[Change]]:
    naming: defaultdict[str, list[Change]] = defaultdict(list)
    for change in catalog.changes:
        names = {spellings.get(word.lower()) for word in _GATE_SHAPED.findall(change.text)}
        if "KEP" in change.text or "kep" in change.text or "/enhancements/" in change.text:
            names.update(f"KEP-{int(number)}" for number in _KEP_CITED.findall(change.text))
        for name in filter(None, names):
            naming[name].append(change)
    return naming
