"""Turning what is new into queued digests, and showing what a release would bring."""

import asyncio
import logging
import math
import random
import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import lru_cache

from msgspec.structs import replace

from bot.alerts import digest
from bot.alerts.planning import News, plan
from bot.alerts.selection import Selector
from bot.catalog.coverage import resolve
from bot.errors import BadInput
from bot.model.ledger import NEVER
from bot.model.message import Message
from bot.model.subscription import ALL, Options, Subscriber, Subscription, Topic
from bot.model.version import Version, parse_version
from bot.services.context import Context, Snapshot
from bot.services.verb import Verb
from bot.store import generations, subscriptions
from bot.store.connection import Store, StoreError
from bot.views.answer import Answer
from bot.views.digest import digest_answer, leftovers_answer, preview_answer
from bot.views.subscriptions import subscriptions_answer
from bot.views.thread import to_thread

log = logging.getLogger(__name__)

_BATCH = 200
_DOWNTIME = timedelta(minutes=1)
_SYNC_PATIENCE = timedelta(minutes=3)
_LIST = re.compile(r"\b(urgent|others)(?: page:([1-9]\d{0,3}))?$", re.ASCII)


class Planner:
    """Every replica runs one. Whichever saves a channel first wins, and the others' work is dropped."""

    def __init__(self, store: Store, sync_interval: float = math.inf) -> None:
        self._store = store
        self._sync_interval = sync_interval
        self._ticked = self._woke = NEVER  # When Redis last answered, and when it first did after downtime.
        self._generation: str | None = None
        self._news: News | None = None
        self._faulty: set[tuple[str, str]] = set()  # Left alone until the next generation.
        self._thread = lru_cache(maxsize=256)(_thread)

    async def tick(self, snapshot: Snapshot | None, now: datetime) -> int:
        """Plans each channel that is due, and returns how many digests it queued. One round trip if none is."""
        if snapshot is None:
            return 0
        if self._news is None or self._generation != snapshot.generation:
            self._news = await asyncio.to_thread(News, snapshot.catalog, snapshot.ledger)
            self._generation, self._faulty = snapshot.generation, set()
            self._thread.cache_clear()
        news, queued = self._news, 0
        while True:
            found = await subscriptions.waiting(self._store, news.ledger.revised, now, _BATCH + len(self._faulty))
            self._ticked, self._woke = now, now if now - self._ticked > _DOWNTIME else self._woke
            places = [place for place in found if place not in self._faulty]
            if not places or await self._is_behind(now):
                return queued
            random.shuffle(places)  # So that replicas seldom work on the same channel.
            for team, channel in places:
                try:
                    queued += await self._plan(news, team, channel, now)
                except StoreError:
                    raise
                except Exception:
                    log.exception("The digests of channel %s cannot be planned", channel)
                    self._faulty.add((team, channel))

    async def _is_behind(self, now: datetime) -> bool:
        """Whether newer notes are on their way. A weekly digest sent without them would leave them a week late."""
        head = await generations.read_head(self._store)
        attempted = head.freshness.attempted
        overdue = attempted is not None and (self._woke - attempted).total_seconds() > self._sync_interval
        return head.generation != self._generation or (overdue and now - self._woke < _SYNC_PATIENCE)

    async def _plan(self, news: News, team: str, channel: str, now: datetime) -> bool:
        read = await subscriptions.load(self._store, team, channel)
        due, position = plan(news, read.subscriber.subscriptions, read.subscriber.position, now)
        subscriber, threads = replace(read.subscriber, position=position), [self._thread(due)] if due else []
        return await subscriptions.save(self._store, read, subscriber, threads, self._generation) and due is not None


def _thread(due: digest.Digest) -> Sequence[Message]:
    return to_thread(digest_answer(due))


async def _preview(rest: str, context: Context) -> Answer:
    """`preview [VERSION...]`. A digest's buttons add `urgent` or `others`, and then `page:N`."""
    listing = _LIST.search(rest := " ".join(rest.lower().split()))
    if caller := context.caller:
        subscriber = (await subscriptions.load(caller.store, caller.team, caller.channel)).subscriber
    else:  # The console has no channel, so it shows what `subscribe all` would bring.
        subscriber = Subscriber("", "", (Subscription(Topic(ALL), Options(), context.now, ""),))
    if not subscriber.subscriptions:
        return subscriptions_answer(subscriber)
    prereleases = any(each.options.prereleases for each in subscriber.subscriptions)
    releases = _named(_LIST.sub("", rest).split(), context) or _latest(context.snapshot, prereleases)
    selector = Selector(context.catalog)
    if listing is None:
        shown = await asyncio.to_thread(digest.preview, selector, releases, subscriber.subscriptions)
        return preview_answer(shown, prereleases)
    leftovers = await asyncio.to_thread(selector.leftovers, releases, subscriber.subscriptions)
    urgent = listing[1] == "urgent"
    return leftovers_answer(releases, leftovers.urgent if urgent else leftovers.others, urgent, int(listing[2] or 1))


def _named(words: list[str], context: Context) -> list[Version]:
    if len(words) > digest.MAX_COUNTED_RELEASES:
        raise BadInput(f"A preview takes up to {digest.MAX_COUNTED_RELEASES} releases.")
    releases = {resolve(context.catalog, typed, "start") for typed in map(parse_version, words) if typed}
    if unread := sorted(releases - context.catalog.by_release.keys()):
        raise BadInput(f"The notes of {unread[0]} have not been read, so what it would post is not known.")
    return sorted(releases, reverse=True)


def _latest(snapshot: Snapshot, prereleases: bool) -> list[Version]:
    """Those that landed last, or the highest if the bot has seen none land."""
    known = [release for release in snapshot.catalog.by_release if prereleases or not release.prerelease]
    if not known:
        raise BadInput("No final release is known yet, so there is nothing to preview.")
    news = News(snapshot.catalog, snapshot.ledger)
    landed = [release for release in news.newest_first if prereleases or not release.prerelease]
    wave = [release for release in landed if news.landed[release] == news.landed[landed[0]]]
    return sorted(wave, reverse=True)[: digest.MAX_COUNTED_RELEASES] or [max(known)]


def _fits(rest: str, _: Context) -> bool:
    return all(map(parse_version, _LIST.sub("", " ".join(rest.lower().split())).split()))


VERBS = (
    Verb("preview", "preview", "What the latest release, or one you name, would have posted here", _preview, _fits),
)
