"""The versions and the result of a check. Slack, the command line and the MCP server share them."""

from dataclasses import replace

from bot.catalog.gaps import sync_gaps
from bot.check.finding import CheckReport
from bot.check.upgrade import Upgrade
from bot.commands.arguments import choose_start, choose_version
from bot.commands.command import LookupContext, Result
from bot.model.chosen import ChosenVersion
from bot.render.check import check_answer, check_json


def choose_versions(start: str, target: str, context: LookupContext) -> tuple[ChosenVersion, ChosenVersion]:
    chosen = choose_start(start, context), choose_version(target, context, "target")
    Upgrade(context.catalog, chosen[0].version, chosen[1].version)  # Refuses a downgrade.
    return chosen


def result_of_report(
    report: CheckReport, start: ChosenVersion, target: ChosenVersion, context: LookupContext
) -> Result:
    """Only Slack has a long list cut short."""
    report = replace(report, gaps=report.gaps + sync_gaps(context.freshness, context.now, report.start.minor))
    return Result(lambda: check_answer(report, start, target, not context.in_slack), lambda: [check_json(report)])
