"""What a scanned cluster hears of its add-ons, of Windows' CVEs, and of the version that it has moved to."""

import json
from datetime import UTC, date, datetime

import msgspec
import pytest
from msgspec.structs import replace

from bot.commands.backups import back_up
from bot.commands.receive import receive
from bot.model.inventory import AddOn, ClusterInventory
from bot.model.ledger import Ledger
from bot.model.support import Calendar, ReleaseLine
from bot.notifications.backup_file import read_backup
from bot.slack.warnings import WarningQueuer
from bot.sources.cve_feed import read_cve_feed
from bot.store import watches
from tests.builders import catalog, change, snapshot
from tests.commands.test_watches import queued
from tests.user import cited, text_of

PAGED = "<!subteam^S1>"
NOTES = (
    change(1, "Fixed a 1.34 regression that rolled out every StatefulSet when upgrading.", "1.34.2"),
    change(2, "Fixed a 1.33 regression in which the kubelet could panic.", "1.34.2"),
    change(3, "Fixed a 1.34 regression in a log message.", "1.34.2"),
    change(4, "Restarted StatefulSets now keep their order.", "1.30.0"),
)


def advisory(title, affected, rating="High"):
    body = f"Rated {rating}.\n\n#### Affected Versions\n{affected}\n### Mitigation\nClose the hatch.\n"
    item = {"id": "CVE-2031-0001", "summary": title, "content_text": body, "status": "fixed"}
    return read_cve_feed(json.dumps({"items": [item]})).cves[0]


INGRESS = advisory("ingress-nginx admission flaw", "- ingress-nginx < v1.11.5\n- ingress-nginx < v1.12.1")
WINDOWS = advisory("Injection on Windows nodes", "- kubelet: v1.33.0 < v1.33.9")


@pytest.fixture
async def channel(bot, runtime, store):
    class Channel:
        def knows(self, *cves, **fields):
            known = catalog(*NOTES, releases="1.33.5", cves=cves, **fields)
            runtime.loader.snapshot = snapshot(known, Ledger(cves={cve.id: datetime.now(UTC) for cve in cves}))

        async def scan(self, add_on="", name="prod", version="v1.33.5", **fields):
            uses = (AddOn(*add_on.split(), count=1, objects=("Deployment edge/main",)),) if add_on else ()
            fields = {"read": {"nodes": 1, "pods": 1}, "scanned": datetime.now(UTC)} | fields
            inventory = ClusterInventory(1, version, add_ons=uses, **fields)
            await receive(store, ("T1", "C1", name), inventory, await runtime.context("T1", "C1", "U1"))

        async def hears(self):
            await queued(store)
            await WarningQueuer(store).tick(runtime.loader.snapshot, runtime.loader.freshness, datetime.now(UTC))
            self.messages = await queued(store)
            return text_of(self.messages)

        async def says(self, words):
            return text_of(await bot.command(words))

    channel = Channel()
    channel.knows()
    await bot.command("watch prod 1.33.5")
    await bot.command("watch page <!subteam^S1|@oncall>")
    return channel


async def test_an_add_ons_cve_pages_only_the_clusters_that_run_a_version_with_it(channel):
    await channel.scan("ingress-nginx 1.11.2")
    await channel.scan("ingress-nginx 1.11.5", "patched")
    await channel.scan("", "bare")
    await channel.scan("", "dated", scanned=None)
    await channel.hears()
    channel.knows(INGRESS)
    heard = await channel.hears()
    row = "Affected: prod, on 1.33.5 · ingress-nginx 1.11.2 on Deployment edge/main · fixed in ingress-nginx 1.11.5"
    assert all(words in heard for words in (PAGED, INGRESS.id, row, "Close the hatch"))
    assert not any(words in heard for words in ("patched", "bare", "dated", "Already upgraded"))
    assert await channel.hears() == ""

    for name, state in {"prod": "Affected", "patched": "Fixed", "bare": "Not affected", "dated": "Unknown"}.items():
        assert f"{state}: {name}" in await channel.says(f"fixed {INGRESS.id} {name}")
    for lookup in (INGRESS.id, f"fixed {INGRESS.id}"):
        assert "Close the hatch" in await channel.says(lookup)
    assert "Move ingress-nginx to 1.11.5" in await channel.says("risks prod")
    assert INGRESS.id not in await channel.says("risks patched")
    assert "patched, prod" not in await channel.says("risks")


@pytest.mark.parametrize(("by_way_of", "pages"), [("1.11.2", False), ("1.11.5", True)])
async def test_an_add_ons_upgrade_brings_back_only_a_cve_that_it_had_escaped(channel, by_way_of, pages):
    await channel.scan("ingress-nginx 1.11.2")
    channel.knows(INGRESS)
    await channel.hears()
    for version in (by_way_of, "1.12.0"):
        await channel.scan(f"ingress-nginx {version}")
    assert (PAGED in await channel.hears()) is pages


async def test_an_ack_of_an_add_ons_cve_holds_until_it_is_worse(channel):
    await channel.scan("ingress-nginx 1.11.2")
    await channel.hears()
    channel.knows(replace(INGRESS, severity="Medium"))
    await channel.says(f"ack {INGRESS.id}")
    assert await channel.hears() == ""
    channel.knows(INGRESS)
    assert "No longer accepted, as it is now rated High" in await channel.hears()


async def test_an_ack_given_while_no_cluster_ran_the_add_on_lapses_once_one_does(channel):
    channel.knows(INGRESS)
    await channel.says(f"ack {INGRESS.id}")
    await channel.scan("ingress-nginx 1.11.2")
    assert "now known to affect ingress-nginx 1.11.2" in await channel.hears()


async def test_add_on_cves_that_an_earlier_k8snotes_passed_over_stay_unsent(channel, store):
    await channel.scan(scanned=None)
    await channel.hears()
    read = await watches.load(store, "T1", "C1")
    older = replace(read.fleet, watches=tuple(replace(watch, scan=None) for watch in read.fleet.watches))
    await watches.save(store, read, older, read.logs)
    channel.knows(INGRESS)
    assert await channel.hears() == ""
    await channel.scan("ingress-nginx 1.11.2")
    assert INGRESS.id not in await channel.hears()
    assert INGRESS.id in await channel.says("risks prod")


async def test_an_add_ons_end_of_life_is_told_once(channel):
    await channel.scan("istio 1.24.2")
    await channel.hears()
    channel.knows(calendars=[Calendar("istio", (ReleaseLine("1.24", end_of_life=date(2999, 1, 1)),))])
    assert await channel.hears() == ""
    lines = ReleaseLine("1.25"), ReleaseLine("1.24", end_of_life=date(2025, 6, 1))
    channel.knows(calendars=[Calendar("istio", lines)])
    heard = await channel.hears()
    assert all(words in heard for words in ("Istio 1.24 reached its end of life on 2025-06-01", "edge/main", "1.25"))
    assert PAGED not in heard
    await channel.scan("istio 1.24.3", version="v1.34.2")
    assert await channel.hears() == ""


async def test_a_windows_cve_is_posted_but_pages_only_once_windows_nodes_may_be_there(channel):
    await channel.scan(unused=("windows",))
    channel.knows(WINDOWS)
    heard = await channel.hears()
    assert "only Linux nodes" in heard
    assert PAGED not in heard
    await channel.scan()
    assert PAGED in await channel.hears()


async def test_landing_on_a_known_regression_is_told_once(channel, store):
    await channel.scan(version="v1.34.1")
    heard = await channel.hears()
    assert channel.messages[0]["text"] == "prod: Now on 1.34.1, which has a StatefulSet regression"
    assert cited(channel.messages) == {1}
    assert PAGED not in heard
    await channel.scan(version="v1.34.1")
    assert await channel.hears() == ""
    backup = await back_up(store)
    assert str(backup.channels[0].watches[0].last_change.before) == "1.33.5"
    assert read_backup(msgspec.json.encode(backup), datetime.now(UTC)).channels == backup.channels
    await channel.says("watch prod 1.34.2")
    assert await channel.hears() == ""


async def test_a_symptom_with_a_clusters_name_is_searched_within_its_last_upgrade(channel, bot):
    await channel.says("watch gke-eu 1.33.5")
    assert "No upgrade of gke-eu is on record" in await channel.says("gke-eu statefulsets restarted")
    await channel.says("watch gke-eu 1.34.1 prod 1.34.1")
    for words in ("gke-eu statefulsets all restarted", "statefulsets restarted on prod"):
        answer = await bot.command(words)
        assert "last upgrade, 1.33.5 → 1.34.1" in text_of(answer)
        assert cited(answer) == {1}
    for words in ("prod statefulsets", "gke-eu statefulsets restarted v:1.30"):
        assert "last upgrade" not in await channel.says(words)


async def test_a_new_minor_opens_with_its_worst_note_and_pages_nobody(channel, runtime):
    known = catalog(change(5, "Rafts no longer float.", "1.34.0", urgent=True), releases="1.33.5")
    runtime.loader.snapshot = snapshot(known, Ledger(landed={"1.34.0": datetime.now(UTC)}))
    assert PAGED not in await channel.hears()
    assert "1.34 has shipped. The worst: 🚨 Rafts no longer float" in channel.messages[0]["text"]
