"""Redis Cluster. tests/delivery/test_promise.py has failovers and a resharding in mid-delivery."""

import asyncio
import json
from dataclasses import replace

import pytest

from bot.store import outbox
from bot.store.connection import StoreError, describe, open_store
from bot.store.installations import claim_event
from tests.servers import RedisCluster
from tests.user import text_of

pytestmark = pytest.mark.processes
MESSAGE = [[{"text": "hello", "blocks": []}]]


@pytest.fixture
async def cluster(tmp_path):
    async with RedisCluster(tmp_path / "cluster") as cluster:
        yield cluster


def opened(settings, url):
    return open_store(replace(settings.data, redis_url=url))


async def test_any_node_will_do_with_a_password_and_for_a_burst(cluster, settings):
    for node in cluster.nodes:
        node.client.execute_command("ACL", "SETUSER", "bot", "on", ">hunter2", "~{k8snotes}*", "+@all", "-@dangerous")
    for number, node in enumerate(cluster.nodes):
        async with opened(settings, f"redis://bot:hunter2@127.0.0.1:{node.port}") as store:
            await store.check_schema()
            assert sum(await asyncio.gather(*(claim_event(store, "T1", f"E{number}") for _ in range(100)))) == 1
    assert [node.client.dbsize() for node in (cluster.master, *cluster.others)] == [7, 0, 0]
    async with opened(settings, cluster.master.url.replace("/0", "/1")) as store:
        with pytest.raises(StoreError) as refusal:
            await store.check_schema()
    assert "only database 0" in describe(refusal.value)


@pytest.mark.parametrize("target", ["another shard", "a new node"])
async def test_no_script_runs_on_half_of_the_keys(cluster, settings, target):
    async with opened(settings, cluster.replica.url) as store:
        await store.check_schema()
        channels, waiting = [f"C{number}" for number in range(20)], []
        for channel in channels:
            await outbox.enqueue(store, "T1", channel, MESSAGE)

        async def midway():
            waiting.extend(asyncio.create_task(outbox.enqueue(store, "T1", each, MESSAGE)) for each in channels)
            assert not (await asyncio.wait(waiting, timeout=0.5))[0]

        await cluster.reshard(await cluster.grow() if target == "a new node" else cluster.others[0], midway=midway)
        assert all(await asyncio.gather(*waiting))
        assert {queue.channel: queue.depth for queue in await outbox.queues(store)} == dict.fromkeys(channels, 2)


async def test_the_operators_commands_work(cluster, site, publish, user_of, redis_server):
    url = cluster.others[0].url
    await user_of(process := await site.serve()).command("subscribe node")
    process.kill()
    exported = (await site.run("export")).stdout
    assert (await site.run("import", "-", stdin=exported, REDIS_URL=url)).returncode == 0
    assert "Node" in text_of(await user_of(await site.serve(REDIS_URL=url)).command("subscriptions"))
    cluster.master.client.config_set("maxmemory-policy", "allkeys-lru")
    checks = json.loads((await site.run("doctor", "--json", REDIS_URL=url)).stdout)["checks"]
    states = {each["subject"]: each["state"] for each in checks}
    assert (states["Redis"], states["Redis eviction policy"]) == ("ok", "warning")
