"""Each channel's subscriptions and delivery log, and two sorted sets that say which channels need planning."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

import msgspec

from bot.model.ledger import NEVER, OPEN_FOR
from bot.model.message import Message
from bot.model.subscription import DigestLog, Subscriber, Subscription
from bot.notifications.planning import next_due
from bot.store import outbox
from bot.store.connection import Store

_FIELDS = ("subscriptions", "position")
_subscriptions = msgspec.json.Decoder(tuple[Subscription, ...])
_log = msgspec.json.Decoder(DigestLog)


class StoredSubscriber(NamedTuple):
    """A channel's state as it was read. `save` refuses to build on one that is out of date."""

    subscriber: Subscriber
    stored: tuple[bytes | None, ...]


def _key(store: Store, team: str, channel: str) -> str:
    return store.key("digests", team, channel)


def _indexes(store: Store) -> tuple[str, str, str]:
    """Of `team:channel`: all that subscribe; by the revision last planned; by when a schedule is next due."""
    return store.key("digests", "channels"), store.key("digests", "planned"), store.key("digests", "due")


async def load(store: Store, team: str, channel: str) -> StoredSubscriber:
    stored: Any = await store.redis.hmget(_key(store, team, channel), _FIELDS)
    return decoded(team, channel, stored)


async def read_all(store: Store, places: Sequence[tuple[str, str]]) -> list[Sequence[bytes | None]]:
    """In one round trip. Each is left for `decoded`, so that a damaged one fails alone."""
    return await store.together(*(("HMGET", _key(store, team, channel), *_FIELDS) for team, channel in places))


def decoded(team: str, channel: str, stored: Sequence[bytes | None]) -> StoredSubscriber:
    subscriptions, log = stored
    subscriber = Subscriber(team, channel, _subscriptions.decode(subscriptions or b"[]"), _log.decode(log or b"{}"))
    return StoredSubscriber(subscriber, tuple(stored))


async def channels(store: Store) -> list[tuple[str, str]]:
    """The workspace and id of every channel that has a subscription."""
    places: Any = await store.redis.smembers(_indexes(store)[0])
    return sorted(map(outbox.split_place, places))


async def waiting(store: Store, revision: datetime, now: datetime, limit: int) -> list[tuple[str, str]]:
    """Up to `limit` channels that have not been planned with that revision, and as many whose schedule is due."""
    _, planned, due = _indexes(store)
    behind, overdue = await store.together(
        ("ZRANGEBYSCORE", planned, "-inf", f"({revision.timestamp()!r}", "LIMIT", 0, limit),
        ("ZRANGEBYSCORE", due, "-inf", now.timestamp(), "LIMIT", 0, limit),
    )
    return [outbox.split_place(place) for place in dict.fromkeys(behind + overdue)]


def writes(store: Store, subscriber: Subscriber) -> list[outbox.Write]:
    """The commands that replace a channel's state."""
    key, place = _key(store, subscriber.team, subscriber.channel), f"{subscriber.team}:{subscriber.channel}"
    everyone, planned, due = _indexes(store)
    log, subscriptions = subscriber.log, subscriber.subscriptions
    encode = msgspec.json.encode
    saved: outbox.Write = ("HSET", key, "subscriptions", encode(subscriptions), "position", encode(log))
    if not subscriptions:
        # The log outlives the last subscription for a while, so that subscribing again repeats nothing.
        return [saved, ("EXPIRE", key, int(OPEN_FOR.total_seconds())), *_unlisted(store, place)]
    times = [moment for each in subscriptions if (moment := next_due(each, log))]
    last_runs = [log.last_runs.get(each.topic.key) for each in subscriptions if each.options.timetable is None]
    revisions = [last_run.revision if last_run else NEVER for last_run in last_runs]
    return [
        saved,
        ("PERSIST", key),
        ("SADD", everyone, place),
        ("ZADD", planned, min(revisions).timestamp(), place) if revisions else ("ZREM", planned, place),
        ("ZADD", due, min(times).timestamp(), place) if times else ("ZREM", due, place),
    ]


def _unlisted(store: Store, place: str) -> list[outbox.Write]:
    everyone, planned, due = _indexes(store)
    return [("SREM", everyone, place), ("ZREM", planned, place), ("ZREM", due, place)]


def erasing(store: Store, team: str, channel: str) -> list[outbox.Write]:
    return [("DEL", _key(store, team, channel)), *_unlisted(store, f"{team}:{channel}")]


def guards_for(store: Store, read: StoredSubscriber) -> list[outbox.Guard]:
    key = _key(store, read.subscriber.team, read.subscriber.channel)
    return [outbox.Guard(key, stored, field) for field, stored in zip(_FIELDS, read.stored, strict=True)]


def update(
    store: Store, read: StoredSubscriber, subscriber: Subscriber, threads: Sequence[Sequence[Message]]
) -> outbox.ChannelUpdate:
    """Replaces what was read and queues the messages, unless it has changed since."""
    guards = guards_for(store, read)
    return outbox.ChannelUpdate(subscriber.team, subscriber.channel, threads, guards, writes(store, subscriber))


async def save(
    store: Store, read: StoredSubscriber, subscriber: Subscriber, threads: Sequence[Sequence[Message]] = ()
) -> bool:
    """Makes that update in one step, and returns whether it did."""
    [saved] = await outbox.enqueue_all(store, [update(store, read, subscriber, threads)])
    return saved


async def forget(store: Store, team: str) -> None:
    """Drops a workspace's subscriptions and logs."""
    keys = store.redis.scan_iter(_key(store, team, "*"), count=1000)
    names = {key.decode().rpartition(":")[2] async for key in keys}
    # A scan misses keys while a cluster moves them. What is not listed here expires by itself.
    names.update(name for owner, name in await channels(store) if owner == team)
    for name in names:
        await outbox.commit(store, erasing(store, team, name))
