"""The APIs, flags, fields and metrics that an upgrade removes, deprecates or gives a new default."""

from typing import NamedTuple

from msgspec.structs import replace

from bot.model.catalog import Catalog
from bot.model.lifecycle import ApiRemoval, Event, Replacement
from bot.model.version import Version

_WORST_FIRST = ("removed", "renamed", "default-changed", "deprecated")


class RemovedApi(NamedTuple):
    removal: ApiRemoval
    replacement: Replacement | None


def removed_apis(catalog: Catalog, start: Version, target: Version) -> list[RemovedApi]:
    """In the order in which the upgrade meets them."""
    removed = []
    for removal in sorted(catalog.api_removals, key=lambda removal: removal.removed_in):
        if start.minor < removal.removed_in <= target.minor:
            removed.append(
                RemovedApi(removal, catalog.api(removal.api_version, removal.kind).replacement(target, start))
            )
    return removed


def events_between(catalog: Catalog, start: Version, target: Version) -> list[Event]:
    """The worst thing that happens to each flag, field and metric, each with its replacement on the target."""
    worst: dict[tuple[object, ...], Event] = {}
    for event in catalog.events:
        if event.category in ("flag", "field", "metric") and start.final < event.version <= target.final:
            key = event.name, event.components, event.commands
            if event.step == "added":  # It came back.
                worst.pop(key, None)
            elif event.step in _WORST_FIRST and (key not in worst or _rank(event) <= _rank(worst[key])):
                worst[key] = event
    ordered = sorted(worst.values(), key=lambda event: (_rank(event), event.category, event.version, event.name))
    return [with_replacement(catalog, event, target) for event in ordered]


def with_replacement(catalog: Catalog, event: Event, target: Version | None = None) -> Event:
    """The event, advising what to use on the target. What its own source advised may have been removed since."""
    if event.step not in ("deprecated", "renamed", "removed"):
        return event
    replacement = catalog.lifecycle_of(event).replacement(target)
    return replace(event, replacement=replacement.name if replacement else None)


def _rank(event: Event) -> int:
    return _WORST_FIRST.index(event.step)
