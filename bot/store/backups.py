"""Reading all that is kept for a channel, and replacing many channels and the ledger in one step."""

import hashlib
from collections.abc import Iterable
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import asdict

from bot.model.backup import SavedChannel, SavedWatch
from bot.model.version import Version
from bot.model.watch import Fleet, WarningLog, Watch
from bot.notifications.backups import subscriber_of
from bot.store import inventories, outbox, subscriptions, watches
from bot.store.connection import Store


class ChannelRecord(NamedTuple):
    channel: SavedChannel
    guards: list[outbox.Guard]  # They hold while all but its outbox is as it was read.


async def places(store: Store) -> list[tuple[str, str]]:
    """The workspace and id of every channel that has a subscription, a watch or a cluster."""
    watching = ((record.fleet.team, record.fleet.channel) for record in await watches.load_all(store))
    return sorted({*await subscriptions.channels(store), *watching, *await inventories.places(store)})


async def load(store: Store, team: str, channel: str) -> ChannelRecord:
    """Reads again until no planner has moved a position, so that each message is either owed or queued, not both."""
    before = None
    while True:
        posts = await outbox.posts(store, team, channel)
        read = await subscriptions.load(store, team, channel), await watches.load(store, team, channel)
        if read == before:
            break
        before = read
    digests, watched = read
    clusters, guards = await inventories.saved(store, team, channel)
    saved = tuple(_saved(watch, watched.positions.get(watch.name, WarningLog())) for watch in watched.fleet.watches)
    # By name, so that a field which the export lacks is an error and not a silent loss.
    fields: dict[str, Any] = asdict(digests.subscriber) | asdict(watched.fleet) | {"watches": saved}
    guards += subscriptions.guards_for(store, digests) + watches.guards_for(store, watched)
    return ChannelRecord(SavedChannel(**fields, outbox=posts, clusters=clusters), guards)


async def save(
    store: Store, changes: Iterable[tuple[ChannelRecord, SavedChannel]], lease: str, ledger: bytes | None
) -> bool:
    """All or nothing. Returns False if a channel has changed since it was read, or if the sync's lease is lost."""
    guards = [outbox.Guard(store.key("sync", "lease"), lease)]
    writes: list[outbox.Write] = []
    for read, channel in changes:
        if channel != read.channel:
            guards += read.guards
            writes += _writes(store, read.channel, channel)
    if ledger:
        head = store.key("catalog")
        writes.append(("HSET", head, "ledger", ledger))
        if generation := await store.redis.hget(head, "generation"):  # A new name has every replica load it.
            name = hashlib.sha256(msgspec.msgpack.encode((generation, ledger))).hexdigest()[:16]
            writes.append(("HSET", head, "generation", name))
    return await outbox.enqueue(store, "", "", (), guards=guards, writes=writes)


def _writes(store: Store, before: SavedChannel, after: SavedChannel) -> list[outbox.Write]:
    team, channel = after.team, after.channel
    fields: dict[str, Any] = {name: getattr(after, name) for name in Fleet.__struct_fields__}
    fields["watches"] = tuple(_watch(channel, each) for each in after.watches)
    writes = watches.writes(store, Fleet(**fields), {each.name: each.position for each in after.watches})
    if subscriber_of(after) != subscriber_of(before):
        writes += subscriptions.writes(store, subscriber_of(after))
    writes += inventories.restoring(store, team, channel, before.clusters, after.clusters)
    return writes + outbox.restoring(store, team, channel, after.outbox[len(before.outbox) :])


def _saved(watch: Watch, position: WarningLog) -> SavedWatch:
    fields: dict[str, Any] = asdict(watch) | {"version": str(watch.version), "position": position}
    del fields["channel"]
    return SavedWatch(**fields)


def _watch(channel: str, saved: SavedWatch) -> Watch:
    fields: dict[str, Any] = asdict(saved) | {"version": Version.parse(saved.version), "channel": channel}
    del fields["position"]
    return Watch(**fields)
