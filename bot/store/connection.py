"""The store: a connection to Redis, the prefix of its keys, and the version of their schema."""

import re
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import Any

from redis.asyncio import Redis
from redis.exceptions import ConnectionError as RedisConnectionError
from redis.exceptions import RedisError

from bot.errors import BadInput, Unavailable
from bot.settings import Settings
from bot.store.clients import connect
from bot.store.private import private_server

SCHEMA = 1
PREFIX = "{k8snotes}"  # One hash tag, so that every script's keys share a slot.

StoreError = RedisError

_SCHEMA_GUARD = f"""
if (tonumber(redis.call('GET', '{PREFIX}:schema') or 0) or math.huge) > {SCHEMA} then
  return redis.error_reply('NEWERSCHEMA the store belongs to a newer k8snotes')
end
"""
_AS_SCRIPT = "return redis.call(unpack(ARGV))"
_PLAIN_WRITES = frozenset({"SET", "DEL", "HSET", "HDEL", "LREM"})  # All others are made by scripts.

_REPR = re.compile(r"<redis\.asyncio.*?\)>\)>\)> - \w+:\w+: ")  # Sentinel's client describes each that it asked.
_SCRIPT = re.compile(r" script: \w+, on @user_script:\d+|, with args beginning with: .*")

# What to do about an error, by its wording. The first to match counts.
_MENDS = {
    "No master found.*(?:Authentication|password)": "add the Sentinels' own ?sentinel_password= to REDIS_URL",
    "No master found": "check the Sentinels' addresses and the master's name in REDIS_URL",
    "Authentication|password": "check the user and the password in REDIS_URL",
    "no permissions": "let its user run scripts and core commands on the keys {k8snotes}:*",
    "read only replica": "point REDIS_URL at the master, or at its Sentinels with redis+sentinel://",
    "maxmemory": "it is full, so raise maxmemory",
    "MISCONF": "it cannot write to its disk, so make room there",
    "Hash slot|CLUSTERDOWN|^\\d+ \\S+:\\d+$": "cluster mode is not supported, so use a single server or Sentinel",
    "unknown command .GET": "if that is a Sentinel, start REDIS_URL with redis+sentinel:// and add the master's name",
    "No such file": "check the paths in REDIS_URL",
    "Timeout connecting|closed by server|reset by peer|SSL": (
        "check the server, and that REDIS_URL starts with rediss:// if it uses TLS, and redis:// if not"
    ),
}


class NewerSchema(Unavailable):
    """A later k8snotes has changed the store."""


class _GuardedRedis(Redis):
    """Checks the schema in the same step as each write, since a newer replica may change it at any moment."""

    def register_script(self, script: Any) -> Any:
        return super().register_script(_SCHEMA_GUARD + script)

    def execute_command(self, *args: Any, **options: Any) -> Any:
        if args[0] in _PLAIN_WRITES:
            args = ("EVAL", _AS_SCRIPT, 1, args[1], *args)
        if args[0] == "EVAL":
            args = ("EVAL", _SCHEMA_GUARD + args[1], *args[2:])
        return super().execute_command(*args, **options)  # type: ignore[no-untyped-call]


class _AbsentRedis(Redis):
    async def execute_command(self, *args: Any, **options: Any) -> Any:
        raise RedisConnectionError("Redis did not answer")

    def pipeline(self, *args: Any, **options: Any) -> Any:
        raise RedisConnectionError("Redis did not answer")


@dataclass(frozen=True, slots=True)
class Store:
    redis: Redis  # Replies are bytes.

    def key(self, *parts: str) -> str:
        return ":".join((PREFIX, *parts))

    def given_up(self) -> "Store":
        """Fails at once, for the rest of a command that has already waited as long as it can."""
        return Store(_AbsentRedis(connection_pool=self.redis.connection_pool))

    async def check_schema(self) -> None:
        """Marks a new or flushed store with our schema, and refuses a newer one."""
        stored = await self.redis.get(self.key("schema"))
        if stored is None:
            await self.redis.set(self.key("schema"), SCHEMA, nx=True)
        elif not stored.isdigit() or int(stored) > SCHEMA:
            found = int(stored) if stored.isdigit() else "unknown"
            raise NewerSchema(
                f"The store has schema {found}, but this k8snotes reads up to {SCHEMA}: upgrade k8snotes."
            )


def describe(error: Exception) -> str:
    """What went wrong with Redis, and how to mend it."""
    reason = _SCRIPT.sub("", _REPR.sub("", str(error))).replace(" : ", ": ").rstrip(". ")
    if "CERTIFICATE_VERIFY_FAILED" in reason:
        return (
            "Redis' TLS certificate cannot be verified: add ?ssl_ca_certs=FILE to REDIS_URL, "
            "or set K8SNOTES_REDIS_TLS_UNVERIFIED=true to accept any certificate, as Heroku's needs."
        )
    mend = next((mend for sign, mend in _MENDS.items() if re.search(sign, reason)), "check REDIS_URL and the server")
    return f"Redis failed ({reason}): {mend}."


@asynccontextmanager
async def open_store(settings: Settings) -> AsyncIterator[Store]:
    """Connects lazily: Redis need not be up yet."""
    async with AsyncExitStack() as stack:
        if settings.redis_url:
            url = settings.redis_url.get_secret_value()
        else:
            url = await stack.enter_async_context(private_server(settings.data_dir))
        try:
            redis = connect(url, settings.redis_tls_unverified, _GuardedRedis, stack)
        except (ValueError, TypeError):
            raise BadInput(
                "REDIS_URL is not valid: check its host, port, database and options, "
                "and percent-encode any @, /, # or ? in its password."
            ) from None
        yield Store(redis)
