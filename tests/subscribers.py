"""Steps that the tests of subscriptions, digests and channel events share."""

import json
from datetime import UTC, datetime, timedelta

from bot.notifications.ledger import advance
from bot.slack.digests import DigestQueuer
from bot.store import subscriptions
from bot.sync.snapshot import Snapshot
from tests.builders import catalog


async def topics(store, channel="C1"):
    subscriber = (await subscriptions.load(store, "T1", channel)).subscriber
    return [subscription.topic.key for subscription in subscriber.subscriptions]


async def land(runtime, *changes):
    """Makes those changes the current generation, over a baseline of 1.33.0 and 1.34.0."""
    now, old = datetime.now(UTC), runtime.loader.snapshot
    baseline = "1.33.0 1.34.0"
    ledger = old.ledger if old else advance(None, catalog(releases=baseline), now)
    new = catalog(*changes, releases=baseline)
    runtime.loader.snapshot = Snapshot(now.isoformat(), new, advance(ledger, new, now), None)
    await runtime.store.redis.hset(runtime.store.key("catalog"), "generation", now.isoformat())
    return runtime.loader.snapshot


async def tick(runtime, **wait):
    return await DigestQueuer(runtime.store).tick(runtime.loader.snapshot, datetime.now(UTC) + timedelta(**wait))


async def take_queued(store, channel="C1"):
    """Empties a channel's outbox, and gives each parent with its replies."""
    key = store.key("outbox", "posts", f"T1:{channel}")
    posts = await store.redis.lrange(key, 0, -1)
    await store.redis.delete(key)
    return [json.loads(post)["messages"] for post in posts]
