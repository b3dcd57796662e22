"""Which warnings a channel's clusters are owed."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import date, datetime
from functools import cache
from typing import NamedTuple

from msgspec.structs import replace

from bot.catalog.bugs import Bug, is_serious, worst_bugs_first
from bot.catalog.cves import fixes_cve
from bot.catalog.cves import worst_first as by_severity
from bot.catalog.presence import has, shipped_in
from bot.model.catalog import Catalog
from bot.model.change import Change
from bot.model.chosen import ChosenVersion
from bot.model.ledger import OPEN_FOR, Ledger
from bot.model.support import CVE_ID, Cve
from bot.model.version import Version
from bot.model.watch import Fleet, WarningLog, Watch
from bot.notifications import cve_news, notices
from bot.notifications.notices import Advisory, EndOfLife, NextMinor, Notice, Patch
from bot.reports.accepted import Accepted
from bot.reports.support import life_of

REMINDERS = (0, 7, 30, 90)  # Days before an end of life.
_KEPT_REMINDERS = 8


class WarningPlan(NamedTuple):
    warnings: list[tuple[Notice, list[Watch]]]  # The worst first, each with the clusters that share it.
    logs: dict[str, WarningLog]  # By cluster name, as they will be once these are sent.

    def notices_for(self, watch: Watch) -> list[Notice]:
        return [notice for notice, watches in self.warnings if watch in watches]


def group_by_notice(owed: Iterable[tuple[Notice, Watch]]) -> list[tuple[Notice, list[Watch]]]:
    """Each notice once, with the clusters that share it, the worst first."""
    warnings: list[tuple[Notice, list[Watch]]] = []
    for notice, watch in owed:
        if sharers := next((watches for other, watches in warnings if other == notice), None):
            sharers.append(watch)
        else:
            warnings.append((notice, [watch]))
    return sorted(warnings, key=lambda warning: notices.worst_first(warning[0]))


class WarningPlanner:
    """Plans for any number of channels, working out once what each patch holds for each version."""

    def __init__(self, catalog: Catalog, ledger: Ledger, now: datetime) -> None:
        self._catalog = catalog
        self._ledger = ledger
        self._today = now.date()
        self._landed = sorted(map(Version.parse, ledger.landed))
        recent = (Version.parse(name) for name, landed in ledger.landed.items() if landed >= now - OPEN_FOR)
        # A release whose notes are out of reach waits until they are back.
        self._news = sorted(each for each in recent if not each.prerelease and each in catalog.by_release)
        self._new_cves = {name for name, landed in ledger.cves.items() if landed >= now - OPEN_FOR}
        self._cves = {cve.id: cve for cve in catalog.cves}
        self._patch = cache(self._read_patch)
        self._end = cache(self._read_end)

    def plan(self, fleet: Fleet, positions: Mapping[str, WarningLog]) -> WarningPlan:
        owed: list[tuple[Notice, Watch]] = []
        advanced = {}
        for watch in fleet.watches:
            position = positions.get(watch.name, WarningLog())
            accepted = Accepted(self._catalog, fleet.acks, watch.version)
            for release in self._news:
                if notice := self._of_release(release, watch, position, accepted):
                    owed.append((notice, watch))
                    position = self._having_sent(notice, watch.version, position)
            # After the patches, since one that fixes a CVE has told of it.
            others: list[Notice] = [*self._advisories(watch, position, accepted), *self._reminders(watch, position)]
            for notice in others:
                owed.append((notice, watch))
                position = self._having_sent(notice, watch.version, position)
            advanced[watch.name] = position
        return WarningPlan(group_by_notice(owed), advanced)

    def starting(self, before: Fleet, after: Fleet, positions: Mapping[str, WarningLog]) -> dict[str, WarningLog]:
        """A cluster that is new to its line starts from today. One that stays on it keeps what it is still owed."""
        versions = {watch.name: watch.version for watch in before.watches}
        found = {}
        for watch in after.watches:
            position, minor = positions.get(watch.name, WarningLog()), watch.version.minor
            if (old := versions.get(watch.name)) is None:
                position = self._up_to_date(minor, replace(position, history=tuple(self._ledger.cves)))
            elif old.minor != minor:
                position = self._up_to_date(minor, self._carried(position, old, watch.version))
            found[watch.name] = position
        return found

    def _carried(self, position: WarningLog, old: Version, new: Version) -> WarningLog:
        """A CVE that stays open across an upgrade is no news. One that the cluster had escaped is."""
        keys = []
        for name in sorted(self._cves.keys() & {key.partition(" ")[0] for key in position.told}):
            before, after = (cve_news.exposure_of(self._cves[name], version) for version in (old, new))
            if before.verdict.answer == "no":
                keys += [f"{name} {fact}" for fact in cve_news.patch_fact(after.patch)]
        return replace(position, told=tuple(dict.fromkeys((*position.told, *keys))))

    def _up_to_date(self, minor: int, earlier: WarningLog) -> WarningLog:
        """What it knows of CVEs stays, so that it hears of a recent one that only its new version has."""
        history, told = (tuple(filter(CVE_ID.match, keys)) for keys in (earlier.history, earlier.told))
        position = WarningLog(history, told, earlier.reminders)
        for release in self._landed:
            if release.minor == minor and self._catalog.origins.get(release) == "json" and release.patch:
                # Its changelog is still to come, and may add a CVE.
                position = self._having_sent(self._patch(release, Version(minor), False), Version(minor), position)
            elif release.minor == minor or release == Version(minor + 1):
                position = replace(position, history=(*position.history, str(release)))
        return position

    def _of_release(self, release: Version, watch: Watch, position: WarningLog, accepted: Accepted) -> Notice | None:
        version, told = watch.version, str(release) in position.told
        if release <= version or release.minor > version.minor + 1 or str(release) in position.history:
            return None
        if release.minor > version.minor:
            return NextMinor(release) if release.patch == 0 and not told else None
        patch = self._patch(release, version, watch.provider is not None)
        facts = cve_news.facts_told(position.told)
        cves = [
            cve
            for cve in patch.cves
            if not cve_news.patch_fact(cve_news.exposure_of(cve, version).patch or release) <= facts.get(cve.id, set())
            and f"{release} {cve.id}" not in position.told
        ]
        # A fix's note goes with its CVE, which the feed may have brought already.
        heard = {cve.id for cve in patch.cves} - {cve.id for cve in cves}
        fixes = [each for each in patch.fixes if not (each.cves and heard.issuperset(each.cves))]
        urgent = list(patch.urgent)
        if told:  # The JSON notes can come before the changelog, which alone has the CVEs and the urgent section.
            urgent, fixes = [each for each in urgent if not self._was_told(each, release, position)], []
        risks: list[Cve | Change] = [*cves, *urgent, *fixes]
        unaccepted = tuple(cve for cve in cves if not accepted.of(cve))
        kept = Patch(
            release,
            cves=unaccepted,
            urgent=tuple(each for each in urgent if not accepted.of(each)),
            fixes=tuple(each for each in fixes if not accepted.of(each)),
            folded=0 if told else patch.folded,
            late=told,
            grave=any(cve_news.GRAVE in cve_news.facts_of(cve_news.exposure_of(cve, version)) for cve in unaccepted),
            accepted=len({accepted.of(each) for each in risks} - {None}),
        )
        return kept if kept.cves or kept.urgent or kept.fixes else None

    def _was_told(self, change: Change, release: Version, position: WarningLog) -> bool:
        keys = (key for pr in map(str, change.prs) for key in (pr, *self._ledger.aliases.get(pr, ())))
        return not change.prs or any(f"{release} {key}" in position.told for key in keys)

    def _advisories(self, watch: Watch, position: WarningLog, accepted: Accepted) -> Iterator[Advisory]:
        told = cve_news.facts_told(position.told)
        for name in sorted({*self._new_cves.difference(position.history), *told, *accepted.lapsed} & self._cves.keys()):
            exposure = cve_news.exposure_of(self._cves[name], watch.version)
            facts = cve_news.facts_of(exposure)
            if name in accepted.lapsed:
                facts |= cve_news.grounds_of(exposure.cve)
            elif watch.page is None:
                facts.discard(cve_news.GRAVE)  # A rating alone is told again only to wake someone.
            untold = facts - told.get(name, set())
            if untold and cve_news.is_of_concern(exposure) and not accepted.of(exposure.cve):
                yield Advisory(exposure, name in told, accepted.lapsed.get(name, ""))

    def _reminders(self, watch: Watch, position: WarningLog) -> Iterator[EndOfLife]:
        end = self._end(watch.version.minor, watch.provider, watch.end_of_life)
        if end is None or (days := _reminder(end.day, self._today)) is None:
            return
        if not any(sent == end.day and before <= days for sent, before in position.reminders):
            yield end

    def _read_end(self, minor: int, provider: str | None, own: date | None) -> EndOfLife | None:
        """The one date that matters now, so that a cluster whose dates have just become known hears once."""
        life = life_of(self._catalog, ChosenVersion(Version(minor), provider, end_of_life=own), self._today)
        # A provider sets its own dates, so upstream's would be a false alarm.
        if life.end is None or (provider and not (life.own or life.provider)):
            return None
        day, extended = life.end, life.extended_end
        if extended and day < self._today and _reminder(extended, self._today) is not None:
            day = extended
        return EndOfLife(minor, day, life.own, life.provider, extended, life.calendar)

    def _having_sent(self, notice: Notice, version: Version, position: WarningLog) -> WarningLog:
        keys = []
        match notice:
            case EndOfLife(_, day):
                reminders = (*position.reminders, (day, _reminder(day, self._today) or 0))
                return replace(position, reminders=reminders[-_KEPT_REMINDERS:])
            case Patch(release, cves, urgent):
                keys = [str(release), *(f"{release} {cve.id}" for cve in cves)]
                keys += [key for cve in cves for key in cve_news.told_keys(cve_news.exposure_of(cve, version))]
                keys += [f"{release} {pr}" for change in urgent for pr in change.prs]
            case Advisory(exposure):
                keys = cve_news.told_keys(exposure)
            case NextMinor(release):
                keys = [str(release)]
        return replace(position, told=tuple(dict.fromkeys((*position.told, *keys))))

    def _read_patch(self, release: Version, version: Version, managed: bool) -> Patch:
        catalog = self._catalog
        changes = [change for change in shipped_in(catalog, release) if has(catalog, version, change) != "yes"]
        named = {cve for change in changes for cve in change.cves if fixes_cve(change, cve)}
        listed = {cve.id for cve in catalog.cves if release in cve.fixed and not cve.separate}
        listed = {name for name in listed if f"{release} {name}" not in self._ledger.old_fixes}
        cves = [cve for cve in catalog.cves if cve.id in named or cve.id in listed]
        # An advisory says no more than its CVE's own line does. A fix keeps its note, for the link to its PR.
        notable = [
            change
            for change in changes
            if (change.urgent or (is_serious(change) and not change.known_issue))
            and not (change.advisory and named.intersection(change.cves))
        ]
        kept = [each for each in notable if not (managed and each.analysis.self_hosted_only and not each.cves)]
        fixes = worst_bugs_first([Bug(change) for change in kept if not change.urgent])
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
