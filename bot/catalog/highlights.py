"""What matters in one release."""

from collections.abc import Callable
from dataclasses import dataclass

from bot.model.catalog import Catalog
from bot.model.change import Change
from bot.model.version import Version

# The worst first. A change goes in the first group that takes it.
_GROUPS: dict[str, Callable[[Change], object]] = {
    "security": lambda change: change.cves or change.advisory,
    "urgent": lambda change: change.urgent,
    "known_issues": lambda change: change.known_issue,
    "deprecations": lambda change: change.deprecation,
    "breaking": lambda change: change.traits.breaking and not (change.traits.developer_only or change.traits.serious),
    "serious_fixes": lambda change: change.traits.serious,
    "other": lambda change: True,
}
GROUPS = tuple(_GROUPS)


@dataclass(frozen=True, slots=True)
class Highlights:
    version: Version
    groups: dict[str, list[Change]]  # Every name of GROUPS, in that order.

    @property
    def total(self) -> int:
        return sum(map(len, self.groups.values()))


def shipped_in(catalog: Catalog, release: Version) -> list[Change]:
    """A release's changes. A `.0` has those of its pre-releases too, since its own section omits some."""
    found = {change.id: change for change in catalog.by_release.get(release, ())}
    if not release.prerelease:
        for other, changes in catalog.by_release.items():
            if other.prerelease and other.final == release:
                found |= {change.id: change for change in changes if release.minor not in change.reverted}
    return list(found.values())


def highlights(catalog: Catalog, release: Version) -> Highlights:
    groups: dict[str, list[Change]] = {name: [] for name in GROUPS}
    for change in sorted(shipped_in(catalog, release), key=_weight):
        groups[next(name for name, takes in _GROUPS.items() if takes(change))].append(change)
    return Highlights(release, groups)


def _weight(change: Change) -> tuple[bool, bool, bool, int]:
    traits = change.traits
    return not change.advisory, traits.developer_only, traits.chore is not None, -traits.impact
