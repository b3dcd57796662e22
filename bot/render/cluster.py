"""The verdict on a scanned cluster, as reports, warnings and the fleet's table show it.

What a finding rests on, for files and clusters alike.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from bot.check.finding import WORST_FIRST, Finding, Severity
from bot.model.connection import STALE_AFTER, ClusterConnection
from bot.render.answer import Aside, Block, Bullets, Heading, Line, Span, Text, bold, code, joined, link
from bot.render.change import source_link
from bot.reports.cluster import Judgement
from bot.text import ago, and_more, counted, some


def finding_source(finding: Finding) -> Span:
    if finding.change and finding.url == finding.change.url:
        return source_link(finding.change)
    return link(finding.source, finding.url)


_HEADINGS: dict[Severity, str] = {"breaks": "🛑 Breaks here", "review": "🔎 Review", "later": "⏳ Later"}
_OBJECTS_SHOWN = 3
_BLOCKERS_SHOWN = 3
_CAVEATS_SHOWN = 8


def outcome(judgement: Judgement) -> str:
    """The verdict's word first, as in `blocked: 2 things break, 1 to review`."""
    if judgement.verdict == "blocked":
        parts = [counted(len(judgement.breaks), "thing breaks", "things break")]
    elif judgement.verdict == "unverified":
        parts = [_as_clause(judgement.unverified)]
    else:
        parts = ["nothing found that breaks"]
    if judgement.to_review:
        parts.append(f"{judgement.to_review:,} to review")
    if judgement.ignored:
        parts.append(f"{len(judgement.ignored):,} ignored")
    if judgement.unseen and judgement.verdict != "unverified":
        parts.append("part of it could not be read")
    return f"{judgement.verdict}: {', '.join(parts)}"


def _as_clause(sentences: Sequence[str]) -> str:
    return "; ".join(sentence.replace("The ", "the ", 1).removesuffix(".") for sentence in sentences)


def verdict_blocks(judgement: Judgement, name: str, now: datetime, most: int = 8) -> list[Block]:
    """Spells out `most` findings, the worst first, and names the rest. What was not seen is always there."""
    is_partial = judgement.unseen or ClusterConnection(received=judgement.received).is_stale(now)
    mark = "🛑" if judgement.breaks else "⚠️" if is_partial else "🔎" if judgement.to_review else "✅"
    headline = bold(f"{name} → {judgement.target}, {outcome(judgement)}")
    blocks: list[Block] = [Text(joined(([f"{mark} ", headline], _age(judgement.received, now))))]
    shown = [finding for finding in judgement.findings if finding.severity != "later"][:most]
    blocks += finding_sections(shown, _OBJECTS_SHOWN)
    for severity in WORST_FIRST:
        if rest := [_in_short(c) for c in judgement.findings[len(shown) :] if c.severity == severity]:
            blocks.append(Aside(f"{_HEADINGS[severity]}{', too' if severity != 'later' else ''}: {some(rest, 10)}."))
    if judgement.unseen:
        blocks.append(Text(["⚠️ ", " ".join(judgement.unseen)]))
    left = len(judgement.caveats) - _CAVEATS_SHOWN
    more = f" A scan in a terminal lists {left:,} more." if left > 0 else ""
    return [*blocks, Aside(" ".join(judgement.caveats[:_CAVEATS_SHOWN]) + more)]


def finding_sections(findings: Sequence[Finding], objects: int) -> Iterator[Block]:
    for severity in WORST_FIRST:
        if lines := [finding_line(each, objects) for each in findings if each.severity == severity]:
            yield from (Heading(_HEADINGS[severity]), Bullets(lines))


def finding_line(finding: Finding, objects: int = _OBJECTS_SHOWN) -> Line:
    shown = finding.objects[:objects]
    where = [" in ", joined(map(code, shown), ", "), and_more(finding.total - len(shown))] if shown else []
    return [bold(finding.subject), where, f": {finding.problem} {finding.advice} ", finding_source(finding)]


def standing_line(known: ClusterConnection | None, now: datetime) -> Line:
    """A cluster's cell in a fleet's table."""
    if known is None or known.received is None:
        return "not scanned" + (" yet" if known and known.token_hash else "")
    standing, age = known.standing, _age(known.received, now) if known.is_stale(now) else ""
    if standing is None or not standing.generation:
        return _age(known.received, now)
    line = standing.target.line
    if standing.blockers:
        verdict = f"🛑 blocked for {line} by {some(standing.blockers, _BLOCKERS_SHOWN)}"
    elif standing.unread:
        verdict = f"⚠️ ready for {line} as far as seen; {counted(standing.unread, 'resource')} not read"
    else:
        verdict = f"{'' if age else '🔎 ' if standing.review else '✅ '}ready for {line}"
    if standing.review and not standing.blockers:
        verdict += f", {standing.review:,} to review"
    return joined((verdict, age))


def judgement_json(judgement: Judgement) -> dict[str, Any]:
    """As `check`'s. A finding stands in no file, so `file` is its first object and `line` is 0."""
    return {
        "from": str(judgement.start),
        "to": str(judgement.target),
        "verdict": judgement.verdict,
        "unverified": list(judgement.unverified),
        "gaps": judgement.unseen + judgement.caveats + judgement.gaps,
        "findings": [*map(_finding_json, judgement.findings)],
        "ignored": [*map(_finding_json, judgement.ignored)],
        "provider": judgement.inventory.provider,
        "read": judgement.inventory.read,
        "unused": sorted(judgement.unused),
        "urgent_unsettled": judgement.unsettled,
        "received": judgement.received and judgement.received.isoformat(),
    }


def _finding_json(finding: Finding) -> dict[str, Any]:
    return {
        "severity": finding.severity,
        "subject": finding.subject,
        "file": next(iter(finding.objects), ""),
        "line": 0,
        "version": f"1.{finding.minor}",
        "message": f"{finding.problem} {finding.advice}",
        "prs": list(finding.change.prs) if finding.change else [],
        "url": finding.url,
        "basis": finding.source,
        "objects": list(finding.objects),
        "count": finding.total,
    }


def _in_short(finding: Finding) -> str:
    """What breaks keeps its first object, so that its owner notices."""
    objects = finding.objects
    return f"{finding.subject} in {objects[0]}" if objects and finding.severity == "breaks" else finding.subject


def _age(received: datetime | None, now: datetime) -> str:
    if received is None:
        return ""
    return f"{'⚠️ last ' if now - received >= STALE_AFTER else ''}scanned {ago(received, now)}"
