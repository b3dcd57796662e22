"""Warnings that rest on a cluster's stored inventory."""

import asyncio
import json
import pickle
from datetime import UTC, datetime, timedelta

import pytest

from bot.check.upgrade import Upgrade
from bot.commands.receive import receive
from bot.errors import Unavailable
from bot.model.analysis import Fix, NoteAnalysis
from bot.model.connection import ClusterConnection
from bot.model.inventory import ApiUse, ClusterInventory, NodeGroup
from bot.model.ledger import Ledger
from bot.model.lifecycle import ApiRemoval
from bot.model.version import Version
from bot.render.cluster import verdict_blocks
from bot.reports.cluster import judge_cluster
from bot.slack import fleet_judging
from bot.slack.warnings import WarningQueuer
from bot.store import inventories, outbox, watches
from tests.builders import catalog, change, snapshot
from tests.commands.test_home import home
from tests.commands.test_watches import queued
from tests.user import text_of

EVERYTHING = {"nodes": 1, "pods": 1, "Helm releases": 1}
PAGED = "<!subteam^S1>"
REMOVALS = tuple(ApiRemoval("toys/v1beta1", kind, 34, "https://example.test/guide") for kind in ("Kite", "Top"))
BEFORE, AFTER = (catalog(releases=releases, api_removals=REMOVALS) for releases in ("1.33.3", "1.33.3 1.34.0"))


@pytest.fixture
async def fleet(bot, runtime, store):
    class Fleet:
        async def scan(self, name, *kinds, evidence="applied", read=EVERYTHING):
            uses = tuple(
                ApiUse("toys/v1beta1", kind, evidence, count=1, objects=(f"{kind} shop/docs",)) for kind in kinds
            )
            context = await runtime.context("T1", "C1", "U1")
            await receive(store, ("T1", "C1", name), ClusterInventory(1, "v1.33.3", apis=uses, read=read), context)

        async def hears(self, known=AFTER, landed="", days=0):
            """The text of what two replicas queue."""
            await queued(store)
            now = datetime.now(UTC) + timedelta(days=days)
            runtime.loader.snapshot = loaded = snapshot(known, Ledger(landed=dict.fromkeys(landed.split(), now)))
            await asyncio.gather(*(WarningQueuer(store).tick(loaded, runtime.loader.freshness, now) for _ in range(2)))
            messages = await queued(store)
            assert len(messages) <= 1
            return text_of(messages)

    runtime.loader.snapshot = snapshot(BEFORE)
    await bot.command("watch prod 1.33.3 page <!subteam^S1|@oncall>")
    return Fleet()


async def test_a_new_minor_opens_with_what_it_breaks(fleet):
    await fleet.scan("prod", "Kite")
    assert "The first scan has come in" in await fleet.hears(BEFORE)
    heard = await fleet.hears(landed="1.34.0")
    assert "1.34 has shipped, and it breaks Kite shop/docs in prod" in heard
    assert PAGED not in heard
    assert heard.index("Breaks here") < heard.index("Upgrade report")
    await fleet.scan("prod", "Kite")
    assert await fleet.hears(landed="1.34.0") == ""


@pytest.mark.parametrize(("kinds", "says"), [((), "ready for 1.34"), (("Kite",), "Kite shop/docs")])
async def test_a_first_inventory_makes_one_post(fleet, bot, store, kinds, says):
    await bot.command("watch prod ping <!subteam^S1|@oncall>")
    await queued(store)
    await fleet.scan("prod", *kinds)
    assert await queued(store) == []
    heard = await fleet.hears()
    assert says in heard
    assert (PAGED in heard) == bool(kinds)
    await fleet.scan("prod", *kinds)
    assert await fleet.hears() == ""


async def test_a_new_minor_that_breaks_nothing_pages_nobody(fleet):
    await fleet.scan("prod")
    heard = await fleet.hears(landed="1.34.0")
    assert "nothing found that breaks" in heard
    assert PAGED not in heard


async def test_a_patchs_warning_gives_no_upgrade_verdict(fleet):
    await fleet.scan("prod")
    known = catalog(
        change(1, releases="1.33.4", analysis=NoteAnalysis(fix=Fix(serious="panic"))), api_removals=REMOVALS
    )
    heard = await fleet.hears(known, "1.33.4")
    assert "prod: 1.33.4 fixes a bug" in heard
    assert "nothing found that breaks" not in heard
    assert PAGED not in heard


async def test_only_a_later_scans_new_break_pages_and_only_once(fleet):
    await fleet.scan("prod", "Kite")
    first = await fleet.hears()
    assert "Kite shop/docs" in first
    assert PAGED not in first
    await fleet.scan("prod", "Kite", "Top")
    later = await fleet.hears()
    assert all(words in later for words in ("1 new thing", "Top shop/docs", PAGED))
    assert "Kite" not in later
    await fleet.scan("prod", "Kite")
    cleared = await fleet.hears()
    assert "toys/v1beta1 Top no longer blocks 1.34" in cleared
    assert "blocked: 1 thing breaks" in cleared
    await fleet.scan("prod", "Kite", "Top")
    back = await fleet.hears()
    assert "again found 1 thing" in back
    assert PAGED not in cleared + back


async def test_a_blocker_stands_until_its_source_is_read_again(fleet, bot):
    await fleet.scan("prod", "Kite", evidence="helm")
    await fleet.hears()
    for read in ({"nodes": 1, "pods": 1}, {}):
        await fleet.scan("prod", read=read)
        assert await fleet.hears() == ""
        assert "what was found then stands: Helm releases" in text_of(await bot.command("upgrade prod"))
    await fleet.scan("prod")
    assert "prod → 1.34.0*, ready" in await fleet.hears()
    assert await fleet.hears() == ""


async def test_a_call_stands_until_it_is_accepted(fleet, bot):
    assert "nothing was accepted" in text_of(await bot.command("ack toys/v1beta1"))
    await fleet.scan("prod", "Kite", evidence="called")
    await fleet.hears()
    await fleet.scan("prod")
    assert await fleet.hears() == ""
    assert "ack toys/v1beta1" in text_of(await bot.command("upgrade prod"))
    assert "calls to toys/v1beta1" in text_of(await bot.command("ack toys/v1beta1 the job is gone"))
    assert "no longer blocks 1.34" in await fleet.hears()
    assert "ready" in text_of(await bot.command("upgrade prod"))
    await bot.command("unack toys/v1beta1")
    assert "again found" in await fleet.hears()


async def test_a_verdict_of_an_earlier_k8snotes_is_not_shown_as_ready(fleet, bot, store, redis_server):
    await fleet.scan("prod", read={})
    await fleet.hears()
    stored = json.loads(redis_server.client.hget("{k8snotes}:clusters:T1", "C1"))
    del stored["prod"]["standing"]["unverified"]
    redis_server.client.hset("{k8snotes}:clusters:T1", "C1", json.dumps(stored))
    assert "ready" not in text_of(await bot.command("watches"))
    assert await fleet.hears() == ""
    for words in ("watches", "upgrade prod"):
        assert "unverified" in text_of(await bot.command(words))


async def test_a_cluster_that_falls_silent_is_mentioned_once(fleet, bot):
    await bot.command("connect prod")
    await fleet.scan("prod")
    await fleet.hears()
    for _ in range(2):
        await fleet.scan("prod")
        assert await fleet.hears(days=2) == ""
        heard = await fleet.hears(days=4)
        assert "No inventory has come since" in heard
        assert PAGED not in heard
        assert await fleet.hears(days=9) == ""


async def test_the_fleets_table(fleet, bot, slack):
    await bot.command("watch lab 1.33.3 edge 1.33.3")
    await fleet.scan("prod", "Kite")
    await fleet.scan("lab")
    heard = await fleet.hears(landed="1.34.0")
    assert heard.index("prod → 1.34.0*, blocked") < heard.index("lab → 1.34.0") < heard.index("edge*: not scanned")
    slack.channels["C1"]["members"] = ["U1"]
    for shown in (text_of(await bot.command("watches")), await home(bot, slack, "U1")):
        rows = ("prod*: 🛑 blocked for 1.34 by toys/v1beta1 Kite", "lab*: ✅ ready for 1.34", "edge*: not scanned")
        assert all(row in shown for row in rows)
    assert "blocked for" not in await home(bot, slack, "U2")


@pytest.mark.parametrize("child_starts", [True, False])
async def test_a_fleet_is_judged_by_one_child_or_else_here(fleet, monkeypatch, child_starts):
    here, judge = [], fleet_judging.judge_cluster
    monkeypatch.setattr(fleet_judging, "judge_cluster", lambda *case: here.append(case) or judge(*case))
    if not child_starts:
        monkeypatch.setattr("sys.executable", "/absent")
    for name, *kinds in ("prod", "Kite"), ("lab",), ("edge", "Top"):
        await fleet.scan(name, *kinds)
    heard = await fleet.hears(landed="1.34.0")
    assert all(words in heard for words in ("Kite shop/docs", "Top shop/docs", "lab → 1.34.0*, ready"))
    assert bool(here) is not child_starts


async def test_a_batch_too_large_for_a_child_is_halved_and_not_judged_here(fleet, monkeypatch):
    sizes = []

    async def small_child(function, known, now, stream):
        sizes.append(len(stream))
        if len(stream) > 3:
            raise Unavailable("It needed more than the limit of memory.")
        return function(known, now, stream)

    monkeypatch.setattr(fleet_judging, "check_in_subprocess", small_child)
    for name in ("prod", "b", "c", "d", "e", "f"):
        await fleet.scan(name, "Kite")
    assert "b, c, d, e, f and prod → 1.34.0*, blocked" in await fleet.hears(landed="1.34.0")
    assert set(sizes) == {6, 3}


async def test_thousands_of_findings_come_back_small_and_read_the_same(store):
    kinds = [("Kite", None), *((f"Toy{number}", 34 + number % 2) for number in range(2000))]
    uses = [ApiUse("toys/v1beta1", kind, "applied", due, count=1, objects=(f"{kind} a/b",)) for kind, due in kinds]
    scan, now = ClusterInventory(1, "v1.33.3", apis=tuple(uses), read=EVERYTHING), datetime.now(UTC)
    await outbox.commit(store, [inventories.inventory_write(store, "T1", "C1", "prod", scan)])
    upgrade = fleet_judging.ClusterUpgrade("T1", "C1", "prod", Version(33, 3), Version(34), now, ())
    small = (await fleet_judging.judge_upgrades(store, AFTER, [upgrade], now))[upgrade]
    whole = judge_cluster(scan, Upgrade(AFTER, upgrade.start, upgrade.target), now, now)
    assert whole.to_review >= 1000
    assert verdict_blocks(small, "prod", now) == verdict_blocks(whole, "prod", now)
    assert len(pickle.dumps(small)) < len(pickle.dumps(whole)) / 10


async def test_an_inventory_that_cannot_be_judged_silences_no_warning(fleet, monkeypatch, caplog):
    monkeypatch.setattr(fleet_judging, "judge_cluster", lambda *_: 1 / 0)
    await fleet.scan("prod", "Kite")
    heard = await fleet.hears(landed="1.34.0")
    assert "1.34 has shipped" in heard
    assert "nothing found" not in heard
    assert "ZeroDivisionError" in caplog.text


async def test_a_server_that_emulates_a_minor_goes_next_to_the_one_after_that(fleet, bot, runtime, store):
    runtime.loader.snapshot = snapshot(AFTER)
    kite = ApiUse("toys/v1beta1", "Kite", "applied", count=1, objects=("Kite shop/docs",))
    sent = ClusterInventory(1, "v1.34.0", apis=(kite,), read=EVERYTHING, emulated_minor=33)
    await receive(store, ("T1", "C1", "prod"), sent, await runtime.context("T1", "C1", "U1"))
    assert "Kite shop/docs" in await fleet.hears()
    assert "blocked for 1.34" in text_of(await bot.command("watches"))
    for command in ("upgrade prod", "upgrade prod 1.34"):
        assert "blocked: 1 thing breaks" in text_of(await bot.command(command))


async def test_an_earlier_releases_watch_gains_its_nodes_versions_and_hears_of_no_old_patch(fleet, store):
    nodes = NodeGroup("v1.32.1", "", "linux", "", "", count=1, objects=("Node old",))
    scanned = {"prod": ClusterConnection(scanned=datetime.now(UTC))}
    writes = inventories.writes(store, await inventories.load(store, "T1", "C1"), scanned)
    writes.append(
        inventories.inventory_write(store, "T1", "C1", "prod", ClusterInventory(1, "v1.33.3", nodes=(nodes,)))
    )
    await outbox.enqueue(store, "T1", "C1", (), writes=writes)
    panic = NoteAnalysis(fix=Fix(serious="panic"), components=("kubelet",))
    known = catalog(change(1, releases="1.32.2", analysis=panic), releases="1.32.1 1.32.2 1.33.3")
    assert await fleet.hears(known, "1.32.2") == ""
    (watch,) = (await watches.load(store, "T1", "C1")).fleet.watches
    assert list(map(str, watch.components)) == ["kubelet 1.32.1 on Node old"]
