"""One cluster's steps. The properties take each step in turn, and ask `judge_cluster` about the result."""

from datetime import date, timedelta
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from bot.catalog.compatibility import answer_for
from bot.check.upgrade import Upgrade
from bot.model.chosen import ChosenVersion
from bot.model.compatibility import SupportRow, SupportTable
from bot.model.inventory import AddOn, ApiUse, ClusterInventory, FlagUse, NodeGroup
from bot.model.lifecycle import ApiRemoval, Event, Replacement
from bot.model.projects import project_named
from bot.model.source import Freshness
from bot.model.support import Calendar, ReleaseLine, ScheduledMinor
from bot.model.version import MinorRange, ProjectVersion, Version
from bot.reports.cluster import judge_cluster
from bot.reports.plan import (
    NOT_SCANNED,
    Scan,
    Upstream,
    by_end_of_support,
    fleet_data_gaps,
    plan_cluster,
    supported_target,
)
from tests.builders import NOW, catalog, change
from tests.reports.world import GUIDE, regression

MINORS = range(40, 47)
KARPENTER = project_named("karpenter")
REMOVED_IN = {"Kite": 42, "Yoyo": 45}
END = {40: date(2025, 6, 1), 41: date(2026, 4, 1), 42: date(2026, 5, 1), 43: date(2026, 12, 1)}


def world(*ranges, fails=False, calendars=(), tables=()):
    """Karpenter 1.0, 1.1 and so on list those minors. With `fails`, each fails on all later ones."""
    rows = [
        SupportRow(ProjectVersion((1, n)), (MinorRange(*each),), GUIDE, (MinorRange(each[1] + 1),) if fails else ())
        for n, each in enumerate(ranges)
    ]
    eks = [ReleaseLine(f"1.{n}", end_of_life=date(2026, 1 + 2 * (n - 40), 9)) for n in (42, 41, 40)]
    eks.insert(0, ReleaseLine("1.43", released=date(2099, 1, 1), end_of_life=date(2099, 9, 1)))  # Only announced.
    return catalog(
        change(1, "Drain nodes first.", "1.41.0", urgent=True),
        regression(2, "Fixed a 1.41 regression that restarted pods when upgrading.", "1.41.2", "1.41.0"),
        releases=" ".join(f"1.{minor}.3" for minor in MINORS),
        support=[ScheduledMinor(minor, end) for minor, end in END.items()],
        calendars=[Calendar("amazon-eks", tuple(eks)), *calendars],
        tables=[SupportTable("karpenter", tuple(reversed(rows)))] if rows else list(tables),
        api_removals=tuple(
            ApiRemoval("toys/v1beta1", kind, minor, GUIDE, (Replacement("toys/v1", 39),))
            for kind, minor in REMOVED_IN.items()
        ),
    )


def inventory(minor=40, kubelets=(), karpenter="", kinds=(), proxy=None, provider=None):
    nodes = [
        NodeGroup(f"v1.{each}.0", "cri-o://1", "linux", "", "", count=1, objects=(f"Node pool-{at}",))
        for at, each in enumerate(kubelets or [minor])
    ]
    versions = {"karpenter": karpenter, "kube-proxy": proxy and f"1.{proxy}.0"}
    add_ons = [AddOn(name, it, count=1, objects=(f"Deployment ops/{name}",)) for name, it in versions.items() if it]
    apis = [ApiUse("toys/v1beta1", kind, "applied", count=1, objects=(f"{kind} shop/toy",)) for kind in kinds]
    read = {"nodes": len(nodes), "pods": 1}
    return ClusterInventory(1, f"v1.{minor}.1", provider, tuple(nodes), tuple(add_ons), tuple(apis), read=read)


def plan_of(known, cluster, target, **scan):
    running = ChosenVersion(cluster.release, cluster.provider, cluster="prod")
    return plan_cluster(Upstream(known, Freshness(NOW), NOW), running, Version(target, 3), Scan(cluster, **scan))


def outline(plan):
    return [f"{step.subject} {step.to or ''}".strip() for step in plan.steps]


def after(cluster, step):
    """The cluster once the step has been taken."""
    if step.kind == "upgrade":
        return replace(cluster, version=str(step.hop.version))
    if step.kind == "fix":
        return replace(cluster, apis=tuple(use for use in cluster.apis if use.objects != step.objects))

    def moved(uses, **fields):
        return tuple(replace(use, **fields) if step.to and use.objects[0] in step.objects else use for use in uses)

    if step.kind == "nodes":
        return replace(cluster, nodes=moved(cluster.nodes, kubelet=f"v{step.to}.0"))
    return replace(cluster, add_ons=moved(cluster.add_ons, version=step.to))


def blockers(known, cluster, target):
    return set(judge_cluster(cluster, Upgrade(known, cluster.release, target), NOW).blockers)


@st.composite
def cases(draw):
    """A table whose ranges move forward, a cluster that nothing blocks where it is, and a target."""
    ranges, oldest, newest = [], 38, 40
    for _ in range(draw(st.integers(1, 6))):
        oldest, newest = oldest + draw(st.integers(0, 2)), newest + draw(st.integers(0, 2))
        ranges.append((min(oldest, newest), newest))
    minor = draw(st.integers(40, 44))
    fitting = [f"1.{n}.0" for n, (low, high) in enumerate(ranges) if low <= minor <= high]
    provider = draw(st.sampled_from([None, "EKS", "GKE"]))
    cluster = inventory(
        minor,
        kubelets=draw(st.lists(st.integers(minor - 2, minor), min_size=1, max_size=3)),
        karpenter=draw(st.sampled_from(fitting)) if fitting else "",
        kinds=[kind for kind in REMOVED_IN if REMOVED_IN[kind] > minor and draw(st.booleans())],
        proxy=draw(st.integers(minor - 3, minor)),
        provider=provider,
    )
    return world(*ranges, fails=draw(st.booleans())), cluster, draw(st.integers(minor + 1, MINORS[-1]))


@settings(max_examples=60)
@given(cases())
def test_no_step_leaves_the_cluster_blocked_unless_the_plan_says_that_nothing_fits(case):
    known, cluster, target = case
    is_stuck = False
    for step in plan_of(known, cluster, target).steps:
        is_stuck = is_stuck or (step.kind == "addon" and step.to is None and step.blocks)
        cluster = after(cluster, step)
        found = blockers(known, cluster, cluster.release)
        assert not {subject for subject in found if not (is_stuck and subject.startswith("Karpenter"))}, step
    assert cluster.release == Version(target, 3)


@settings(max_examples=60)
@given(cases())
def test_every_minor_is_a_stop_and_the_verdict_is_that_of_the_whole_way(case):
    known, cluster, target = case
    plan = plan_of(known, cluster, target)
    stops = [step.minor for step in plan.steps if step.kind == "upgrade"]
    assert stops == list(range(cluster.release.minor + 1, target + 1))
    whole = judge_cluster(cluster, Upgrade(known, cluster.release, Version(target, 3)), NOW)
    assert {blocker.subject for blocker in plan.blockers} == set(whole.blockers)
    assert any(step.blocks for step in plan.steps) == (plan.verdict == "blocked")


@settings(max_examples=100)
@given(cases())
def test_an_add_on_moves_as_few_times_as_its_table_allows(case):
    known, cluster, target = case
    running = [use.version for use in cluster.add_ons if use.product == "karpenter"]
    lines = [line.name for line in known.release_lines["karpenter"]]
    moves = dict.fromkeys(running, 0)  # The fewest that reach each version, found by trying every way.
    for hop in pairwise(range(cluster.release.minor, target + 1)):
        fit = [it for it in (*running, *lines) if {answer_for(known, KARPENTER, it, n) for n in hop} == {"supported"}]
        moves = {it: min(count + (it != last) for last, count in moves.items()) for it in fit if moves}
    steps = [step for step in plan_of(known, cluster, target).steps if step.subject == "Karpenter"]
    if moves:
        assert len(steps) == min(moves.values())
        assert all(answer_for(known, KARPENTER, step.to, step.minor - 1) == "supported" for step in steps)
    elif running:
        assert any(step.to is None or "no version lists both" in step.text for step in steps)


def test_each_step_comes_just_before_the_upgrade_that_needs_it():
    known = world((39, 40), (40, 41), (40, 42), (42, 46))
    plan = plan_of(known, inventory(kubelets=[38, 40], karpenter="1.0.4", kinds=["Kite", "Yoyo"]), 43)
    assert outline(plan) == [
        *("Karpenter 1.2", "Kubernetes 1.41.3"),
        *("toys/v1beta1 Kite", "kubelet 1.41", "Kubernetes 1.42.3"),
        *("Karpenter 1.3", "Kubernetes 1.43.3"),
    ]
    assert plan.steps[3].objects == ("Node pool-0",)
    assert KARPENTER.upgrade_notes_url in [source.url for source in plan.steps[0].sources]
    assert plan.steps[1].hop.at_least == Version(41, 2)


@pytest.mark.parametrize(("provider", "steps"), [(None, []), ("GKE", ["kubelet 1.42"])])
def test_nodes_follow_the_providers_own_limit(provider, steps):
    assert [step for step in outline(plan_of(world(), inventory(provider=provider), 43)) if "kubelet" in step] == steps


@pytest.mark.parametrize(
    ("fails", "order", "when"),
    [
        (False, ["Kubernetes 1.41.3", "Karpenter 1.1"], "after"),
        (True, ["Karpenter 1.1", "Kubernetes 1.41.3"], "before"),
    ],
)
def test_where_no_version_fits_both_sides_it_moves_with_the_upgrade(fails, order, when):
    plan = plan_of(world((40, 40), (41, 41), fails=fails), inventory(karpenter="1.0.0"), 41)
    assert outline(plan) == order
    assert any(f"right {when} the upgrade: no version lists both 1.40 and 1.41" in step.text for step in plan.steps)


def test_that_no_version_is_stated_yet_is_said_once():
    plan = plan_of(world((39, 41)), inventory(karpenter="1.0.0"), 43)
    assert outline(plan) == ["Kubernetes 1.41.3", "Karpenter", "Kubernetes 1.42.3", "Kubernetes 1.43.3"]
    assert "does not list 1.42 yet" in plan.steps[1].text


@pytest.mark.parametrize(
    ("ended", "says"),
    [
        ((), "which lists 1.40 to 1.41."),
        (("1.1",), "That is past its end of life: once on 1.41, move on to 1.2."),
        (("1.1", "1.2"), "That is past its end of life."),
    ],
)
def test_a_version_to_move_to_that_is_past_its_end_is_called_so(ended, says):
    lines = tuple(ReleaseLine(name, ended=name in ended) for name in ("1.2", "1.1", "1.0"))
    known = world((39, 40), (40, 41), (41, 42), calendars=[Calendar(KARPENTER.calendar, lines)])
    step = plan_of(known, inventory(karpenter="1.0.0"), 41).steps[0]
    assert step.to == "1.1"
    assert step.text.endswith(says)


def test_a_runtime_moves_with_its_nodes_and_fits_their_kubelet():
    ranges = {(2, 2): (43, 43), (2, 1): (40, 42), (2, 0): (38, 40)}
    rows = tuple(SupportRow(ProjectVersion(number), (MinorRange(*fits),), GUIDE) for number, fits in ranges.items())
    cluster = inventory(kubelets=[38])
    cluster = replace(cluster, nodes=(replace(cluster.nodes[0], runtime="containerd://2.0.1"),))
    plan = plan_of(world(tables=[SupportTable("containerd", rows)]), cluster, 43)
    assert outline(plan) == [
        "Kubernetes 1.41.3",
        *("containerd 2.1", "kubelet 1.41", "Kubernetes 1.42.3"),
        *("containerd 2.2", "Kubernetes 1.43.3"),
    ]


def test_an_upgrade_that_the_provider_does_not_offer_yet_says_so():
    plan = plan_of(world(), inventory(41, provider="EKS"), 43)
    assert plan.not_offered == "EKS is not known to offer 1.43 yet."
    assert [plan.not_offered in step.text for step in plan.steps] == [False, True]
    assert not plan_of(world(), inventory(41, provider="EKS"), 42).not_offered
    assert not plan_of(world(), inventory(43, provider="EKS"), 43).not_offered


def test_where_the_notes_stop_is_said_once_for_a_fleet():
    known = catalog(
        releases="1.40.3 1.41.3 1.42.3", support=[ScheduledMinor(n, END[n], Version(n, 9)) for n in (41, 42)]
    )
    plans = [plan_of(known, inventory(minor), 42) for minor in (40, 41, 42)]
    (gap,) = [gap for gap in fleet_data_gaps(known, plans) if gap.startswith("Notes stop")]
    assert "1.41.3 (of 1.41.9), 1.42.3 (of 1.42.9)" in gap


def test_what_is_first_for_review_and_later_breaks_is_one_step():
    limited = Event("--kite", "flag", "locked", Version(41), GUIDE, ("kubelet",))
    removed = Event("--kite", "flag", "removed", Version(42), GUIDE, ("kubelet",))
    cluster = replace(inventory(), flags=(FlagUse("kubelet", "--kite", count=1, objects=("Node a",)),))
    plan = plan_of(catalog(releases="1.40.3 1.41.3 1.42.3", events=[limited, removed]), cluster, 42)
    assert [(step.kind, step.blocks) for step in plan.steps] == [("fix", True), ("upgrade", False), ("upgrade", False)]


def test_a_move_blocks_if_the_old_version_fails_on_a_later_minor_of_the_way():
    old = SupportRow(ProjectVersion((1, 0)), (MinorRange(39, 40),), GUIDE, (MinorRange(42),))
    new = SupportRow(ProjectVersion((1, 1)), (MinorRange(40, 44),), GUIDE)
    plan = plan_of(world(tables=[SupportTable("karpenter", (new, old))]), inventory(karpenter="1.0.0"), 42)
    assert [step.kind for step in plan.steps] == ["addon", "upgrade", "upgrade"]
    assert plan.steps[0].blocks


def test_what_is_ignored_gets_no_step():
    cluster = inventory(karpenter="1.0.0", kinds=["Kite"])
    plan = plan_of(world((39, 40), (40, 44)), cluster, 42, ignored=["kite", "karpenter"])
    assert (outline(plan), plan.blockers) == (["Kubernetes 1.41.3", "Kubernetes 1.42.3"], [])


def test_a_cluster_with_no_scan_or_an_old_one_is_unverified():
    plan = plan_cluster(Upstream(world(), Freshness(NOW), NOW), ChosenVersion(Version(40, 1)), Version(42, 3), None)
    assert (plan.verdict, plan.unverified, plan.support.end) == ("unverified", [NOT_SCANNED], END[40])
    assert outline(plan) == ["Kubernetes 1.41.3", "Kubernetes 1.42.3"]
    assert plan.caveats == ["The nodes were taken to be on 1.40. Older ones have to move sooner."]
    assert plan_of(world(), inventory(), 41).verdict == "ready"
    assert plan_of(world(), inventory(), 41, scanned=NOW - timedelta(days=4)).verdict == "unverified"


def test_a_cluster_past_the_target_stays():
    plan = plan_of(world(), inventory(43), 41)
    assert (plan.steps, plan.target) == ([], Version(43, 1))


@pytest.mark.parametrize(
    ("cluster", "target"),
    [
        (ChosenVersion(Version(40, 1)), "1.43.3"),  # 1.42 has only 60 days left.
        (ChosenVersion(Version(43, 1)), "1.43.1"),
        (ChosenVersion(Version(45, 1)), "1.45.1"),  # It is newer than the schedule.
        (ChosenVersion(Version(40, 1), end_of_life=date(2027, 1, 1)), "1.40.1"),
        (ChosenVersion(Version(40, 1), end_of_life=date(2026, 4, 1)), "1.43.3"),
        (ChosenVersion(Version(40, 1), "EKS"), "1.42.3"),  # None lasts, and EKS offers no later one.
    ],
)
def test_with_no_target_a_cluster_goes_as_far_as_support_needs(cluster, target):
    assert str(supported_target(world(), cluster, NOW.date())) == target


def test_the_order_goes_by_dates_and_not_by_versions():
    upstream = Upstream(world(), Freshness(NOW), NOW)
    clusters = [
        ChosenVersion(Version(45), cluster="undated"),
        ChosenVersion(Version(40), cluster="own date", end_of_life=date(2026, 11, 1)),
        ChosenVersion(Version(41), cluster="upstream"),
        ChosenVersion(Version(41), "EKS", cluster="eks"),
    ]
    plans = by_end_of_support(plan_cluster(upstream, cluster, Version(46, 3), None) for cluster in clusters)
    assert [plan.name for plan in plans] == ["eks", "upstream", "own date", "undated"]


def test_a_cluster_with_no_support_comes_before_one_in_a_paid_extension():
    extension = ReleaseLine("1.40", end_of_life=date(2025, 1, 1), extended_end=date(2099, 1, 1))
    upstream = Upstream(world(calendars=[Calendar("google-kubernetes-engine", (extension,))]), Freshness(NOW), NOW)
    clusters = [ChosenVersion(Version(40), "GKE", cluster="extended"), ChosenVersion(Version(40), cluster="ended")]
    plans = by_end_of_support(plan_cluster(upstream, cluster, Version(41), None) for cluster in clusters)
    assert [plan.name for plan in plans] == ["ended", "extended"]
    assert plans[1].support.end < plans[0].support.end
