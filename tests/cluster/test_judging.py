from datetime import date, timedelta

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from bot.catalog.lifecycles import with_lifecycles
from bot.check.rules.gates import gates_set_on_server
from bot.check.upgrade import Upgrade
from bot.model.catalog import pack_references
from bot.model.connection import ClusterConnection
from bot.model.inventory import (
    AddOn,
    ApiUse,
    ClusterInventory,
    GateUse,
    GrantUse,
    NodeGroup,
    ServerGate,
    Unread,
    parse_inventory,
)
from bot.model.lifecycle import ApiRemoval, GateList, GateSpec, Replacement
from bot.model.reference import FlagPage, PageGate, Reference
from bot.model.support import Calendar, ReleaseLine
from bot.model.version import MinorRange, Version
from bot.render.answer import Bullets, Heading, plain
from bot.render.cluster import readiness_line, verdict_blocks
from bot.render.slack import to_blocks
from bot.reports.cluster import judge_cluster, next_target, readiness_of
from tests.builders import NOW, catalog
from tests.slack_limits import view_faults

_OFF, _ON = GateSpec(39, False, False, "Alpha"), GateSpec(39, True, False, "Beta")
WORLD = catalog(
    releases="1.40.3 1.41.0 1.42.0 1.43.1 1.44.0-rc.1",
    gate_lists=(
        GateList(40, {"Young": (_OFF,), "Settled": (_ON,), "Stays": (_ON,)}),
        *(GateList(minor, {"Stays": (_ON,)}) for minor in (41, 42, 43)),
    ),
    api_removals=(ApiRemoval("toys/v1beta1", "Kite", 41, "https://example.com/guide", (Replacement("toys/v1", 39),)),),
    calendars=[
        Calendar(
            "containerd",
            (
                ReleaseLine("3.1"),
                ReleaseLine("3.0", end_of_life=date(2026, 4, 1)),
                ReleaseLine("2.9", end_of_life=date(2026, 1, 1)),
            ),
        ),
        Calendar(
            "keda",
            (
                *(ReleaseLine(f"2.{n}", kubernetes=MinorRange(n + 8, n + 10)) for n in (32, 31, 30)),
                ReleaseLine("1.5", kubernetes=MinorRange(16)),  # An open range must not make it the one to move to.
            ),
        ),
    ],
)


def judged(target="1.41.0", scanned=None, **fields):
    cluster = ClusterInventory(1, "v1.40.3", **fields)
    return judge_cluster(cluster, Upgrade(WORLD, cluster.release, Version.parse(target)), NOW, scanned)


def found(*args, **fields):
    return [(c.severity, c.subject, *c.objects) for c in judged(*args, **fields).findings]


def of(*objects):
    return {"count": len(objects), "objects": objects}


def kite(evidence, name="Kite a/b", **fields):
    return ApiUse("toys/v1beta1", "Kite", evidence, **of(name) | fields)


def nodes(kubelet="v1.40.3", runtime="containerd://3.1.0", name="Node n"):
    return NodeGroup(kubelet, runtime, "linux", "", "", **of(name))


def text(blocks):
    lines = (b.items if isinstance(b, Bullets) else b.text if isinstance(b, Heading) else b.body for b in blocks)
    return "\n".join(map(plain, lines))


def test_managed_fields_break_only_once_a_client_calls_the_version():
    assert found(apis=(kite("managed"),)) == [("review", "toys/v1beta1 Kite", "Kite a/b")]
    both = kite("managed"), kite("called", "clients")
    assert found(apis=both) == [("breaks", "toys/v1beta1 Kite", "Kite a/b", "clients")]


@pytest.mark.parametrize("evidence", ["applied", "helm", "called"])
def test_other_evidence_breaks_alone(evidence):
    assert found(apis=(kite(evidence),)) == [("breaks", "toys/v1beta1 Kite", "Kite a/b")]


@pytest.mark.parametrize(("evidence", "severity"), [("applied", "review"), ("helm", "breaks")])
def test_an_annotation_that_names_a_version_already_gone_does_not_block(evidence, severity):
    cluster = ClusterInventory(1, "v1.41.0", apis=(kite(evidence),))
    (finding,) = judge_cluster(cluster, Upgrade(WORLD, cluster.release, Version(42)), NOW).findings
    assert finding.severity == severity


def test_a_server_is_judged_from_the_minor_that_it_emulates():
    cluster = ClusterInventory(1, "v1.41.0", apis=(kite("applied"),), emulated_minor=40)
    judgement = judge_cluster(cluster, Upgrade(WORLD, cluster.effective_release, Version(42)), NOW)
    assert judgement.verdict == "blocked"
    assert "emulates 1.40" in " ".join(judgement.caveats)


def test_a_role_that_also_names_a_live_group_is_left_alone():
    old = GrantUse("toys", "kites", ("get",), **of("Role a/both", "Role a/old"))
    new = GrantUse("apps", "kites", ("get",), **of("Role a/apps", "Role a/both"))
    world = replace(WORLD, api_removals=(ApiRemoval("toys/v1beta1", "Kite", 41, "https://example.com/guide"),))
    cluster = ClusterInventory(1, "v1.40.3", grants=(old, new))
    (finding,) = judge_cluster(cluster, Upgrade(world, cluster.release, Version(41)), NOW).findings
    assert (list(finding.objects), finding.total) == (["Role a/old"], 1)


def test_gates_have_the_defaults_of_the_emulated_minor():
    lists = GateList(39, {"Young": (_OFF,)}), GateList(40, {"Young": (_OFF, GateSpec(40, True, False, "Beta"))})
    upgrade = Upgrade(with_lifecycles(replace(WORLD, gate_lists=lists), ()), Version(39), Version(40))
    cluster = ClusterInventory(1, "v1.40.3", server_gates=(ServerGate("Young", "BETA", False),))
    assert [gate.name for gate in gates_set_on_server(cluster, upgrade)] == ["Young"]
    assert not list(gates_set_on_server(replace(cluster, emulated_minor=39), upgrade))


def test_a_removal_that_only_the_server_announces_never_breaks():
    apis = (ApiUse("toys/v1beta1", "Top", "called", 42, **of("clients")),)
    assert [found(target, apis=apis)[0][0] for target in ("1.41.0", "1.42.0")] == ["later", "review"]


def test_a_gate_off_its_default_was_set():
    running = ServerGate("Young", "ALPHA", True), ServerGate("Settled", "BETA", True), ServerGate("Odd", "ALPHA", True)
    assert found(server_gates=running) == [("breaks", "Young", "API server")]
    assert found(server_gates=(ServerGate("Settled", "BETA", False),))[0][:2] == ("breaks", "Settled")
    assert found(server_gates=running, provider="GKE") == [("review", "Young", "API server")]
    flagged = (GateUse("kube-apiserver", "Young", True, **of("Pod kube-system/api")),)
    assert found(server_gates=running, gates=flagged) == [("breaks", "Young", "Pod kube-system/api")]


def test_a_gate_whose_default_the_sources_dispute_is_not_taken_for_set():
    page = FlagPage(40, "kube-apiserver", {}, {"Settled": PageGate("Beta", False)})
    world = replace(WORLD, packed_references=pack_references([Reference(40, flags={"kube-apiserver": page})]))
    cluster = ClusterInventory(1, "v1.40.3", server_gates=(ServerGate("Settled", "BETA", False),))
    assert not judge_cluster(cluster, Upgrade(world, cluster.release, Version(41)), NOW).findings


@pytest.mark.parametrize(
    ("kubelet", "breaks"), [("v1.38.0-eks-1a2b", False), ("v1.37.9", True), ("v1.41.5", False), ("v1.42.0", True)]
)
def test_a_kubelet_may_trail_by_three_minors_and_never_lead(kubelet, breaks):
    assert bool(judged(nodes=(nodes(kubelet),)).breaks) is breaks


def test_on_gke_a_kubelet_may_trail_by_only_two():
    assert not judged(nodes=(nodes("v1.39.1-gke.1"),), provider="GKE").breaks
    assert not judged(nodes=(nodes("v1.38.1"),), provider="AKS").breaks
    (finding,) = judged(nodes=(nodes("v1.38.1-gke.1"),), provider="GKE").breaks
    assert (finding.advice, "google" in finding.url) == ("Upgrade these nodes to 1.39 or later first.", True)


def test_a_virtual_kubelet_is_not_judged():
    assert not found(nodes=(nodes("v1.19.10-vk-azure-aci-1.4.8", ""),))


def test_groups_of_nodes_share_a_finding():
    old = nodes("v1.37.1", name="Node a"), nodes("v1.37.2", name="Node b")
    assert found(nodes=old) == [("breaks", "kubelet 1.37", "Node a", "Node b")]
    assert judged(nodes=old).breaks[0].advice == "Upgrade these nodes to 1.38 or later first."


def test_a_runtime_is_judged_by_its_calendar():
    assert found(nodes=(nodes(runtime="containerd://2.9.4-k3s1"),)) == [("review", "containerd 2.9", "Node n")]
    assert found(nodes=(nodes(runtime="containerd://3.0.0"),)) == [("later", "containerd 3.0", "Node n")]
    assert "cri-o 1.40.0" in " ".join(judged(nodes=(nodes(runtime="cri-o://1.40.0"),)).caveats)


@pytest.mark.parametrize(
    ("target", "advice"),
    [
        ("1.41.0", "Move to KEDA 2.31 first, which lists both 1.40 and 1.41."),
        ("1.43.1", "No later KEDA is known to list 1.43. The newest is 2.32."),
    ],
)
def test_an_add_on_names_the_first_version_that_fits(target, advice):
    (finding,) = judged(target, add_ons=(AddOn("keda", "2.30.1", **of("Deployment k/keda")),)).findings
    assert (finding.subject, finding.advice) == ("KEDA 2.30", advice)


@pytest.mark.parametrize("version", ["", "9.9.9", "1.5.0"])
def test_an_add_on_that_cannot_be_judged_is_a_gap(version):
    judgement = judged(add_ons=(AddOn("keda", version, **of("Deployment k/keda")),))
    assert not judgement.findings
    assert any("KEDA" in sentence for sentence in judgement.caveats)


def test_the_next_target_is_never_a_pre_release():
    assert [next_target(WORLD, Version(minor)) for minor in (42, 43)] == [Version(43, 1), None]


def test_the_verdict_names_objects_its_age_and_what_was_not_read():
    unread = (Unread("nodes", "forbidden"),)
    judgement = judged(scanned=NOW - timedelta(days=4), apis=(kite("helm", count=9),), unread=unread)
    shown = text(verdict_blocks(judgement, "prod", NOW))
    for part in "blocked: 1 thing breaks", "Kite a/b and 8 more", "Use toys/v1", "last scanned 4 days", "nodes":
        assert part in shown
    assert "Not read (forbidden): nodes." in text(verdict_blocks(judgement, "prod", NOW, most=0))


def test_a_fleets_cell_is_never_plainly_ready_for_what_was_not_read():
    def cell(age=0, **fields):
        readiness = readiness_of(judged(**{"read": {"nodes": 1, "pods": 1}} | fields), "g")
        connection = ClusterConnection(scanned=NOW - timedelta(days=age), readiness=readiness)
        return plain(readiness_line(connection, readiness.start, NOW))

    assert cell() == "✅ ready for 1.41"
    assert cell(apis=(kite("helm"),)) == "🛑 blocked for 1.41 by toys/v1beta1 Kite"
    assert cell(apis=(kite("managed"),)) == (
        "⚠️ unverified for 1.41: the API spec of 1.41 could not be read, 1 to review"
    )
    assert cell(unread=(Unread("services", "forbidden"),)) == "🔎 ready for 1.41, 1 resource not read"
    assert cell(unread=(Unread("nodes", "forbidden"),)) == "⚠️ unverified for 1.41: the nodes were not read"
    assert cell(unread=(Unread("jobs.batch", "forbidden"),)) == "⚠️ unverified for 1.41: the jobs were not read"
    assert cell(read={}).startswith("⚠️ unverified")
    assert cell(age=3).startswith("⚠️ unverified for 1.41: the last scan is over 3 days old")
    assert readiness_line(None, Version(40), NOW) == "not scanned"


_TEXTS = st.text(max_size=30) | st.sampled_from(
    (
        "<!channel> `*" * 30,
        "toys/v1beta1",
        "Kite",
        "Young",
        "kubelet",
        "keda",
        "2.30",
        "v1.30.0",
        "containerd://2.9",
        "",
    )
)
_LISTS = {
    "nodes": dict.fromkeys(("kubelet", "runtime", "os", "os_image", "kernel"), _TEXTS),
    "add_ons": {"product": _TEXTS, "version": _TEXTS},
    "apis": {
        "api_version": _TEXTS,
        "kind": _TEXTS,
        "evidence": st.sampled_from(("helm", "switched")),
        "due": st.just(41),
    },
    "fields": dict.fromkeys(("api_version", "kind", "path", "value"), _TEXTS),
    "names": {"name": _TEXTS, "kind": _TEXTS},
    "choices": {"name": _TEXTS, "topic": st.just("proxy mode")},
    "grants": {"group": _TEXTS, "resource": _TEXTS, "verbs": st.lists(_TEXTS)},
    "flags": dict.fromkeys(("component", "name", "value"), _TEXTS),
    "gates": {"component": _TEXTS, "name": _TEXTS},
    "settings": {"component": _TEXTS, "names": st.lists(_TEXTS), "is_file": st.booleans()},
    "other_add_ons": {},
    "budgets": {"limit": st.just("all required")},
    "etcd_flags": {"name": _TEXTS, "in_kubeadm_config": st.booleans()},
    "unread": {"resource": _TEXTS, "reason": _TEXTS},
}
_USES = {
    name: st.lists(st.fixed_dictionaries(fields | {"objects": st.lists(_TEXTS, max_size=4)}), max_size=3)
    for name, fields in _LISTS.items()
}


@given(st.fixed_dictionaries(_USES))
def test_whatever_a_cluster_sends_is_judged_and_stays_text(lists):
    cluster = parse_inventory(msgspec.json.encode({"format": 1, "version": "v1.40.3"} | lists))
    judgement = judge_cluster(cluster, Upgrade(WORLD, cluster.release, Version(43, 1)), NOW)
    blocks = to_blocks(verdict_blocks(judgement, "prod", NOW))
    assert not view_faults({"type": "home", "blocks": blocks})
    assert "<!" not in str(blocks)
