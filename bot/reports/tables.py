"""The parts of a catalog that every report needs, picked out once for each generation."""

from dataclasses import dataclass, field

from msgspec.structs import replace

from bot.analysis.statements import read_statements
from bot.catalog.cves import fixes_cve
from bot.catalog.gates import Gates
from bot.model.catalog import Catalog
from bot.model.change import Change
from bot.reports.bundled import Bump, find_bumps


@dataclass(frozen=True, slots=True)
class Tables:
    notable: Catalog  # With only its urgent, breaking and deprecating changes.
    gates: Gates
    regressions: list[Change]  # The fixes of regressions that an operator could meet.
    cve_notes: dict[str, Change]  # A change that tells of each CVE's fix: its advisory, if there is one.
    bumps: dict[str, list[Bump]]
    gate_notes: frozenset[str]  # The ids of changes that only remove or lock feature gates.
    overruled: frozenset[str]  # The ids of changes that only remove gates which that minor's list still holds.
    announcing: dict[int, list[Change]] = field(default_factory=dict)  # Notes that turn a feature on, once asked for.


def tables_of(catalog: Catalog) -> Tables:
    """Kept beside the catalog's own cached properties, so that they are freed with their generation."""
    cached = catalog.__dict__
    tables: Tables = cached.get(__name__) or cached.setdefault(__name__, _build(catalog))
    return tables


def _build(catalog: Catalog) -> Tables:
    regressions = [
        change
        for change in catalog.changes
        if (change.analysis.regression or change.analysis.introduced_in)
        and not (change.analysis.developer_only or change.known_issue or change.advisory)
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
        if (change.urgent or change.deprecation or change.analysis.breaking or change.analysis.deprecates)
        and not (change.known_issue or change.advisory)
    )
    return Tables(
        replace(catalog, changes=notable),
        Gates(catalog),
        regressions,
        cve_notes,
        find_bumps(catalog.changes),
        gate_notes,
        frozenset(change.id for change in notable if _is_overruled(change, catalog)),
    )


def _is_overruled(change: Change, catalog: Catalog) -> bool:
    """Upstream sometimes puts a gate back before the `.0`, and keeps the note on its removal."""
    listed = next((each.gates for each in catalog.gate_lists if each.minor == change.releases[-1].minor), None)
    statements = read_statements(change) if listed else []
    return bool(listed and statements) and all(
        (each.category, each.step) == ("gate", "removed") and each.name in (listed or ()) for each in statements
    )
