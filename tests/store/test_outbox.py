import asyncio

import pytest
from msgspec.structs import replace

from bot.model.message import Outcome
from bot.notifications.attempts import Reply, conclude
from bot.store import leases, outbox
from bot.store.connection import StoreError
from bot.store.outbox import Guard

SENT = Outcome(None, 0)


def thread(*texts):
    return [{"text": text, "blocks": []} for text in texts]


def text(claim):
    return claim.post.messages[0]["text"]


async def next_claim(store):
    async with asyncio.timeout(10):
        while not (claims := await leases.claim(store, 1)):  # noqa: ASYNC110
            await asyncio.sleep(0.005)
    return claims[0]


@pytest.fixture
def short_leases(monkeypatch):
    monkeypatch.setattr(leases, "LEASE", 0.01)
    monkeypatch.setattr(leases, "GRACE", 0.01)


@pytest.mark.parametrize("field", [None, "C1"])
async def test_of_rival_planners_one_wins(store, field):
    key = store.key("plan")

    def plan(name, expected):
        write = ("HSET", key, field, name) if field else ("SET", key, name)
        return outbox.enqueue(store, "T1", "C1", [thread(name)], guards=[Guard(key, expected, field)], writes=[write])

    won = await asyncio.gather(*(plan(str(rival), None) for rival in range(8)))
    assert sum(won) == 1
    assert not await plan("stale", "other")
    assert await plan("next", str(won.index(True)))
    assert (await outbox.backlog(store)).depth == 2


async def test_a_channel_has_one_sender_and_keeps_its_order(store):
    await outbox.enqueue(store, "T1", "C1", [thread("first"), thread("second")])
    first = await next_claim(store)
    assert await leases.claim(store, 5) == []
    await leases.settle(store, first, SENT)
    await leases.settle(store, first, SENT)  # As after a lost reply from Redis.
    assert (text(first), text(await next_claim(store))) == ("first", "second")


async def test_a_dead_senders_message_is_claimed_again(store, short_leases):
    await outbox.enqueue(store, "T1", "C1", [thread("only")])
    assert text(await next_claim(store)) == text(await next_claim(store)) == "only"


async def test_a_send_can_be_recorded_after_its_lease_has_run_out(store, short_leases, monkeypatch):
    monkeypatch.setattr(leases, "GRACE", 60)
    await outbox.enqueue(store, "T1", "C1", [thread("first"), thread("second")])
    late = await next_claim(store)
    await asyncio.sleep(0.05)
    assert await leases.claim(store, 5) == []
    await leases.settle(store, late, SENT)
    assert text(await next_claim(store)) == "second"


async def test_a_hold_stops_only_its_workspace(store):
    await outbox.enqueue(store, "T1", "C1", [thread("limited")])
    held = await next_claim(store)
    await leases.settle(store, held, Outcome(held.post, 60, "ratelimited", "workspace"))
    await outbox.enqueue(store, "T1", "C2", [thread("waits")])
    await outbox.enqueue(store, "T2", "C3", [thread("goes")])
    assert [text(claim) for claim in await leases.claim(store, 5)] == ["goes"]
    assert {queue.channel: queue.hold for queue in await outbox.queues(store)} == {
        "C1": "ratelimited",
        "C2": "ratelimited",
        "C3": None,
    }


async def test_resuming_ends_the_wait(store):
    await outbox.pause(store, "T1", "C1", "is_archived")
    await outbox.enqueue(store, "T1", "C1", [thread("kept")])
    assert await leases.claim(store, 5) == []
    assert await outbox.backlog(store) == (1, 0, 1, 0)
    assert await outbox.resume(store, "T1", "C1")
    assert not await outbox.resume(store, "T1", "C1")
    assert text(await next_claim(store)) == "kept"


async def test_a_channel_can_move_with_a_message_in_flight(store):
    await outbox.enqueue(store, "T1", "G1", [thread("first"), thread("second")])
    flying = await next_claim(store)
    await outbox.move(store, "T1", "G1", "C1")
    await outbox.enqueue(store, "T1", "G1", [thread("third")])
    assert await leases.claim(store, 5) == []
    await leases.settle(store, flying, SENT)
    for expected in ("second", "third"):
        claim = await next_claim(store)
        assert (claim.channel, text(claim)) == ("C1", expected)
        await leases.settle(store, claim, SENT)


async def test_forgetting_spares_others_and_is_not_undone_by_a_sender(store):
    await outbox.enqueue(store, "T1", "C1", [thread("refused", "flying")])
    claim = await next_claim(store)
    await leases.settle(store, claim, Outcome(claim.post, 0, "no_text", failed=claim.post))
    flying = await next_claim(store)
    for team, channel in (("T1", "C11"), ("T11", "C1")):
        await outbox.enqueue(store, team, channel, [thread("other")])
    await outbox.forget(store, "T1", "C1")
    await leases.settle(store, flying, conclude(flying.post, Reply("channel_not_found"), flying.post.queued))
    assert (await outbox.backlog(store))._replace(oldest_age=0) == (2, 0, 0, 0)
    await outbox.forget(store, "T1")
    assert [queue.team for queue in await outbox.queues(store)] == ["T11"]


async def test_a_full_channel_hands_its_oldest_posts_to_the_operator(store):
    await outbox.enqueue(store, "T1", "C1", [thread(f"é/{number}") for number in range(outbox.MAX_POSTS + 2)])
    first, second = await outbox.failures(store)
    assert (first.reason, first.post.messages[0]["text"]) == ("outbox_full", "é/1")
    assert await outbox.discard(store, second)
    assert await outbox.retry(store, first)
    assert not await outbox.retry(store, first)
    await outbox.enqueue(store, "T1", "C1", [thread("more")] * (outbox.MAX_FAILED + 5))
    backlog = await outbox.backlog(store)
    assert (backlog.depth, backlog.failed) == (outbox.MAX_POSTS, outbox.MAX_FAILED)


async def test_a_full_redis_refuses_a_plan_whole_and_still_empties_the_outbox(store, redis_server):
    await outbox.enqueue(store, "T1", "C1", [thread("parent", "reply")])
    redis_server.client.config_set("maxmemory", 1)
    try:
        with pytest.raises(StoreError):
            await outbox.enqueue(store, "T1", "C2", [thread("new")], writes=[("SET", store.key("plan"), 1)])
        for expected in ("parent", "reply"):
            claim = await next_claim(store)
            assert text(claim) == expected
            await leases.settle(store, claim, replace(conclude(claim.post, Reply(timestamp="1.1"), 0), delay=0))
    finally:
        redis_server.client.config_set("maxmemory", 0)
    assert (await outbox.queues(store), await store.redis.get(store.key("plan"))) == ([], None)


async def test_entries_of_one_round_trip_stand_or_fall_alone(store, redis_server):
    redis_server.client.set(taken := store.key("taken"), "by another")
    thread = [{"text": "hello", "blocks": []}]
    entries = [
        outbox.ChannelUpdate(
            "T1", name, [thread, thread], [outbox.Guard(taken, expected)], [("SADD", store.key("won"), name)]
        )
        for name, expected in (("C1", "by another"), ("C2", None), ("C3", "by me"), ("C4", "by another"))
    ]
    assert await outbox.enqueue_all(store, entries) == [True, False, False, True]
    assert redis_server.client.smembers(store.key("won")) == {b"C1", b"C4"}
    assert {queue.channel: queue.depth for queue in await outbox.queues(store)} == {"C1": 2, "C4": 2}
