"""What schema 1 keeps in Redis for digests and the outbox. Later versions must read it: never edit these values."""

import json
import zlib
from datetime import UTC, datetime

import msgspec

from bot.model.ledger import Edition, Ledger
from bot.model.packing import unpack
from bot.slack.digests import DigestQueuer
from bot.store import leases, outbox
from bot.sync.snapshot import Snapshot
from tests.builders import catalog, change
from tests.user import cited

LANDED = datetime(2026, 3, 1, tzinfo=UTC)
POST = '{"queued":1772323200,"id":"0a1b","messages":[{"text":"Größe","blocks":[]}],"thread":"1.2","doubts":1}'


async def test_a_stored_log_is_still_obeyed(store, redis_server):
    options = {"timetable": {"at": "09:00:00", "zone": "UTC"}, "ping": {"id": "S1", "handle": "oncall"}}
    subscription = {"topic": {"name": "node"}, "options": options, "since": "2026-01-01T00:00:00Z", "by": "U1"}
    position = {
        "started": "2026-01-01T00:00:00Z",
        "heard": dict.fromkeys(("1", "urgent:1", "2", "deprecation:3", "pre:4"), 1772323200),
        "marks": {"node": ["2026-02-28T09:00:00Z", "2026-02-01T00:00:00Z"]},
    }
    redis = redis_server.client
    fields = {"subscriptions": json.dumps([subscription]), "position": json.dumps(position)}
    redis.hset("{k8snotes}:digests:T1:C1", mapping=fields)
    redis.zadd("{k8snotes}:digests:due", {"T1:C1": 1772355600})
    redis.hset("{k8snotes}:catalog", "generation", "g")
    changes = (change(pr, releases="1.34.1", sigs=("node",), deprecation=True, urgent=pr < 3) for pr in (1, 2, 3, 4))
    snapshot = Snapshot("g", catalog(*changes), Ledger({"1.34.1": LANDED}, revised=LANDED), None)
    await DigestQueuer(store).tick(snapshot, datetime(2026, 3, 2, tzinfo=UTC))
    [queued] = await leases.claim(store, 1)
    assert cited(queued.post.messages) == {2, 4}


def test_a_stored_ledger_is_still_read():
    """One that could not be read would be replaced by a baseline, and whatever waited for a schedule would be lost."""
    plain = {
        "landed": {"1.35.0": LANDED},
        "history": ("1.34.0",),
        "baselined": (34, 35),
        "highest": 35,
        "newborn": (35,),
        "revised": LANDED,
        "fingerprint": "0a",
        "parser": 7,
        "reparsed": LANDED,
        "unnumbered": {"1.35.0": {"n1b": "drain first"}},
        "aliases": {"12": ("n2c",)},
    }
    stored = plain | {"editions": {"1.35.0": {"fingerprint": "3d", "edited": LANDED}}}
    ledger = unpack(zlib.compress(msgspec.msgpack.encode(stored)), Ledger)
    plain["new_minors"] = plain.pop("newborn")
    assert ledger == Ledger(**plain, editions={"1.35.0": Edition("3d", LANDED)})


async def test_a_stored_outbox_is_still_sent_and_retried(store, redis_server):
    redis = redis_server.client
    redis.rpush("{k8snotes}:outbox:posts:T1:C1", POST)
    redis.zadd("{k8snotes}:outbox:due", {"T1:C1": 1772323200000})
    redis.hset("{k8snotes}:outbox:paused", "T1:C1", '{"reason":"is_archived","since":"2026-03-01T00:00:00Z"}')
    redis.rpush("{k8snotes}:outbox:failed", f'{{"team":"T1","channel":"C2","reason":"no_text","post":{POST}}}')
    [queue] = await outbox.queues(store)
    assert (queue.oldest, queue.pause.since) == (LANDED, LANDED)
    assert [await outbox.retry(store, failure) for failure in await outbox.failures(store)] == [True]
    claims = await leases.claim(store, 2)
    assert [(each.channel, each.post.thread) for each in claims] == [("C1", "1.2"), ("C2", "1.2")]
