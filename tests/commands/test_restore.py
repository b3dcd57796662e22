"""After a restore, each channel hears of what it was owed, and of nothing else."""

from datetime import UTC, date, datetime, time, timedelta

import msgspec
import pytest

from bot.commands import channels
from bot.commands.backups import back_up, restore
from bot.errors import BadInput
from bot.model.components import RunningAddOn, RunningComponent, ScanSummary
from bot.model.connection import ClusterConnection, UpgradeReadiness
from bot.model.inventory import ClusterInventory, FlagUse
from bot.model.subscription import MAX_SUBSCRIPTIONS, Group, Timetable
from bot.model.version import Version
from bot.model.watch import Ack, Fleet, VersionChange, Watch, WeeklyPlan
from bot.notifications.backup_file import read_backup
from bot.slack.digests import DigestQueuer
from bot.slack.warnings import WarningQueuer
from bot.store import inventories, outbox, watches
from tests.redis_state import contents
from tests.servers import eventually
from tests.user import cited


class Deployment:
    def __init__(self, runtime, bot, resync, redis_server, publish):
        self.runtime, self.bot, self.resync, self.redis, self.publish = runtime, bot, resync, redis_server, publish

    async def plan(self, days_on=0):
        loader, store, now = self.runtime.loader, self.runtime.store, datetime.now(UTC) + timedelta(days_on)
        await loader.refresh()
        await DigestQueuer(store).tick(loader.snapshot, now)
        await WarningQueuer(store).tick(loader.snapshot, loader.freshness, now)

    async def land(self, patch):
        self.publish(patch)
        await self.resync()
        await self.plan()

    async def send(self, days_on=0):
        """Empties the outbox, and gives the patches that each channel's posts tell of, repeats included."""
        await self.plan(days_on)
        client, heard = self.redis.client, {}
        for key in client.keys("*:outbox:posts:*"):
            posts = [cited(post.decode()) for post in client.lpop(key, 1000)]
            if patches := sorted(patch for prs in posts for patch in {pr % 100 for pr in prs}):
                heard[key.decode().rpartition(":")[2]] = patches
        return heard

    async def export(self):
        return read_backup(msgspec.json.encode(await back_up(self.runtime.store)), datetime.now(UTC))


@pytest.fixture
async def running(runtime, bot, resync, redis_server, publish):
    """1.34.1 has been told to all but the weekly channel."""
    running = Deployment(runtime, bot, resync, redis_server, publish)
    await resync()
    await bot.command("subscribe node", "C1")
    await bot.command("subscribe node weekly mon 09:00 UTC", "C2")
    await bot.command("watch prod 1.34.0", "C3")
    await running.land(1)
    assert await running.send() == {"C1": [1], "C3": [1]}
    return running


async def test_a_channel_that_has_moved_since_is_not_revived_under_its_old_id(running, store):
    await running.land(2)
    backup = await running.export()
    await channels.move(store, "T1", "C1", "C9")
    await channels.move(store, "T1", "C3", "C8")
    assert await running.send() == {"C9": [2], "C8": [2]}
    assert await restore(store, backup) == 0
    await running.land(3)
    assert await running.send() == {"C9": [3], "C8": [3]}


async def test_a_move_is_followed_after_all_that_expires_has_gone_and_through_several_ids(running, store):
    backup = await running.export()
    await channels.move(store, "T1", "C1", "C8")
    await channels.move(store, "T1", "C8", "C9")
    client = running.redis.client
    client.delete("none", *(key for key in client.keys("*") if client.ttl(key) > 0))
    assert await restore(store, backup) == 0
    await running.land(2)
    assert await running.send() == {"C9": [2], "C3": [2]}


@pytest.mark.parametrize("order", [1, -1])
async def test_exports_from_before_and_after_a_move_make_one_channel_in_either_order(running, store, order):
    before = await running.export()
    await channels.move(store, "T1", "C1", "C9")
    await running.land(2)
    after = await running.export()
    running.redis.client.flushall()
    for backup in (before, after)[::order]:
        await restore(store, backup)
    await running.resync()
    assert await running.send() == {"C9": [2], "C3": [2]}
    assert [each.channel for each in (await running.export()).channels] == ["C2", "C3", "C9"]


async def test_every_field_of_a_watch_a_fleet_and_a_cluster_comes_back(store, redis_server):
    then, version = datetime(2026, 1, 1, tzinfo=UTC), Version(34, 1)
    watch = Watch("C1", "prod", version, then, "AKS", date(2031, 3, 31), Group("S1", "team"), Group("S2", "oncall"))
    watch = msgspec.structs.replace(watch, components=(RunningComponent("kubelet", Version(33, 2), 1, ("Node a",)),))
    scan = ScanSummary((RunningAddOn("cilium", "1.15.2", 1, ("DaemonSet cilium",)),), True, ("windows",))
    last_change = VersionChange(Version(33, 5), then)
    watch = msgspec.structs.replace(watch, emulated_minor=33, scan=scan, last_change=last_change)
    fleet = Fleet("T1", "C1", (watch,), True, (Ack("CVE-2020-8554", "U1", then, "No tenants"),), watch.page, watch.ping)
    fleet = msgspec.structs.replace(fleet, weekly_plan=WeeklyPlan(Timetable(time(9), "UTC", 0), "U1", then))
    for value in (watch, fleet):  # A new field must be given a value here.
        assert all(msgspec.structs.astuple(value))
    links = {"prod": ClusterConnection("0a" * 32, then, UpgradeReadiness("g", version, Version(35), ("--knob",)))}
    inventory = ClusterInventory(1, "1.34.1", flags=(FlagUse("kubelet", "knob", count=3),))
    await watches.save(store, await watches.load(store, "T1", "C1"), fleet, {})
    await inventories.save(store, await inventories.load(store, "T1", "C1"), links)
    await inventories.save(
        store, await inventories.load(store, "T1", "C2"), {"unwatched": ClusterConnection("0b" * 32)}
    )
    await outbox.enqueue(store, "", "", (), writes=[inventories.inventory_write(store, "T1", "C1", "prod", inventory)])

    backup = read_backup(msgspec.json.encode(await back_up(store)), datetime.now(UTC))
    redis_server.client.flushall()
    assert [await restore(store, backup) for _ in range(2)] == [2, 0]
    assert (await watches.load(store, "T1", "C1")).fleet == fleet
    assert (await inventories.load(store, "T1", "C1")).connections == links
    assert await inventories.load_inventory(store, "T1", "C1", "prod") == inventory
    assert await inventories.token_owner(store, "0b" * 32) == ("T1", "C2", "unwatched")

    await inventories.save(store, await inventories.load(store, "T1", "C1"), {"prod": ClusterConnection(scanned=then)})
    await restore(store, backup)
    assert await inventories.token_owner(store, "0a" * 32) is None


@pytest.mark.parametrize("refilled", [False, True])
async def test_a_fresh_redis_neither_floods_nor_loses(running, store, refilled):
    await running.land(2)  # It waits in the outbox.
    backup = await running.export()
    running.redis.client.flushall()
    running.publish(3)  # It comes out while the bot is down.
    if refilled:
        await running.resync()
    assert await restore(store, backup) == 3
    await running.resync()
    assert await running.send() == {"C1": [2, 3], "C3": [2, 3]}

    assert await restore(store, backup) == 0
    assert await running.send(days_on=8) == {"C2": [1, 2, 3]}
    await running.land(4)
    assert await running.send() == {"C1": [4], "C3": [4]}


async def test_channels_that_began_after_the_loss_hear_nothing_old(running, store, bot):
    backup = await running.export()
    running.redis.client.flushall()
    await running.land(2)
    for text, channel in (("subscribe node", "C8"), ("watch eu 1.34.0", "C9")):
        await bot.command(text, channel)
    await restore(store, backup)
    assert await running.send() == {"C1": [2], "C3": [2]}
    await running.land(3)
    assert await running.send() == {"C1": [3], "C3": [3], "C8": [3], "C9": [3]}


async def test_channels_that_set_themselves_up_again_keep_their_choices_and_their_due(running, store, bot):
    backup = await running.export()
    running.redis.client.flushall()
    await running.land(2)
    await bot.command("subscribe node breaking", "C1")
    await bot.command("watch prod 1.34.1", "C3")
    await restore(store, backup)
    assert await running.send() == {"C1": [2], "C3": [2]}
    first, _, third = (await running.export()).channels
    assert first.subscriptions[0].options.breaking
    assert third.watches[0].version == "1.34.1"


async def test_an_old_backup_of_the_same_store_repeats_nothing(running, store):
    await running.land(2)
    backup = await running.export()
    await running.land(3)
    assert await running.send() == {"C1": [2, 3], "C3": [2, 3]}
    assert await restore(store, backup) == 0
    assert await running.send() == {}


async def test_it_brings_back_what_was_removed_by_mistake(running, store, bot):
    backup = await running.export()
    await bot.command("unsubscribe all", "C1")
    await bot.command("unwatch prod", "C3")
    await running.land(2)
    assert await restore(store, backup) == 2
    assert await running.send() == {"C1": [2], "C3": [2]}


@pytest.mark.parametrize(
    ("text", "channel", "cause"),
    [
        ("subscribe " + " ".join(f'"term{n}"' for n in range(MAX_SUBSCRIPTIONS)), "C1", "would have 51 subscriptions"),
        ("watch prod 1.34.0 shared", "C4", "both share a cluster named prod"),
    ],
    ids=["cap", "shared name"],
)
async def test_a_backup_that_does_not_fit_the_store_changes_nothing(running, store, bot, text, channel, cause):
    await bot.command("watch shared", "C3")
    backup = await running.export()
    running.redis.client.flushall()
    await running.resync()
    await bot.command(text, channel)
    before = contents(running.redis)
    with pytest.raises(BadInput, match=cause):
        await restore(store, backup)
    assert contents(running.redis) == before


async def test_under_a_running_bot(site, slack, publish, user_of, redis_server):
    await user_of(await site.serve()).command("subscribe node")
    publish(1)
    await eventually(lambda: 201 in cited(slack.posts) and not redis_server.client.keys("*:posts:*"), 60)
    backup = (await site.run("export")).stdout
    slack.posts.clear()
    redis_server.client.flushall()
    publish(2)
    await eventually(lambda: redis_server.client.hget("{k8snotes}:catalog", "generation"), 60)
    assert (await site.run("import", "-", stdin=backup)).returncode == 0
    await eventually(lambda: 202 in cited(slack.posts), 60)
    assert cited(slack.posts) == {102, 202}
