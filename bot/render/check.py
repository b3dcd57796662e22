"""The reports of `check` and of `scan`."""

from collections.abc import Iterator, Sequence
from typing import Any

from bot.check.finding import WORST_FIRST, CheckReport, Finding
from bot.check.usage import file_label
from bot.lists import grouped
from bot.model.chosen import ChosenVersion
from bot.model.inventory import HELM_CONFIG_MAPS, HELM_RELEASES, ClusterInventory
from bot.render.answer import Answer, Aside, Block, Bullets, Button, Heading, Line, Text, bold, code
from bot.render.cluster import SEVERITY_LABELS, finding_json, finding_sections, finding_source, outcome, outcome_words
from bot.render.markdown import excerpt
from bot.render.sections import small_print
from bot.reports.cluster import Judgement
from bot.text import and_more, counted, some

PASTED = "the text"  # The name of input that is no file.

_SUBJECTS_IN_SLACK = 20  # Of each severity, which keeps an answer within the five messages of a response address.
_PLACES_IN_SLACK = 6
_OBJECTS_SHOWN = 10  # The JSON has all.


def check_answer(report: CheckReport, start: ChosenVersion, target: ChosenVersion, whole: bool = False) -> Answer:
    """Unless it is `whole`, a very long list is cut short, and says so."""
    summary = f"{start} → {target}, {report.verdict}: {_check_outcome(report)}"
    blocks: list[Block] = [Text(bold(summary))]
    for severity in WORST_FIRST:
        findings = [finding for finding in report.new_findings if finding.severity == severity]
        blocks += _section(SEVERITY_LABELS[severity], findings, whole)
    blocks += _section(f"Already so on {report.start.line}", [each for each in report.findings if each.is_old], whole)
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
    return Answer(summary, [*blocks, *small_print(start.assumed, target.assumed)])


def check_json(report: CheckReport) -> dict[str, Any]:
    return {
        "from": str(report.start),
        "to": str(report.target),
        "verdict": report.verdict,
        "unverified": report.unverified,
        "gaps": report.not_checked,
        "findings": [finding_json(each) | ({"already": True} if each.is_old else {}) for each in report.findings],
        "ignored": [finding_json(finding) for finding in report.ignored],
        "unread": report.unread,
        "recognised": report.recognised,
        "urgent_unsettled": len(report.unsettled),
    }


def _check_outcome(report: CheckReport) -> str:
    breaks, review, later = map(report.count, WORST_FIRST)
    why_unverified = "; ".join(reason[0].lower() + reason[1:].removesuffix(".") for reason in report.unverified)
    others = {"to review": review, "for later": later, "ignored": len(report.ignored)}
    others[f"already so on {report.start.line}"] = len(report.findings) - len(report.new_findings)
    is_partial = report.unchecked and report.verdict != "unverified"
    return outcome_words(breaks, why_unverified, others) + ("; part of it was not checked" if is_partial else "")


def _section(heading: str, findings: Sequence[Finding], whole: bool) -> Iterator[Block]:
    if groups := grouped(findings, lambda finding: (finding.subject, finding.problem)):
        shown = list(groups.values())[: None if whole else _SUBJECTS_IN_SLACK]
        yield Heading(heading)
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


def scan_answer(judgement: Judgement, target: ChosenVersion) -> Answer:
    start = ChosenVersion(judgement.start, judgement.inventory.provider)
    summary = f"{start} → {target}, {outcome(judgement)}"
    blocks: list[Block] = [Text(bold(summary)), *finding_sections(judgement.findings, _OBJECTS_SHOWN)]
    if judgement.ignored:
        blocks.append(Text([bold("Ignored: "), ", ".join(each.subject for each in judgement.ignored), "."]))
    blocks.append(Text([bold("Read: "), "; ".join(_what_was_read(judgement.inventory)), "."]))
    blocks += Text(bold("Not checked")), Bullets(judgement.unseen + judgement.caveats + judgement.gaps)
    if judgement.unsettled:
        notes = counted(judgement.unsettled, "urgent note on this path is", "urgent notes on this path are")
        command = code(f"upgrade {start.word} {target.word}")
        blocks.append(Text([notes, " beyond what a scan can settle. See ", command, "."]))
    return Answer(summary, [*blocks, *small_print(target.assumed)])


def _what_was_read(cluster: ClusterInventory) -> Iterator[str]:
    releases = [cluster.read[name] for name in (HELM_RELEASES, HELM_CONFIG_MAPS) if name in cluster.read]
    yield counted(sum(cluster.read.values()) - sum(releases), "object")
    if releases:
        yield counted(sum(releases), "Helm release")
    if components := sorted({use.component for use in cluster.settings}):
        yield f"the settings of {', '.join(components)}"
    if add_ons := sorted({f"{use.product} {use.version}".strip() for use in cluster.add_ons}):
        yield ", ".join(add_ons)
