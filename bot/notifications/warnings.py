"""Which warnings a channel's clusters are owed."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import date, datetime
from functools import cache
from typing import NamedTuple

from msgspec.structs import replace

from bot.catalog.bugs import Bug, is_cosmetic, is_serious, known_issues, worst_bugs_first
from bot.catalog.cves import worst_first as by_severity
from bot.catalog.presence import has, shipped_in
from bot.model.catalog import Catalog
from bot.model.change import Change
from bot.model.chosen import ChosenVersion
from bot.model.components import RunningComponent, worth_naming
from bot.model.ledger import OPEN_FOR, Ledger
from bot.model.support import CVE_ID, Cve
from bot.model.version import Version
from bot.model.watch import Fleet, WarningLog, Watch
from bot.notifications import add_on_news, cve_news, notices
from bot.notifications.notices import AddOnEnded, Advisory, EndOfLife, Landed, NextMinor, Notice, Patch
from bot.reports.accepted import Accepted
from bot.reports.filters import unused_topic
from bot.reports.risks import exposure_of
from bot.reports.support import support_status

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
        if clusters := next((watches for other, watches in warnings if other == notice), None):
            clusters.append(watch)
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
        self._new_releases = sorted(each for each in recent if not each.prerelease and each in catalog.by_release)
        self._new_cves = {name for name, landed in ledger.cves.items() if landed >= now - OPEN_FOR}
        self._cves = {cve.id: cve for cve in catalog.cves}
        self._patch = cache(self._read_patch)
        self._end = cache(self._read_end)
        self._regressions = cache(self._read_regressions)

    def plan(self, fleet: Fleet, logs: Mapping[str, WarningLog]) -> WarningPlan:
        owed: list[tuple[Notice, Watch]] = []
        new_logs = {}
        for watch in fleet.watches:
            log, cluster = logs.get(watch.name, WarningLog()), ChosenVersion.of(watch)
            accepted = Accepted(self._catalog, fleet.acks, cluster)
            for release in self._new_releases:
                if notice := self._release_notice(release, cluster, log, accepted):
                    owed.append((notice, watch))
                    log = self._after_sending(notice, cluster, log)
            # These come after the patches, since a patch that fixes a CVE has told of it.
            others: list[Notice] = [
                *self._advisories(watch, log, accepted),
                *self._landing(watch, log, accepted),
                *self._reminders(watch, log),
                *add_on_news.ended_add_ons(self._catalog, watch, log.ended_add_ons, self._today),
            ]
            for notice in others:
                owed.append((notice, watch))
                log = self._after_sending(notice, cluster, log)
            new_logs[watch.name] = log
        return WarningPlan(group_by_notice(owed), new_logs)

    def logs_after(self, before: Fleet, after: Fleet, logs: Mapping[str, WarningLog]) -> dict[str, WarningLog]:
        """The logs after a change of watches.

        A cluster that is new to its line starts from today. One that stays on it keeps what it is still owed.
        """
        old_watches = {watch.name: watch for watch in before.watches}
        new_logs = {}
        for watch in after.watches:
            log, minor = logs.get(watch.name, WarningLog()), watch.version.minor
            old = old_watches.get(watch.name)
            followed_lines = {minor}
            if old is None:
                log = self._from_today(minor, self._with_known_cves(log, watch))
            elif old.version.minor != minor:
                log = self._from_today(minor, self._with_open_cves(log, old, watch))
            else:
                followed_lines |= {component.version.minor for component in old.components}
                if old.scan != watch.scan:
                    log = self._with_open_cves(log, old, watch, add_ons_only=True)
            if old and old.version != watch.version and not self._new_regressions(watch):
                # A regression that becomes known later is told with the patch that fixes it.
                log = _with_sent(log, [_landed_key(watch.version)])
            # Nodes on another line hear of its patches from today too.
            new_lines = {component.version.minor for component in watch.components} - followed_lines
            past = [str(release) for release in self._landed if release.minor in new_lines]
            new_logs[watch.name] = log.with_history(past)
        return new_logs

    def with_add_on_history(self, log: WarningLog) -> WarningLog:
        """For a cluster that an earlier k8snotes had scanned. That judged no add-on's CVE, so all so far are old."""
        past = [name for name in self._ledger.cves if name in self._cves and self._cves[name].separate]
        return log.with_history(past)

    def _with_known_cves(self, log: WarningLog, watch: Watch) -> WarningLog:
        """CVEs from before a watch are no news to it. But a recent one may yet turn out to affect it, or be High."""
        history, keys = [], []
        for name in self._ledger.cves:
            if name in self._new_cves and name in self._cves:
                keys += cve_news.log_keys(exposure_of(self._cves[name], ChosenVersion.of(watch)))
            else:
                history.append(name)
        return _with_sent(replace(log, history=tuple(history)), keys)

    def _with_open_cves(self, log: WarningLog, old: Watch, new: Watch, add_ons_only: bool = False) -> WarningLog:
        """A CVE that stays open across an upgrade is no news. One that the cluster had escaped is."""
        keys = []
        for name in sorted(self._cves.keys() & {key.partition(" ")[0] for key in log.sent}):
            cve = self._cves[name]
            if add_ons_only and not cve.separate:
                continue
            if exposure_of(cve, ChosenVersion.of(old)).verdict.answer == "no":
                keys += [f"{name} {fact}" for fact in cve_news.fix_fact(exposure_of(cve, ChosenVersion.of(new)))]
        return _with_sent(log, keys)

    def _from_today(self, minor: int, old: WarningLog) -> WarningLog:
        """What it knows of CVEs stays, so that it hears of a recent one that only its new version has."""
        log = replace(old, history=tuple(filter(CVE_ID.match, old.history)), sent=tuple(filter(CVE_ID.match, old.sent)))
        first = Version(minor)
        for release in self._landed:
            if release.minor == minor and self._catalog.origins.get(release) == "json" and release.patch:
                # Its changelog is still to come, and may add a CVE.
                log = self._after_sending(self._patch(release, first, False), ChosenVersion(first), log)
            elif release.minor == minor or release == Version(minor + 1):
                log = replace(log, history=(*log.history, str(release)))
        return log

    def _release_notice(
        self, release: Version, cluster: ChosenVersion, log: WarningLog, accepted: Accepted
    ) -> Notice | None:
        if str(release) in log.history:
            return None
        if release.minor > cluster.version.minor:
            is_next_minor = release == Version(cluster.version.minor + 1)
            return NextMinor(release) if is_next_minor and str(release) not in log.sent else None
        versions = [cluster.version, *(component.version for component in cluster.components)]
        behind = [version for version in versions if version.minor == release.minor and version < release]
        if not behind:
            return None
        patch = self._patch(release, min(behind), cluster.provider is not None)
        patch = _without_accepted(self._unsent(_needed_by(cluster, patch), cluster, log), accepted)
        if not (patch.cves or patch.urgent or patch.fixes):
            return None
        exposed = [exposure_of(cve, cluster) for cve in patch.cves]
        spared = [exposure.cve.id for exposure in exposed if exposure.spared]
        if "windows" in cluster.unused:
            spared += [each.id for each in (*patch.urgent, *patch.fixes) if "windows" in each.analysis.topics]
        is_grave = any(exposure.is_grave for exposure in exposed)
        return patch._replace(grave=is_grave, on=_lagging_components(cluster, patch), spared=tuple(spared))

    def _unsent(self, patch: Patch, cluster: ChosenVersion, log: WarningLog) -> Patch:
        release, facts = patch.release, cve_news.facts_sent(log.sent)
        cves = []
        for cve in patch.cves:
            advice = cve_news.patch_fact(exposure_of(cve, cluster).patch or release)
            if not advice <= facts.get(cve.id, set()) and f"{release} {cve.id}" not in log.sent:
                cves.append(cve)
        if str(release) in log.sent:
            # The JSON notes can come before the changelog, which alone has the CVEs and the urgent section.
            urgent = tuple(change for change in patch.urgent if not self._was_sent(change, release, log))
            return Patch(release, tuple(cves), urgent, fixes=(), late=True)
        # A fix's note goes with its CVE, which the feed may have brought already.
        sent_cves = {cve.id for cve in patch.cves if cve not in cves}
        fixes = tuple(change for change in patch.fixes if not (change.cves and sent_cves.issuperset(change.cves)))
        return patch._replace(cves=tuple(cves), fixes=fixes)

    def _was_sent(self, change: Change, release: Version, log: WarningLog) -> bool:
        keys = []
        for pr in map(str, change.prs):
            keys += [pr, *self._ledger.aliases.get(pr, ())]
        return not keys or any(f"{release} {key}" in log.sent for key in keys)

    def _advisories(self, watch: Watch, log: WarningLog, accepted: Accepted) -> Iterator[Advisory]:
        sent = cve_news.facts_sent(log.sent)
        followed = {*self._new_cves.difference(log.history), *sent, *accepted.lapsed}
        for name in sorted(followed & self._cves.keys()):
            exposure = exposure_of(self._cves[name], ChosenVersion.of(watch))
            facts = cve_news.facts_of(exposure)
            if name in accepted.lapsed:
                facts |= cve_news.ack_facts(exposure.cve)
            elif watch.page is None:
                facts.discard(cve_news.GRAVE)  # A higher rating alone is sent again only to wake someone.
            has_news = facts - sent.get(name, set())
            if has_news and cve_news.may_be_affected(exposure) and not accepted.of(exposure.cve):
                yield Advisory(exposure, name in sent, accepted.lapsed.get(name, ""))

    def _landing(self, watch: Watch, log: WarningLog, accepted: Accepted) -> Iterator[Landed]:
        if watch.last_change is None or _landed_key(watch.version) in log.sent:
            return
        if bugs := tuple(bug for bug in self._new_regressions(watch) if not accepted.of(bug.change)):
            yield Landed(watch.last_change.before, watch.version, bugs)

    def _new_regressions(self, watch: Watch) -> list[Bug]:
        """Those that its last change of version brought. Nodes follow the control plane, so theirs count too."""
        if watch.last_change is None:
            return []
        had = {bug.change.id for bug in self._regressions(watch.last_change.before)}
        unused = ChosenVersion.of(watch).unused
        bugs = []
        for bug in self._regressions(watch.version):
            is_providers = watch.provider and bug.change.analysis.self_hosted_only
            if not (bug.change.id in had or is_providers or unused_topic(bug.change, unused)):
                bugs.append(bug)
        return bugs

    def _read_regressions(self, version: Version) -> list[Bug]:
        certain, _ = known_issues(self._catalog, version)
        return [bug for bug in certain if not (is_cosmetic(bug.change) or bug.change.analysis.developer_only)]

    def _reminders(self, watch: Watch, log: WarningLog) -> Iterator[EndOfLife]:
        end = self._end(watch.version.minor, watch.provider, watch.end_of_life)
        if end is None or (days := _reminder(end.day, self._today)) is None:
            return
        if not any(day == end.day and days_before <= days for day, days_before in log.reminders):
            yield end

    def _read_end(self, minor: int, provider: str | None, own: date | None) -> EndOfLife | None:
        """The one date that matters now, so that a cluster whose dates have just become known hears once."""
        support = support_status(self._catalog, ChosenVersion(Version(minor), provider, end_of_life=own), self._today)
        # A provider sets its own dates, so upstream's would be a false alarm.
        if support.end is None or support.undated_provider:
            return None
        day, extended = support.end, support.extended_end
        if extended and day < self._today and _reminder(extended, self._today) is not None:
            day = extended
        return EndOfLife(minor, day, support.own, support.provider, extended, support.calendar)

    def _after_sending(self, notice: Notice, cluster: ChosenVersion, log: WarningLog) -> WarningLog:
        keys = []
        match notice:
            case EndOfLife(_, day):
                reminders = (*log.reminders, (day, _reminder(day, self._today) or 0))
                return replace(log, reminders=reminders[-_KEPT_REMINDERS:])
            case AddOnEnded(project, line):
                return replace(log, ended_add_ons=(*log.ended_add_ons, add_on_news.log_key(project, line)))
            case Landed(_, version):
                keys = [_landed_key(version)]
            case Patch(release, cves, urgent):
                keys = [str(release)]
                for cve in cves:
                    keys += [f"{release} {cve.id}", *cve_news.log_keys(exposure_of(cve, cluster))]
                for change in urgent:
                    keys += [f"{release} {pr}" for pr in change.prs]
            case Advisory(exposure):
                keys = cve_news.log_keys(exposure)
            case NextMinor(release):
                keys = [str(release)]
        return _with_sent(log, keys)

    def _read_patch(self, release: Version, version: Version, managed: bool) -> Patch:
        catalog = self._catalog
        changes = [change for change in shipped_in(catalog, release) if has(catalog, version, change) != "yes"]
        named = {cve for change in changes for cve in change.analysis.fixed_cves}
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
            fixes=tuple(bug.change for bug in fixes),
            hidden=len(notable) - len(kept),
        )


def _with_sent(log: WarningLog, keys: Iterable[str]) -> WarningLog:
    return replace(log, sent=tuple(dict.fromkeys((*log.sent, *keys))))


def _landed_key(version: Version) -> str:
    return f"landed {version}"


def _parts_behind(cluster: ChosenVersion, release: Version, named: Collection[str]) -> list[RunningComponent]:
    """Those of the named components that the patch is for. Nodes on an older line will follow the control plane's."""
    is_own_line = release.minor == cluster.version.minor
    older = [part for part in cluster.running_parts(named) if part.version < release]
    return [part for part in older if is_own_line or part.version.minor == release.minor]


def _needed_by(cluster: ChosenVersion, patch: Patch) -> Patch:
    """Leaves out the fixes of components that run the patch already, or that run another line."""
    release = patch.release
    urgent = patch.urgent  # Whoever upgrades the control plane must read them all.
    if release <= cluster.version:
        urgent = tuple(each for each in urgent if _parts_behind(cluster, release, each.analysis.components))
    return patch._replace(
        cves=tuple(cve for cve in patch.cves if _parts_behind(cluster, release, cve.components)),
        urgent=urgent,
        fixes=tuple(each for each in patch.fixes if _parts_behind(cluster, release, each.analysis.components)),
    )


def _lagging_components(cluster: ChosenVersion, patch: Patch) -> tuple[RunningComponent, ...]:
    named = {name for cve in patch.cves for name in cve.components}
    for change in (*patch.urgent, *patch.fixes):
        named.update(change.analysis.components)
    return worth_naming(_parts_behind(cluster, patch.release, named))


def _without_accepted(patch: Patch, accepted: Accepted) -> Patch:
    risks: list[Cve | Change] = [*patch.cves, *patch.urgent, *patch.fixes]
    return patch._replace(
        cves=tuple(cve for cve in patch.cves if not accepted.of(cve)),
        urgent=tuple(change for change in patch.urgent if not accepted.of(change)),
        fixes=tuple(change for change in patch.fixes if not accepted.of(change)),
        accepted=len({accepted.of(risk) for risk in risks} - {None}),
    )


def _reminder(day: date, today: date) -> int | None:
    """The nearest reminder that is due. Those before it are never sent."""
    return next((days for days in REMINDERS if (day - today).days <= days), None)
