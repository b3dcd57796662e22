"""Each identifier's life, from the notes, the gate lists and the API removals."""

from collections.abc import Sequence

from bot.catalog.gate_lists import list_events
from bot.model.change import Change
from bot.model.lifecycle import ApiRemoval, Event, GateList
from bot.model.version import Version


def find_events(
    changes: Sequence[Change], gate_lists: Sequence[GateList], removals: Sequence[ApiRemoval]
) -> tuple[Event, ...]:
    events = [*list_events(gate_lists), *map(_api_event, removals)]
    return tuple(sorted(events, key=lambda event: event.version))


def _api_event(removal: ApiRemoval) -> Event:
    name = f"{removal.api_version} {removal.kind}".strip()
    replacement = removal.replacements[0].api_version if removal.replacements else None
    version = Version(removal.removed_in)
    return Event(name, "api", "removed", version, removal.url, replacement=replacement, change=removal.change)
