"""A kubelet's or kube-proxy's CVEs and bugs go by its own version, and not by the control plane's."""

from datetime import UTC, datetime

import msgspec
import pytest
from msgspec.structs import replace

from bot.commands.backups import back_up
from bot.commands.receive import receive
from bot.model.analysis import Fix, NoteAnalysis
from bot.model.inventory import AddOn, ClusterInventory, NodeGroup
from bot.model.ledger import Ledger
from bot.model.support import Affected, Cve
from bot.model.version import Version
from bot.notifications.backup_file import read_backup
from bot.slack.warnings import WarningQueuer
from tests.builders import catalog, change, snapshot
from tests.commands.test_watches import queued
from tests.user import text_of

PAGED = "<!subteam^S1>"
KUBELET = Cve(
    "CVE-2030-0001", "A hole", "https://example.test/1", "High", (Version(32, 2), Version(33, 1)),
    (Affected(Version(32), Version(32, 1)), Affected(Version(33), Version(33))), ("kubelet",), in_feed=True,
)  # fmt: skip
SERVER = replace(KUBELET, id="CVE-2030-0002", components=("kube-apiserver",))
PROXY = replace(KUBELET, id="CVE-2030-0003", components=("kube-proxy",))
RELEASES = "1.32.0 1.32.1 1.32.2 1.33.0 1.33.1 1.34.0"


def panic(pr, component):
    analysis = NoteAnalysis(components=(component,), fix=Fix(serious="panic"))
    return change(pr, f"Fixed a panic in the {component}.", "1.32.2 1.33.1", analysis=analysis)


KNOWN = catalog(panic(1, "kubelet"), panic(2, "kube-apiserver"), releases=RELEASES, cves=(KUBELET, SERVER, PROXY))


@pytest.fixture
async def scan(bot, runtime, store):
    async def scan(server, *kubelets, proxy=None):
        nodes = [
            NodeGroup(each, "", "linux", "", "", count=1, objects=(f"Node n{i}",)) for i, each in enumerate(kubelets)
        ]
        add_ons = [AddOn("kube-proxy", proxy, count=1, objects=("DaemonSet kube-system/kube-proxy",))] if proxy else []
        inventory = ClusterInventory(1, server, nodes=tuple(nodes), add_ons=tuple(add_ons), read={"nodes": 1})
        await receive(store, ("T1", "C1", "prod"), inventory, await runtime.context("T1", "C1", "U1"))
        await queued(store)

    runtime.loader.snapshot = snapshot(KNOWN)
    await bot.command("watch prod 1.33.1 page <!subteam^S1|@oncall>")
    return scan


async def test_fixed_risks_and_reports_name_the_nodes_that_lag(scan, bot, store):
    await scan("v1.33.1", "v1.32.1", "v1.33.1", "v1.19.10-vk-azure-aci-1.4.8", proxy="1.33.0")
    for subject in (KUBELET.id, "#1"):
        answer = text_of(await bot.command(f"fixed {subject} prod"))
        assert all(words in answer for words in ("Affected", "kubelet 1.32.1 on Node n0"))
        assert not any(words in answer for words in ("n1", "n2", "Upgrade to"))
    assert "kube-proxy 1.33.0" in text_of(await bot.command(f"fixed {PROXY.id} prod"))
    assert "Fixed: " in text_of(await bot.command(f"fixed {SERVER.id} prod"))
    risks = text_of(await bot.command("risks prod"))
    assert all(words in risks for words in (KUBELET.id, PROXY.id, "Node n0", "panic in the kubelet", "Needs 1.32.2"))
    assert SERVER.id not in risks
    assert "panic in the kube-apiserver" not in risks
    assert "Node n0" in text_of(await bot.command("upgrade prod 1.34 section:cves"))
    backup = await back_up(store)
    assert read_backup(msgspec.json.encode(backup), datetime.now(UTC)).channels == backup.channels


async def test_newer_nodes_are_spared_what_the_control_planes_version_has(scan, bot):
    await scan("v1.33.0", "v1.33.1")
    assert "Fixed: " in text_of(await bot.command(f"fixed {KUBELET.id} prod"))
    assert "Affected" in text_of(await bot.command(f"fixed {SERVER.id} prod"))


@pytest.mark.parametrize("by_patch", [False, True])
async def test_a_kubelets_cve_pages_once_for_nodes_on_an_older_line(scan, runtime, store, by_patch):
    await scan("v1.33.1", "v1.32.1")
    now = datetime.now(UTC)
    ledger = Ledger(landed={"1.32.2": now} if by_patch else {}, cves={KUBELET.id: now, SERVER.id: now})

    async def hears():
        await WarningQueuer(store).tick(snapshot(KNOWN, ledger), runtime.loader.freshness, now)
        return text_of(await queued(store))

    heard = await hears()
    assert all(words in heard for words in (PAGED, KUBELET.id, "kubelet 1.32.1 on Node n0"))
    assert not any(words in heard for words in (SERVER.id, "kube-apiserver", "Already upgraded"))
    assert ("panic in the kubelet" in heard) is by_patch
    assert await hears() == ""
