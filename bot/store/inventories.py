"""Clusters' tokens and inventories. An inventory is large, so it is kept apart and read only to be judged."""

import secrets
from collections.abc import Iterable
from typing import Any, NamedTuple

import msgspec

from bot.model.connection import ClusterConnection, SavedCluster
from bot.model.inventory import ClusterInventory
from bot.model.packing import pack, unpack
from bot.store import outbox
from bot.store.connection import Store


class ChannelConnections(NamedTuple):
    """A channel's connections as they were read. Every change of an inventory changes its connection too."""

    team: str
    channel: str
    connections: dict[str, ClusterConnection]  # By cluster name.
    stored: bytes | None


def _connections_key(store: Store, team: str) -> str:
    """A hash by channel."""
    return store.key("clusters", team)


def _inventory_key(store: Store, team: str, channel: str, name: str) -> str:
    return store.key("inventory", team, channel, name)


def _token_key(store: Store, token_hash: str) -> str:
    return store.key("cluster-token", token_hash)


def _record(team: str, channel: str, stored: bytes | None) -> ChannelConnections:
    return ChannelConnections(
        team, channel, msgspec.json.decode(stored or b"{}", type=dict[str, ClusterConnection]), stored
    )


async def load(store: Store, team: str, channel: str) -> ChannelConnections:
    stored: Any = await store.redis.hget(_connections_key(store, team), channel)
    return _record(team, channel, stored)


async def load_team(store: Store, team: str) -> list[ChannelConnections]:
    stored: Any = await store.redis.hgetall(_connections_key(store, team))
    return [_record(team, channel.decode(), stored[channel]) for channel in sorted(stored)]


async def load_all(store: Store) -> list[ChannelConnections]:
    teams: Any = await store.redis.smembers(store.key("clusters"))
    return [record for team in sorted(teams) for record in await load_team(store, team.decode())]


async def load_packed(store: Store, team: str, channel: str, name: str) -> bytes | None:
    """For another process to unpack."""
    packed: Any = await store.redis.get(_inventory_key(store, team, channel, name))
    return packed or None


async def load_inventory(store: Store, team: str, channel: str, name: str) -> ClusterInventory | None:
    inventory: ClusterInventory | None = unpack(await load_packed(store, team, channel, name), ClusterInventory)
    return inventory


async def token_owner(store: Store, token_hash: str) -> tuple[str, str, str] | None:
    """The workspace, the channel and the name of the one cluster that a token may write."""
    stored = await store.redis.get(_token_key(store, token_hash))
    return msgspec.json.decode(stored, type=tuple[str, str, str]) if stored else None


async def revision(store: Store) -> object:
    """Differs after any write."""
    return await store.redis.get(store.key("clusters-revision"))


def guards_for(store: Store, read: ChannelConnections) -> list[outbox.Guard]:
    return [outbox.Guard(_connections_key(store, read.team), read.stored, read.channel)]


def writes(store: Store, read: ChannelConnections, connections: dict[str, ClusterConnection]) -> list[outbox.Write]:
    """The commands that replace a channel's connections. The token and the inventory of one that is left out end."""
    team, channel = read.team, read.channel
    old_tokens, new_tokens = _names_by_token(read.connections), _names_by_token(connections)
    commands: list[outbox.Write] = []
    for token_hash in old_tokens.keys() - new_tokens.keys():
        commands.append(("DEL", _token_key(store, token_hash)))
    for token_hash in new_tokens.keys() - old_tokens.keys():
        owner = msgspec.json.encode((team, channel, new_tokens[token_hash]))
        commands.append(("SET", _token_key(store, token_hash), owner))
    for name in read.connections.keys() - connections.keys():
        commands.append(("DEL", _inventory_key(store, team, channel, name)))
    if connections:
        commands.append(("HSET", _connections_key(store, team), channel, msgspec.json.encode(connections)))
    else:
        commands.append(("HDEL", _connections_key(store, team), channel))
    commands.append(("SADD", store.key("clusters"), team))
    commands.append(("SET", store.key("clusters-revision"), secrets.token_hex(8)))
    return commands


def _names_by_token(connections: dict[str, ClusterConnection]) -> dict[str, str]:
    return {connection.token_hash: name for name, connection in connections.items() if connection.token_hash}


def inventory_write(
    store: Store, team: str, channel: str, name: str, inventory: ClusterInventory | bytes
) -> outbox.Write:
    """Bytes are an inventory that is already packed."""
    packed = inventory if isinstance(inventory, bytes) else pack(inventory)
    return "SET", _inventory_key(store, team, channel, name), packed


async def save(store: Store, read: ChannelConnections, connections: dict[str, ClusterConnection]) -> bool:
    """Returns False, having changed nothing, if the channel's connections have changed since they were read."""
    return await outbox.commit(store, writes(store, read, connections), guards_for(store, read))


async def forget(store: Store, team: str) -> None:
    """Ends a workspace's tokens and drops its inventories."""
    while records := await load_team(store, team):
        for read in records:
            await save(store, read, {})
    await store.redis.srem(store.key("clusters"), team)


def restoring(
    store: Store, team: str, channel: str, before: Iterable[SavedCluster], after: Iterable[SavedCluster]
) -> list[outbox.Write]:
    """The commands that turn a channel's clusters into others."""
    old = {cluster.name: cluster for cluster in before}
    new = {cluster.name: cluster for cluster in after}
    if old == new:
        return []
    read = ChannelConnections(team, channel, {name: each.connection for name, each in old.items()}, None)
    return writes(store, read, {name: each.connection for name, each in new.items()}) + [
        inventory_write(store, team, channel, name, each.inventory)
        for name, each in new.items()
        if each.inventory and each != old.get(name)
    ]
