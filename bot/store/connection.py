"""The connection to Redis, and the names of keys."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from redis.asyncio import BlockingConnectionPool, Redis, Sentinel
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import ConnectionError as RedisConnectionError
from redis.exceptions import RedisError

from bot.errors import BadInput, Unavailable
from bot.settings import Settings
from bot.store.private import private_server

SCHEMA = 1
PREFIX = "{k8snotes}"  # One hash tag, so that every script's keys share a slot.
TIMEOUT = 5
SENTINEL_PORT = 26379

StoreError = RedisError

_SCHEMA_GUARD = f"""
if (tonumber(redis.call('GET', '{PREFIX}:schema') or 0) or math.huge) > {SCHEMA} then
  return redis.error_reply('NEWERSCHEMA the store belongs to a newer k8snotes')
end
"""
_SENTINEL_OPTIONS = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")
_AS_SCRIPT = "return redis.call(unpack(ARGV))"
_PLAIN_WRITES = frozenset({"SET", "DEL", "HSET", "HDEL", "LREM"})  # All others are made by scripts.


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
    reason = str(error).rstrip(".")
    if "CERTIFICATE_VERIFY_FAILED" in reason:
        return (
            "Redis' TLS certificate cannot be verified: add ?ssl_ca_certs=FILE to REDIS_URL, "
            "or set K8SNOTES_REDIS_TLS_UNVERIFIED=true to accept any certificate, as Heroku's needs."
        )
    return f"Redis failed ({reason}): check REDIS_URL and the server."


@asynccontextmanager
async def open_store(settings: Settings) -> AsyncIterator[Store]:
    """Connects lazily: Redis need not be up yet."""
    async with AsyncExitStack() as stack:
        if settings.redis_url:
            url = settings.redis_url.get_secret_value()
        else:
            url = await stack.enter_async_context(private_server(settings.data_dir))
        try:
            redis = _client(url, settings.redis_tls_unverified, stack)
        except (ValueError, TypeError):
            raise BadInput("REDIS_URL is not valid: check its host, port, database and options.") from None
        stack.push_async_callback(redis.aclose, close_connection_pool=True)
        yield Store(redis)


def _client(url: str, unverified: bool, stack: AsyncExitStack) -> Redis:
    options: dict[str, Any] = {
        "protocol": 2,
        "socket_timeout": TIMEOUT,
        "socket_connect_timeout": TIMEOUT,
        # A connection that a restart closed fails once. A command that timed out may have run, so it is not retried.
        "retry": Retry(NoBackoff(), 1, supported_errors=(RedisConnectionError,)),
    }
    if url.startswith("rediss") and unverified:
        options |= {"ssl_cert_reqs": "none", "ssl_check_hostname": False}
    if "+sentinel://" in url:
        return _through_sentinel(url, options, stack)
    pool = BlockingConnectionPool.from_url(url, max_connections=16, timeout=TIMEOUT, **options)
    pool.connection_class(**pool.connection_kwargs)  # An unknown option would otherwise fail each command.
    return _GuardedRedis(connection_pool=pool)


def _through_sentinel(url: str, options: dict[str, Any], stack: AsyncExitStack) -> Redis:
    """Reads `redis+sentinel://[user:password@]host:port,host:port/master[/db]`."""
    parts = urlsplit(url)
    hosts = [urlsplit(f"//{host}") for host in parts.netloc.rpartition("@")[2].split(",")]
    master, _, database = parts.path.strip("/").partition("/")
    if not master:
        raise ValueError("no master name")
    options["ssl"] = url.startswith("rediss")
    for name, value in parse_qsl(parts.query):
        if name not in _SENTINEL_OPTIONS:
            raise ValueError("an unknown option")
        options[name] = value
    login = {"username": unquote(parts.username or "") or None, "password": unquote(parts.password or "") or None}
    sentinel = Sentinel(
        [(host.hostname or "", host.port or SENTINEL_PORT) for host in hosts],
        sentinel_kwargs=options | {"socket_timeout": 1, "socket_connect_timeout": 1},
    )
    for client in sentinel.sentinels:
        stack.push_async_callback(client.aclose)
    options |= login
    redis: Redis = sentinel.master_for(unquote(master), _GuardedRedis, db=int(database or 0), **options)
    return redis
