"""Each channel's watches, and how far their warnings have got."""

import secrets
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec

from bot.model.message import Message
from bot.model.watch import Fleet, WarningLog, Watch
from bot.store import outbox
from bot.store.connection import Store

_VISIBLE = """
local shared = {}
for _, channel in ipairs(redis.call('SMEMBERS', KEYS[2])) do
  table.insert(shared, redis.call('HGET', KEYS[1], channel))
end
return {redis.call('HMGET', KEYS[1], unpack(ARGV)), shared}
"""

Visible = tuple[tuple[Watch, ...], tuple[Watch, ...]]


class StoredFleet(NamedTuple):
    """A channel's state as it was read. `save` refuses to build on one that is out of date."""

    fleet: Fleet
    logs: dict[str, WarningLog]  # By cluster name.
    stored: tuple[bytes | None, bytes | None]


def _keys(store: Store, team: str) -> tuple[str, str, str]:
    """Two hashes by channel, of fleets and of logs, and the set of channels that share."""
    return store.key("watches", team), store.key("watches", team, "positions"), store.key("watches", team, "shared")


@lru_cache(maxsize=256)
def _fleet(stored: bytes) -> Fleet:
    return msgspec.json.decode(stored, type=Fleet)


def _record(team: str, channel: str, fleet: bytes | None, logs: bytes | None) -> StoredFleet:
    return StoredFleet(
        _fleet(fleet) if fleet else Fleet(team, channel),
        msgspec.json.decode(logs or b"{}", type=dict[str, WarningLog]),
        (fleet, logs),
    )


async def visible_watches(store: Store, team: str, channel: str) -> Visible:
    """The channel's own watches, and those that other channels share, the last updated first."""
    return (await visible_in(store, team, [channel]))[channel]


async def visible_in(store: Store, team: str, channels: Sequence[str]) -> dict[str, Visible]:
    fleets, _, sharing = _keys(store, team)
    owned, others = await store.redis.eval(_VISIBLE, 2, fleets, sharing, *channels)
    shared = [watch for fleet in others if fleet for watch in _fleet(fleet).watches]
    shared.sort(key=lambda watch: watch.updated, reverse=True)
    return {
        channel: (_fleet(own).watches if own else (), tuple(watch for watch in shared if watch.channel != channel))
        for channel, own in zip(channels, owned, strict=True)
    }


async def load(store: Store, team: str, channel: str) -> StoredFleet:
    fleets, logs, _ = _keys(store, team)
    return _record(team, channel, *await store.together(("HGET", fleets, channel), ("HGET", logs, channel)))


async def teams(store: Store) -> list[str]:
    """The workspaces that have had watches."""
    names: Any = await store.redis.smembers(store.key("watches"))
    return sorted(name.decode() for name in names)


async def revision(store: Store) -> object:
    """Differs after any write."""
    return await store.redis.get(store.key("watches-revision"))


async def load_team(store: Store, team: str) -> list[StoredFleet]:
    fleets_key, logs_key, _ = _keys(store, team)
    replies = await store.together(("HGETALL", fleets_key), ("HGETALL", logs_key))
    # In a raw reply, fields and values alternate.
    fleets, logs = (dict(zip(reply[::2], reply[1::2], strict=True)) for reply in replies)
    return [_record(team, name.decode(), fleets[name], logs.get(name)) for name in sorted(fleets)]


async def load_all(store: Store) -> list[StoredFleet]:
    return [record for team in await teams(store) for record in await load_team(store, team)]


def writes(store: Store, fleet: Fleet, logs: Mapping[str, WarningLog]) -> list[outbox.Write]:
    """The commands that replace a channel's state. An empty fleet is removed."""
    fleets_key, logs_key, sharing = _keys(store, fleet.team)
    channel = fleet.channel
    if fleet.is_empty:
        gone = [("HDEL", fleets_key, channel), ("HDEL", logs_key, channel), ("SREM", sharing, channel)]
        return [*gone, _revised(store)]
    kept = {watch.name: logs[watch.name] for watch in fleet.watches if watch.name in logs}
    return [
        ("SADD", store.key("watches"), fleet.team),
        _revised(store),
        ("HSET", fleets_key, channel, msgspec.json.encode(fleet)),
        ("HSET", logs_key, channel, msgspec.json.encode(kept)),
        ("SADD" if fleet.shared else "SREM", sharing, channel),
    ]


def _revised(store: Store) -> outbox.Write:
    return "SET", store.key("watches-revision"), secrets.token_hex(8)


def guards_for(store: Store, read: StoredFleet) -> list[outbox.Guard]:
    hashes = _keys(store, read.fleet.team)[:2]
    return [outbox.Guard(key, stored, read.fleet.channel) for key, stored in zip(hashes, read.stored, strict=True)]


async def save(
    store: Store,
    read: StoredFleet,
    fleet: Fleet,
    logs: Mapping[str, WarningLog],
    threads: Sequence[Sequence[Message]] = (),
) -> bool:
    """Replaces what was read and queues the messages, in one step. Returns False if it has changed since."""
    guards, changes = guards_for(store, read), writes(store, fleet, logs)
    return await outbox.enqueue(store, fleet.team, fleet.channel, threads, guards=guards, writes=changes)


async def forget(store: Store, team: str) -> None:
    """Drops a workspace's watches."""
    await outbox.commit(store, [("DEL", *_keys(store, team)), ("SREM", store.key("watches"), team), _revised(store)])
