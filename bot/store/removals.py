"""What each channel's last `unwatch` or `unsubscribe` removed, until it is undone or expires.

A removal is one hash. Its inventories stay packed, each in a field of its own, since a fleet's are large.
"""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from bot.model.backup import Removal
from bot.model.inventory import ClusterInventory
from bot.model.packing import pack, unpack
from bot.store import outbox
from bot.store.connection import Store

_REMOVAL = "removal"
_INVENTORY = "inventory:"


class StoredRemoval(NamedTuple):
    removal: Removal  # Its clusters have no inventories.
    inventories: Mapping[str, bytes]  # Packed, by cluster name.

    @classmethod
    def of(cls, removal: Removal) -> "StoredRemoval":
        clusters = removal.removed.clusters
        bare = replace(removal.removed, clusters=tuple(replace(each, inventory=None) for each in clusters))
        packed = {each.name: pack(each.inventory) for each in clusters if each.inventory}
        return cls(replace(removal, removed=bare), packed)

    def with_inventories(self) -> Removal:
        removed = self.removal.removed
        clusters = tuple(
            replace(each, inventory=unpack(self.inventories.get(each.name), ClusterInventory))
            for each in removed.clusters
        )
        return replace(self.removal, removed=replace(removed, clusters=clusters))


def _key(store: Store, team: str, channel: str) -> str:
    return store.key("removal", team, channel)


def _index(store: Store) -> str:
    """A sorted set of `team:channel`, by when its removal expires."""
    return store.key("removals")


async def load(store: Store, team: str, channel: str) -> StoredRemoval | None:
    stored: Any = await store.redis.hgetall(_key(store, team, channel))
    if not stored:
        return None
    removal = msgspec.json.decode(stored.pop(_REMOVAL.encode()), type=Removal)
    return StoredRemoval(removal, {field.decode().removeprefix(_INVENTORY): packed for field, packed in stored.items()})


async def places(store: Store) -> list[tuple[str, str]]:
    """The workspace and id of every channel that has something to undo."""
    found: Any = await store.redis.zrangebyscore(_index(store), datetime.now(UTC).timestamp(), "+inf")
    return sorted(map(outbox.split_place, found))


def writes(store: Store, team: str, channel: str, stored: StoredRemoval | None) -> list[outbox.Write]:
    """The commands that replace a channel's removal, or drop it."""
    key, place = _key(store, team, channel), f"{team}:{channel}"
    if stored is None:
        return [("DEL", key), ("ZREM", _index(store), place)]
    expires = int(stored.removal.expires.timestamp())
    return [
        ("DEL", key),
        ("HSET", key, _REMOVAL, msgspec.json.encode(stored.removal)),
        *(("HSET", key, _INVENTORY + name, packed) for name, packed in stored.inventories.items()),
        ("EXPIREAT", key, expires),
        ("ZREMRANGEBYSCORE", _index(store), "-inf", stored.removal.at.timestamp()),
        ("ZADD", _index(store), expires, place),
    ]


async def forget(store: Store, team: str) -> None:
    """Drops a workspace's removals."""
    for owner, channel in await places(store):
        if owner == team:
            await outbox.commit(store, writes(store, team, channel, None))
