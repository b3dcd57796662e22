"""Judging files or a cluster against an upgrade. Slack, the command line and the MCP server share this."""

import asyncio
from dataclasses import replace

from bot.catalog.gaps import sync_gaps
from bot.check.finding import CheckReport
from bot.check.upgrade import Upgrade
from bot.commands.arguments import choose_start, choose_version
from bot.commands.command import LookupContext, Result
from bot.model.chosen import ChosenVersion
from bot.model.inventory import ClusterInventory
from bot.model.version import Version, minor_name
from bot.render.check import check_answer, check_json
from bot.reports.cluster import Judgement, judge_cluster, next_target
from bot.reports.scan_sources import accepted_calls


def choose_versions(start: str, target: str | None, context: LookupContext) -> tuple[ChosenVersion, ChosenVersion]:
    first = choose_start(start, context)
    last = choose_target(target, first.version, context)
    Upgrade(context.catalog, first.version, last.version)  # Refuses a downgrade.
    return first, last


def choose_target(word: str | None, start: Version, context: LookupContext) -> ChosenVersion:
    """With no word, it is the next minor, or the line's newest patch while no later minor is out."""
    if word is not None:
        return choose_version(word, context, "target")
    if following := next_target(context.catalog, start):
        return ChosenVersion(following)
    newest = max(start, context.catalog.notes_up_to.get(start.minor, start))
    return ChosenVersion(
        newest, assumed=f"No release of {minor_name(start.minor + 1)} is known, so it was not checked."
    )


def result_of_report(
    report: CheckReport, start: ChosenVersion, target: ChosenVersion, context: LookupContext
) -> Result:
    """Only Slack has a long list cut short."""
    report = replace(report, gaps=report.gaps + sync_gaps(context.freshness, context.now, report.start.minor))
    return Result(lambda: check_answer(report, start, target, not context.in_slack), lambda: [check_json(report)])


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
