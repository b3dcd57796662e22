"""What goes, is deprecated or changes its default between two versions.

Follows a name through its renames.
"""

from collections.abc import Callable, Sequence

from bot.model.catalog import Catalog
from bot.model.lifecycle import Event
from bot.model.version import Version

_WORST_FIRST = ("removed", "renamed", "default-changed", "deprecated")


def departures(catalog: Catalog, start: Version, target: Version) -> list[Event]:
    """The worst step of each flag, field and metric. Kinds are in `api_removals`, and gates in `Gates`."""
    worst: dict[tuple[object, ...], Event] = {}
    for event in catalog.events:
        if event.category in ("flag", "field", "metric") and start.final < event.version <= target.final:
            key = event.name, event.components, event.commands
            if event.step == "added":  # It came back.
                worst.pop(key, None)
            elif event.step in _WORST_FIRST and (key not in worst or _rank(event) <= _rank(worst[key])):
                worst[key] = event
    return sorted(worst.values(), key=lambda event: (_rank(event), event.category, event.version, event.name))


def _rank(event: Event) -> int:
    return _WORST_FIRST.index(event.step)


def successors(
    events: Sequence[Event], events_of: Callable[[str], Sequence[Event]], until: Version | None = None
) -> list[str]:
    """What replaced the name that has those events, and what replaced that in turn, up to the release `until`."""
    names = [event.name for event in events[:1]]
    while True:
        replaced = [event for event in events if event.replacement and event.replacement not in names]
        latest = max((e for e in replaced if not until or e.version <= until), key=lambda e: e.version, default=None)
        if latest is None:
            return names[1:]
        names.append(str(latest.replacement))
        events = [event for event in events_of(names[-1]) if event.version >= latest.version]
