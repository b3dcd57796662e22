"""One cluster's way to a target: its steps in order, from the findings, routes and dates that other reports decide."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cache, partial
from itertools import chain
from typing import NamedTuple

from msgspec.structs import replace

from bot.catalog.bundled import EtcdStep
from bot.catalog.gaps import patch_gaps
from bot.catalog.support import newest_patch
from bot.check.finding import Finding
from bot.check.upgrade import Upgrade
from bot.check.usage import ClusterObjects, Usage
from bot.check.verdict import Verdict, decide_verdict
from bot.model.catalog import Catalog
from bot.model.change import Change
from bot.model.chosen import ChosenVersion
from bot.model.inventory import ClusterInventory
from bot.model.projects import JUDGED_PROJECTS, project_named
from bot.model.source import Freshness
from bot.model.version import Version, parse_version
from bot.reports.cluster import Judgement, ignoring, judge_cluster
from bot.reports.plan_steps import Source, Step, add_on_steps, finding_step, runtime_steps, skew_steps
from bot.reports.support import SupportStatus, support_status
from bot.reports.upgrade import UpgradeReport, build_report

STAY_SUPPORTED_FOR = timedelta(days=90)
NOT_SCANNED = "No scan has been received."

_KINDS_IN_ORDER = ("fix", "addon", "nodes", "upgrade")


class Scan(NamedTuple):
    inventory: ClusterInventory
    scanned: datetime | None = None  # Only for a stored inventory.
    accepted_calls: tuple[str, ...] = ()
    ignored: Sequence[str] = ()  # Patterns of the subjects to leave out.


class Blocker(NamedTuple):
    subject: str
    minor: int  # The first on the way that it breaks.
    url: str


@dataclass(frozen=True, slots=True)
class ClusterPlan:
    cluster: ChosenVersion
    target: Version
    support: SupportStatus  # Of the version that it runs now.
    steps: list[Step]  # In the order in which to take them.
    blockers: list[Blocker]
    unverified: list[str]  # Sentences on why finding nothing would prove nothing.
    urgent: list[tuple[Change, Version]]  # Those that no finding accounts for, worst first, and where each arrives.
    unseen: list[str]  # Sentences on what its scan tried to read, and could not.
    caveats: list[str]  # Sentences on what no scan reads, or what nothing vouches for.
    data_gaps: list[str]  # Sentences on what upstream's data lacks.
    not_offered: str = ""  # A sentence, if its provider does not offer the target yet.

    @property
    def name(self) -> str:
        return self.cluster.cluster or self.cluster.running

    @property
    def verdict(self) -> Verdict:
        """For the whole way, as the cluster is now."""
        return decide_verdict(self.blockers, self.unverified)

    @property
    def upgrades(self) -> int:
        return sum(step.kind == "upgrade" for step in self.steps)

    @property
    def to(self) -> str:
        return self.target.line if self.upgrades and not self.cluster.picks_patch else str(self.target)


class Upstream:
    """The catalog at one moment. It keeps what it works out about an upgrade, since a fleet's clusters are alike."""

    def __init__(self, catalog: Catalog, freshness: Freshness, now: datetime) -> None:
        self.catalog, self.now = catalog, now
        self.upgrade = cache(partial(Upgrade, catalog))
        self.report = cache(partial(build_report, catalog, freshness=freshness, now=now))


def lasts(support: SupportStatus) -> bool:
    """A paid extension does not count."""
    if support.days_left is None:
        return support.newer_than_schedule
    return support.days_left > STAY_SUPPORTED_FOR.days


def supported_target(catalog: Catalog, cluster: ChosenVersion, today: date) -> Version:
    """The nearest release whose support lasts, or else the newest that is on offer."""
    last = _newest_on_offer(catalog, cluster, today) or catalog.newest_minor
    later = [each for each in catalog.notes_up_to.values() if cluster.version.minor < each.minor <= last]
    stops = [cluster, *(replace(cluster, version=each, end_of_life=None) for each in later if not each.prerelease)]
    return next((stop for stop in stops if lasts(support_status(catalog, stop, today))), stops[-1]).version


def _newest_on_offer(catalog: Catalog, cluster: ChosenVersion, today: date) -> int | None:
    """The minor, by its provider's calendar, which may list one ahead of its day. None without such a calendar."""
    provider = project_named(cluster.provider or "")
    lines = catalog.release_lines.get(provider.id, ()) if provider else ()
    out = [parse_version(line.name) for line in lines if line.released is None or line.released <= today]
    minors = [typed.version.minor for typed in out if typed]
    return max(cluster.version.minor, *minors) if minors else None


def _not_offered(provider: str | None, version: Version, offered: int | None) -> str:
    return f"{provider} is not known to offer {version.line} yet." if offered and version.minor > offered else ""


def by_end_of_support(plans: Iterable[ClusterPlan]) -> list[ClusterPlan]:
    """Those with no support at all come first, and then the rest by the end of their standard support."""

    def order(plan: ClusterPlan) -> tuple[bool, date, int, str, int, str]:
        # A line with no date is either too old for the calendars, or too new for them.
        end = plan.support.end or (date.max if plan.support.newer_than_schedule else date.min)
        has_support = end > date.min and not plan.support.ended
        worst_first = ("blocked", "unverified", "ready").index(plan.verdict)
        return has_support, end, plan.cluster.version.minor, plan.cluster.provider or "", worst_first, plan.name

    return sorted(plans, key=order)


def fleet_data_gaps(catalog: Catalog, plans: Sequence[ClusterPlan]) -> list[str]:
    """Where the notes stop is said once for the whole fleet, and not once for each way through the minors."""
    ways = [[step.minor for step in plan.steps if step.hop] or [plan.target.minor] for plan in plans]
    of_each_way = _each_once(patch_gaps(catalog, way) for way in ways)
    others = [gap for gap in _each_once(plan.data_gaps for plan in plans) if gap not in of_each_way]
    return [*others, *patch_gaps(catalog, sorted(set(chain(*ways))))]


def plan_cluster(upstream: Upstream, cluster: ChosenVersion, target: Version, scan: Scan | None) -> ClusterPlan:
    """A cluster that is already at or past the target stays where it is."""
    start, today = cluster.version, upstream.now.date()
    target = max(start, target)
    unused = frozenset(scan.inventory.unused if scan else ())
    report = upstream.report(ChosenVersion(start, cluster.provider), ChosenVersion(target), unused=unused)
    minors = range(start.minor, target.minor + 1)

    offered = _newest_on_offer(upstream.catalog, cluster, today)
    steps = list(_upgrade_steps(upstream.catalog, report, offered)) if target > start else []
    # Each stop is judged from the start, as what breaks on the way may look different from the target.
    judgements = [_judge(upstream, scan, start, hop.version) for hop in report.hops] if scan else []
    caveats = [cluster.assumed] if cluster.assumed else []
    if scan:
        steps += _steps_from_scan(upstream, judgements, minors, is_moving=target > start)
        caveats += judgements[-1].caveats
    else:
        assumed = skew_steps("kubelet", start.minor, minors, project_named(cluster.provider or ""))
        steps += (step._replace(blocks=False) for step in assumed)
        if target.minor > start.minor:
            caveats.append(f"The nodes were taken to be on {start.line}. Older ones have to move sooner.")

    cited = {finding.change.url if finding.change else finding.url for finding in _findings(judgements)}
    urgent = [change for change in report.urgent if report.shows(change) and change.url not in cited]
    return ClusterPlan(
        cluster,
        target,
        support_status(upstream.catalog, cluster, today),
        steps=sorted(steps, key=_step_order),
        blockers=_blockers(judgements),
        unverified=_each_once(each.unverified for each in judgements) if scan else [NOT_SCANNED],
        urgent=[(change, report.arrivals[change.id]) for change in urgent],
        unseen=judgements[-1].unseen if scan else [],
        caveats=caveats,
        data_gaps=_each_once([report.gaps, *(each.gaps for each in judgements[-1:])]),
        not_offered=_not_offered(cluster.provider, target, offered),
    )


def _step_order(step: Step) -> tuple[int, bool, int, bool, bool]:
    """Nodes get their new image or runtime no later than their new kubelet."""
    return step.minor, step.follows, _KINDS_IN_ORDER.index(step.kind), step.subject == "kubelet", not step.blocks


def _judge(upstream: Upstream, scan: Scan, start: Version, stop: Version) -> Judgement:
    upgrade = upstream.upgrade(start, stop)
    judgement = judge_cluster(scan.inventory, upgrade, upstream.now, scan.scanned, scan.accepted_calls)
    return ignoring(judgement, scan.ignored)


def _upgrade_steps(catalog: Catalog, report: UpgradeReport, offered: int | None) -> Iterator[Step]:
    yield from map(_etcd_step, report.etcd_steps)
    for hop in report.hops:
        to = str(hop.version) if report.picks_patch else hop.version.line
        text = f"Upgrade the control plane to {to}{', then the nodes' if hop is report.hops[-1] else ''}."
        text = f"{text} {_not_offered(report.provider, hop.version, offered)}".strip()
        newest = max(hop.version, newest_patch(catalog, hop.version.minor) or hop.version)
        step = Step("upgrade", "Kubernetes", hop.version.minor, text, to, verify="kubectl version")
        yield step._replace(hop=hop, newest=newest)


def _etcd_step(step: EtcdStep) -> Step:
    old, new = step.before.line, step.after.line
    text = f"It moves from {old} to {new}. First take a snapshot, and run the newest {old} patch."
    return Step("fix", "etcd", step.minor, text, sources=(Source("guide", step.guide),))


def _steps_from_scan(
    upstream: Upstream, judgements: Sequence[Judgement], minors: Sequence[int], is_moving: bool
) -> list[Step]:
    ignored = {usage for judgement in judgements for finding in judgement.ignored for usage in finding.usages}
    versions = judgements[-1].versions
    kubelet_on = {usage.location: usage for usage in versions if usage.name == "kubelet"}
    wanted = [usage for usage in versions if usage not in ignored]
    moves = {usage: _moves_of(upstream, usage, kubelet_on.get(usage.location), minors) for usage in wanted}

    due = []
    for judgement in judgements:
        for finding in judgement.findings:
            is_due = finding.severity == "breaks" or (finding.severity == "review" and is_moving)
            if is_due and not all(map(moves.get, finding.usages)):
                due.append(finding._replace(minor=judgement.target.minor))
    return [*map(finding_step, _each_at_first(due)), *_merged(chain(*moves.values()))]


def _each_at_first(findings: Iterable[Finding]) -> list[Finding]:
    """A finding belongs to the first upgrade that shows it, and to a later one only if that needs another fix."""
    by_thing: dict[tuple[str, tuple[str, ...]], list[Finding]] = {}
    for finding in findings:
        kept = by_thing.setdefault((finding.subject, finding.objects), [])
        if not kept:
            kept.append(finding)
        elif finding.severity == "breaks" and kept[-1].severity == "review":  # One edit can settle both.
            problem = " ".join(dict.fromkeys((kept[-1].problem, finding.problem)))
            kept[-1] = finding._replace(minor=kept[-1].minor, problem=problem)
        elif finding.severity == "breaks" and finding.kind == "fix" and finding.advice != kept[-1].advice:
            kept.append(finding)
    return list(chain(*by_thing.values()))


def _moves_of(upstream: Upstream, usage: Usage, kubelet: Usage | None, minors: Sequence[int]) -> list[Step]:
    """Of one version of a kubelet, of kube-proxy, of an add-on or of a runtime. `kubelet` is on the same nodes."""
    project, version, today = project_named(usage.name), usage.value or "", upstream.now.date()
    if project is None or project not in JUDGED_PROJECTS:
        steps = _skew_steps_of(usage, minors)
    elif project.kind == "runtime" and kubelet:
        steps = runtime_steps(upstream.catalog, project, version, _skew_steps_of(kubelet, minors), minors, today)
    else:
        steps = add_on_steps(upstream.catalog, project, version, minors, today)
    assert isinstance(usage.location, ClusterObjects)
    return [step._replace(objects=usage.location.names, total=usage.location.count) for step in steps]


def _skew_steps_of(usage: Usage, minors: Sequence[int]) -> list[Step]:
    typed = parse_version(usage.value or "")
    if typed is None or usage.name not in ("kubelet", "kube-proxy"):
        return []
    return list(skew_steps(usage.name, typed.version.minor, minors, project_named(usage.provider)))


def _merged(moves: Iterable[Step]) -> list[Step]:
    """Joins the same move of several groups of nodes, or of several workloads."""
    merged: dict[tuple[str, int, str | None], Step] = {}
    for step in moves:
        key = step.subject, step.minor, step.to
        if first := merged.get(key):
            objects = tuple(dict.fromkeys(first.objects + step.objects))
            step = first._replace(objects=objects, total=first.total + step.total, blocks=first.blocks or step.blocks)
        merged[key] = step
    return list(merged.values())


def _findings(judgements: Iterable[Judgement]) -> Iterator[Finding]:
    return (finding for judgement in judgements for finding in judgement.findings)


def _blockers(judgements: Iterable[Judgement]) -> list[Blocker]:
    first: dict[str, Blocker] = {}
    for judgement in judgements:
        for finding in judgement.breaks:
            first.setdefault(finding.subject, Blocker(finding.subject, judgement.target.minor, finding.url))
    return list(first.values())


def _each_once(lists: Iterable[Iterable[str]]) -> list[str]:
    return list(dict.fromkeys(sentence for sentences in lists for sentence in sentences))
