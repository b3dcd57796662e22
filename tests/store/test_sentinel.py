"""The client of a master that Sentinel names. tests/delivery/test_promise.py has failovers in mid-delivery."""

import asyncio
from contextlib import ExitStack
from dataclasses import replace

import pytest

from bot.store.connection import open_store
from tests.servers import RedisServer, SentinelServer, eventually

pytestmark = pytest.mark.processes


@pytest.fixture
async def watched(tmp_path, settings):
    """A store, with the master, the standby and the Sentinel behind it."""
    with ExitStack() as servers:
        master = servers.enter_context(RedisServer(tmp_path / "master", "--repl-diskless-sync-delay", "0"))
        standby = servers.enter_context(RedisServer(tmp_path / "standby", "--replicaof", "127.0.0.1", str(master.port)))
        await eventually(lambda: standby.client.info("replication")["master_link_status"] == "up")
        sentinel = servers.enter_context(SentinelServer(tmp_path / "sentinel", master))
        url = f"redis+sentinel://127.0.0.1:1,127.0.0.1:{sentinel.port}/main"
        async with open_store(replace(settings.data, redis_url=url)) as store:
            yield store, master, standby, sentinel


async def test_a_burst_waits_for_connections(watched):
    store, *_ = watched
    assert await asyncio.gather(*(store.redis.ping() for _ in range(300))) == [True] * 300


async def test_writes_leave_a_replaced_master_before_it_is_demoted(watched):
    store, master, standby, sentinel = watched
    await asyncio.gather(*(store.redis.ping() for _ in range(20)))  # Fills the pool.
    await sentinel.fail_over()
    await eventually(lambda: standby.client.info("replication")["role"] == "master")

    async def moved():
        await asyncio.gather(*(store.redis.set(f"key{number}", 1) for number in range(20)))
        return standby.client.dbsize() == 20

    await eventually(moved)
    assert master.client.info("replication")["role"] == "master"
