"""What a running version is known to be exposed to: CVEs, regressions, serious bugs and the end of its support."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import NamedTuple, TypeVar

from bot.catalog.add_on_cves import cluster_verdict
from bot.catalog.bugs import (
    Bug,
    bug_priority,
    is_serious,
    is_set_off_by_upgrade,
    known_issues,
    later_on_line,
    predates_bug,
    worst_bugs_first,
)
from bot.catalog.coverage import gaps
from bot.catalog.cves import FixStatus, cve_verdict, worst_first
from bot.catalog.gaps import feed_gaps, schedule_gaps, sync_gaps
from bot.model.analysis import SEVERE, SLIGHT
from bot.model.catalog import Catalog
from bot.model.change import Change
from bot.model.chosen import ChosenVersion
from bot.model.components import RunningAddOn, RunningComponent, worth_naming
from bot.model.source import Freshness
from bot.model.support import Cve
from bot.model.version import Version
from bot.model.watch import Ack
from bot.reports.accepted import Accepted
from bot.reports.filters import ChangeFilter, Scope, old_cves
from bot.reports.route import harms_cluster
from bot.reports.support import SupportStatus, support_status


class Exposure(NamedTuple):
    cve: Cve
    version: Version
    verdict: FixStatus
    # What the verdict is about, unless that is just the control plane.
    on: tuple[RunningComponent | RunningAddOn, ...] = ()
    spared: bool = False  # Only Windows nodes have the flaw, and the cluster was seen to have none.

    @property
    def is_grave(self) -> bool:
        """Whether it needs someone now."""
        return self.cve.grave and self.verdict.answer == "no" and not self.spared

    @property
    def belongs_in_opening(self) -> bool:
        """One that no version fixes is in every report, and only a grave one is worth reading each time."""
        return self.cve.grave or not self.cve.unpatched

    @property
    def patch(self) -> Version | None:
        """The patch of the version's own line that has the fix."""
        fixed = self.verdict.first_fixed
        return fixed if fixed and fixed.minor == self.version.minor else None


def exposure_of(cve: Cve, chosen: ChosenVersion) -> Exposure:
    """Judges each component that the CVE is in by its own version. The worst off speaks for the cluster."""
    if cve.project_id:
        return Exposure(cve, chosen.version, *cluster_verdict(cve, chosen))
    verdicts = {part: cve_verdict(cve, part.version) for part in chosen.running_parts(cve.components)}
    worst = min(verdicts, key=lambda part: ("no", "unknown", "yes").index(verdicts[part].answer))
    alike = [part for part, verdict in verdicts.items() if verdict.answer == verdicts[worst].answer]
    spared = cve.windows_only and "windows" in chosen.unused
    return Exposure(cve, worst.version, verdicts[worst], worth_naming(alike), spared)


def exposures(catalog: Catalog, chosen: ChosenVersion, answer: str) -> list[Exposure]:
    """The CVEs for which "does it have the fix?" has that answer, the worst first."""
    found = [exposure_of(cve, chosen) for cve in catalog.cves]
    return sorted((item for item in found if item.verdict.answer == answer), key=_order)


def cves_fixed_by(catalog: Catalog, start: ChosenVersion, target: Version) -> list[Exposure]:
    """Those that go once every component runs the target. Each names the components that have it now."""
    fixed = []
    for after in exposures(catalog, ChosenVersion(target), "yes"):
        before = exposure_of(after.cve, start)
        if before.verdict.answer != "yes":
            fixed.append(after._replace(on=before.on))
    return fixed


def _order(exposure: Exposure) -> tuple[object, ...]:
    """What nobody can fix comes after what a newer release mends, and last is what no version could settle."""
    cve = exposure.cve
    can_be_settled = cve.fixed or cve.affected or (cve.separate and exposure.on)
    return not can_be_settled, exposure.verdict.fix is None, worst_first(cve)


_Risk = TypeVar("_Risk", Exposure, Bug)


@dataclass(frozen=True, slots=True)
class Risks:
    """Each list is worst first, and is a lower bound."""

    chosen: ChosenVersion
    scope: Scope
    cves_open: list[Exposure]
    cves_unknown: list[Exposure]
    cves_old: frozenset[str]  # From years before the version, and undetermined only for want of a readable range.
    known_issues: list[Bug]
    maybe_issues: list[Bug]
    serious_fixes: list[Bug]  # Those that later patches of the line have, besides CVEs and regressions.
    left_to_provider: list[Change]
    out_of_scope: int
    support: SupportStatus
    read_to: Version | None  # The newest release of the line whose notes were read.
    synced: datetime | None
    feed_date: date | None
    gaps: list[str]
    mended_in: Version  # From this patch on, the line has each fix for a harmful bug or a CVE that it is known to get.
    never_mended: list[Bug]  # The harmful bugs that even that patch has.
    accepted: tuple[tuple[Exposure | Bug, Ack], ...] = ()  # These are in none of the lists above.
    lapsed: tuple[tuple[str, str], ...] = ()  # What was accepted and is back, and why.

    @property
    def cves_fixable(self) -> list[Exposure]:
        return [exposure for exposure in self.cves_open if not exposure.cve.unpatched]

    @property
    def cves_in_opening(self) -> list[Exposure]:
        return [exposure for exposure in self.cves_open if exposure.belongs_in_opening]

    @property
    def recent_unknown(self) -> list[Exposure]:
        """An old CVE still counts if the cluster was seen to run the add-on that it is in."""
        return [
            each for each in self.cves_unknown if each.cve.id not in self.cves_old or (each.cve.separate and each.on)
        ]

    @property
    def harmful_bugs(self) -> list[Bug]:
        return _harmful(self.known_issues, self.serious_fixes)

    def version_with(self, bug: Bug) -> Version:
        """It is older than the cluster's where only the nodes have the bug."""
        return bug.on[0].version if bug.on else self.chosen.version

    @property
    def worst(self) -> Exposure | Bug | None:
        """The best reason not to run this version, which decides whether it is called unsafe.

        A CVE that no version fixes is none. Nor is a bug that the whole line is left with, unless it is severe.
        """
        cve = min(self.cves_fixable, key=lambda exposure: exposure.cve.rank, default=None)
        bug = next((bug for bug in self.harmful_bugs if _rules_out(bug, self.version_with(bug))), None)
        return cve if cve and (cve.cve.grave or bug is None) else bug

    @property
    def cves_unpatched(self) -> list[Exposure]:
        return [exposure for exposure in self.cves_open if exposure.cve.unpatched]


def assess_risks(
    catalog: Catalog,
    chosen: ChosenVersion,
    freshness: Freshness,
    now: datetime,
    scope: Scope = Scope(),  # noqa: B008 (frozen)
) -> Risks:
    version = chosen.version
    wanted = ChangeFilter(scope, managed=chosen.provider is not None)
    issues = _bugs_of(chosen, lambda version: known_issues(catalog, version)[0])
    maybe_issues = _bugs_of(chosen, lambda version: known_issues(catalog, version)[1])
    later = _bugs_of(chosen, lambda version: _serious_bugs(catalog, version))
    support = support_status(catalog, chosen, now.date())
    mended_in = _mended_in(catalog, version)
    return Risks(
        chosen,
        scope,
        cves_open=exposures(catalog, chosen, "no"),
        cves_unknown=exposures(catalog, chosen, "unknown"),
        cves_old=old_cves(catalog, version),
        known_issues=[bug for bug in issues if wanted.keeps(bug.change)],
        maybe_issues=[bug for bug in maybe_issues if wanted.keeps(bug.change)],
        serious_fixes=worst_bugs_first([bug for bug in later if wanted.keeps(bug.change)]),
        left_to_provider=wanted.left_to_provider,
        out_of_scope=wanted.out_of_scope,
        support=support,
        read_to=catalog.notes_up_to.get(version.minor),
        synced=freshness.synced,
        feed_date=catalog.cve_feed_date,
        gaps=[
            *sync_gaps(freshness, now, version.minor),
            *gaps(catalog, version, support.newest),
            *feed_gaps(catalog, now),
            *([] if support.own or support.provider else schedule_gaps(catalog, version.minor)),
        ],
        mended_in=mended_in,
        never_mended=_harmful(known_issues(catalog, mended_in)[0], ()),
    )


def _harmful(regressions: Sequence[Bug], other_bugs: Sequence[Bug]) -> list[Bug]:
    """The cluster lives with an old bug already, unless it takes an upgrade to set it off."""
    bugs = [*regressions, *(bug for bug in other_bugs if is_set_off_by_upgrade(bug.change))]
    return [bug for bug in bugs if harms_cluster(bug.change) and bug_priority(bug.change) >= SLIGHT]


def _rules_out(bug: Bug, version: Version) -> bool:
    return (bug.fixed is not None and bug.fixed.minor == version.minor) or bug_priority(bug.change) >= SEVERE


def _mended_in(catalog: Catalog, version: Version) -> Version:
    """The patch that has all those fixes may have a regression of its own, so this goes on from there."""
    fixes = [bug.fixed for bug in _harmful(known_issues(catalog, version)[0], _serious_bugs(catalog, version))]
    fixes += [exposure.patch for exposure in exposures(catalog, ChosenVersion(version), "no")]
    last = max((fixed for fixed in fixes if fixed and fixed.minor == version.minor), default=version)
    return _mended_in(catalog, last) if last > version else version


def _bugs_of(chosen: ChosenVersion, bugs_in: Callable[[Version], list[Bug]]) -> list[Bug]:
    """The bugs of each version that the cluster runs, in the components that run that version."""
    versions = sorted({chosen.version, *(component.version for component in chosen.components)})
    if len(versions) == 1:
        return bugs_in(chosen.version)
    found: dict[str, Bug] = {}
    for version in versions:
        for bug in bugs_in(version):
            parts = [part for part in chosen.running_parts(bug.change.analysis.components) if part.version == version]
            if parts:
                oldest = found.get(bug.change.id, bug)
                found[bug.change.id] = oldest._replace(on=(*oldest.on, *parts))
    return worst_bugs_first([bug._replace(on=worth_naming(bug.on)) for bug in found.values()])


def _serious_bugs(catalog: Catalog, version: Version) -> list[Bug]:
    """Those that later patches of the line fix. CVEs have a list of their own."""
    bugs = [bug for bug in later_on_line(catalog, version) if not bug.change.security]
    return [bug for bug in bugs if is_serious(bug.change) and not predates_bug(version, bug.change)]


def without_accepted(risks: Risks, accepted: Accepted) -> Risks:
    found: list[tuple[Exposure | Bug, Ack]] = []

    def kept(items: list[_Risk]) -> list[_Risk]:
        acks = [(item, accepted.of(item.cve if isinstance(item, Exposure) else item.change)) for item in items]
        found.extend((item, ack) for item, ack in acks if ack)
        return [item for item, ack in acks if ack is None]

    bugs = (*risks.known_issues, *risks.maybe_issues, *risks.serious_fixes)
    present = {*(each.cve.id for each in risks.cves_open), *(f"#{pr}" for each in bugs for pr in each.change.prs)}
    return replace(
        risks,
        cves_open=kept(risks.cves_open),
        cves_unknown=kept(risks.cves_unknown),
        known_issues=kept(risks.known_issues),
        maybe_issues=kept(risks.maybe_issues),
        serious_fixes=kept(risks.serious_fixes),
        accepted=tuple(found),
        lapsed=tuple((subject, why) for subject, why in accepted.lapsed.items() if subject in present),
    )
