"""Judging a cluster against an upgrade: one that `scan` has just read, or a watched one by its stored inventory."""

import asyncio
from dataclasses import replace

from bot.catalog.gaps import sync_gaps
from bot.check.upgrade import Upgrade
from bot.commands.arguments import choose_version
from bot.commands.check_result import choose_target
from bot.commands.command import LookupContext
from bot.model.chosen import ChosenVersion
from bot.model.inventory import ClusterInventory
from bot.model.version import Version
from bot.reports.cluster import Judgement, judge_cluster
from bot.reports.scan_sources import accepted_calls


def judge_scan(cluster: ClusterInventory, word: str | None, context: LookupContext) -> tuple[Judgement, ChosenVersion]:
    start = choose_version(str(cluster.effective_release), context).version
    target = choose_target(word, start, context)
    judgement = judge_cluster(cluster, Upgrade(context.catalog, start, target.version), context.now)
    return replace(judgement, gaps=judgement.gaps + sync_gaps(context.freshness, context.now, start.minor)), target


async def judge_stored(context: LookupContext, start: ChosenVersion, target: Version) -> Judgement | None:
    """None unless the start is a watched cluster that has sent an inventory."""
    watch = context.cluster(start.cluster or "")
    if watch is None or target.minor < start.version.minor:
        return None
    scan = await context.last_scan(watch)
    if scan is None:
        return None
    connection, cluster = scan
    acks = await context.acks() if watch in context.watches else ()
    upgrade = Upgrade(context.catalog, start.version, target)
    return await asyncio.to_thread(
        judge_cluster, cluster, upgrade, context.now, connection.scanned, accepted_calls(acks)
    )
