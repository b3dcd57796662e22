"""Turning what is new for watched clusters into queued warnings."""

import asyncio
import dataclasses
import logging
from collections.abc import Iterator
from datetime import datetime
from functools import cache
from typing import NamedTuple

from msgspec.structs import replace

from bot.model.chosen import ChosenVersion
from bot.model.connection import ClusterConnection
from bot.model.message import Message
from bot.model.source import Freshness
from bot.model.version import Version
from bot.model.watch import Fleet, WarningLog, Watch
from bot.notifications import scan_news
from bot.notifications.notices import Breaks, NextMinor, Notice, Patch
from bot.notifications.warnings import WarningPlan, WarningPlanner, group_by_notice
from bot.render.cluster import ScanResults
from bot.render.thread import to_thread
from bot.render.warning import warning_answer
from bot.reports.accepted import Accepted
from bot.reports.cluster import Judgement, next_target, readiness_of
from bot.reports.scan_sources import accepted_calls, with_inventory
from bot.reports.upgrade import Seen, UpgradeReport, build_report, seen_in_all
from bot.slack.fleet_judging import BATCH_SIZE, ClusterUpgrade, judge_upgrades
from bot.store import inventories, outbox, watches
from bot.store.connection import Store, StoreError
from bot.store.inventories import ChannelConnections
from bot.sync.snapshot import Snapshot

log = logging.getLogger(__name__)


class WarningQueuer:
    """Every replica runs one. Whichever saves a channel first wins, and the others' work is dropped."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._last_inputs: object = None

    async def tick(self, snapshot: Snapshot | None, freshness: Freshness, now: datetime) -> int:
        """Returns how many messages it queued. Idle unless the notes, a cluster or the hour have changed."""
        if snapshot is None:
            return 0
        store = self._store
        revisions = await watches.revision(store), await inventories.revision(store)
        inputs = (snapshot.version, snapshot.ledger.revised, now.date(), now.hour, revisions)
        if inputs == self._last_inputs:
            return 0
        this_round = _Round(store, snapshot, freshness, now)
        await this_round.migrate_older_watches(await inventories.load_all(store))
        # Watches are read before scans. A cluster that is added in between then waits a round, and gets one post.
        fleets = await watches.load_all(store)
        channels = await asyncio.to_thread(this_round.plan, fleets, await inventories.load_all(store))
        queued = 0
        for batch in _batches(channels):
            upgrades = [upgrade for channel in batch for upgrade in channel.to_judge]
            judged = await judge_upgrades(store, snapshot.catalog, upgrades, now)
            for channel in batch:
                try:
                    queued += await this_round.warn(channel, judged)
                except StoreError:
                    raise
                except Exception:  # One channel's fault must not silence the others.
                    log.exception("The warnings of channel %s cannot be planned", channel.watched.fleet.channel)
        self._last_inputs = inputs
        return queued


class _PlannedChannel(NamedTuple):
    watched: watches.StoredFleet
    connected: ChannelConnections | None
    plan: WarningPlan
    to_judge: list[ClusterUpgrade]  # Scans to check against a release before its message can be written.


def _batches(channels: list[_PlannedChannel]) -> Iterator[list[_PlannedChannel]]:
    """Channels with nothing to judge come first, so that they wait for no other."""
    yield [channel for channel in channels if not channel.to_judge]
    batch: list[_PlannedChannel] = []
    for channel in channels:
        if channel.to_judge:
            batch.append(channel)
        if sum(len(each.to_judge) for each in batch) >= BATCH_SIZE:
            yield batch
            batch = []
    yield batch


class _Round:
    """One pass over all channels, which share its work."""

    def __init__(self, store: Store, snapshot: Snapshot, freshness: Freshness, now: datetime) -> None:
        self._store, self._snapshot, self._freshness, self._now = store, snapshot, freshness, now
        self._planner = WarningPlanner(snapshot.catalog, snapshot.ledger, now)
        self._report = cache(self._build_report)

    async def migrate_older_watches(self, connections: list[ChannelConnections]) -> None:
        """Copies nodes and add-ons from the inventory to each watch that an earlier k8snotes stored or exported."""
        for team, channel, connected, _ in connections:
            watched = await watches.load(self._store, team, channel)
            completed, logs = [], dict(watched.logs)
            for watch in watched.fleet.watches:
                is_missing = watch.name in connected and watch.scan is None
                if is_missing and (scan := await inventories.load_inventory(self._store, team, channel, watch.name)):
                    watch = with_inventory(watch, scan)
                    logs[watch.name] = self._planner.with_add_on_history(logs.get(watch.name, WarningLog()))
                completed.append(watch)
            fleet = replace(watched.fleet, watches=tuple(completed))
            if fleet != watched.fleet:
                await watches.save(self._store, watched, fleet, self._planner.logs_after(watched.fleet, fleet, logs))

    def plan(self, fleets: list[watches.StoredFleet], connections: list[ChannelConnections]) -> list[_PlannedChannel]:
        by_channel = {(each.team, each.channel): each for each in connections}
        channels = []
        for watched in fleets:
            fleet = watched.fleet
            connected = by_channel.get((fleet.team, fleet.channel))
            try:
                plan = self._planner.plan(fleet, watched.logs)
                to_judge = list(self._upgrades_to_judge(fleet, plan, connected)) if connected else []
                channels.append(_PlannedChannel(watched, connected, plan, to_judge))
            except Exception:  # One channel's fault must not silence the others.
                log.exception("The warnings of channel %s cannot be planned", fleet.channel)
        return channels

    def _upgrades_to_judge(
        self, fleet: Fleet, plan: WarningPlan, connected: ChannelConnections
    ) -> Iterator[ClusterUpgrade]:
        """The next minor, if its verdict is out of date or is to be shown, and the newest patch that is warned of."""
        calls = accepted_calls(fleet.acks)
        for watch in fleet.watches:
            connection = connected.connections.get(watch.name)
            if connection is None or connection.scanned is None:
                continue
            notices = plan.notices_for(watch)
            targets = []
            is_outdated = scan_news.needs_judging(connection, watch.upgrade_start, self._snapshot.version, calls)
            next_minor = next_target(self._snapshot.catalog, watch.upgrade_start)
            is_announced = any(isinstance(notice, NextMinor) for notice in notices)
            if next_minor and (is_outdated or is_announced):
                targets.append(next_minor)
            patches = [each.release for each in notices if isinstance(each, Patch) and not each.late]
            # A patch that is no newer than the control plane is for the nodes alone.
            # While the API server emulates an older minor, no patch changes the APIs that it serves.
            if patches and max(patches) > watch.version and watch.emulated_minor is None:
                targets.append(max(patches))
            for target in targets:
                owner = fleet.team, fleet.channel, watch.name
                yield ClusterUpgrade(*owner, watch.upgrade_start, target, connection.scanned, calls)

    async def warn(self, channel: _PlannedChannel, judged: dict[ClusterUpgrade, Judgement]) -> bool:
        """Returns whether it queued a message. If another write came first, the next tick plans the channel again."""
        watched, connected, plan, to_judge = channel
        fleet, store = watched.fleet, self._store
        to_post = [(notice, watch) for notice, affected in plan.warnings for watch in affected]
        scans = ScanResults(self._now, {}, set())
        connections = dict(connected.connections) if connected else {}
        for watch in fleet.watches:
            if (connection := connections.get(watch.name)) and connection.scanned:
                own = [judged[each] for each in to_judge if each.name == watch.name and each in judged]
                connections[watch.name], notices = self._apply_judgements(channel, watch, connection, own, scans)
                to_post += [(notice, watch) for notice in notices]

        guards = watches.guards_for(store, watched)
        writes = watches.writes(store, fleet, plan.logs) if to_post else []
        if connected and connections != connected.connections:
            guards += inventories.guards_for(store, connected)
            writes += inventories.writes(store, connected, connections)
        if not writes:
            return False
        threads = [await asyncio.to_thread(self._thread, to_post, scans)] if to_post else []
        saved = await outbox.enqueue(store, fleet.team, fleet.channel, threads, guards=guards, writes=writes)
        return saved and bool(to_post)

    def _apply_judgements(
        self,
        channel: _PlannedChannel,
        watch: Watch,
        connection: ClusterConnection,
        judgements: list[Judgement],
        scans: ScanResults,
    ) -> tuple[ClusterConnection, list[Notice]]:
        """Returns the cluster's new state and the news of its scan. Adds its judgements to `scans`."""
        catalog, acks = self._snapshot.catalog, channel.watched.fleet.acks
        connection, silence = scan_news.with_silence(connection, self._now)
        notices: list[Notice | None] = [silence]
        if connection.readiness and next_target(catalog, watch.upgrade_start) is None:
            connection = replace(connection, readiness=None, known_blockers=())
        for judgement in judgements:
            accepted = Accepted(catalog, acks, ChosenVersion.of(watch))
            scans.judgements[watch.name, judgement.target.minor] = judgement
            is_patch = judgement.target.minor == judgement.start.minor
            if is_patch:
                if scan_news.has_new_blocker(connection, judgement, accepted):
                    scans.newly_blocked.add(watch.name)
                connection = scan_news.with_known_blockers(connection, judgement)
                continue
            readiness = readiness_of(judgement, self._snapshot.version, accepted_calls(acks))
            connection, breaks, cleared = scan_news.with_readiness(connection, readiness, judgement, accepted)
            # The warning of a new minor opens with what it breaks.
            if not (breaks and NextMinor(Version(judgement.target.minor)) in channel.plan.notices_for(watch)):
                notices += breaks, cleared
        if connection.is_first_scan_untold:
            connection = replace(connection, is_first_scan_untold=False)
            is_told = any(isinstance(each, Breaks | NextMinor) for each in (*notices, *channel.plan.notices_for(watch)))
            if not is_told:
                notices.append(scan_news.first_scan(watch.upgrade_start, judgements))
        return connection, [notice for notice in notices if notice]

    def _thread(self, to_post: list[tuple[Notice, Watch]], scans: ScanResults) -> list[Message]:
        warnings = group_by_notice(to_post)
        reports: dict[str, UpgradeReport] = {}
        for notice, affected in warnings:
            if isinstance(notice, NextMinor):
                report = self._shared_report(affected, notice.release, scans)
                reports |= {watch.name: report for watch in affected}
        return to_thread(warning_answer(warnings, reports, self._now.date(), scans))

    def _shared_report(self, clusters: list[Watch], release: Version, scans: ScanResults) -> UpgradeReport:
        """One report speaks for all these clusters, so it hides only what none of them uses."""
        judged = [scans.judgements.get((watch.name, release.minor)) for watch in clusters]
        unused = frozenset.intersection(*(each.unused if each else frozenset() for each in judged))
        providers = {watch.provider for watch in clusters}
        provider = providers.pop() if len(providers) == 1 else None
        report = self._report(min(watch.version for watch in clusters), provider, unused)
        return dataclasses.replace(report, seen=seen_in_all([each.seen if each else Seen() for each in judged]))

    def _build_report(self, version: Version, provider: str | None, unused: frozenset[str]) -> UpgradeReport:
        catalog = self._snapshot.catalog
        start, target = ChosenVersion(version, provider), ChosenVersion(catalog.notes_up_to[version.minor + 1])
        return build_report(catalog, start, target, self._freshness, self._now, unused=unused)
