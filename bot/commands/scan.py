"""Judging a cluster against an upgrade: one that `scan` has just read, or a watched one by its stored inventory."""

import asyncio
from dataclasses import replace

from bot.catalog.gaps import sync_gaps
from bot.check.upgrade import Upgrade
from bot.commands.arguments import choose_version
from bot.commands.command import LookupContext
from bot.model.chosen import ChosenVersion
from bot.model.inventory import ClusterInventory
from bot.model.version import Version, minor_name
from bot.reports.cluster import Judgement, judge_cluster, next_target
from bot.reports.scan_sources import accepted_calls


def judge_scan(cluster: ClusterInventory, word: str | None, context: LookupContext) -> tuple[Judgement, ChosenVersion]:
    """With no word, the target is the next minor, or the line's newest patch while no later minor is out."""
    catalog, start = context.catalog, choose_version(str(cluster.effective_release), context).version
    if word:
        target = choose_version(word, context, "target")
    elif following := next_target(catalog, start):
        target = ChosenVersion(following)
    else:
        newest = max(start, catalog.notes_up_to.get(start.minor, start))
        assumed = f"No release of {minor_name(start.minor + 1)} is known, so it was not checked."
        target = ChosenVersion(newest, assumed=assumed)
    judgement = judge_cluster(cluster, Upgrade(catalog, start, target.version), context.now)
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
