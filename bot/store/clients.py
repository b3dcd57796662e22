"""From `REDIS_URL` to a client, of one server or of the master that Sentinel names."""

import asyncio
from contextlib import AsyncExitStack, suppress
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from redis.asyncio import BlockingConnectionPool, Redis, Sentinel, SentinelConnectionPool
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import ConnectionError as RedisConnectionError
from redis.exceptions import RedisError

TIMEOUT = 5
_POOL = {"max_connections": 16, "timeout": TIMEOUT}
_SENTINEL_PORT = 26379
_SENTINEL_OPTIONS = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")
_SENTINEL_POLL = 0.25


class _SentinelPool(SentinelConnectionPool, BlockingConnectionPool):  # type: ignore[misc]
    """Has a burst of commands wait for connections, which Sentinel's own pool would refuse."""


def connect(url: str, unverified: bool, kind: type[Redis], stack: AsyncExitStack) -> Redis:
    """A client of that kind, which lasts as long as the stack. A bad address raises ValueError or TypeError."""
    options: dict[str, Any] = {
        "protocol": 2,
        "socket_timeout": TIMEOUT,
        "socket_connect_timeout": TIMEOUT,
        # A connection that a restart closed fails once. A command that timed out may have run, so it is not retried.
        "retry": Retry(NoBackoff(), 1, supported_errors=(RedisConnectionError,)),
    }
    if url.startswith("rediss") and unverified:
        options |= {"ssl_cert_reqs": "none", "ssl_check_hostname": False}
    pool: BlockingConnectionPool
    if "+sentinel://" in url:
        pool = _sentinel_pool(url, options, stack)
    else:
        pool = BlockingConnectionPool.from_url(url, **_POOL, **options)
        pool.connection_class(**pool.connection_kwargs)  # An unknown option would otherwise fail each command.
    redis = kind(connection_pool=pool)
    stack.push_async_callback(redis.aclose, close_connection_pool=True)
    return redis


def _sentinel_pool(url: str, options: dict[str, Any], stack: AsyncExitStack) -> _SentinelPool:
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
    sentinel = Sentinel(
        [(host.hostname or "", host.port or _SENTINEL_PORT) for host in hosts],
        sentinel_kwargs=options | {"socket_timeout": 1, "socket_connect_timeout": 1},
    )
    for client in sentinel.sentinels:
        stack.push_async_callback(client.aclose)
    options |= {"username": unquote(parts.username or "") or None, "password": unquote(parts.password or "") or None}
    pool = _SentinelPool(unquote(master), sentinel, db=int(database or 0), **_POOL, **options)  # type: ignore[no-untyped-call]
    following = asyncio.create_task(_follow_master(pool))
    stack.callback(following.cancel)
    return pool


async def _follow_master(pool: _SentinelPool) -> None:
    """A master that was replaced takes writes for ten seconds more, and loses them. Only new connections would ask."""
    while True:
        await asyncio.sleep(_SENTINEL_POLL)
        with suppress(RedisError, OSError):
            await pool.get_master_address()  # type: ignore[no-untyped-call]
