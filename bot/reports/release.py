"""What matters in one release, and what a minor made stable, turned on and took away."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from bot.catalog.bugs import bug_order
from bot.catalog.gates import gate_gaps
from bot.catalog.presence import shipped_in
from bot.model.catalog import Catalog
from bot.model.change import Change, note_order
from bot.model.chosen import ChosenVersion
from bot.model.lifecycle import State
from bot.model.reference import Feature
from bot.model.source import Freshness
from bot.model.version import Version, minor_name
from bot.reports.upgrade import UpgradeReport, build_report

GROUPS = ("security", "urgent", "known_issues", "deprecations", "breaking", "serious_fixes", "other")


@dataclass(frozen=True, slots=True)
class Highlights:
    version: Version
    groups: dict[str, list[Change]]  # Every name of GROUPS, in that order.

    @property
    def total(self) -> int:
        return sum(map(len, self.groups.values()))


def highlights(catalog: Catalog, release: Version) -> Highlights:
    groups: dict[str, list[Change]] = {name: [] for name in GROUPS}
    for change in sorted(shipped_in(catalog, release), key=note_order):
        groups[_group_of(change)].append(change)
    groups["security"].sort(key=lambda change: not change.advisory)
    groups["known_issues"].sort(key=bug_order)
    groups["serious_fixes"].sort(key=bug_order)
    return Highlights(release, groups)


def _group_of(change: Change) -> str:
    if change.security:
        return "security"
    if change.urgent:
        return "urgent"
    if change.known_issue:
        return "known_issues"
    if change.deprecation:
        return "deprecations"
    if change.analysis.serious:
        return "serious_fixes"
    if change.analysis.breaking and not change.analysis.developer_only:
        return "breaking"
    return "other"


class Arrival(NamedTuple):
    feature: Feature
    state: State
    url: str  # Of the note that announces it, or else of the gate list.


@dataclass(frozen=True, slots=True)
class Minor:
    version: Version  # Its newest known release.
    stable: list[Arrival]  # The most talked of first.
    newly_on: list[Arrival]
    upgrade: UpgradeReport | None  # From the minor before, if that was read.
    gaps: list[str]


def summarise(catalog: Catalog, newest: Version, freshness: Freshness, now: datetime) -> Minor:
    minor = newest.minor
    steps = {(e.name, e.step): e.url for e in catalog.events if e.category == "gate" and e.version.minor == minor}
    stable, newly_on = [], []
    for feature in sorted(catalog.features, key=lambda each: (not each.title, -len(each.note_ids), each.name)):
        gate = feature.gate
        on = steps.get((gate, "default-changed")) or steps.get((gate, "beta")) or steps.get((gate, "added"))
        if not on and (gate, "ga") not in steps:
            continue
        before, state = catalog.gate(gate).state_at(Version(minor - 1)), catalog.gate(gate).state_at(newest)
        if state.stage == "GA" and before.stage != "GA":
            stable.append(Arrival(feature, state, steps.get((gate, "ga"), state.url)))
        # A gate that arrives deprecated only keeps an old behaviour available.
        elif on and state.default and not before.default and state.stage != "Deprecated":
            newly_on.append(Arrival(feature, state, on))
    gaps = gate_gaps(catalog, minor, minor)
    if newest.prerelease:
        gaps.insert(0, f"{newest.line} has not been released, so any of this may change.")
    upgrade = None
    if start := catalog.notes_up_to.get(minor - 1):
        upgrade = build_report(catalog, ChosenVersion(start), ChosenVersion(newest), freshness, now)
    else:
        gaps.append(f"No notes of {minor_name(minor - 1)} were read, so what goes was not checked.")
    return Minor(newest, stable, newly_on, upgrade, gaps)
