"""Turning what is new into queued digests."""

import asyncio
import logging
import math
import random
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache

from msgspec.structs import replace

from bot.notifications.planning import News, plan, plan_projects
from bot.render.digest import digest_thread
from bot.render.project_notes import project_digest_answer
from bot.render.thread import to_thread
from bot.store import catalogs, outbox, subscriptions
from bot.store.connection import Store
from bot.sync.downtime import Downtime
from bot.sync.snapshot import Snapshot

log = logging.getLogger(__name__)

_BATCH = 200
_TOGETHER = 20  # Channels in one round trip. The event loop serves nothing else while they are planned.


class DigestQueuer:
    """Every replica runs one. Whichever saves a channel first wins, and the others' work is dropped."""

    def __init__(self, store: Store, sync_interval: float = math.inf) -> None:
        self._store = store
        self._downtime = Downtime(sync_interval)
        self._catalog_version: str | None = None
        self._news: News | None = None
        self._failing: set[tuple[str, str]] = set()  # Left alone until the next catalog version.
        self._thread = lru_cache(maxsize=256)(digest_thread)

    async def tick(self, snapshot: Snapshot | None, now: datetime) -> int:
        """Plans each channel that is due, and returns how many digests it queued. One round trip if none is."""
        if snapshot is None:
            return 0
        if self._news is None or self._catalog_version != snapshot.version:
            self._news = await asyncio.to_thread(News, snapshot.catalog, snapshot.ledger)
            self._catalog_version, self._failing = snapshot.version, set()
            self._thread.cache_clear()
        news, queued = self._news, 0
        while True:
            found = await subscriptions.waiting(self._store, news.ledger.revised, now, _BATCH + len(self._failing))
            self._downtime.record_up(now)
            places = [place for place in found if place not in self._failing]
            if not places or await self._is_behind(now):
                return queued
            random.shuffle(places)  # So that replicas seldom work on the same channel.
            for first in range(0, len(places), _TOGETHER):
                queued += await self._plan_all(news, places[first : first + _TOGETHER], now)

    async def _is_behind(self, now: datetime) -> bool:
        """Whether newer notes are on their way. A weekly digest sent without them would leave them a week late."""
        head = await catalogs.read_head(self._store)
        return head.version != self._catalog_version or self._downtime.awaits_sync(head.freshness.attempted, now)

    async def _plan_all(self, news: News, places: Sequence[tuple[str, str]], now: datetime) -> int:
        updates = []
        for (team, channel), stored in zip(places, await subscriptions.read_all(self._store, places), strict=True):
            try:
                updates.append(self._plan(news, subscriptions.decoded(team, channel, stored), now))
            except Exception:
                log.exception("The digests of channel %s cannot be planned", channel)
                self._failing.add((team, channel))
        saved = await outbox.enqueue_all(self._store, updates)
        return sum(len(update.threads) for update, won in zip(updates, saved, strict=True) if won)

    def _plan(self, news: News, read: subscriptions.StoredSubscriber, now: datetime) -> outbox.ChannelUpdate:
        of_projects, new_log = plan_projects(news, read.subscriber.subscriptions, read.subscriber.log, now)
        due, new_log = plan(news, read.subscriber.subscriptions, new_log, now)
        subscriber, threads = replace(read.subscriber, log=new_log), [self._thread(due)] if due else []
        threads += [to_thread(project_digest_answer(digest)) for digest in of_projects]
        update = subscriptions.update(self._store, read, subscriber, threads)
        same_catalog = outbox.Guard(self._store.key("catalog"), self._catalog_version, "generation")
        return update._replace(guards=[*update.guards, same_catalog])
