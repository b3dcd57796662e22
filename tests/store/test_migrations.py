import asyncio
import json
from datetime import UTC, datetime

import pytest

from bot.errors import Unavailable
from bot.model.backup import SCHEMA
from bot.notifications.backup_file import read_backup
from bot.store import migrations, outbox, watches
from bot.store.connection import StoreError, open_store
from bot.store.guarded import PREFIX

KEY = f"{PREFIX}:schema"
MOVED = {f"C{number}": f"C{number}0000" for number in range(30)}


@pytest.fixture
def old(redis_server):
    """A store of schema 1."""
    client = redis_server.client
    client.set(KEY, 1)
    for before, after in MOVED.items():
        client.set(f"{PREFIX}:outbox:moved:T1:{before}", f"T1:{after}", ex=86400)
    return client


async def assert_migrated(store, client):
    assert client.get(KEY) == b"%d" % SCHEMA
    assert {name: await outbox.current_id(store, "T1", name) for name in MOVED} == MOVED
    assert [client.ttl(key) for key in client.keys("*")] == [-1, -1]


async def test_replicas_that_start_together_migrate_once(settings, store, old, monkeypatch):
    step, runs = migrations._STEPS[1], []

    async def counted(redis):
        runs.append(1)
        await step(redis)

    async def start():
        async with open_store(settings.data) as replica:
            await replica.check_schema()
            assert old.get(KEY) == b"%d" % SCHEMA

    monkeypatch.setitem(migrations._STEPS, 1, counted)
    await asyncio.gather(*(start() for _ in range(5)))
    assert runs == [1]
    await assert_migrated(store, old)


async def test_nothing_is_written_to_a_store_that_has_yet_to_be_migrated(store, old):
    with pytest.raises(StoreError, match="yet to be migrated"):
        await outbox.pause(store, "T1", "C1", "is_archived")


@pytest.mark.parametrize("writes", [0, 1, 12])
async def test_another_finishes_for_one_that_froze_half_way_whose_late_writes_are_refused(
    store, old, monkeypatch, writes
):
    step, frozen, thawed = migrations._STEPS[1], asyncio.Event(), asyncio.Event()

    async def freezing(redis):
        monkeypatch.setitem(migrations._STEPS, 1, step)
        hset, done = redis.hset, iter(range(writes))

        async def until_frozen(*args):
            if next(done, None) is None:
                frozen.set()
                await thawed.wait()
                args = (*args[:2], "T1:late")
            return await hset(*args)

        redis.hset = until_frozen
        await step(redis)

    monkeypatch.setitem(migrations._STEPS, 1, freezing)
    first = asyncio.create_task(store.check_schema())
    await frozen.wait()
    assert old.get(KEY) == b"1"
    old.pexpire(f"{PREFIX}:migration", 50)
    await store.check_schema()
    thawed.set()
    await first
    await assert_migrated(store, old)


async def test_a_full_redis_is_migrated_so_that_it_can_be_exported(store, old):
    old.config_set("maxmemory", 1)
    try:
        await store.check_schema()
    finally:
        old.config_set("maxmemory", 0)
    await assert_migrated(store, old)


async def test_a_schema_older_than_any_migration_is_refused(store, redis_server):
    redis_server.client.set(KEY, 0)
    with pytest.raises(Unavailable, match="schema 0"):
        await store.check_schema()
    assert redis_server.client.get(KEY) == b"0"


async def test_schema_2_gains_default_pagers_and_acks_that_lapse_and_so_does_its_export(store, redis_server):
    client, oncall, then = redis_server.client, {"id": "S1", "handle": "oncall"}, "2026-01-01T00:00:00Z"
    client.set(KEY, 2)
    client.sadd(f"{PREFIX}:watches", "T1")
    acks = [{"subject": f"CVE-2030-000{number}", "by": "U1", "at": then} for number in (1, 2)]
    log = {"told": ["CVE-2030-0001 known", "CVE-2030-0002 known", "CVE-2030-0002 open"]}
    exported = []
    for channel, pagers in {"C1": (oncall, oncall), "C2": (oncall, None)}.items():
        saved = [{"name": name, "updated": then, "page": page} for name, page in zip(("eu", "us"), pagers, strict=True)]
        fleet = {"team": "T1", "channel": channel, "acks": acks}
        stored = [watch | {"channel": channel, "version": [33, 5, 3, 0]} for watch in saved]
        client.hset(f"{PREFIX}:watches:T1", channel, json.dumps(fleet | {"watches": stored}))
        client.hset(f"{PREFIX}:watches:T1:positions", channel, json.dumps({"eu": log}))
        exported.append(fleet | {"watches": [watch | {"version": "1.33.5", "position": log} for watch in saved]})
    export = {"format": "k8snotes-export", "version": 1, "exported": then, "channels": exported, "ledger": None}

    await store.check_schema()
    migrated = [record.fleet for record in await watches.load_all(store)]
    for fleets in (migrated, read_backup(json.dumps(export).encode(), datetime.now(UTC)).channels):
        assert [fleet.page and fleet.page.id for fleet in fleets] == ["S1", None]
        assert [ack.unaffected for ack in fleets[0].acks] == [("1.33.*",), ()]
    current = read_backup(json.dumps(export | {"schema": 3}).encode(), datetime.now(UTC))
    assert current.channels[0].page is None
