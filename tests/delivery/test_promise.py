"""The promise in docs/delivery.md, with real `k8snotes serve` processes and real servers."""

import asyncio
import json
import random
import signal
from collections import Counter
from contextlib import ExitStack

import httpx
import pytest

from bot.slack.sender import SENDERS
from tests.builders import note, release
from tests.servers import RedisCluster, RedisServer, SentinelServer, eventually
from tests.short_timings import TIMINGS
from tests.user import User, cited, through_http

SEND = "chat.postMessage"
DURABLE = ("--appendonly", "yes", "--appendfsync", "always")
PRS = set(range(1000, 1070))  # Enough for a parent and its thread.
FIRST = release("1.34.0", fixes=note(1, "Fixed a typo."))
SECOND = release(
    "1.34.1",
    deprecations="".join(
        note(pr, f"The `--knob-{pr}` flag of the kubelet is deprecated, and will go away in some later release. " * 2)
        for pr in PRS
    ),
)


def body(post):
    return json.dumps([post["channel"], post["text"], post.get("blocks")])


class Scene:
    """Replicas and subscribed channels, and a hand on every message that reaches Slack."""

    def __init__(self, site, slack, upstream):
        self.site, self.slack, self.upstream = site, slack, upstream
        self.open = asyncio.Event()
        self.open.set()
        self.held = []
        self.lost_replies = Counter()
        self.troubles = iter(())

    async def start(self, url, replicas, channels):
        self.upstream.changelog(34, FIRST)
        self.replicas = await asyncio.gather(*(self.site.serve(REDIS_URL=url) for _ in range(replicas)))
        self.channels = [f"C{number}" for number in range(channels)]
        async with httpx.AsyncClient(trust_env=False, timeout=30) as client:
            users = [User(self.slack, through_http(client, replica.url)) for replica in self.replicas]
            for number, channel in enumerate(self.channels):
                await users[number % replicas].send("slash_commands", self._subscribe(channel))
        await eventually(lambda: len(self.slack.posts) == channels, 120)  # The announcements.
        self.slack.posts.clear()
        self.slack.trouble[SEND] += [self._meddle] * 100 * channels

    def _subscribe(self, channel):
        who = {"team_id": "T1", "channel_id": channel, "user_id": "U1"}
        return who | {
            "command": "/k8snotes",
            "text": "subscribe node",
            "response_url": f"{self.slack.url}/respond/{channel}",
        }

    async def _meddle(self, args):
        if not self.open.is_set():
            self.held.append(body(args))
            await self.open.wait()
            return None
        trouble = next(self.troubles, None)
        self.lost_replies[body(args)] += trouble == "lose-reply"
        return trouble

    def publish(self):
        self.upstream.changelog(34, SECOND, FIRST)

    async def hold(self, count, after):
        """Once `after` messages are posted, catches `count` in flight until `open` is set. Returns them."""
        await eventually(lambda: len(self.slack.posts) >= after, 120)
        self.held = []
        self.open.clear()
        await eventually(lambda: len(self.held) >= count)
        return self.held

    async def repeats(self, client):
        """Waits until every channel has every note. Returns the repeats that no lost reply explains."""

        async def done():
            await asyncio.sleep(0.3)
            return (
                not client.exists("{k8snotes}:outbox:due")
                and len(cited(self.slack.posts)) > 0
                and all(cited(self.slack.posted(channel)) >= PRS for channel in self.channels)
            )

        await eventually(done, 180)
        for channel in self.channels:
            posts = self.slack.posted(channel)
            parents = [post for post in posts if "thread_ts" not in post]
            assert len({body(post) for post in parents}) == 1
            assert {post["thread_ts"] for post in posts[len(parents) :]} == {parents[-1]["ts"]}
            mentions = Counter(pr for message in {body(post) for post in posts} for pr in cited(message))
            assert mentions == Counter(PRS)
        copies = Counter(map(body, self.slack.posts))
        return copies - Counter(set(copies)) - self.lost_replies


@pytest.fixture
def scene(site, short_timings, slack, upstream):
    return Scene(site, slack, upstream)


def troubles(count):
    kinds = [500, 503, "internal_error", "drop", "lose-reply"] * 4 + [429]
    return iter(random.Random(1).choices(kinds + [None] * 100, k=count))


async def test_three_replicas_and_200_channels_lose_nothing(scene, tmp_path):
    with RedisServer(tmp_path / "redis", *DURABLE) as server:
        await scene.start(server.url, replicas=3, channels=200)
        scene.troubles = troubles(500)
        scene.publish()

        in_flight = await scene.hold(3 * SENDERS, after=60)
        killed, *survivors = scene.replicas
        killed.kill()
        killed.wait()
        scene.open.set()

        await scene.hold(2 * SENDERS, after=200)
        server.stop()
        scene.open.set()
        await asyncio.sleep(TIMINGS["bot.store.leases:LEASE"])  # Every lease runs out before its send can be recorded.
        server.start()

        repeats = await scene.repeats(server.client)
        assert set(repeats) <= set(in_flight)
        assert repeats.total() == SENDERS
        assert scene.lost_replies.total() > 0
        assert all(replica.poll() is None for replica in survivors)


async def test_on_valkey_a_replica_stops_in_mid_delivery_without_a_repeat(scene, tmp_path):
    with RedisServer(tmp_path / "valkey", program="valkey-server") as server:
        await scene.start(server.url, replicas=2, channels=30)
        scene.troubles = troubles(30)
        scene.publish()
        await scene.hold(2 * SENDERS, after=5)
        scene.replicas[0].terminate()
        await asyncio.sleep(1)
        scene.open.set()
        assert await asyncio.to_thread(scene.replicas[0].wait, 25) == 0
        assert not await scene.repeats(server.client)


@pytest.mark.parametrize("fate", ["dies", "goes-silent", "is-replaced"])
async def test_a_sentinel_failover_in_mid_delivery_keeps_all_that_was_replicated(scene, tmp_path, fate):
    with ExitStack() as servers:
        master = servers.enter_context(RedisServer(tmp_path / "master", "--repl-diskless-sync-delay", "0"))
        standby = servers.enter_context(RedisServer(tmp_path / "standby", "--replicaof", "127.0.0.1", str(master.port)))
        await eventually(lambda: standby.client.info("replication")["master_link_status"] == "up")
        sentinels = [servers.enter_context(SentinelServer(tmp_path / f"sentinel{n}", master)) for n in range(3)]
        hosts = ",".join(f"127.0.0.1:{sentinel.port}" for sentinel in sentinels)
        await scene.start(f"redis+sentinel://{hosts}/main", replicas=2, channels=40)
        await eventually(lambda: all(sentinel.is_ready() for sentinel in sentinels))
        scene.publish()

        await scene.hold(2 * SENDERS, after=10)
        offset = master.client.info("replication")["master_repl_offset"]
        await eventually(lambda: standby.client.info("replication")["slave_repl_offset"] >= offset)
        if fate == "is-replaced":
            # Otherwise the old master goes on taking writes until Sentinel names the new one, and they are thrown away.
            master.client.config_set("min-replicas-to-write", 1)
            await sentinels[0].fail_over()
            await eventually(lambda: master.client.info("replication")["connected_slaves"] == 0)
        else:
            master.process.send_signal(signal.SIGKILL if fate == "dies" else signal.SIGSTOP)
        scene.open.set()

        assert not await scene.repeats(standby.client)
        assert standby.client.info("replication")["role"] == "master"


@pytest.mark.parametrize("fate", ["dies", "goes-silent", "is-replaced", "is-resharded"])
async def test_a_cluster_whose_shard_changes_in_mid_delivery_loses_and_repeats_nothing(scene, tmp_path, fate):
    async with RedisCluster(tmp_path) as cluster:
        await scene.start(cluster.master.url, replicas=2, channels=30)  # The given address is the one that fails.
        scene.publish()
        await scene.hold(2 * SENDERS, after=10)
        await cluster.replicated()
        heir = cluster.others[0] if fate == "is-resharded" else cluster.replica
        if fate in ("dies", "goes-silent"):
            cluster.master.process.send_signal(signal.SIGKILL if fate == "dies" else signal.SIGSTOP)
        scene.open.set()
        if fate == "is-replaced":
            heir.client.execute_command("CLUSTER", "FAILOVER")
        elif fate == "is-resharded":
            await cluster.reshard(heir, pause=0.1)
        await eventually(lambda: heir.client.info()["role"] == "master", 60)
        await eventually(lambda: b"state:ok" in heir.client.execute_command("CLUSTER", "INFO"))

        assert not await scene.repeats(heir.client)
        assert "Traceback" not in scene.site.log
