"""A slip loses nothing, and mending it posts nothing twice."""

from datetime import UTC, datetime, timedelta

import msgspec
import pytest

from bot.commands import channels
from bot.commands.backups import back_up, restore
from bot.model.connection import ClusterConnection
from bot.model.inventory import ClusterInventory
from bot.model.watch import MAX_WATCHES
from bot.notifications.backup_file import read_backup
from bot.store import backups, inventories, outbox, removals
from tests.commands.test_restore import running  # noqa: F401  (A fixture.)
from tests.user import text_of

TOKEN_HASH = "0a" * 32


@pytest.fixture
async def site_with_cluster(running, store):  # noqa: F811
    """C1 subscribes, and C3 watches prod, which has a token and an inventory."""
    await inventories.save(store, await inventories.load(store, "T1", "C3"), {"prod": ClusterConnection(TOKEN_HASH)})
    write = inventories.inventory_write(store, "T1", "C3", "prod", ClusterInventory(1, "1.34.0"))
    await outbox.enqueue(store, "", "", (), writes=[write])
    return running


async def state(store, channel):
    saved = (await backups.load(store, "T1", channel)).channel
    return msgspec.structs.replace(saved, outbox=())


@pytest.mark.parametrize(("channel", "slip"), [("C3", "unwatch all"), ("C1", "unsubscribe all")])
async def test_the_button_brings_all_back_and_only_what_was_missed_is_posted(
    site_with_cluster, bot, store, channel, slip
):
    before = await state(store, channel)
    reply = await bot.command(slip, channel)
    await site_with_cluster.land(2)
    assert channel not in await site_with_cluster.send()
    assert "Brought back" in text_of(await bot.click(reply, "Undo", channel=channel))
    assert await state(store, channel) == before
    assert await site_with_cluster.send() == {channel: [2]}
    assert "nothing to undo" in text_of(await bot.command("undo", channel))


async def test_a_token_ends_and_comes_back_even_through_an_export_and_a_new_id(site_with_cluster, bot, store):
    await bot.command("unwatch prod", "C3")
    assert await inventories.token_owner(store, TOKEN_HASH) is None
    assert 6 * 86400 < await store.redis.ttl(store.key("removal", "T1", "C3")) <= 7 * 86400
    exported = msgspec.json.encode(await back_up(store))
    assert not any(each.removal for each in read_backup(exported, datetime.now(UTC) + timedelta(days=8)).channels)
    site_with_cluster.redis.client.flushall()
    assert [await restore(store, read_backup(exported, datetime.now(UTC))) for _ in range(2)] == [3, 0]
    await channels.move(store, "T1", "C3", "C9")
    await bot.command("undo", "C9")
    assert await inventories.token_owner(store, TOKEN_HASH) == ("T1", "C9", "prod")
    assert await inventories.load_inventory(store, "T1", "C9", "prod") == ClusterInventory(1, "1.34.0")


async def test_what_was_set_up_again_stays(site_with_cluster, bot, store):
    await bot.command("unwatch prod", "C3")
    await bot.command("watch prod 1.34.1", "C3")
    await bot.command("connect prod", "C3")
    assert "set up again" in text_of(await bot.command("undo", "C3"))
    assert (await state(store, "C3")).watches[0].version == "1.34.1"
    assert await inventories.token_owner(store, TOKEN_HASH) is None


async def test_an_old_button_does_not_undo_a_later_removal(site_with_cluster, bot):
    await bot.command("watch eu 1.34.0", "C3")
    first = await bot.command("unwatch eu", "C3")
    await bot.command("unwatch prod", "C3")
    assert "only the last removal" in text_of(await bot.click(first, "Undo", channel="C3"))


async def test_an_undo_that_would_pass_a_limit_keeps_the_removal(site_with_cluster, bot, store):
    await bot.command("unwatch prod", "C3")
    await bot.command("watch " + " ".join(f"c{number} 1.34.1" for number in range(MAX_WATCHES)), "C3")
    assert "Nothing was brought back" in text_of(await bot.command("undo", "C3"))
    assert await removals.places(store) == [("T1", "C3")]


async def test_a_paused_channels_waiting_posts_come_back(site_with_cluster, bot, store):
    await site_with_cluster.land(2)
    await outbox.pause(store, "T1", "C3", "not_in_channel")
    await bot.command("unwatch all", "C3")
    assert await site_with_cluster.send() == {"C1": [2]}
    await bot.command("undo", "C3")
    assert await site_with_cluster.send() == {"C3": [2]}


async def test_a_deleted_channels_fleet_can_go_on_in_another(site_with_cluster, bot, store, site):
    for _ in range(2):
        await bot.event({"type": "channel_deleted", "channel": "C3"})
    assert await inventories.token_owner(store, TOKEN_HASH) is None
    assert "Brought back prod" in (await site.run("undo", "--channel", "C3", "--into", "C9")).stdout
    assert await inventories.token_owner(store, TOKEN_HASH) == ("T1", "C9", "prod")
    await site_with_cluster.land(2)
    assert await site_with_cluster.send() == {"C1": [2], "C9": [2]}


@pytest.mark.parametrize(("before", "since"), [("off", "S0000NEW1"), ("S0000OLD1", "S0000NEW1"), ("S0000OLD1", "off")])
async def test_a_pager_that_was_set_meanwhile_holds_for_what_comes_back(
    site_with_cluster, bot, store, slack, before, since
):
    slack.groups = [{"id": f"S0000{name.upper()}1", "handle": name} for name in ("old", "new", "own")]
    commands = (f"watch page {before}", "watch eu 1.34.0 page @own", "unwatch all", f"watch page {since}", "undo")
    for command in commands:
        await bot.command(command, "C3")
    pagers = {watch.name: watch.page.id if watch.page else "off" for watch in (await state(store, "C3")).watches}
    assert pagers == {"prod": since, "eu": "S0000OWN1"}
