"""What to keep when a file that was read before comes back with less in it."""

from collections.abc import Sequence

from bot.model.lifecycle import DeprecationGuide, GateList
from bot.model.note import Changelog, ReleaseNotes
from bot.model.source import ChangelogListing, Reading
from bot.model.support import CveFeed, Schedule
from bot.upstream.cutoff import keep_stored

_CUT_OFF = "it seems to be cut off, so the stored copy is kept"
_SHRUNK = "it has lost most of its entries, so the stored copy is kept"


def retain(old: Reading | None, new: Reading) -> tuple[Reading, str | None]:
    """The reading to store, and what is wrong with the new one. Cut-off YAML and Markdown still parse."""
    match old, new:
        case Changelog(), Changelog():
            return keep_stored(old, new)
        case None, Changelog():
            return keep_stored(Changelog(new.minor, ()), new)
        case ChangelogListing(), ChangelogListing():
            return ChangelogListing(tuple(sorted({*old.minors, *new.minors}))), None
        case Schedule(), Schedule():
            # A line leaves the schedule at its end of life, so a shorter one is no fault.
            dated = {line.minor for line in new.lines if line.end_of_life}
            return Schedule((*new.lines, *(line for line in old.lines if line.minor not in dated))), None
        # JSON that is cut off does not parse, but a file that was written again from part of its entries does.
        case ReleaseNotes(), ReleaseNotes() if 2 * len(new.notes) < len(old.notes):
            return old, _SHRUNK
        case CveFeed(), CveFeed() if 2 * len(new.cves) < len(old.cves):
            return old, _SHRUNK
    if old is not None and _is_prefix(_items(new), _items(old)):
        return old, _CUT_OFF
    return new, None


def _items(reading: Reading) -> Sequence[object]:
    match reading:
        case GateList():
            return list(reading.gates)
        case DeprecationGuide():
            return [(removal.api_version, removal.kind) for removal in reading.removals]
    return []


def _is_prefix(new: Sequence[object], old: Sequence[object]) -> bool:
    """The last item is left out, since the cut may fall inside it."""
    return len(new) < len(old) and new[:-1] == old[: max(len(new) - 1, 0)]
