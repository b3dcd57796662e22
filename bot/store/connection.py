"""The store: a connection to Redis, the prefix of its keys, and the version of their schema."""

import re
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from redis.asyncio import Redis
from redis.exceptions import ConnectionError as RedisConnectionError
from redis.exceptions import RedisError

from bot.data_settings import DataSettings
from bot.errors import BadInput
from bot.model.operations import Outage
from bot.store.clients import ClusterRouter, connect
from bot.store.guarded import PREFIX, GuardedRedis, PrivateRedisDown
from bot.store.migrations import NewerSchema, migrate
from bot.store.outages import last_outage
from bot.store.private import private_server

__all__ = ["NewerSchema", "Store", "StoreError", "describe", "open_store"]

StoreError = RedisError

_REPR = re.compile(r"<redis\.asyncio.*?\)>\)>\)> - \w+:\w+: ")  # Sentinel's client describes each that it asked.
_SCRIPT = re.compile(r" script: \w+, on @user_script:\d+|, with args beginning with: .*")

# What to do about an error, by its wording. The first to match counts.
_ADVICE = {
    "No master found.*(?:Authentication|password)": "add the Sentinels' own ?sentinel_password= to REDIS_URL",
    "No master found": "check the Sentinels' addresses and the master's name in REDIS_URL",
    "Authentication|password": "check the user and the password in REDIS_URL",
    "no permissions": "let its user run scripts and core commands on the keys {k8snotes}:*",
    "read only replica": "point REDIS_URL at the master, or at its Sentinels with redis+sentinel://",
    "maxmemory": "it is full, so raise maxmemory",
    "MISCONF": "it cannot write to its disk, so make room there",
    "NEWERSCHEMA": "upgrade k8snotes",
    "OLDERSCHEMA": "try again shortly, since the bot migrates it by itself",
    "is being moved": "wait for the resharding, or finish it with `redis-cli --cluster fix`",
    "Hash slot|cluster is down|not covered": "a shard has no master, so see what `redis-cli --cluster check` says",
    "^\\d+ \\S+:\\d+$": "it is a cluster, so use a redis:// or rediss:// address whose user may run CLUSTER SLOTS",
    "in cluster mode|DB index": "check the database's number in REDIS_URL; a cluster has only database 0",
    "unknown command .GET": "if that is a Sentinel, start REDIS_URL with redis+sentinel:// and add the master's name",
    "No such file": "check the paths in REDIS_URL",
    "Timeout connecting|closed by server|reset by peer|SSL": (
        "check the server, and that REDIS_URL starts with rediss:// if it uses TLS, and redis:// if not"
    ),
}

# Each command is its number of words, and then those.
_TOGETHER = """
local replies, at = {}, 1
while at <= #ARGV do
  local last = at + ARGV[at]
  replies[#replies + 1] = redis.call(unpack(ARGV, at + 1, last))
  at = last + 1
end
return replies
"""


class _AbsentRedis(Redis):
    async def execute_command(self, *args: Any, **options: Any) -> Any:
        raise RedisConnectionError("Redis did not answer")


@dataclass(frozen=True, slots=True)
class Store:
    redis: Redis  # Replies are bytes.
    private: Path | None = None  # The data folder, if the server is our own.

    def key(self, *parts: str) -> str:
        return ":".join((PREFIX, *parts))

    async def together(self, *commands: Sequence[str | float]) -> list[Any]:
        """The raw replies, from one script. Unlike a pipeline, that is guarded, and is atomic on a cluster too."""
        words = [word for command in commands for word in (len(command), *command)]
        return list(await self.redis.register_script(_TOGETHER)([], words))

    def given_up(self) -> "Store":
        """Fails at once, for the rest of a command that has already waited as long as it can."""
        return Store(_AbsentRedis(connection_pool=self.redis.connection_pool), self.private)

    async def check_schema(self) -> None:
        """Marks a new or flushed store with our schema, migrates an older one, and refuses a newer one."""
        redis = self.redis
        await migrate(redis if isinstance(redis, GuardedRedis) else GuardedRedis(connection_pool=redis.connection_pool))

    def outage(self) -> Outage | None:
        """The private server's latest, within a day. It needs no answer from Redis."""
        return last_outage(self.private) if self.private else None


def describe(error: Exception) -> str:
    """What went wrong with Redis, and what to do about it."""
    if isinstance(error, PrivateRedisDown):
        return str(error)
    reason = _SCRIPT.sub("", _REPR.sub("", str(error))).replace(" : ", ": ").rstrip(". ")
    if "CERTIFICATE_VERIFY_FAILED" in reason:
        return (
            "Redis' TLS certificate cannot be verified: add ?ssl_ca_certs=FILE to REDIS_URL, "
            "or set K8SNOTES_REDIS_TLS_UNVERIFIED=true to accept any certificate, as Heroku's needs."
        )
    advice = next(
        (advice for pattern, advice in _ADVICE.items() if re.search(pattern, reason)), "check REDIS_URL and the server"
    )
    return f"Redis failed ({reason}): {advice}."


@asynccontextmanager
async def open_store(settings: DataSettings) -> AsyncIterator[Store]:
    """Connects lazily: Redis need not be up yet."""
    async with AsyncExitStack() as stack:
        if settings.redis_url:
            url = settings.redis_url
        else:
            url = await stack.enter_async_context(private_server(settings.data_dir))
        try:
            redis = cast(GuardedRedis, connect(url, settings.redis_tls_unverified, GuardedRedis, stack))
        except (ValueError, TypeError):
            raise BadInput(
                "REDIS_URL is not valid: check its host, port, database and options, "
                "and percent-encode any @, /, # or ? in its password."
            ) from None
        if not settings.redis_url:
            redis.private = settings.data_dir
        elif url.startswith(("redis://", "rediss://")):
            redis.shards = ClusterRouter(redis.connection_pool, PREFIX)
            stack.push_async_callback(redis.shards.close)
        yield Store(redis, redis.private)
