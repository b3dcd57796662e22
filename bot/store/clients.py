"""From `REDIS_URL` to a client, of one server or of the master that Sentinel names."""

import asyncio
import re
import sys
from contextlib import AsyncExitStack, suppress
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from redis.asyncio import BlockingConnectionPool, Redis, Sentinel, SentinelConnectionPool
from redis.asyncio.connection import AbstractConnection
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import ConnectionError as RedisConnectionError
from redis.exceptions import ReadOnlyError, RedisError

TIMEOUT = 5
_POOL = {"max_connections": 16, "timeout": TIMEOUT}
_SENTINEL_PORT = 26379
_TLS_OPTIONS = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")
_SENTINEL_LOGIN = ("sentinel_username", "sentinel_password")
_SENTINEL_POLL = 0.25


class _SentinelPool(SentinelConnectionPool, BlockingConnectionPool):  # type: ignore[misc]
    """Has a burst of commands wait for connections, which Sentinel's own pool would refuse."""


class _Cancellable(AbstractConnection):
    """Python 3.11's `wait_for` loses a cancellation that comes as a write ends, and with it the caller's deadline."""

    async def send_packed_command(self, *args: Any, **options: Any) -> None:
        task = asyncio.current_task()
        assert task
        before = task.cancelling()
        await super().send_packed_command(*args, **options)
        if task.cancelling() > before:
            await self.disconnect(nowait=True)  # Its reply would go to the next command.
            raise asyncio.CancelledError


def connect(url: str, unverified: bool, kind: type[Redis], stack: AsyncExitStack) -> Redis:
    """A client of that kind, which lasts as long as the stack. A bad address raises ValueError or TypeError."""
    options: dict[str, Any] = {
        "protocol": 2,
        "socket_timeout": TIMEOUT,
        "socket_connect_timeout": TIMEOUT,
        # A connection that a restart closed fails once. So does one to a master that was demoted, and whose address now
        # leads to its successor. A command that timed out may have run, so it is not retried.
        "retry": Retry(NoBackoff(), 1, supported_errors=(RedisConnectionError, ReadOnlyError)),
    }
    if url.startswith("rediss") and unverified:
        options |= {"ssl_cert_reqs": "none", "ssl_check_hostname": False}
    pool = _sentinel_pool(url, options, stack) if "+sentinel://" in url else _single_pool(url, options)
    if sys.version_info < (3, 12):
        pool.connection_class = type("Connection", (_Cancellable, pool.connection_class), {})
    redis = kind(connection_pool=pool)
    stack.push_async_callback(redis.aclose, close_connection_pool=True)
    return redis


def _single_pool(url: str, options: dict[str, Any]) -> BlockingConnectionPool:
    parts = urlsplit(url)
    # The library would quietly take database 0, or the start of a password for the host's port.
    if parts.fragment or (parts.scheme != "unix" and not re.fullmatch(r"/?\d*/?", parts.path)):
        raise ValueError("no database number")
    pool = BlockingConnectionPool.from_url(url, **_POOL, **options)
    pool.connection_kwargs["decode_responses"] = False  # The address may be shared with a program that wants text.
    pool.connection_class(**pool.connection_kwargs)  # An unknown option would otherwise fail each command.
    return pool


def _sentinel_pool(url: str, options: dict[str, Any], stack: AsyncExitStack) -> _SentinelPool:
    """Reads `redis+sentinel://[user:password@]host:port,host:port/master[/db][?options]`."""
    parts = urlsplit(url)
    hosts = [urlsplit(f"//{host}") for host in parts.netloc.rpartition("@")[2].split(",")]
    master, _, database = parts.path.strip("/").partition("/")
    if not master:
        raise ValueError("no master name")
    options["ssl"] = url.startswith("rediss")
    given = dict(parse_qsl(parts.query.replace("+", "%2B")))  # A plus in a password is no space.
    login = {name.removeprefix("sentinel_"): given.pop(name) for name in _SENTINEL_LOGIN if name in given}
    if given.keys() - _TLS_OPTIONS:
        raise ValueError("an unknown option")
    options |= given
    sentinel = Sentinel(
        [(host.hostname or "", host.port or _SENTINEL_PORT) for host in hosts],
        sentinel_kwargs=options | login | {"socket_timeout": 1, "socket_connect_timeout": 1},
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
