"""A channel's state as a whole, for `export`, `import`, `undo` and a change of its id."""

import hashlib
from collections.abc import Iterable
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import asdict, replace

from bot.model.backup import SavedChannel, SavedWatch
from bot.model.connection import SavedCluster
from bot.model.watch import WarningLog, Watch
from bot.notifications.backups import difference, fleet_of, merged_channel, subscriber_of
from bot.store import inventories, outbox, removals, subscriptions, watches
from bot.store.connection import Store


class ChannelRecord(NamedTuple):
    channel: SavedChannel
    guards: list[outbox.Guard]  # They hold while all but its outbox is as it was read.


async def places(store: Store) -> list[tuple[str, str]]:
    """The workspace and id of every channel that has a subscription, a watch, a cluster or something to undo."""
    watching = [(record.fleet.team, record.fleet.channel) for record in await watches.load_all(store)]
    connected = [(record.team, record.channel) for record in await inventories.load_all(store)]
    return sorted({*watching, *connected, *await subscriptions.channels(store), *await removals.places(store)})


async def load(store: Store, team: str, channel: str) -> ChannelRecord:
    """All that is kept for the channel."""
    saved, guards = await load_without_inventories(store, team, channel)
    clusters = [
        replace(each, inventory=await inventories.load_inventory(store, team, channel, each.name))
        for each in saved.clusters
    ]
    stored = await removals.load(store, team, channel)
    removal = stored.with_inventories() if stored else None
    return ChannelRecord(replace(saved, clusters=tuple(clusters), removal=removal), guards)


async def load_without_inventories(store: Store, team: str, channel: str) -> ChannelRecord:
    """Leaves out what may be large: the inventories, and the removal."""
    before = None
    while True:  # Until no planner has moved a log meanwhile, so that each message is either owed or queued.
        posts = await outbox.posts(store, team, channel)
        read = await subscriptions.load(store, team, channel), await watches.load(store, team, channel)
        if read == before:
            break
        before = read
    digests, watched = read
    connected = await inventories.load(store, team, channel)
    clusters = tuple(SavedCluster(name, connection) for name, connection in connected.connections.items())
    saved = tuple(_saved(watch, watched.logs.get(watch.name, WarningLog())) for watch in watched.fleet.watches)
    # By name, so that a field which the export lacks is an error and not a silent loss.
    fields: dict[str, Any] = asdict(digests.subscriber) | asdict(watched.fleet) | {"watches": saved}
    guards = subscriptions.guards_for(store, digests) + watches.guards_for(store, watched)
    guards += inventories.guards_for(store, connected)
    return ChannelRecord(SavedChannel(**fields, outbox=posts, clusters=clusters), guards)


async def save(
    store: Store, changes: Iterable[tuple[ChannelRecord, SavedChannel]], lease: outbox.Guard, ledger: bytes | None
) -> bool:
    """All or nothing. Returns False if a channel has changed since it was read, or if the sync's lease is lost."""
    guards = [lease]
    writes: list[outbox.Write] = []
    for read, channel in changes:
        if channel != read.channel:
            guards += read.guards
            writes += channel_writes(store, read.channel, channel)
    if ledger:
        head = store.key("catalog")
        writes.append(("HSET", head, "ledger", ledger))
        if generation := await store.redis.hget(head, "generation"):  # A new name has every replica load it.
            name = hashlib.sha256(msgspec.msgpack.encode((generation, ledger))).hexdigest()[:16]
            writes.append(("HSET", head, "generation", name))
    return await outbox.commit(store, writes, guards)


async def move(store: Store, team: str, old: str, new: str) -> None:
    """Moves all but the outbox to a channel's new id, in one step. What is already there is the fresher, and stays."""
    while old != new:
        source, source_guards = await load_without_inventories(store, team, old)
        target, target_guards = await load_without_inventories(store, team, new)
        merged = merged_channel(source, target)
        merged = replace(merged, shared=source.shared or target.shared, outbox=target.outbox)
        # The old id is emptied first, since that ends its tokens, which the new id then takes up.
        writes = channel_writes(store, source, SavedChannel(team, old)) + subscriptions.erasing(store, team, old)
        writes += channel_writes(store, target, merged)
        for cluster in difference(merged, target).clusters:
            if packed := await inventories.load_packed(store, team, old, cluster.name):
                writes.append(inventories.inventory_write(store, team, new, cluster.name, packed))
        removal = await removals.load(store, team, new) or await removals.load(store, team, old)
        writes += removals.writes(store, team, old, None) + removals.writes(store, team, new, removal)
        if await outbox.commit(store, writes, source_guards + target_guards):
            return


def channel_writes(store: Store, before: SavedChannel, after: SavedChannel) -> list[outbox.Write]:
    """The commands that turn one state of a channel into another. Posts can only be added."""
    team, channel = after.team, after.channel
    writes = watches.writes(store, fleet_of(after), {each.name: each.log for each in after.watches})
    if after.removal and after.removal != before.removal:
        writes += removals.writes(store, team, channel, removals.StoredRemoval.of(after.removal))
    if subscriber_of(after) != subscriber_of(before):
        writes += subscriptions.writes(store, subscriber_of(after))
    writes += inventories.restoring(store, team, channel, before.clusters, after.clusters)
    return writes + outbox.restoring(store, team, channel, after.outbox[len(before.outbox) :])


def _saved(watch: Watch, log: WarningLog) -> SavedWatch:
    fields: dict[str, Any] = asdict(watch) | {"version": str(watch.version), "log": log}
    del fields["channel"]
    return SavedWatch(**fields)
