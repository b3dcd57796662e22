"""Reading all that is kept for a channel, and replacing many channels and the ledger in one step."""

import hashlib
from collections.abc import Iterable
from typing import NamedTuple

import msgspec

from bot.alerts.restoring import subscriber_of
from bot.model.backup import SavedChannel, SavedWatch
from bot.model.version import Version
from bot.model.watch import Fleet, Position, Watch
from bot.store import outbox, subscriptions, watches
from bot.store.connection import Store


class Record(NamedTuple):
    channel: SavedChannel
    guards: list[outbox.Guard]  # They hold while its subscriptions, watches and positions are as they were read.


async def places(store: Store) -> list[tuple[str, str]]:
    """The workspace and id of every channel that has a subscription or a watch."""
    watching = ((record.fleet.team, record.fleet.channel) for record in await watches.load_all(store))
    return sorted({*await subscriptions.channels(store), *watching})


async def load(store: Store, team: str, channel: str) -> Record:
    """Reads again until no planner has moved a position, so that each message is either owed or queued, not both."""
    before = None
    while True:
        posts = await outbox.posts(store, team, channel)
        read = await subscriptions.load(store, team, channel), await watches.load(store, team, channel)
        if read == before:
            break
        before = read
    digests, clusters = read
    saved = SavedChannel(
        team,
        channel,
        digests.subscriber.subscriptions,
        digests.subscriber.position,
        tuple(_saved(watch, clusters.positions.get(watch.name, Position())) for watch in clusters.fleet.watches),
        clusters.fleet.shared,
        posts,
    )
    return Record(saved, subscriptions.guards_for(store, digests) + watches.guards_for(store, clusters))


async def save(store: Store, changes: Iterable[tuple[Record, SavedChannel]], lease: str, ledger: bytes | None) -> bool:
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
    fleet = Fleet(team, channel, tuple(_watch(channel, each) for each in after.watches), after.shared)
    writes = watches.writes(store, fleet, {each.name: each.position for each in after.watches})
    if subscriber_of(after) != subscriber_of(before):
        writes += subscriptions.writes(store, subscriber_of(after))
    return writes + outbox.restoring(store, team, channel, after.outbox[len(before.outbox) :])


def _saved(watch: Watch, position: Position) -> SavedWatch:
    version = str(watch.version)
    return SavedWatch(watch.name, version, watch.updated, watch.provider, watch.end_of_life, watch.ping, position)


def _watch(channel: str, saved: SavedWatch) -> Watch:
    version = Version.parse(saved.version)
    return Watch(channel, saved.name, version, saved.updated, saved.provider, saved.end_of_life, saved.ping)
