"""Whether an upgrade is ready, and whether it breaks anything. Only a scan can say that a cluster is ready."""

from bot.catalog.bugs import Bug
from bot.render.answer import Line, bold
from bot.render.cluster import outcome
from bot.render.cve import cve_line
from bot.render.findings import fix_line
from bot.render.reply import Replies, Reply
from bot.render.sections import Depth
from bot.render.upgrade.priority import priority_lines
from bot.reports.cluster import Judgement
from bot.reports.priority import Issue, ranked
from bot.reports.upgrade import UpgradeReport
from bot.text import counted, listed


def upgrade_replies(report: UpgradeReport, scan: Judgement | None) -> Replies:
    replies = _readiness(report, scan)
    return {**replies, "worth it": _worth(report) or replies["ready"]}


def _worth(report: UpgradeReport) -> Reply | None:
    """Later patches of one minor are worth taking if they mend something serious, and bring no known regression."""
    start, cves = report.start.version, report.recent(report.cves_fixed)
    is_worse = any(bug.since and bug.since > start for bug in report.known_issues)
    if report.crosses_minors or is_worse or not (report.gained or cves):
        return None
    gains = [counted(len(report.gained), "serious fix", "serious fixes")] if report.gained else []
    gains += [f"the fix for {counted(len(cves), 'CVE')}"] if cves else []
    first = cve_line(cves[0].cve) if cves else fix_line(Bug(report.gained[0]), Depth.SCREEN.value)
    line = [bold(f"{report.target} brings {listed(gains)}"), f" that {report.start} lacks, such as: ", first]
    # This takes the place of the report's first line, whose item must not be lost unless it is a gain too.
    warnings = [
        each for each in ranked(report)[:1] if not (isinstance(each.about, Issue) and each.about.kind == "gained")
    ]
    return Reply(True, [line, "\n", priority_lines(report, 1)] if warnings else line)


def _readiness(report: UpgradeReport, scan: Judgement | None) -> Replies:
    title = bold(f"Upgrade {report.start} → {report.target}")
    if scan:
        is_ready = {"ready": True, "blocked": False, "unverified": None}[scan.verdict]
        line: Line = [title, f" is {outcome(scan)}."]
        return {"ready": Reply(is_ready, line), "breaks": Reply(None if is_ready is None else not is_ready, line)}
    worst = priority_lines(report, 1)
    if not worst:
        line = [title, ": the notes that were read name nothing that breaks, which is not an all-clear."]
        return {"ready": Reply(None, line), "breaks": Reply(None, line)}
    depends = [title, " depends on what the cluster uses, which only a scan shows. The worst: ", worst[0]]
    # Something breaks for someone, but that need not be the cluster that was named.
    breaks = Reply(None, depends) if report.start.cluster else Reply(True, [title, ", at its worst: ", worst[0]])
    return {"ready": Reply(None, depends), "breaks": breaks}
