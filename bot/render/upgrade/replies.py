"""Whether an upgrade is ready, and whether it breaks anything. Only a scan can say that a cluster is ready."""

from bot.render.answer import Line, bold
from bot.render.cluster import outcome
from bot.render.reply import Replies, Reply
from bot.render.upgrade.priority import priority_lines
from bot.reports.cluster import Judgement
from bot.reports.upgrade import UpgradeReport


def upgrade_replies(report: UpgradeReport, scan: Judgement | None) -> Replies:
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
