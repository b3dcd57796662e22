"""A check's report, as an answer and as JSON."""

from collections.abc import Iterator, Sequence
from typing import Any

from bot.check.finding import WORST_FIRST, CheckReport, Finding, Severity
from bot.check.usage import file_label
from bot.model.chosen import ChosenVersion
from bot.model.version import minor_name
from bot.render.answer import Answer, Aside, Block, Bullets, Button, Heading, Line, Text, bold, code, joined
from bot.render.cluster import finding_source
from bot.render.markdown import excerpt
from bot.text import and_more, counted, some

PASTED = "the text"  # The name of input that is no file.

_HEADINGS: dict[Severity, str] = {"breaks": "🛑 Breaks", "review": "🔎 Review", "later": "⏳ Later"}
_SUBJECTS_IN_SLACK = 20  # Of each severity, which keeps an answer within the five messages of a response address.
_PLACES_IN_SLACK = 6


def check_answer(report: CheckReport, start: ChosenVersion, target: ChosenVersion, whole: bool = False) -> Answer:
    """Unless it is `whole`, a very long list is cut short, and says so."""
    summary = f"{start} → {target}, {report.verdict}: {_outcome(report)}"
    blocks: list[Block] = [Text(bold(summary))]
    for severity in WORST_FIRST:
        blocks += _section(severity, report.findings, whole)
    if ignored := list(dict.fromkeys(finding.subject for finding in report.ignored)):
        blocks.append(Text([bold("Ignored: "), some(ignored, len(ignored) if whole else _SUBJECTS_IN_SLACK), "."]))
    if report.recognised:
        blocks.append(Text([bold("Recognised: "), ", ".join(report.recognised), "."]))
    if report.not_checked:
        blocks += Text(bold("Not checked")), Bullets(report.not_checked)
    if report.start != report.target:
        command = f"upgrade {start.word} {target.word}"
        button = Button("Upgrade report", command)
        blocks.append(Text([_unsettled(len(report.unsettled)), " See ", code(command), "."], button))
    if assumed := joined((start.assumed or "", target.assumed or ""), " "):
        blocks.append(Aside(assumed))
    return Answer(summary, blocks)


def check_json(report: CheckReport) -> dict[str, Any]:
    return {
        "from": str(report.start),
        "to": str(report.target),
        "verdict": report.verdict,
        "unverified": report.unverified,
        "gaps": report.not_checked,
        "findings": [_finding_json(finding) for finding in report.findings],
        "ignored": [_finding_json(finding) for finding in report.ignored],
        "unread": report.unread,
        "recognised": report.recognised,
        "urgent_unsettled": len(report.unsettled),
    }


def _finding_json(finding: Finding) -> dict[str, Any]:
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
    }


def _outcome(report: CheckReport) -> str:
    """What follows the verdict in the first line: why it is so, and then what else was found."""
    breaks, review, later = map(report.count, WORST_FIRST)
    if breaks:
        parts = [counted(breaks, "thing breaks", "things break")]
    elif report.unverified:
        parts = ["; ".join(reason[0].lower() + reason[1:].removesuffix(".") for reason in report.unverified)]
    else:
        parts = ["nothing found that breaks"]
    for count, label in (review, "to review"), (later, "for later"), (len(report.ignored), "ignored"):
        if count:
            parts.append(f"{count:,} {label}")
    is_partial = report.unchecked and report.verdict != "unverified"
    return ", ".join(parts) + ("; part of it was not checked" if is_partial else "")


def _section(severity: Severity, findings: Sequence[Finding], whole: bool) -> Iterator[Block]:
    groups: dict[tuple[str, str], list[Finding]] = {}
    for finding in findings:
        if finding.severity == severity:
            groups.setdefault((finding.subject, finding.problem), []).append(finding)
    if groups:
        shown = list(groups.values())[: None if whole else _SUBJECTS_IN_SLACK]
        yield Heading(_HEADINGS[severity])
        yield Bullets([_item(group, whole) for group in shown])
        if len(groups) > len(shown):
            yield Aside([f"…{and_more(len(groups) - len(shown))}, which ", code("k8snotes check"), " lists in full."])


def _item(findings: Sequence[Finding], whole: bool) -> Line:
    finding = findings[0]
    shown = findings if whole else findings[:_PLACES_IN_SLACK]
    places = ", ".join(map(_place, shown))
    more = and_more(len(findings) - len(shown))
    item: list[Line] = [code(finding.subject), f" ({places}{more}): {finding.problem} {finding.advice} "]
    item.append(finding_source(finding))
    if finding.severity == "review" and finding.change:
        item += "\n  “", excerpt(finding.change.text, 220, [finding.subject]), "”"
    return item


def _place(finding: Finding) -> str:
    return f"line {finding.line}" if finding.file in (PASTED, "-") else f"{file_label(finding.file)}:{finding.line}"


def _unsettled(count: int) -> str:
    if count == 0:
        return "No other urgent note is known on this path, but not every change shows in configuration."
    notes = "note on this path is" if count == 1 else "notes on this path are"
    return f"{count} urgent {notes} beyond what any text can settle."
