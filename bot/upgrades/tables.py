"""The parts of a catalog that every report needs, picked out once for each generation."""

from dataclasses import dataclass

from msgspec.structs import replace

from bot.catalog.cves import fixes_cve
from bot.catalog.gates import Gates
from bot.model.catalog import Catalog
from bot.model.change import Change
from bot.upgrades.bundled import Bump, find_bumps


@dataclass(frozen=True, slots=True)
class Tables:
    catalog: Catalog
    notable: Catalog  # With only its urgent, breaking and deprecating changes.
    gates: Gates
    regressions: list[Change]  # The fixes of regressions that an operator could meet.
    cve_notes: dict[str, Change]  # A change that tells of each CVE's fix: its advisory, if there is one.
    bumps: dict[str, list[Bump]]
    gate_notes: frozenset[str]  # The ids of changes that only remove or lock feature gates.


_latest: list[Tables] = []  # A catalog is too large to hash, and only the newest is ever asked for.


def tables_of(catalog: Catalog) -> Tables:
    tables = next((tables for tables in _latest if tables.catalog is catalog), None)
    if tables is None:
        tables = _build(catalog)
        _latest[:] = [tables]
    return tables


def _build(catalog: Catalog) -> Tables:
    regressions = [
        change
        for change in catalog.changes
        if (change.traits.regression or change.traits.blames)
        and not (change.traits.developer_only or change.known_issue or change.advisory)
    ]
    ended = {
        event.change for event in catalog.events if event.category == "gate" and event.step in ("removed", "locked")
    }
    others = {event.change for event in catalog.events if event.category != "gate"}
    gate_notes = frozenset(change for change in ended - others if change)
    securing = sorted((change for change in catalog.changes if change.cves), key=lambda change: change.advisory)
    cve_notes = {cve: change for change in securing for cve in change.cves if fixes_cve(change, cve)}
    notable = tuple(
        change
        for change in catalog.changes
        if (change.urgent or change.deprecation or change.traits.breaking or change.traits.deprecates)
        and not (change.known_issue or change.advisory)
    )
    return Tables(
        catalog,
        replace(catalog, changes=notable),
        Gates(catalog),
        regressions,
        cve_notes,
        find_bumps(catalog.changes),
        gate_notes,
    )
