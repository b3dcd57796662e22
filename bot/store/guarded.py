"""The client that the store's code uses, whatever kind of Redis is behind it.

Every write, and every read of several keys, is a script. It starts with a guard, since a newer replica may change the
schema at any moment.
"""

from pathlib import Path
from typing import Any

from redis.asyncio import Redis
from redis.exceptions import ConnectionError as RedisConnectionError
from redis.exceptions import NoScriptError
from redis.exceptions import TimeoutError as RedisTimeoutError

from bot.model.backup import SCHEMA
from bot.store.clients import ClusterRouter
from bot.store.outages import why_down

PREFIX = "{k8snotes}"  # One hash tag, so that all keys share a slot.
SCHEMA_KEY = f"{PREFIX}:schema"

_SCHEMA_GUARD = f"""
local schema = tonumber(redis.call('GET', '{SCHEMA_KEY}') or {SCHEMA}) or math.huge
if schema > {SCHEMA} then return redis.error_reply('NEWERSCHEMA the store belongs to a newer k8snotes') end
if schema < {SCHEMA} then return redis.error_reply('OLDERSCHEMA the store has yet to be migrated') end
"""
# While a cluster moves the slot, its keys are split over two nodes, and a script would see only some of them. Neither
# node runs one that declares several keys of which one is missing, so every script declares a key that never exists.
_ALWAYS_DECLARED = (SCHEMA_KEY, f"{PREFIX}:never")
_OWN_KEYS = f"local KEYS = {{unpack(KEYS, {len(_ALWAYS_DECLARED) + 1})}}\n"

_SCRIPT_BY_SHA: dict[str, Any] = {}

_AS_SCRIPT = "return redis.call(unpack(ARGV))"
_PLAIN_WRITES = frozenset({
    "SET", "SETEX", "GETDEL", "INCRBY", "DEL", "UNLINK", "EXPIRE", "PEXPIRE", "PERSIST", "HSET", "HSETNX", "HDEL",
    "HINCRBY", "SADD", "SREM", "ZADD", "ZREM", "ZREMRANGEBYSCORE", "LPUSH", "RPUSH", "LPOP", "LREM", "LTRIM",
})  # fmt: skip


class PrivateRedisDown(RedisConnectionError):
    """Its message says all there is to do. Advice about `REDIS_URL` would not apply."""


class GuardedRedis(Redis):
    guard = _SCHEMA_GUARD
    shards: ClusterRouter | None = None  # If the address could be of one.
    private: Path | None = None  # The data folder, if the server is our own.

    def guarded_by(self, guard: str) -> "GuardedRedis":
        """The same server, under another condition than the schema."""
        other = GuardedRedis(connection_pool=self.connection_pool)
        other.guard, other.shards, other.private = guard, self.shards, self.private
        return other

    def register_script(self, script: Any) -> Any:
        registered = super().register_script(_OWN_KEYS + self.guard + script)
        _SCRIPT_BY_SHA[registered.sha] = registered.script
        return registered

    async def execute_command(self, *args: Any, **options: Any) -> Any:
        if args[0] in _PLAIN_WRITES:
            args = ("EVAL", _AS_SCRIPT, 1, args[1], *args)
        if args[0] == "EVAL":
            args = ("EVAL", _OWN_KEYS + self.guard + args[1], *args[2:])
        if args[0] in ("EVAL", "EVALSHA"):
            args = (*args[:2], args[2] + len(_ALWAYS_DECLARED), *_ALWAYS_DECLARED, *args[3:])
        try:
            if self.shards and await self.shards.exists():
                return await _on_cluster(self.shards, args, options)
            return await super().execute_command(*args, **options)  # type: ignore[no-untyped-call]
        except (RedisConnectionError, RedisTimeoutError) as error:
            if self.private is None:
                raise
            raise PrivateRedisDown(why_down(self.private)) from error


async def _on_cluster(shards: ClusterRouter, args: tuple[Any, ...], options: dict[str, Any]) -> Any:
    try:
        return await shards.execute(*args, **options)
    except NoScriptError:
        # While the slot moves, loading the script could reach one node and the next attempt another.
        return await shards.execute("EVAL", _SCRIPT_BY_SHA[args[1]], *args[2:], **options)
