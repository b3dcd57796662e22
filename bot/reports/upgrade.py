"""What an upgrade brings, and what it takes away."""

import dataclasses
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace

from bot.catalog.bugs import Bug, is_serious, known_issues, later_on_line, other_bugs, worst_bugs_first
from bot.catalog.bundled import EtcdStep, Move, etcd_steps, moves
from bot.catalog.coverage import gaps, reference_gaps
from bot.catalog.gaps import feed_gaps, guide_gaps, patch_gaps, schedule_gaps, sync_gaps
from bot.catalog.gates import gate_changes, gate_gaps
from bot.catalog.presence import brings, changes_between, has
from bot.catalog.removals import RemovedApi, events_between, removed_apis
from bot.errors import BadInput
from bot.model.catalog import Catalog
from bot.model.change import Change, note_order
from bot.model.chosen import ChosenVersion
from bot.model.lifecycle import Event, GateChange
from bot.model.source import Freshness
from bot.model.topics import CONTROL_PLANE
from bot.model.version import Version, minor_name
from bot.reports.enabled_by_default import Announced, EnabledGate, announced, enabled_gates
from bot.reports.filters import ChangeFilter, HiddenNote, Scope, gate_only_notes, hide, old_cves, unused_topic
from bot.reports.project_upgrade import ProjectUpgrade, etcd_upgrade, provider_upgrade
from bot.reports.risks import Exposure, cves_fixed_by, exposure_of, exposures
from bot.reports.route import Hop, plan_route
from bot.reports.support import SupportStatus, support_status

_NOT_COVERED = "Kubernetes' notes leave out add-ons, node images and providers."
_NOT_COVERED_WITH_PROVIDER = "Kubernetes' notes leave out add-ons and node images."
ON_EVERY_CONTROL_PLANE = ("kube-apiserver", "kube-controller-manager", "kube-scheduler")


class Seen(NamedTuple):
    """The default is a cluster of which nothing is known."""

    names: frozenset[str] = frozenset()  # Of the flags and gates that are set.
    command_lines: frozenset[str] = frozenset()  # The components whose flags were read.
    gates: bool = False  # Whether any component's gates were read.

    @property
    def control_plane(self) -> bool:
        return self.command_lines.issuperset(ON_EVERY_CONTROL_PLANE)


def seen_in_all(clusters: Sequence[Seen]) -> Seen:
    names, command_lines, gates = zip(*clusters, strict=True)
    return Seen(frozenset.union(*names), frozenset.intersection(*command_lines), all(gates))


@dataclass(frozen=True, slots=True)
class UpgradeReport:
    """Each list is worst first. A change is in only one of them, except that a lost fix may be a known issue too."""

    start: ChosenVersion
    target: ChosenVersion
    scope: Scope
    hops: list[Hop]
    arrivals: dict[str, Version]  # By id, the first hop that has each urgent, breaking or deprecating change.
    urgent: list[Change]
    removed_apis: list[RemovedApi]
    gates: list[GateChange]
    bundled: list[Move]
    breaking: list[Change]
    gate_notes: frozenset[str]  # The ids of breaking changes that say no more than `gates` does, or that it corrects.
    lost: list[Bug]
    maybe_lost: list[Change]  # The start has them, and nothing says whether the target does.
    known_issues: list[Bug]  # The same as `risks` gives for the target.
    other_bugs: list[Bug]  # Later patches of the target fix them, and nothing says when they began.
    maybe_issues: list[Bug]  # They began before the target, and nothing says whether it has the fix.
    cves_fixed: list[Exposure]
    cves_open: list[Exposure]
    cves_lost: frozenset[str]  # The ids of those open CVEs that the start is safe from.
    cves_unknown: list[Exposure]
    deprecations: list[Change]
    inferred_deprecations: list[Change]  # Their text announces one, though upstream files them elsewhere.
    gained: list[Change]  # The serious fixes that a newer patch of the same line brings.
    left_to_provider: list[Change]  # kubeadm's and control-plane flags' notes, where a provider runs the control plane.
    out_of_scope: int
    support: SupportStatus
    gaps: list[str]
    notes_by_id: Mapping[str, Change]  # Settings and gates cite their notes by id.
    setting_changes: list[Event] = field(default_factory=list)  # Of flags, fields and metrics.
    enabled_gates: list[EnabledGate] = field(default_factory=list)
    announced: list[Announced] = field(default_factory=list)  # Turned on, though no gate is known to flip.
    etcd_steps: list[EtcdStep] = field(default_factory=list)
    provider_notes: ProjectUpgrade | None = None
    etcd_notes: ProjectUpgrade | None = None
    hidden: dict[str, HiddenNote] = field(default_factory=dict)  # By id. They stay in the lists above.
    cves_old: frozenset[str] = frozenset()  # From years before the start, and listed only for an unreadable range.
    lesser_bugs: list[Bug] = field(default_factory=list)  # Fixed after the target, and only counted.
    unused: frozenset[str] = frozenset()  # Those of `topics.TOPICS` that a scan saw the cluster not to use.
    notes_per_gate: dict[str, int] = field(default_factory=dict)  # How many notes name each gate.
    seen: Seen = field(default_factory=Seen)

    def shows(self, change: Change) -> bool:
        return change.id not in self.hidden

    def recent(self, exposures: list[Exposure]) -> list[Exposure]:
        return [exposure for exposure in exposures if exposure.cve.id not in self.cves_old]

    @property
    def other_projects(self) -> list[ProjectUpgrade]:
        return [each for each in (self.provider_notes, self.etcd_notes) if each]

    @property
    def picks_patch(self) -> bool:
        return self.start.picks_patch and self.target.picks_patch

    @property
    def provider(self) -> str | None:
        return self.target.provider or self.start.provider

    @property
    def crosses_minors(self) -> bool:
        return self.target.version.minor > self.start.version.minor


def build_report(
    catalog: Catalog,
    start: ChosenVersion,
    target: ChosenVersion,
    freshness: Freshness,
    now: datetime,
    scope: Scope = Scope(),  # noqa: B008 (frozen)
    unused: Collection[str] = (),
) -> UpgradeReport:
    """`unused` holds those of `topics.TOPICS` that the cluster is known not to use."""
    old, new = start.version, target.version
    if new < old:
        known = f"{minor_name(min(catalog.notes_up_to))} to {max(catalog.notes_up_to.values())}"
        raise BadInput(
            f"{start} to {target} is a downgrade, which has no report. "
            f"For the other direction, use: upgrade {target.word} {start.word}. Known versions run from {known}."
        )
    managed = bool(start.provider or target.provider)
    wanted = ChangeFilter(scope, managed)
    warning = [change for change in brings(catalog, old, new) if change.warns]
    brought = sorted((change for change in warning if not (change.known_issue or change.advisory)), key=note_order)

    def matters(change: Change) -> bool:
        return change.security or _applies(change, managed, unused)

    hops = plan_route(catalog, old, new, matters)
    has_kubeadm = not managed and "kubeadm" not in unused
    gates = [gate for gate in gate_changes(catalog, old.minor, new.minor) if has_kubeadm or not gate.kubeadm]
    issues, maybe_issues = known_issues(catalog, new)
    bugs, lesser_bugs = other_bugs(catalog, new)
    cves_open = exposures(catalog, ChosenVersion(new), "no")
    support = support_status(catalog, _with_own_date(target, start), now.date())
    new_etcds = [] if managed else etcd_steps(catalog, [old, *(hop.version for hop in hops)])
    provider_notes = provider_upgrade(catalog, freshness, target.provider or start.provider, old, new)
    etcd_notes = etcd_upgrade(catalog, freshness, new_etcds)
    # The filter gives a change to the first list that asks for it, so the order of these arguments matters.
    report = UpgradeReport(
        start,
        target,
        scope,
        hops=hops,
        arrivals={change.id: _arrival(catalog, change, hops) for change in brought},
        urgent=[change for change in brought if change.urgent and wanted.keeps(change)],
        removed_apis=removed_apis(catalog, old, new),
        gates=gates,
        bundled=moves(catalog, old, new),
        breaking=[change for change in brought if change.analysis.breaking and wanted.keeps(change)],
        gate_notes=gate_only_notes(catalog, brought, gates),
        lost=[bug for bug in _lost(catalog, old, new) if wanted.keeps(bug.change)],
        known_issues=[bug for bug in issues if wanted.allows(bug.change)],
        other_bugs=[bug for bug in worst_bugs_first(bugs) if wanted.keeps(bug.change)],
        maybe_issues=[bug for bug in maybe_issues if wanted.allows(bug.change)],
        maybe_lost=[change for change in _maybe_lost(catalog, old, new) if wanted.keeps(change)],
        cves_fixed=cves_fixed_by(catalog, start, new),
        cves_open=cves_open,
        cves_lost=frozenset(item.cve.id for item in cves_open if exposure_of(item.cve, start).verdict.answer == "yes"),
        cves_unknown=exposures(catalog, ChosenVersion(new), "unknown"),
        deprecations=[change for change in brought if change.deprecation and wanted.keeps(change)],
        inferred_deprecations=[
            change for change in brought if change.analysis.role == "deprecates" and wanted.keeps(change)
        ],
        gained=[change for change in _gained(catalog, old, new) if wanted.keeps(change)],
        left_to_provider=wanted.left_to_provider,
        out_of_scope=wanted.out_of_scope,
        support=support,
        gaps=[
            *sync_gaps(freshness, now, old.minor),
            *gaps(catalog, old, new),
            *(provider_notes.gaps if provider_notes else ()),
            *(etcd_notes.gaps if etcd_notes else ()),
            *patch_gaps(catalog, range(min(old.minor + 1, new.minor), new.minor + 1)),
            *(gate_gaps(catalog, old.minor, new.minor) if old.minor < new.minor else ()),
            *(reference_gaps(catalog, old, new) if old.minor < new.minor else ()),
            *guide_gaps(catalog, old.minor, new.minor),
            *feed_gaps(catalog, now),
            *([] if support.own or support.provider else schedule_gaps(catalog, new.minor)),
            _NOT_COVERED_WITH_PROVIDER if provider_notes and provider_notes.notes else _NOT_COVERED,
        ],
        notes_by_id=catalog.by_id,
        etcd_steps=new_etcds,
        provider_notes=provider_notes,
        etcd_notes=etcd_notes,
        cves_old=old_cves(catalog, old),
        lesser_bugs=[bug for bug in lesser_bugs if has(catalog, old, bug.change) != "yes"],
        unused=frozenset(unused),
    )
    return _with_facts(catalog, _with_hidden_notes(catalog, report))


def _with_hidden_notes(catalog: Catalog, report: UpgradeReport) -> UpgradeReport:
    old, new = report.start.version, report.target.version
    # Upstream's Deprecation heading also holds removals, which break something now, and notes that do neither.
    by_role: dict[str, list[Change]] = {"deprecates": [], "removes": []}
    hidden = {}
    for change in report.deprecations:
        if change.analysis.role in by_role:
            by_role[change.analysis.role].append(change)
        else:
            hidden[change.id] = HiddenNote(change, "misfiled")

    bugs = [bug.change for bug in (*report.lost, *report.other_bugs)]
    notes = (*report.urgent, *report.breaking, *report.deprecations, *report.inferred_deprecations)
    for change in (*notes, *bugs, *report.maybe_lost, *report.gained):
        if found := hide(catalog, change, old, new, report.unused):
            hidden[change.id] = found
    # `risks` lists the same known issues, so only what is known of the cluster may hide one.
    for bug in (*report.known_issues, *report.maybe_issues):
        hidden.pop(bug.change.id, None)
        if (topic := unused_topic(bug.change, report.unused)) and not bug.change.cves:
            hidden[bug.change.id] = HiddenNote(bug.change, "unused", topic)

    breaking = sorted([*report.breaking, *by_role["removes"]], key=note_order)
    return dataclasses.replace(report, hidden=hidden, breaking=breaking, deprecations=by_role["deprecates"])


def _with_facts(catalog: Catalog, report: UpgradeReport) -> UpgradeReport:
    old, new = report.start.version, report.target.version
    events = [event for event in events_between(catalog, old, new) if _concerns(catalog, report, event)]
    features = (catalog.feature(gate.name) for gate in report.gates)
    turned_on = enabled_gates(catalog, report.gates, old, new)
    cited_already = {gate.note.id for gate in turned_on if gate.note} | report.arrivals.keys()
    others = [each for each in announced(catalog, report.gates, old, new) if each.note.id not in cited_already]
    scope, managed = report.scope, bool(report.provider)
    return dataclasses.replace(
        report,
        setting_changes=events,
        enabled_gates=turned_on,
        announced=[each for each in others if scope.holds(each.note) and _applies(each.note, managed, report.unused)],
        notes_per_gate={feature.gate: len(feature.note_ids) for feature in features if feature},
    )


def _applies(note: Change, managed: bool, unused: Collection[str]) -> bool:
    """Whether it is about something that the cluster uses, and that no provider looks after."""
    return not (managed and note.analysis.self_hosted_only) and not unused_topic(note, unused)


def _concerns(catalog: Catalog, report: UpgradeReport, event: Event) -> bool:
    """A provider sets the control plane's flags, but its users read the control plane's metrics."""
    owners = set(event.components)
    if owners and report.provider and event.category != "metric" and owners <= CONTROL_PLANE | {"kubeadm"}:
        return False
    if owners == {"kubeadm"} and "kubeadm" in report.unused:
        return False
    note = catalog.by_id.get(event.change or "")
    return note is None or event.source != "release note" or (report.shows(note) and not note.analysis.developer_only)


def _arrival(catalog: Catalog, change: Change, hops: list[Hop]) -> Version:
    stops = (hop.version for hop in hops if hop.version >= change.releases[0])
    return next(stop for stop in stops if has(catalog, stop, change) == "yes")


def _lost(catalog: Catalog, start: Version, target: Version) -> list[Bug]:
    return worst_bugs_first([bug for bug in later_on_line(catalog, target) if has(catalog, start, bug.change) == "yes"])


def _maybe_lost(catalog: Catalog, start: Version, target: Version) -> list[Change]:
    bugs = [
        Bug(change)
        for change in changes_between(catalog, Version(start.minor, 1), start)
        if not (change.advisory or change.known_issue or change.analysis.chore == "go")
        and has(catalog, start, change) == "yes"
        and has(catalog, target, change) == "unknown"
    ]
    return [bug.change for bug in worst_bugs_first(bugs)]


def _gained(catalog: Catalog, start: Version, target: Version) -> list[Change]:
    later = later_on_line(catalog, start) if start.minor == target.minor else []
    bugs = [bug for bug in later if bug.fixed and bug.fixed <= target and is_serious(bug.change)]
    return [bug.change for bug in worst_bugs_first(bugs) if not bug.change.security]


def _with_own_date(target: ChosenVersion, start: ChosenVersion) -> ChosenVersion:
    """A cluster keeps its provider, and its own end of life for as long as it stays on its minor."""
    target = replace(target, provider=target.provider or start.provider)
    if target.end_of_life is None and target.version.minor == start.version.minor:
        return replace(target, end_of_life=start.end_of_life)
    return target


def group_removed_apis(apis: Iterable[RemovedApi]) -> list[list[RemovedApi]]:
    """The kinds that leave one API version together, for the same replacement."""
    groups: dict[tuple[object, ...], list[RemovedApi]] = {}
    for api in apis:
        removal, successor = api.removal, api.replacement.name if api.replacement else None
        groups.setdefault((removal.removed_in, removal.api_version, successor, removal.advice), []).append(api)
    return list(groups.values())
