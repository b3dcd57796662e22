"""Which warnings a channel's clusters are owed."""

from collections.abc import Iterator, Mapping
from datetime import date, datetime
from functools import cache
from typing import NamedTuple

from msgspec.structs import replace

from bot.catalog.cves import fixes_cve
from bot.catalog.cves import worst_first as by_severity
from bot.catalog.highlights import shipped_in
from bot.catalog.presence import has
from bot.catalog.support import end_of_life
from bot.model.catalog import Catalog
from bot.model.change import Change
from bot.model.ledger import OPEN_FOR, Ledger
from bot.model.support import Cve
from bot.model.version import Version
from bot.model.watch import Fleet, Position, Watch
from bot.upgrades.faults import Fault, is_serious, worst_first

REMINDERS = (0, 7, 30, 90)  # Days before an end of life.
_KEPT_REMINDERS = 8


class Patch(NamedTuple):
    """What a new patch holds for a cluster."""

    release: Version
    cves: tuple[Cve, ...]
    urgent: tuple[Change, ...]
    fixes: tuple[Change, ...]
    folded: int = 0  # Notes that a provider deals with.
    late: bool = False  # Upstream added these after the patch's own warning.


class NextMinor(NamedTuple):
    release: Version


class EndOfLife(NamedTuple):
    minor: int
    day: date
    own: bool


Notice = Patch | EndOfLife | NextMinor


class Plan(NamedTuple):
    warnings: list[tuple[Notice, list[Watch]]]  # The worst first, each with the clusters that share it.
    positions: dict[str, Position]


class Planner:
    """Plans for any number of channels, working out once what each patch holds for each version."""

    def __init__(self, catalog: Catalog, ledger: Ledger, now: datetime) -> None:
        self._catalog = catalog
        self._today = now.date()
        self._landed = sorted(map(Version.parse, ledger.landed))
        recent = (Version.parse(name) for name, landed in ledger.landed.items() if landed >= now - OPEN_FOR)
        # A release whose notes are out of reach waits until they are back.
        self._news = sorted(each for each in recent if not each.prerelease and each in catalog.by_release)
        self._patch = cache(self._read_patch)

    def plan(self, fleet: Fleet, positions: Mapping[str, Position]) -> Plan:
        warnings: list[tuple[Notice, list[Watch]]] = []
        advanced = {}
        for watch in fleet.watches:
            position = positions.get(watch.name, Position())
            for notice in list(self._owed(watch, position)):
                position = _having_sent(notice, position, self._today)
                if sharers := next((watches for other, watches in warnings if other == notice), None):
                    sharers.append(watch)
                else:
                    warnings.append((notice, [watch]))
            advanced[watch.name] = position
        return Plan(sorted(warnings, key=lambda warning: _order(warning[0])), advanced)

    def starting(self, before: Fleet, after: Fleet, positions: Mapping[str, Position]) -> dict[str, Position]:
        """A cluster that is new to its line starts from today. One that stays on it keeps what it is still owed."""
        minors = {watch.name: watch.version.minor for watch in before.watches}
        found = {}
        for watch in after.watches:
            position, minor = positions.get(watch.name, Position()), watch.version.minor
            found[watch.name] = position if minors.get(watch.name) == minor else self._up_to_date(minor, position)
        return found

    def _up_to_date(self, minor: int, earlier: Position) -> Position:
        position = Position(reminders=earlier.reminders)
        for release in self._landed:
            if release.minor == minor and self._catalog.origins.get(release) == "json" and release.patch:
                # Its changelog is still to come, and may add a CVE.
                position = _having_sent(self._patch(release, Version(minor), False), position, self._today)
            elif release.minor == minor or release == Version(minor + 1):
                position = replace(position, history=(*position.history, str(release)))
        return position

    def _owed(self, watch: Watch, position: Position) -> Iterator[Notice]:
        version = watch.version
        for release in self._news:
            if release <= version or release.minor > version.minor + 1 or str(release) in position.history:
                continue
            told = str(release) in position.told
            if release.minor == version.minor:
                patch = self._patch(release, version, watch.provider is not None)
                patch = _added_since(patch, position) if told else patch
                if patch.cves or patch.urgent or patch.fixes:
                    yield patch
            elif release.patch == 0 and not told:
                yield NextMinor(release)
        # A provider sets its own dates, so upstream's would be a false alarm.
        day = watch.end_of_life or (None if watch.provider else end_of_life(self._catalog, version.minor))
        if day is None or (days := _reminder(day, self._today)) is None:
            return
        if not any(sent == day and before <= days for sent, before in position.reminders):
            yield EndOfLife(version.minor, day, own=watch.end_of_life is not None)

    def _read_patch(self, release: Version, version: Version, managed: bool) -> Patch:
        catalog = self._catalog
        changes = [change for change in shipped_in(catalog, release) if has(catalog, version, change) != "yes"]
        named = {cve for change in changes for cve in change.cves if fixes_cve(change, cve)}
        cves = [cve for cve in catalog.cves if cve.id in named or (release in cve.fixed and not cve.separate)]
        # An advisory says no more than its CVE's own line does. A fix keeps its note, for the link to its PR.
        notable = [
            change
            for change in changes
            if (change.urgent or (is_serious(change) and not change.known_issue))
            and not (change.advisory and named.intersection(change.cves))
        ]
        kept = [each for each in notable if not (managed and each.traits.self_hosted_only and not each.cves)]
        fixes = worst_first([Fault(change) for change in kept if not change.urgent])
        return Patch(
            release,
            cves=tuple(sorted(cves, key=by_severity)),
            urgent=tuple(change for change in kept if change.urgent),
            fixes=tuple(fault.change for fault in fixes),
            folded=len(notable) - len(kept),
        )


def _reminder(day: date, today: date) -> int | None:
    """The nearest reminder that is due. Those before it are never sent."""
    return next((days for days in REMINDERS if (day - today).days <= days), None)


def _added_since(patch: Patch, position: Position) -> Patch:
    """The JSON notes can come before the changelog, which alone has the CVEs and the urgent section."""
    release, told = patch.release, position.told
    cves = tuple(cve for cve in patch.cves if f"{release} {cve.id}" not in told)
    urgent = tuple(each for each in patch.urgent if each.prs and all(f"{release} {pr}" not in told for pr in each.prs))
    return Patch(release, cves, urgent, (), late=True)


def _having_sent(notice: Notice, position: Position, today: date) -> Position:
    if isinstance(notice, EndOfLife):
        reminders = (*position.reminders, (notice.day, _reminder(notice.day, today) or 0))
        return replace(position, reminders=reminders[-_KEPT_REMINDERS:])
    keys = [str(notice.release)]
    if isinstance(notice, Patch):
        keys += [f"{notice.release} {cve.id}" for cve in notice.cves]
        keys += [f"{notice.release} {pr}" for change in notice.urgent for pr in change.prs]
    return replace(position, told=tuple(dict.fromkeys((*position.told, *keys))))


def _order(notice: Notice) -> tuple[int, int, int]:
    match notice:
        case Patch(release, cves, urgent):
            return 0 if cves else 1 if urgent else 3, release.minor, -release.patch
        case EndOfLife(_, day):
            return 2, day.toordinal(), 0
        case NextMinor(release):
            return 4, release.minor, 0
