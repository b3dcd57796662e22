"""Turning what is new for watched clusters into queued warnings."""

import asyncio
import dataclasses
import logging
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cache
from typing import NamedTuple

from msgspec.structs import replace

from bot.model.chosen import ChosenVersion
from bot.model.connection import ClusterConnection
from bot.model.message import Message
from bot.model.source import Freshness
from bot.model.version import Version
from bot.model.watch import Fleet, Watch
from bot.notifications import notices as inventory_news
from bot.notifications.notices import NextMinor, Notice, Patch
from bot.notifications.warnings import WarningPlan, WarningPlanner, gathered
from bot.render.thread import to_thread
from bot.render.warning import Scans, warning_answer
from bot.reports.accepted import Accepted
from bot.reports.cluster import Judgement, next_target
from bot.reports.upgrade import Seen, UpgradeReport, build_report, seen_in_all
from bot.slack.fleet_judging import BATCH, Case, judge_cases
from bot.store import inventories, outbox, watches
from bot.store.connection import Store, StoreError
from bot.sync.snapshot import Snapshot

log = logging.getLogger(__name__)


class WarningQueuer:
    """Every replica runs one. Whichever saves a channel first wins, and the others' work is dropped."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._planned: object = None

    async def tick(self, snapshot: Snapshot | None, freshness: Freshness, now: datetime) -> int:
        """Returns how many messages it queued. Idle unless the notes, a cluster or the hour have changed."""
        if snapshot is None:
            return 0
        store = self._store
        revisions = await watches.revision(store), await inventories.revision(store)
        inputs = (snapshot.version, snapshot.ledger.revised, now.date(), now.hour, revisions)
        if inputs == self._planned:
            return 0
        links = {(each.team, each.channel): each for each in await inventories.load_all(store)}
        round_, queued = _Round(store, snapshot, freshness, now), 0
        for batch in _batches(await asyncio.to_thread(round_.plans, await watches.load_all(store), links)):
            cases = [case for channel in batch for each in channel.cases.values() for case in each]
            judged = await judge_cases(store, snapshot.catalog, cases, now.date())
            for channel in batch:
                try:
                    queued += await round_.warn(channel, judged)
                except StoreError:
                    raise
                except Exception:  # One channel's fault must not silence the others.
                    log.exception("The warnings of channel %s cannot be planned", channel.read.fleet.channel)
        self._planned = inputs
        return queued


class _Channel(NamedTuple):
    read: watches.Record
    plan: WarningPlan
    linked: inventories.Record | None
    cases: dict[str, list[Case]]  # By cluster name, what must be judged first.


def _batches(channels: list[_Channel]) -> Iterator[list[_Channel]]:
    """Those with nothing to judge wait for nobody."""
    yield [channel for channel in channels if not channel.cases]
    batch: list[_Channel] = []
    for channel in (channel for channel in channels if channel.cases):
        batch.append(channel)
        if sum(len(each.cases) for each in batch) >= BATCH:
            yield batch
            batch = []
    yield batch


def _is_announced(planned: Iterable[Notice]) -> bool:
    return any(isinstance(notice, NextMinor) for notice in planned)


def _owed(plan: WarningPlan) -> dict[str, list[Notice]]:
    """By cluster name."""
    owed: dict[str, list[Notice]] = {}
    for notice, sharers in plan.warnings:
        for watch in sharers:
            owed.setdefault(watch.name, []).append(notice)
    return owed


class _Round:
    """One pass over all channels, which share its work."""

    def __init__(self, store: Store, snapshot: Snapshot, freshness: Freshness, now: datetime) -> None:
        self._store, self._snapshot, self._freshness, self._now = store, snapshot, freshness, now
        self._report = cache(self._build_report)

    def plans(self, records: list[watches.Record], links: dict[tuple[str, str], inventories.Record]) -> list[_Channel]:
        planner, channels = WarningPlanner(self._snapshot.catalog, self._snapshot.ledger, self._now), []
        for read in records:
            try:
                plan, linked = (
                    planner.plan(read.fleet, read.positions),
                    links.get((read.fleet.team, read.fleet.channel)),
                )
                channels.append(_Channel(read, plan, linked, self._cases(read.fleet, plan, linked) if linked else {}))
            except Exception:
                log.exception("The warnings of channel %s cannot be planned", read.fleet.channel)
        return channels

    def _cases(self, fleet: Fleet, plan: WarningPlan, linked: inventories.Record) -> dict[str, list[Case]]:
        """What the clusters' standings and their planned warnings need."""
        cases, owed = dict[str, list[Case]](), _owed(plan)
        for watch in fleet.watches:
            link, planned = linked.links.get(watch.name), owed.get(watch.name, [])
            if link is None or link.received is None:
                continue
            is_known = inventory_news.is_judged(link, watch.version, self._snapshot.version)
            wanted = _is_announced(planned) or not is_known
            minor = next_target(self._snapshot.catalog, watch.version) if wanted else None
            patch = max((each.release for each in planned if isinstance(each, Patch) and not each.late), default=None)
            for target in filter(None, (minor, patch)):
                case = Case(fleet.team, fleet.channel, watch.name, watch.version, target, link.received)
                cases.setdefault(watch.name, []).append(case)
        return cases

    async def warn(self, channel: _Channel, judged: dict[Case, Judgement]) -> bool:
        """A write that beats this one changes a revision, so the channel is planned again."""
        read, plan, linked, cases = channel
        fleet, store, planned = read.fleet, self._store, _owed(plan)
        owed = [(notice, watch) for notice, sharers in plan.warnings for watch in sharers]
        scans, links = Scans(self._now, {}, set()), dict(linked.links) if linked else {}
        for watch in fleet.watches:
            if (link := links.get(watch.name)) and link.received:
                own = [judged[case] for case in cases.get(watch.name, ()) if case in judged]
                announced = _is_announced(planned.get(watch.name, ()))
                links[watch.name], found = self._follow(fleet, watch, link, own, announced, scans)
                owed += [(notice, watch) for notice in found]
        guards, writes = watches.guards_for(store, read), watches.writes(store, fleet, plan.positions) if owed else []
        if linked and links != linked.links:
            guards += inventories.guards_for(store, linked)
            writes += inventories.writes(store, linked, links)
        if not writes:
            return False
        threads = [await asyncio.to_thread(self._thread, owed, scans)] if owed else []
        saved = await outbox.enqueue(store, fleet.team, fleet.channel, threads, guards=guards, writes=writes)
        return saved and bool(owed)

    def _follow(
        self,
        fleet: Fleet,
        watch: Watch,
        link: ClusterConnection,
        judgements: list[Judgement],
        announced: bool,
        scans: Scans,
    ) -> tuple[ClusterConnection, list[Notice]]:
        """Takes in a cluster's judgements, and adds them to `scans`."""
        catalog = self._snapshot.catalog
        link, silence = inventory_news.with_silence(link, self._now)
        found: list[Notice] = [silence] if silence else []
        if link.standing and next_target(catalog, watch.version) is None:
            link = replace(link, standing=None, told=())
        for judged in judgements:
            accepted = Accepted(catalog, fleet.acks, watch.version)
            scans.judgements[watch.name, judged.target.minor] = judged
            if judged.target.minor == watch.version.minor:
                link, new = inventory_news.with_breaks(link, judged, accepted)
                if new:
                    scans.broken.add(watch.name)
                continue
            link, breaks = inventory_news.with_standing(link, judged, self._snapshot.version, accepted)
            if breaks and announced:  # The new minor's own warning opens with them.
                scans.broken.add(watch.name)
            elif breaks:
                found.append(breaks)
        return link, found

    def _thread(self, owed: list[tuple[Notice, Watch]], scans: Scans) -> list[Message]:
        warnings, reports = gathered(owed), dict[str, UpgradeReport]()
        for notice, sharers in warnings:
            if isinstance(notice, NextMinor):
                # One report speaks for them all, so it folds away only what none of them uses.
                providers = {watch.provider for watch in sharers}
                judged = [scans.judgements.get((watch.name, notice.release.minor)) for watch in sharers]
                unused = frozenset.intersection(*(each.unused if each else frozenset() for each in judged))
                oldest = min(watch.version for watch in sharers)
                report = self._report(oldest, providers.pop() if len(providers) == 1 else None, unused)
                report = dataclasses.replace(
                    report, seen=seen_in_all([each.seen if each else Seen() for each in judged])
                )
                reports |= {watch.name: report for watch in sharers}
        return to_thread(warning_answer(warnings, reports, self._now.date(), scans))

    def _build_report(self, version: Version, provider: str | None, unused: frozenset[str]) -> UpgradeReport:
        catalog = self._snapshot.catalog
        start, target = ChosenVersion(version, provider), ChosenVersion(catalog.newest[version.minor + 1])
        return build_report(catalog, start, target, self._freshness, self._now, unused=unused)
