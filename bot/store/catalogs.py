"""The current catalog in Redis, the parsed files that it was built from, and the lease on replacing them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from msgspec import json

from bot.errors import Unavailable
from bot.model.packing import PackedCatalog
from bot.model.source import Freshness, SourceState
from bot.store import outbox
from bot.store.connection import Store

LEASE = 20  # Seconds.
_PART_BYTES = 500_000

_RENEW = "return redis.call('GET', KEYS[1]) == ARGV[1] and redis.call('PEXPIRE', KEYS[1], ARGV[2])"


@dataclass(frozen=True, slots=True)
class Head:
    """What is known of the stored catalog without loading it."""

    version: str | None  # None until a sync has found notes.
    builder: int  # The version of the code that last built it.
    freshness: Freshness


async def read_head(store: Store) -> Head:
    version, builder, freshness = await _fields(store, "catalog", ("generation", "builder", "freshness"))
    return Head(
        version.decode() if version else None,
        int(builder or 0),
        json.decode(freshness, type=Freshness) if freshness else Freshness(),
    )


async def read_packed(store: Store) -> PackedCatalog | None:
    name, catalog, ledger = await _fields(store, "catalog", ("generation", "catalog", "ledger"))
    return PackedCatalog(name.decode(), catalog, ledger) if name else None


async def read_ledger(store: Store) -> bytes | None:
    ledger: bytes | None = (await _fields(store, "catalog", ["ledger"]))[0]
    return ledger


async def read_states(store: Store) -> dict[str, SourceState]:
    stored: Any = await store.redis.hgetall(store.key("sources"))
    return {name.decode(): json.decode(state, type=SourceState) for name, state in stored.items()}


async def parsed_file_names(store: Store) -> set[str]:
    """The files that were ever read with success."""
    names: Any = await store.redis.hkeys(store.key("readings"))
    return {name.decode() for name in names}


async def read_parsed_files(store: Store, names: Iterable[str]) -> dict[str, bytes]:
    names = list(names)
    blobs = await _fields(store, "readings", names) if names else []
    return {name: blob for name, blob in zip(names, blobs, strict=True) if blob}


async def take_lease(store: Store, token: str) -> bool:
    return bool(await store.redis.set(store.key("sync", "lease"), token, nx=True, ex=LEASE))


async def renew_lease(store: Store, token: str, seconds: int = LEASE) -> None:
    """Zero seconds releases it."""
    await store.redis.eval(_RENEW, 1, store.key("sync", "lease"), token, seconds * 1000)


async def publish(
    store: Store,
    token: str,
    head: Head,
    states: Mapping[str, SourceState],
    parsed: Mapping[str, bytes],
    packed: PackedCatalog | None,
) -> None:
    """Stores what a sync found, unless its lease was lost, as it is when Redis is flushed.

    Redis holds several copies of a script's arguments, so the parsed files go ahead in steps of their own. That is
    safe: until the last step stores their states, they count as unread.
    """
    for part in _in_parts(parsed):
        await _write(store, token, {"readings": part})
    fields: dict[str, Any] = {"builder": head.builder, "freshness": json.encode(head.freshness)}
    if packed:
        fields = {"catalog": packed.catalog, "ledger": packed.ledger, "generation": packed.version} | fields
    encoded_states = {name: json.encode(state) for name, state in states.items()}
    await _write(store, token, {"catalog": fields, "sources": encoded_states})


async def pause_refreshing(store: Store, seconds: int) -> None:
    """Tells lookups in a terminal not to ask upstream for a while."""
    await store.redis.set(store.key("sync", "pause"), 1, ex=seconds)


async def is_refreshing_paused(store: Store) -> bool:
    return bool(await store.redis.exists(store.key("sync", "pause")))


def _in_parts(parsed: Mapping[str, bytes]) -> Iterator[dict[str, bytes]]:
    part: dict[str, bytes] = {}
    for name, blob in parsed.items():
        part[name] = blob
        if sum(map(len, part.values())) > _PART_BYTES:
            yield part
            part = {}
    if part:
        yield part


async def _write(store: Store, token: str, hashes: Mapping[str, Mapping[str, Any]]) -> None:
    writes: list[outbox.Write] = []
    for name, fields in hashes.items():
        writes += [("HSET", store.key(name), field, value) for field, value in fields.items()]
    if not await outbox.commit(store, writes, [outbox.Guard(store.key("sync", "lease"), token)]):
        raise Unavailable("The sync lost its lease in Redis, and did not update the notes.")


async def _fields(store: Store, name: str, fields: Iterable[str]) -> list[Any]:
    return list(await store.redis.hmget(store.key(name), list(fields)))
