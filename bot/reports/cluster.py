"""What an upgrade means for one cluster."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from bot.check.finding import WORST_FIRST, Finding, Severity
from bot.check.ignoring import names_subject
from bot.check.readers.cluster import objects_of, read_cluster
from bot.check.report import judge
from bot.check.rules.gates import gates_set_on_server
from bot.check.rules.notes import noted_names
from bot.check.upgrade import Upgrade
from bot.check.usage import Inventory, Usage, api_usage
from bot.check.verdict import Verdict, decide_verdict
from bot.lists import grouped
from bot.model.catalog import Catalog
from bot.model.connection import ClusterConnection, UpgradeReadiness
from bot.model.inventory import HELM_RELEASES, ClusterInventory
from bot.model.topics import TOPICS
from bot.model.version import Version, minor_name
from bot.reports.scan_sources import kept_caveats, stale_reasons, unverified_reasons, without_calls
from bot.reports.upgrade import ON_EVERY_CONTROL_PLANE, Seen
from bot.text import listed, some

_DEPRECATION_POLICY = "https://kubernetes.io/docs/reference/using-api/deprecation-policy/"


@dataclass(frozen=True, slots=True)
class Judgement:
    start: Version
    target: Version
    findings: list[Finding]  # The worst first.
    unseen: list[str]  # Sentences on what the scan tried to read, and could not.
    caveats: list[str]  # Sentences on what it does not try to read, or what nothing vouches for.
    gaps: list[str]  # Sentences on what upstream's data lacks.
    unsettled: int  # Urgent notes on the path that no finding accounts for.
    inventory: ClusterInventory
    scanned: datetime | None = None  # Only for a stored inventory.
    ignored: Sequence[Finding] = ()
    seen: Seen = field(default_factory=Seen)
    kept: Sequence[str] = ()  # Those of the caveats that say what stands from an earlier scan.
    unverified: Sequence[str] = ()  # Sentences on why finding nothing would prove nothing.
    versions: Sequence[Usage] = ()  # Of its kubelets, runtimes and add-ons, with or without a finding.

    @property
    def verdict(self) -> Verdict:
        return decide_verdict(self.breaks, self.unverified)

    @property
    def breaks(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "breaks"]

    @property
    def to_review(self) -> int:
        return sum(finding.severity == "review" for finding in self.findings)

    @property
    def blockers(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(finding.subject for finding in self.breaks))

    @property
    def unused(self) -> frozenset[str]:
        """A later sender may know more topics."""
        return frozenset(self.inventory.unused).intersection(TOPICS)


def next_target(catalog: Catalog, start: Version) -> Version | None:
    """The newest release of the next minor, once that is out."""
    newest = catalog.notes_up_to.get(start.minor + 1)
    return newest if newest and not newest.prerelease else None


def judge_cluster(
    cluster: ClusterInventory,
    upgrade: Upgrade,
    now: datetime,
    scanned: datetime | None = None,
    accepted_calls: Sequence[str] = (),
) -> Judgement:
    """A stored inventory comes with the time of its scan, and the API versions whose calls its channel accepts."""
    start, target = upgrade.start, upgrade.target
    cluster, accepted = without_calls(cluster, accepted_calls)
    inventory = read_cluster(cluster, noted_names(upgrade.catalog, upgrade.changes))
    for gate in gates_set_on_server(cluster, upgrade):
        inventory.add(gate)
    report = judge(inventory, upgrade, now.date())
    found = list(report.findings)
    found += _announced(cluster, upgrade, {finding.subject for finding in found})
    kept = kept_caveats(cluster)
    # A message shows only the first few, so what is particular to this cluster comes before what every scan lacks.
    caveats = [*accepted, *kept, _not_covered(cluster), *report.caveats, *report.unchecked]
    caveats = list(dict.fromkeys([*caveats, *_out_of_sight(cluster, upgrade)]))
    return Judgement(
        start,
        target,
        findings=_merged(found),
        unseen=_unseen(cluster),
        caveats=caveats,
        gaps=report.gaps,
        unsettled=len(report.unsettled),
        inventory=cluster,
        scanned=scanned,
        seen=_seen(cluster, inventory),
        kept=kept,
        unverified=unverified_reasons(cluster) + stale_reasons(scanned, now) + report.unverified,
        versions=inventory.of("version", "runtime"),
    )


def ignoring(judgement: Judgement, patterns: Sequence[str]) -> Judgement:
    ignored = [each for each in judgement.findings if any(names_subject(name, each.subject) for name in patterns)]
    return replace(judgement, findings=[each for each in judgement.findings if each not in ignored], ignored=ignored)


def readiness_of(judgement: Judgement, catalog_version: str, accepted_calls: tuple[str, ...] = ()) -> UpgradeReadiness:
    return UpgradeReadiness(
        catalog_version,
        judgement.start,
        judgement.target,
        blockers=judgement.blockers,
        unread=len(judgement.inventory.unread),
        review=judgement.to_review,
        unverified=tuple(judgement.unverified),
        accepted_calls=accepted_calls,
    )


def stored_verdict(connection: ClusterConnection, version: Version, now: datetime) -> Verdict | None:
    """On the next upgrade from that version. None if it is about to be judged, or if no later minor is out."""
    readiness = connection.readiness
    if readiness is None or not readiness.is_current(version):
        return None
    return decide_verdict(readiness.blockers, stored_reasons(connection, now))


def stored_reasons(connection: ClusterConnection, now: datetime) -> list[str]:
    """Why it is unverified. The scan may have grown stale since it was judged."""
    reasons = connection.readiness.unverified if connection.readiness else None
    return list(dict.fromkeys([*(reasons or ()), *stale_reasons(connection.scanned, now)]))


def _announced(cluster: ClusterInventory, upgrade: Upgrade, judged: set[str]) -> Iterator[Finding]:
    """Removals that only the API server tells of. Its dates are plans, so none of them counts as breaking."""
    advice = "Move its clients to a newer version."
    for use in cluster.apis:
        subject = f"{use.api_version} {use.kind}"
        if use.due and subject not in judged:
            problem = f"The API server plans its removal for {minor_name(use.due)}."
            severity: Severity = "review" if use.due <= upgrade.target.minor else "later"
            finding = Finding(severity, subject, use.due, problem, advice, _DEPRECATION_POLICY, source="API server")
            yield finding.at(api_usage(use.api_version, use.kind, objects_of(use)))


def _merged(found: Iterable[Finding]) -> list[Finding]:
    """Joins the findings that say the same thing about different objects, and puts the worst first."""
    groups = grouped(found, lambda finding: (finding.severity, finding.subject, finding.problem, finding.advice))
    merged = [group[0]._replace(usages=tuple(each.usages[0] for each in group)) for group in groups.values()]
    return sorted(merged, key=lambda finding: (WORST_FIRST.index(finding.severity), finding.minor, finding.subject))


def _seen(cluster: ClusterInventory, inventory: Inventory) -> Seen:
    names = {gate.name for gate in inventory.of("gate")} | {flag.name for flag in cluster.flags}
    command_lines = frozenset(use.component for use in cluster.settings if not use.is_file)
    return Seen(frozenset(names), command_lines, bool(cluster.settings or cluster.server_gates))


def _unseen(cluster: ClusterInventory) -> list[str]:
    reasons: dict[str, list[str]] = {}
    for each in cluster.unread:
        reasons.setdefault(each.reason, []).append(each.resource)
    return [f"Not read ({reason}): {some(names, 60)}." for reason, names in reasons.items()]


def _not_covered(cluster: ClusterInventory) -> str:
    """Which of add-ons, nodes and the provider the findings say nothing of."""
    add_ons = "add-ons that k8snotes does not know"
    if not cluster.surveyed:
        add_ons = "most add-ons, disruption budgets and etcd's flags (an older k8snotes made this scan)"
    nodes = "the nodes' own settings" if cluster.nodes else "nodes"
    provider = f"{cluster.provider}'s own changes" if cluster.provider else "a provider's or an installer's own changes"
    return f"Not covered: {add_ons}, {nodes}, and {provider}."


def _out_of_sight(cluster: ClusterInventory, upgrade: Upgrade) -> Iterator[str]:
    if cluster.emulated_minor is not None:
        yield f"The API server is {cluster.release}, and emulates {cluster.effective_release.line}."
    if cluster.effective_release.minor != upgrade.start.minor:
        yield f"The cluster ran {cluster.release} when it was scanned, so its nodes and settings may have changed."
    if HELM_RELEASES not in (*cluster.read, *(each.resource for each in cluster.unread)):
        yield "Helm releases' manifests were not read: that takes scan --helm."
    seen = {use.component for use in cluster.settings}
    if not cluster.provider and (hidden := [name for name in ON_EVERY_CONTROL_PLANE if name not in seen]):
        yield f"The flags of {listed(hidden)} are not visible through the API."
    yield "Flags and files on the nodes themselves are not visible through the API: give those to check."
