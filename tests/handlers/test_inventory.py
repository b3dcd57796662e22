"""From `connect` to a stored inventory, over HTTP."""

import asyncio
import json
import re

import msgspec
import pytest
from aiohttp.test_utils import TestClient, TestServer

from bot.commands import channels, receive
from bot.commands.backups import back_up, restore
from bot.model.inventory import MAX_BYTES, ClusterInventory, NodeGroup
from bot.store import inventories, watches
from handlers.http import build_routes
from handlers.slack.app import Listeners, build_app
from tests import builders
from tests.slack import TEAM
from tests.user import text_of

OLD = NodeGroup("v1.30.1", "", "linux", "", "", count=1, objects=("Node <!channel>",))


def inventory(version="v1.33.4-eks-1a2b"):
    return ClusterInventory(1, version, "EKS", nodes=(OLD,), read={"nodes": 1})


@pytest.fixture
async def client(runtime):
    """As in Socket Mode, where Slack's own route is absent."""
    runtime.loader.snapshot = builders.snapshot(builders.catalog(releases="1.33.5 1.34.1"))
    routes = build_routes(runtime, build_app(runtime, Listeners()), lambda: asyncio.sleep(0, True))
    async with TestClient(TestServer(routes, host="127.0.0.1")) as client:
        yield client


@pytest.fixture
def post(client):
    async def post(token, body=None):
        body = msgspec.json.encode(inventory()) if body is None else body
        async with client.post("/inventory", data=body, headers={"Authorization": f"Bearer {token}"}) as reply:
            return reply.status

    return post


async def connect(bot, name="prod", **options):
    return re.search(r"k8sn_\w+", text_of(await bot.command(f"connect {name}", **options)))[0]


async def stored(runtime, name="prod", channel="C1"):
    return await inventories.load_inventory(runtime.store, TEAM, channel, name)


async def test_a_token_writes_its_own_cluster_and_sets_its_watch(bot, post, runtime):
    token, _ = await connect(bot), await connect(bot, "staging")
    assert await post(token) == 200
    assert (await stored(runtime), await stored(runtime, "staging")) == (inventory(), None)
    assert await post(token, msgspec.json.encode(inventory("v1.34.1"))) == 200
    (watch,) = (await watches.load(runtime.store, TEAM, "C1")).fleet.watches
    assert (watch.name, str(watch.version), watch.provider) == ("prod", "1.34.1", "EKS")


async def test_inventories_that_arrive_together_are_each_merged_once(bot, post, monkeypatch):
    merges, merge = [], receive.merge_inventories
    monkeypatch.setattr(receive, "merge_inventories", lambda *scans: merges.append(scans) or merge(*scans))
    tokens = [await connect(bot, f"cluster-{number}") for number in range(6)]
    for _ in range(2):
        assert set(await asyncio.gather(*map(post, tokens))) == {200}
    assert len(merges) == len(tokens)


def scan_of(cluster_id, version="v1.33.4", **more):
    return json.dumps({"format": 1, "version": version, "cluster_id": cluster_id, "read": {"nodes": 1}} | more).encode()


async def test_a_token_serves_the_first_cluster_that_uses_it(bot, client, post, runtime):
    token = await connect(bot)
    assert await post(token, scan_of("a")) == 200
    async with client.post("/inventory", data=scan_of("b"), headers={"Authorization": f"Bearer {token}"}) as reply:
        assert reply.status == 409
        assert "another cluster" in await reply.text()
    assert await post(token) == 200  # An older sender does not say which cluster it is.
    assert await post(token, scan_of("b")) == 409
    assert await post(await connect(bot), scan_of("b")) == 200
    assert (await stored(runtime)).cluster_id == "b"


async def test_an_older_scan_is_ignored_and_a_fast_clock_locks_nothing(bot, post, runtime):
    token = await connect(bot)
    assert await post(token, scan_of("a", "v1.33.5", scanned="2999-01-01T00:00:00Z")) == 200
    assert await post(token, scan_of("a", "v1.33.4", scanned="2020-01-01T00:00:00Z")) == 200
    assert (await stored(runtime)).version == "v1.33.5"
    assert await post(token, scan_of("a", "v1.34.1", scanned="2998-01-01T00:00:00Z")) == 200
    assert (await stored(runtime)).version == "v1.34.1"


async def test_only_a_provider_that_a_person_gave_outlasts_a_scan(bot, post, runtime):
    async def provider_after(body):
        await post(token, body)
        return (await watches.load(runtime.store, TEAM, "C1")).fleet.watches[0].provider

    token = await connect(bot)
    assert await provider_after(scan_of("", provider="AKS")) == "AKS"
    assert await provider_after(scan_of("", read={"pods": 1})) == "AKS"  # Only the nodes show it.
    assert await provider_after(scan_of("")) is None
    await bot.command("watch prod on gke")
    assert await provider_after(scan_of("")) == "GKE"


async def test_the_token_is_shown_once_and_kept_hashed(bot, post, runtime, redis_server, slack):
    shown = await bot.command("connect prod")
    token = re.search(r"k8sn_\w+", text_of(shown))[0]
    assert "in_channel" not in json.dumps(shown)
    assert "Share" not in text_of(shown)
    assert token not in repr((await back_up(runtime.store), redis_server.client.keys(), slack.posts))


@pytest.mark.parametrize("ending", ["connect prod", "disconnect prod", "unwatch prod", "unwatch all"])
@pytest.mark.parametrize("has_sent", [False, True])
async def test_a_token_ends(bot, post, runtime, ending, has_sent):
    token = await connect(bot)
    assert not has_sent or await post(token) == 200
    await bot.command(ending)
    assert await post(token) == 401
    assert bool(await stored(runtime)) is (has_sent and "connect" in ending)


async def test_a_wrong_name_ends_nothing(bot, post):
    token = await connect(bot)
    assert "nothing was changed" in text_of(await bot.command("unwatch prod other"))
    assert "Connected here: prod" in text_of(await bot.command("disconnect other"))
    assert await post(token) == 200


async def test_only_editors_connect(bot, post, runtime):
    token = await connect(bot)
    object.__setattr__(runtime, "settings", runtime.settings.model_copy(update={"editors": {"U2"}}))
    for verb in "connect", "disconnect":
        assert "not among those" in text_of(await bot.command(f"{verb} prod"))
    assert await post(token) == 200


async def test_words_about_connections_are_a_search(bot, client):
    for words in "connect timeout", "connect to the kubelet":
        assert "k8sn_" not in text_of(await bot.command(words))


async def test_a_wrong_token_is_refused_before_the_body(client):
    reader, writer = await asyncio.open_connection(client.host, client.port)
    writer.write(b"POST /inventory HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer \xff\r\nContent-Length: 99\r\n\r\n")
    assert b" 401 " in await asyncio.wait_for(reader.readline(), 10)
    writer.close()


async def test_a_bad_body_leaves_the_last_good_one(bot, post, runtime):
    async def chunks():
        for _ in range(11):
            yield b" " * (MAX_BYTES // 10)

    token = await connect(bot)
    await post(token)
    assert [await post(token, body) for body in (b" " * (MAX_BYTES + 1), chunks())] == [413, 413]
    versions = (b'{"format":%d,"version":"%s"}' % each for each in ((2, b"1.33.4"), (1, b"1.33"), (1, b"1.99.0")))
    for body in b"", b"[]", b"\xff", b'{"x":' + b"[" * 100_000, *versions:
        assert await post(token, body) == 400
    assert await stored(runtime) == inventory()


async def test_before_the_first_sync_the_sender_is_told_to_retry(bot, post, runtime):
    token = await connect(bot)
    runtime.loader.snapshot = None
    assert await post(token) == 503


async def test_a_cluster_follows_its_channel(bot, post, runtime, redis_server):
    token = await connect(bot)
    await post(token)
    await channels.move(runtime.store, TEAM, "C1", "C2")
    assert (await stored(runtime), await stored(runtime, channel="C2")) == (None, inventory())
    assert await post(token) == 200
    assert await stored(runtime) is None

    backup = await back_up(runtime.store)
    await channels.forget(runtime.store, TEAM)
    assert await post(token) == 401
    assert not redis_server.client.keys("*inventory*")
    await restore(runtime.store, backup)
    assert await stored(runtime, channel="C2") == inventory()
    assert await post(token) == 200
    await channels.forget(runtime.store, TEAM)
    assert await post(token) == 401
