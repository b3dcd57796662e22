"""Findings and verdicts, as checks, scans, reports, warnings and the fleet's table show them."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from bot.check.finding import WORST_FIRST, Finding, Severity
from bot.check.verdict import Verdict
from bot.model.connection import ClusterConnection, is_stale
from bot.model.version import Version, minor_name
from bot.model.watch import Watch
from bot.render.answer import Aside, Block, Bullets, Heading, Line, Span, Text, bold, code, joined, link
from bot.render.change import source_link
from bot.reports.cluster import Judgement, stored_reasons, stored_verdict
from bot.text import ago, and_more, counted, few, some

SEVERITY_LABELS: dict[Severity, str] = {"breaks": "🛑 Breaks", "review": "🔎 Review", "later": "⏳ Later"}
_HEADINGS: dict[Severity, str] = SEVERITY_LABELS | {"breaks": "🛑 Breaks here"}
_OBJECTS_SHOWN = 3
_BLOCKERS_SHOWN = 3
_CAVEATS_SHOWN = 8
_FINDINGS_SHOWN = 5
_ROWS_WITH_A_FINDING = 6


def finding_source(finding: Finding) -> Span:
    if finding.change and finding.url == finding.change.url:
        return source_link(finding.change)
    return link(finding.source, finding.url)


def verdict_mark(verdict: Verdict, open_points: int) -> str:
    """A ready cluster gets the green tick only if nothing is left to review, and nothing was refused to the scan."""
    if verdict == "ready":
        return "🔎" if open_points else "✅"
    return "🛑" if verdict == "blocked" else "⚠️"


def outcome(judgement: Judgement) -> str:
    """The verdict's word first, as in `blocked: 2 things break, 1 to review`."""
    others = {"to review": judgement.to_review, "ignored": len(judgement.ignored)}
    words = outcome_words(len(judgement.breaks), _as_clause(judgement.unverified), others)
    is_partial = judgement.unseen and judgement.verdict != "unverified"
    return f"{judgement.verdict}: {words}" + (", part of it could not be read" if is_partial else "")


def outcome_words(breaks: int, why_unverified: str, others: dict[str, int]) -> str:
    """Why the verdict is what it is, and then the counts of what else was found."""
    why = counted(breaks, "thing breaks", "things break") if breaks else why_unverified or "nothing found that breaks"
    return ", ".join([why, *(f"{count:,} {label}" for label, count in others.items() if count)])


def _as_clause(sentences: Sequence[str]) -> str:
    return "; ".join(sentence.replace("The ", "the ", 1).removesuffix(".") for sentence in sentences)


def verdict_blocks(judgement: Judgement, name: str, now: datetime, most: int = 8) -> list[Block]:
    """Spells out `most` findings, the worst first, and names the rest. What was not seen is always there."""
    mark = verdict_mark(judgement.verdict, judgement.to_review + len(judgement.unseen))
    headline = bold(f"{name} → {judgement.target}, {outcome(judgement)}")
    blocks: list[Block] = [Text(joined(([f"{mark} ", headline], _scan_age(judgement.scanned, now))))]
    shown = [finding for finding in judgement.findings if finding.severity != "later"][:most]
    blocks += finding_sections(shown, _OBJECTS_SHOWN)
    for severity in WORST_FIRST:
        if rest := [name_finding(each) for each in judgement.findings[len(shown) :] if each.severity == severity]:
            blocks.append(Aside(f"{_HEADINGS[severity]}{', too' if severity != 'later' else ''}: {some(rest, 10)}."))
    if judgement.unseen:
        blocks.append(Text(["⚠️ ", " ".join(judgement.unseen)]))
    caveats = judgement.caveats
    if judgement.breaks and judgement.kept:  # Someone who has mended a blocker must learn why it is still there.
        blocks.append(Aside(" ".join(judgement.kept[:_CAVEATS_SHOWN])))
        caveats = [caveat for caveat in caveats if caveat not in judgement.kept]
    left = len(caveats) - _CAVEATS_SHOWN
    more = f" A scan in a terminal lists {left:,} more." if left > 0 else ""
    return [*blocks, Aside(" ".join(caveats[:_CAVEATS_SHOWN]) + more)]


def finding_sections(findings: Sequence[Finding], objects: int) -> Iterator[Block]:
    for severity in WORST_FIRST:
        if lines := [finding_line(each, objects) for each in findings if each.severity == severity]:
            yield from (Heading(_HEADINGS[severity]), Bullets(lines))


def finding_line(finding: Finding, objects: int = _OBJECTS_SHOWN) -> Line:
    shown = finding.objects[:objects]
    names = tuple(name.removeprefix(f"{finding.subject} ") for name in shown)  # The subject may be their kind.
    link_word = " in " if names == shown else " "
    where = [link_word, joined(map(code, names), ", "), and_more(finding.total - len(shown))] if shown else []
    return [bold(finding.subject), where, f": {finding.problem} {finding.advice} ", finding_source(finding)]


def readiness_line(connection: ClusterConnection | None, version: Version, now: datetime) -> Line:
    """The cell in a fleet's table of a cluster that runs that version."""
    if connection is None or connection.scanned is None:
        return "not scanned yet" if connection and connection.token_hash else "not scanned"
    readiness, age = connection.readiness, _scan_age(connection.scanned, now)
    verdict = stored_verdict(connection, version, now)
    if readiness is None or verdict is None:
        return age
    cell = f"{verdict_mark(verdict, readiness.review + readiness.unread)} {verdict} for {readiness.target.line}"
    if verdict == "blocked":
        cell += f" by {some(readiness.blockers, _BLOCKERS_SHOWN)}"
    elif verdict == "unverified":
        cell += f": {_as_clause(stored_reasons(connection, now))}"
    elif readiness.unread:
        cell += f", {counted(readiness.unread, 'resource')} not read"
    if readiness.review and verdict != "blocked":
        cell += f", {readiness.review:,} to review"
    return joined((cell, age if is_stale(connection.scanned, now) else ""))


def judgement_json(judgement: Judgement) -> dict[str, Any]:
    return {
        "from": str(judgement.start),
        "to": str(judgement.target),
        "verdict": judgement.verdict,
        "unverified": list(judgement.unverified),
        "gaps": judgement.unseen + judgement.caveats + judgement.gaps,
        "findings": [*map(_cluster_finding_json, judgement.findings)],
        "ignored": [*map(_cluster_finding_json, judgement.ignored)],
        "provider": judgement.inventory.provider,
        "read": judgement.inventory.read,
        "unused": sorted(judgement.unused),
        "urgent_unsettled": judgement.unsettled,
        "received": judgement.scanned and judgement.scanned.isoformat(),
    }


def finding_json(finding: Finding) -> dict[str, Any]:
    return {
        "severity": finding.severity,
        "subject": finding.subject,
        "file": finding.file,
        "line": finding.line,
        "version": minor_name(finding.minor),
        "message": f"{finding.problem} {finding.advice}",
        "prs": list(finding.change.prs) if finding.change else [],
        "url": finding.url,
        "basis": finding.source,
        "kind": finding.kind,
        "verify": finding.verify or None,
    }


def _cluster_finding_json(finding: Finding) -> dict[str, Any]:
    """It stands in no file, so `file` is its first object and `line` is 0."""
    objects = list(finding.objects)
    return finding_json(finding) | {"file": next(iter(objects), ""), "objects": objects, "count": finding.total}


def name_finding(finding: Finding) -> str:
    """What breaks keeps its first object, so that its owner notices."""
    objects = finding.objects
    return f"{finding.subject} in {objects[0]}" if objects and finding.severity == "breaks" else finding.subject


def _scan_age(scanned: datetime | None, now: datetime) -> str:
    if scanned is None:
        return ""
    return f"⚠️ last scanned {ago(scanned, now)}" if is_stale(scanned, now) else f"scanned {ago(scanned, now)}"


class ScanResults(NamedTuple):
    now: datetime
    judgements: dict[tuple[str, int], Judgement]  # By cluster name and the target's minor.
    newly_blocked: set[str]  # The clusters in which a patch breaks something that the channel has not heard of.


def patch_breaks(scans: ScanResults, watches: Sequence[Watch], patch: Version) -> list[Block]:
    """Only what it breaks. A verdict such as "ready" would read as an all-clear for the CVEs above it."""
    lines: list[Line] = []
    for watch in watches:
        judged = scans.judgements.get((watch.name, patch.minor))
        # Of several patches that land together, only the newest was judged.
        if judged and judged.target == patch and judged.breaks:
            worst = [finding_line(judged.breaks[0]), and_more(len(judged.breaks) - 1)]
            lines.append(["🛑 ", bold(f"{patch} breaks in {watch.name}:"), " ", worst])
    if (left := len(lines) - _ROWS_WITH_A_FINDING) > 0:
        lines[_ROWS_WITH_A_FINDING:] = [f"…and in {counted(left, 'other cluster')}."]
    return [Bullets(lines)] if lines else []


def minor_verdicts(scans: ScanResults, watches: Sequence[Watch], release: Version) -> list[Block]:
    """One cluster's findings, or a fleet's table. Empty if none of them was scanned."""
    judged = {}
    for watch in watches:
        if judgement := scans.judgements.get((watch.name, release.minor)):
            judged[watch.name] = judgement
    if not judged:
        return []
    name, first = next(iter(judged.items()))
    if len(watches) == 1:
        return verdict_blocks(first, name, scans.now, _FINDINGS_SHOWN)
    rows = list(_fleet_rows(judged, scans.now))
    if unscanned := [watch.name for watch in watches if watch.name not in judged]:
        rows.append(["❔ ", bold(few(unscanned)), ": not scanned"])
    return [Bullets(rows)]


def verdict_rows(scans: ScanResults, watches: Sequence[Watch], target: Version) -> Block:
    """How clusters that were all judged against the target now stand."""
    judged = {watch.name: scans.judgements[watch.name, target.minor] for watch in watches}
    return Bullets(list(_fleet_rows(judged, scans.now)))


def _fleet_rows(judged: dict[str, Judgement], now: datetime) -> Iterator[Line]:
    """The most blocked first. Clusters that stand alike share a row."""
    alike: dict[tuple[Version, str, object], list[str]] = {}
    for name in sorted(judged, key=lambda name: (-len(judged[name].breaks), not judged[name].unverified, name)):
        each = judged[name]
        age = f", last scanned {ago(each.scanned, now)}" if each.scanned and is_stale(each.scanned, now) else ""
        alike.setdefault((each.target, outcome(each) + age, tuple(each.breaks[:1])), []).append(name)
    for row, ((target, words, _), names) in enumerate(alike.items()):
        each = judged[names[0]]
        mark = verdict_mark(each.verdict, each.to_review + len(each.unseen))
        line: list[Line] = [f"{mark} ", bold(f"{few(names)} → {target}"), f", {words}"]
        if each.breaks and row < _ROWS_WITH_A_FINDING:
            line += ["\n", finding_line(each.breaks[0]), and_more(len(each.breaks) - 1)]
        yield line
