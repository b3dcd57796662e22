"""Bringing a store of an older schema up to ours.

One process at a time does so, under a lease, while the others wait. A step's writes are refused once its lease is lost,
and the schema rises only after the last of them. So a step must be safe to run again from any point.
"""

import asyncio
import logging
import secrets
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import msgspec
from redis.asyncio import Redis
from redis.exceptions import RedisError, ResponseError

from bot.errors import Unavailable
from bot.model.backup import SCHEMA
from bot.model.watch import Fleet, WarningLog
from bot.notifications.upgrading import to_schema_3
from bot.store.guarded import PREFIX, SCHEMA_KEY, GuardedRedis

log = logging.getLogger(__name__)

_LEASE_KEY = f"{PREFIX}:migration"
_LEASE = 10_000  # Milliseconds. Each write renews it.
_POLL = 0.05
# A full Redis lets a script go on once it has begun with a deletion. Its owner must still be able to export.
_EVEN_WHEN_FULL = f"redis.call('DEL', '{PREFIX}:never')\n"


async def _keep_moves_for_good(redis: Redis) -> None:
    """Schema 1 forgot a channel's former id after a day.

    Its processes would also drop, from any watch that they rewrite, the fields that came with schema 2.
    """
    prefix = f"{PREFIX}:outbox:moved:".encode()
    async for key in redis.scan_iter(prefix + b"*", count=1000):
        if new := await redis.get(key):
            await redis.hset(f"{PREFIX}:outbox:moves", key.removeprefix(prefix), new)
            await redis.delete(key)


async def _add_default_pagers(redis: Redis) -> None:
    """Schema 3 gives a channel a default pager, and records which versions an accepted CVE did not affect."""
    teams: Any = await redis.smembers(f"{PREFIX}:watches")
    for team in teams:
        key = f"{PREFIX}:watches:{team.decode()}"
        fleets: Any = await redis.hgetall(key)
        logs: Any = await redis.hgetall(f"{key}:positions")
        for channel, stored in fleets.items():
            fleet = msgspec.json.decode(stored, type=Fleet)
            upgraded = to_schema_3(fleet, msgspec.json.decode(logs.get(channel, b"{}"), type=dict[str, WarningLog]))
            if upgraded != fleet:
                await redis.hset(key, channel, msgspec.json.encode(upgraded))


# By the schema that each one starts from.
_STEPS: dict[int, Callable[[Redis], Awaitable[None]]] = {1: _keep_moves_for_good, 2: _add_default_pagers}


class NewerSchema(Unavailable):
    """A later k8snotes has changed the store."""


async def stored_schema(redis: Redis) -> int | None:
    """None for a new or flushed store. Refuses one that cannot be brought to our schema."""
    stored = await redis.get(SCHEMA_KEY)
    if stored is None:
        return None
    if not stored.isdigit() or int(stored) > SCHEMA:
        found = int(stored) if stored.isdigit() else "unknown"
        raise NewerSchema(f"The store has schema {found}, but this k8snotes reads up to {SCHEMA}: upgrade k8snotes.")
    if int(stored) < min(_STEPS):
        raise Unavailable(
            f"The store has schema {int(stored)}, and this k8snotes migrates from {min(_STEPS)} on: "
            "export it with the k8snotes that wrote it, and import that into an empty Redis."
        )
    return int(stored)


async def migrate(redis: GuardedRedis) -> None:
    """Returns once the store has our schema."""
    while (schema := await stored_schema(redis)) != SCHEMA:
        if schema is None:
            await redis.guarded_by("").set(SCHEMA_KEY, SCHEMA, nx=True)
        elif not await _step(redis, schema):
            await asyncio.sleep(_POLL)


async def _step(redis: GuardedRedis, schema: int) -> bool:
    """False if another process has the lease, or has done the step."""
    token = secrets.token_hex(8)
    if not await redis.guarded_by(_EVEN_WHEN_FULL).set(_LEASE_KEY, token, nx=True, px=_LEASE):
        return False
    mine = (
        f"{_EVEN_WHEN_FULL}if redis.call('GET', '{_LEASE_KEY}') ~= '{token}' then return {{err = 'LOST lease'}} end\n"
    )
    leased = redis.guarded_by(f"""{mine}
        if redis.call('GET', '{SCHEMA_KEY}') ~= '{schema}' then return {{err = 'LOST step'}} end
        redis.call('PEXPIRE', '{_LEASE_KEY}', {_LEASE})
    """)
    try:
        await _STEPS[schema](leased)
        await leased.set(SCHEMA_KEY, schema + 1)
    except ResponseError as error:
        if not str(error).startswith("LOST"):
            raise
        return False
    finally:
        with suppress(RedisError):
            await redis.guarded_by(mine).delete(_LEASE_KEY)
    log.info("Migrated the store from schema %d to %d", schema, schema + 1)
    return True
