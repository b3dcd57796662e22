"""Decides what to keep when a file that was read before comes back with less in it.

A guard takes the stored copy and the new one. It returns the copy to store, and what is wrong with the new one.
"""

from collections.abc import Callable, Collection, Iterable
from datetime import timedelta
from typing import Any, NamedTuple

from msgspec.structs import replace

from bot.model.change import Changelog, Note, ReleaseNotes
from bot.model.compatibility import ChartIndex, SupportTable
from bot.model.project_notes import NotesFile
from bot.model.source import ChangelogListing, NotesIndex, ParsedFile
from bot.model.support import Schedule
from bot.model.version import Version

Guard = Callable[[Any, Any], tuple[Any, str | None]]

_CUT_OFF = "it seems to be cut off, so the stored copy is kept"
_SHRUNK = "it has lost most of its entries, so the stored copy is kept"
_MOST_WITHDRAWN = 2  # If more releases than this vanish at once, the file is taken to be damaged.
CACHED_FOR = timedelta(minutes=10)  # Twice as long as GitHub is reported to cache a raw file.


def guard_changelog(old: Changelog | None, new: Changelog) -> tuple[Changelog, str | None]:
    """A release that left the middle of the file was withdrawn, as no cut can do that."""
    old = old or Changelog(new.minor, ())
    fresh = {release.version for release in new.releases}
    gone = {each.version for each in old.releases if fresh and min(fresh) < each.version < max(fresh)}
    gone -= fresh
    if len(gone) > _MOST_WITHDRAWN:
        gone = set()
    rest = tuple(release for release in old.releases if release.version not in gone)
    kept, warning = restore_lost_notes(replace(old, releases=rest), new)
    withdrawn = {*old.withdrawn, *gone} - {release.version for release in kept.releases}
    return replace(kept, withdrawn=tuple(sorted(withdrawn))), warning


def restore_lost_notes(old: Changelog, new: Changelog) -> tuple[Changelog, str | None]:
    """Puts back whatever the new copy has lost, and returns a warning if it is not whole."""
    stored = {release.version: release for release in old.releases}
    fresh = {release.version: release for release in new.releases}
    kept = {version: release for version, release in stored.items() if _lost(release, fresh.get(version))}
    missing = set(new.missing)
    if new.releases:
        last = new.releases[-1]
        if last.version in stored:
            ends_early = any(version < last.version for version in stored.keys() - fresh.keys())
            if _breaks_off(stored[last.version].notes, last.notes, ends_early):
                kept[last.version] = stored[last.version]
        elif missing:
            # Half of a new release would be announced, and counted as checked, as if it were all of it.
            missing.add(fresh.pop(last.version).version)
    if not kept and not missing:
        return new, None
    releases = sorted((fresh | kept).values(), key=lambda release: release.version, reverse=True)
    unread = sorted(missing - kept.keys())
    restored = Changelog(new.minor, tuple(releases), tuple(reversed(unread)), new.contents or old.contents)
    return restored, _warning(sorted(kept), unread)


def _lost(stored: ReleaseNotes, fresh: ReleaseNotes | None) -> bool:
    """Editors withdraw a note now and then, but never most of a release."""
    return fresh is None or len(fresh.notes) < len(stored.notes) // 2


def _breaks_off(stored: tuple[Note, ...], fresh: tuple[Note, ...], ends_early: bool) -> bool:
    """Whether the file's last section stops short. `ends_early` says that the older releases after it are gone."""
    if not stored or stored[-1] in fresh:
        return False
    if ends_early or not fresh:
        return True
    before, after = stored[-1], fresh[-1]
    # The last note is gone or differs. That is a cut, unless an editor only reworded or moved it.
    if before.prs and after.prs == before.prs:
        return len(after.sigs) < len(before.sigs) and after.text.startswith(before.text)  # Cut in its SIG suffix.
    if before.prs:
        return not any(note.prs == before.prs for note in fresh)
    return len(fresh) < len(stored) or before.text.startswith(after.text)


def _warning(kept: list[Version], unread: list[Version]) -> str:
    outcomes = [f"the stored notes of {_names(kept)} were kept"] if kept else []
    outcomes += [f"the notes of {_names(unread)} were not read"] if unread else []
    return f"the file is cut off, so {' and '.join(outcomes)}"


def _names(versions: list[Version]) -> str:
    return str(versions[0]) if len(versions) == 1 else f"{len(versions)} releases ({versions[0]} to {versions[-1]})"


def unless_halved(entries: Callable[[Any], Collection[object]]) -> Guard:
    """For a format that does not parse when cut off, but may be written again from part of its entries."""
    return lambda old, new: (old, _SHRUNK) if old and 2 * len(entries(new)) < len(entries(old)) else (new, None)


def unless_cut(entries: Callable[[Any], Iterable[object]]) -> Guard:
    """For YAML and Markdown, which still parse when cut off."""

    def guard(old: Any, new: Any) -> tuple[Any, str | None]:
        before, after = list(entries(old)) if old else [], list(entries(new))
        whole = after[:-1]  # The cut may fall inside the last one.
        return (old, _CUT_OFF) if len(after) < len(before) and whole == before[: len(whole)] else (new, None)

    return guard


def unless_fewer(entries: Callable[[Any], Collection[object]]) -> Guard:
    """For entries that are never rightly lost."""
    return lambda old, new: (old, _CUT_OFF) if old and len(entries(new)) < len(entries(old)) else (new, None)


def guard_listing(old: ChangelogListing | None, new: ChangelogListing) -> tuple[ChangelogListing, None]:
    return ChangelogListing(tuple(sorted({*(old.minors if old else ()), *new.minors}))), None


def guard_schedule(old: Schedule | None, new: Schedule) -> tuple[Schedule, None]:
    """A line leaves the schedule at its end of life, so the stored dates of lines that left are kept."""
    dated = {line.minor for line in new.lines if line.end_of_life}
    return Schedule((*new.lines, *(line for line in (old.lines if old else ()) if line.minor not in dated))), None


def guard_notes_index(old: NotesIndex | None, new: NotesIndex) -> tuple[NotesIndex, None]:
    """The notes of a release that leaves the index stay stored, so nothing is lost with it."""
    return replace(new, withdrawn=tuple(n for n in (old.withdrawn if old else ()) if n not in new.addresses)), None


def guard_support_table(old: SupportTable | None, new: SupportTable) -> tuple[SupportTable, str | None]:
    """Old versions rightly leave a project's table, but its newest never does."""
    if old and new.fingerprint.is_start_of(old.fingerprint):
        is_table_whole = (new.rows, new.charts) == (old.rows, old.charts) and not new.unread
        return old, None if is_table_whole else _CUT_OFF
    if new.unread:
        fault = f"the cell “{new.unread[0]}” was not understood"
    elif old and (new.rows[0].first.numbers[:2] < old.rows[0].first.numbers[:2] or 2 * len(new.rows) < len(old.rows)):
        fault = "its table has lost its newest version or most of its rows"
    else:
        return new, None
    # An earlier copy that had such cells too is no better than this one.
    if old is None or (old.unread and len(new.rows) >= len(old.rows)):
        return new, f"{fault}, so its row is left out"
    return old, f"{fault}, so the stored copy is kept"


def guard_project_notes(old: NotesFile | None, new: NotesFile) -> tuple[NotesFile, str | None]:
    """Old releases rightly leave the end of a project's notes, but only whole, and the newest never does."""
    if old is None:
        return new, None
    expected = tuple(note for note in old.notes if note.version.line in {line.line for line in new.lines})
    is_stub = 4 * new.fingerprint.size < old.fingerprint.size  # Such as "These notes have moved."
    if new.lines[-1:] < old.lines[-1:] or 2 * len(new.notes) < len(expected) or is_stub:
        return old, "it has lost its newest release or most of its notes, so the stored copy is kept"
    if new.fingerprint.is_start_of(old.fingerprint):
        return old, None if new.notes == expected else _CUT_OFF
    return new, None


def guard_chart_index(old: ChartIndex | None, new: ChartIndex) -> tuple[ChartIndex, str | None]:
    """A repository may drop old charts as it adds new ones. People still run those, so they stay known."""
    if old is None:
        return new, None
    if new.charts.keys() < old.charts.keys():
        return old, _CUT_OFF
    return replace(new, charts=old.charts | new.charts), None


class MissingRelease(NamedTuple):
    """A release that a whole file no longer has. Upstream withdrew it, or a cache served an outdated copy.

    The two cases look the same, so the release is kept until a later fetch lacks it too.
    """

    release: Version
    without: ParsedFile  # What to store if it was withdrawn.

    @property
    def warning(self) -> str:
        return f"it no longer has {self.release}, which is kept in case this copy is outdated"


def newest_release_gone(old: Changelog, new: Changelog) -> MissingRelease | None:
    newest = max((release.version for release in old.releases), default=None)
    if newest is None or any(release.version >= newest for release in new.releases):
        return None
    if old.contents and not new.contents:  # Its head is missing.
        return None
    rest = tuple(release for release in old.releases if release.version != newest)
    without, warning = guard_changelog(replace(old, releases=rest, withdrawn=(*old.withdrawn, newest)), new)
    return None if warning else MissingRelease(newest, without)


def indexed_release_gone(old: NotesIndex, new: NotesIndex) -> MissingRelease | None:
    gone = old.addresses.keys() - new.addresses.keys()
    if len(gone) != 1:
        return None
    name = gone.pop()
    still = tuple(each for each in old.withdrawn if each not in new.addresses)
    return MissingRelease(Version.parse(name), replace(new, withdrawn=(*still, name)))
