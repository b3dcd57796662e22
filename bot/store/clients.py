"""From `REDIS_URL` to a client: of one server, of the master that Sentinel names, or of a Redis Cluster.

A cluster is found from the address of any node. All our keys share a slot, so one shard at a time holds them.
"""

import asyncio
import inspect
import re
import sys
import time
from contextlib import AsyncExitStack, suppress
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from redis.asyncio import (
    BlockingConnectionPool,
    ConnectionPool,
    Redis,
    RedisCluster,
    Sentinel,
    SentinelConnectionPool,
    SSLConnection,
)
from redis.asyncio.connection import AbstractConnection
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import (
    ClusterDownError,
    ClusterError,
    ReadOnlyError,
    RedisClusterException,
    RedisError,
    ResponseError,
)
from redis.exceptions import ConnectionError as RedisConnectionError

TIMEOUT = 5
_POOL = {"max_connections": 16, "timeout": TIMEOUT}
_SENTINEL_PORT = 26379
_TLS_OPTIONS = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")
_SENTINEL_LOGIN = ("sentinel_username", "sentinel_password")
_SENTINEL_POLL = 0.25
_KEYLESS = frozenset({"PING", "INFO", "CONFIG GET", "SCAN", "SCRIPT LOAD"})  # Only our shard's answer matters.
_RESHARDING_POLL = 0.05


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


class ClusterRouter:
    """Sends commands to our shard, if a Redis Cluster is behind the pool's address. `key` is any key of our slot."""

    def __init__(self, pool: ConnectionPool, key: str) -> None:
        self._pool = pool
        self._key = key
        self._exists: bool | None = None
        self._client: RedisCluster | None = None
        self._turns = asyncio.Semaphore(pool.max_connections)  # The cluster's client refuses what has to wait.

    async def exists(self) -> bool:
        """Asks the server until it has once answered, since it need not be up when we start."""
        if self._exists is None:
            try:
                await Redis(connection_pool=self._pool).execute_command("CLUSTER", "SLOTS")  # type: ignore[no-untyped-call]
            except ResponseError:
                self._exists = False
            else:
                self._exists = True
        return self._exists

    async def execute(self, *args: Any, **options: Any) -> Any:
        """Waits a while for a slot that is moving. What was refused for that has not run."""
        deadline = time.monotonic() + TIMEOUT
        while True:
            try:
                async with self._turns:
                    return await self._attempt(args, options)
            except RedisClusterException as error:  # It is no RedisError.
                raise RedisConnectionError(str(error)) from error
            except ClusterDownError:
                raise
            # redis-py runs out of redirections. If sent to a new node, which has no slot yet, it trips over a None.
            except (ClusterError, AttributeError) as error:
                if isinstance(error, AttributeError) and error.obj is not None:
                    raise
                if time.monotonic() > deadline:
                    raise ClusterError("the slot of the keys is being moved") from None
            await asyncio.sleep(_RESHARDING_POLL)

    async def close(self) -> None:
        if self._client:
            await self._client.aclose()

    async def _attempt(self, args: tuple[Any, ...], options: dict[str, Any]) -> Any:
        client = self._client = self._client or self._connect()
        given = self._pool.connection_kwargs
        # The given address may be a name that outlives every node that is known now.
        await client.initialize([(given.get("host", "localhost"), given.get("port", 6379))])
        if args[0] in _KEYLESS and (node := client.get_node_from_key(self._key)):
            return await node.execute_command(*args, **options)
        return await client.execute_command(*args, **options)

    def _connect(self) -> RedisCluster:
        known = inspect.signature(RedisCluster).parameters
        kind: Any = self._pool.connection_class
        options: dict[str, Any] = {"host": "localhost"}
        options |= {name: value for name, value in self._pool.connection_kwargs.items() if name in known}
        # No retries: a command that timed out may have run. After any failure, the next command looks the nodes up.
        options |= {"ssl": issubclass(kind, SSLConnection), "retry": Retry(NoBackoff(), 0)}
        client = RedisCluster(**options, require_full_coverage=False)
        client.connection_kwargs["connection_class"] = kind
        for node in client.startup_nodes:
            node.connection_class = kind
        return client
