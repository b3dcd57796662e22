"""The current catalog in Redis, the parsed files that it was built from, and the lease on replacing them."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping
from contextlib import asynccontextmanager, suppress
from datetime import timedelta
from typing import Any

from msgspec import json

from bot.errors import Unavailable
from bot.model.packing import PackedCatalog
from bot.model.source import Freshness, SourceState
from bot.store import outbox
from bot.store.catalog_store import Head
from bot.store.connection import Store, StoreError

LEASE = 20  # Seconds.
_PART_BYTES = 500_000


async def read_head(store: Store) -> Head:
    version, builder, freshness = await _fields(store, "catalog", ("generation", "builder", "freshness"))
    return Head(
        version.decode() if version else None,
        int(builder or 0),
        json.decode(freshness, type=Freshness) if freshness else Freshness(),
    )


class RedisCatalogs:
    """A `CatalogStore`."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._token = secrets.token_hex(8)
        self.lease = outbox.Guard(store.key("sync", "lease"), self._token)  # It holds while the lease is ours.

    async def read_head(self) -> Head:
        return await read_head(self._store)

    async def read_packed(self) -> PackedCatalog | None:
        name, catalog, ledger = await _fields(self._store, "catalog", ("generation", "catalog", "ledger"))
        return PackedCatalog(name.decode(), catalog, ledger) if name else None

    async def read_ledger(self) -> bytes | None:
        ledger: bytes | None = (await _fields(self._store, "catalog", ["ledger"]))[0]
        return ledger

    async def read_states(self) -> dict[str, SourceState]:
        stored: Any = await self._store.redis.hgetall(self._store.key("sources"))
        return {name.decode(): json.decode(state, type=SourceState) for name, state in stored.items()}

    async def parsed_file_names(self) -> set[str]:
        names: Any = await self._store.redis.hkeys(self._store.key("readings"))
        return {name.decode() for name in names}

    async def read_parsed_files(self, names: Iterable[str]) -> dict[str, bytes]:
        names = list(names)
        blobs = await _fields(self._store, "readings", names) if names else []
        return {name: blob for name, blob in zip(names, blobs, strict=True) if blob}

    @asynccontextmanager
    async def try_lease(self) -> AsyncIterator[bool]:
        if not await self._store.redis.set(self.lease.key, self._token, nx=True, ex=LEASE):
            yield False
            return
        renewing = asyncio.create_task(self._keep_lease())
        try:
            await self._store.check_schema()
            yield True
        finally:
            renewing.cancel()
            await self._end_lease_in(0)

    async def _keep_lease(self) -> None:
        while True:
            await asyncio.sleep(LEASE / 5)
            await self._end_lease_in(LEASE)

    async def _end_lease_in(self, seconds: int) -> None:
        with suppress(StoreError):
            await outbox.commit(self._store, [("EXPIRE", self.lease.key, seconds)], [self.lease])

    async def publish(
        self, head: Head, states: Mapping[str, SourceState], parsed: Mapping[str, bytes], packed: PackedCatalog | None
    ) -> None:
        """Fails if the lease was lost, as it is when Redis is flushed.

        Redis holds several copies of a script's arguments, so the parsed files go ahead in steps of their own. That is
        safe: until the last step stores their states, they count as unread.
        """
        for part in _in_parts(parsed):
            await self._write({"readings": part})
        fields: dict[str, Any] = {"builder": head.builder, "freshness": json.encode(head.freshness)}
        if packed:
            fields = {"catalog": packed.catalog, "ledger": packed.ledger, "generation": packed.version} | fields
        encoded_states = {name: json.encode(state) for name, state in states.items()}
        await self._write({"catalog": fields, "sources": encoded_states})

    async def _write(self, hashes: Mapping[str, Mapping[str, Any]]) -> None:
        writes: list[outbox.Write] = []
        for name, fields in hashes.items():
            writes += [("HSET", self._store.key(name), field, value) for field, value in fields.items()]
        if not await outbox.commit(self._store, writes, [self.lease]):
            raise Unavailable("The sync lost its lease in Redis, and did not update the notes.")

    async def pause_refreshing(self, duration: timedelta) -> None:
        await self._store.redis.set(self._store.key("sync", "pause"), 1, ex=duration)

    async def is_refreshing_paused(self) -> bool:
        return bool(await self._store.redis.exists(self._store.key("sync", "pause")))


def _in_parts(parsed: Mapping[str, bytes]) -> Iterator[dict[str, bytes]]:
    part: dict[str, bytes] = {}
    for name, blob in parsed.items():
        part[name] = blob
        if sum(map(len, part.values())) > _PART_BYTES:
            yield part
            part = {}
    if part:
        yield part


async def _fields(store: Store, name: str, fields: Iterable[str]) -> list[Any]:
    return list(await store.redis.hmget(store.key(name), list(fields)))
