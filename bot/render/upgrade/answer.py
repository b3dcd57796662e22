"""The upgrade report, in each of its forms."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from functools import partial

from bot.catalog.bugs import Bug
from bot.check.finding import Finding
from bot.model.analysis import SEVERE
from bot.model.sig import sig_title
from bot.render import sections
from bot.render.answer import Answer, Aside, Block, Bullets, Button, Controls, Heading, Line, Menu, Text, bold, plain
from bot.render.bugs import fix_line, narrowing, recorded
from bot.render.cluster import SEVERITY_LABELS, finding_line, outcome, verdict_blocks
from bot.render.cve import cve_line
from bot.render.project_notes import source_of_notes
from bot.render.reply import Replies, Reply
from bot.render.sections import Depth, Section, link_length, rows_of, small_print, word_count
from bot.render.support import provider_caveat, support_line
from bot.render.upgrade.priority import fitted, priority_lines
from bot.render.upgrade.route import order_of_components, reasons_on_screen, route_on_screen, route_section, whole_route
from bot.render.upgrade.sections import (
    bundled_line,
    cves_on_screen,
    hidden_notes_sentence,
    later_bugs_search,
    report_sections,
)
from bot.reports.cluster import Judgement
from bot.reports.filters import Scope
from bot.reports.priority import Issue, ranked
from bot.reports.upgrade import UpgradeReport
from bot.text import counted, listed

_FINDINGS_ON_SCREEN = 8
_OBJECTS_ON_A_PAGE = 10


_WORDS = 445  # Of a first message, its buttons and its menu too.
_CHARACTERS = 7500  # With their addresses, so that the route and the buttons fit in the same Slack message.
_ITEMS_ON_SCREEN, _ITEMS_IN_TICKET = 16, 10
_GAP_WORDS = 32
_SIGS_IN_MENU = 6
_FIGURES = {
    "urgent": ("urgent note",),
    "apis": ("removed API",),
    "gates": ("feature gate change",),
    "breaking": ("likely breaking change",),
    "lost": ("lost fix", "lost fixes"),
    "issues": ("known issue or regression", "known issues or regressions"),
    "bugs": ("other bug fixed later", "other bugs fixed later"),
    "fixes": ("serious fix gained", "serious fixes gained"),
}


def report_command(report: UpgradeReport) -> str:
    return f"upgrade {report.start.word} {report.target.word} {report.scope}".strip()


def report_summary(report: UpgradeReport) -> str:
    """The report's figures on one line, for a notification or a warning."""
    return f"{_title(report)}: {_figures(report)}"


def _figures(report: UpgradeReport) -> str:
    counts = {section.name: section.count for section in report_sections(report, Depth.SCREEN)}
    figures = [counted(counts[name], *nouns) for name, nouns in _FIGURES.items() if counts[name]]
    if fixed := report.recent(report.cves_fixed):
        figures.append(counted(len(fixed), "CVE fixed", "CVEs fixed"))
    found = ", ".join(figures)
    return f"at least {found}" if found else "see the report for what was checked"


def report_screen(report: UpgradeReport, now: datetime, scan: Judgement | None = None) -> Answer:
    """One Slack message: a scan's verdict, the worst items, the route, and a button for each section."""
    controls = [sections.share_with_thread(report_command(report)), *_narrowing_controls(report, menu=scan is None)]
    return Answer(_summary(report, scan), _screen(report, now, scan, Controls(controls)))


def report_shared(report: UpgradeReport, now: datetime, scan: Judgement | None = None) -> Answer:
    """The first screen for a channel, with the details in its thread."""
    details = _sections(report, Depth.PAGE, scan)
    wanted = [section for section in details if section.upfront or section.name in ("route", "deprecations")]
    command = report_command(report)
    blocks = _screen(report, now, scan, Controls([sections.share_with_thread(command)]))
    return Answer(_summary(report, scan), blocks, list(sections.thread(wanted, command)))


def report_page(report: UpgradeReport, name: str, number: int | None, scan: Judgement | None = None) -> Answer:
    """One page of a section, or all of it if there is no number."""
    depth = Depth.PAGE if number else Depth.WHOLE
    section = sections.named(_sections(report, depth, scan), name)
    body = sections.page(section, number, report_command(report))
    blocks = [Aside(f"{_title(report)} {report.scope}".strip()), *body]
    if name == "route" and report.bundled:
        blocks.append(Aside(bundled_line(report.bundled)))
    if name == "cves" and report.cves_unknown:
        label = f"Undetermined ({len(report.cves_unknown)})"
        blocks.append(Controls([Button(label, f"{report_command(report)} section:undetermined")]))
    if name == "bugs" and report.lesser_bugs and number:
        blocks.append(Controls([Button("All later bug fixes", later_bugs_search(report))]))
    if report.gaps and not section.rows:
        blocks += sections.not_checked(report.gaps, depth)
    return Answer(f"{_title(report)}: {section.label}", blocks)


def report_whole(report: UpgradeReport, now: datetime, ticket: bool = True) -> Answer:
    """Every section. A `ticket` begins by repeating the worst items, and leaves out what is folded away."""
    lost = {bug.change.id for bug in report.lost}
    other_issues = [bug for bug in report.known_issues if bug.change.id not in lost]
    every = report_sections(replace(report, known_issues=other_issues), Depth.WHOLE)
    blocks = [Heading(_title(report)), *_assumptions(report, now)]
    if ticket and (worst := priority_lines(report, _ITEMS_IN_TICKET, words=_WORDS)):
        blocks += [Heading("Worst first"), Bullets(worst)]
    blocks += whole_route(report)
    if report.bundled:
        blocks.append(Text(bundled_line(report.bundled)))
    blocks += sections.whole(each for each in every if not (ticket and each.name in ("managed", "folded")))
    if repeated := len(report.known_issues) - len(other_issues):
        blocks.append(Aside(f"The lost fixes include {counted(repeated, 'more known regression')}."))
        every = [section for section in every if section.name != "issues"]  # It must not say that none was found.
    blocks += [Heading("Support and order"), _closing(report, Depth.WHOLE), *sections.nothing_found(every)]
    blocks += small_print(hidden_notes_sentence(report, Depth.WHOLE) if ticket else "")
    return Answer(_summary(report, None), [*blocks, *sections.not_checked(report.gaps, Depth.WHOLE)])


def _title(report: UpgradeReport) -> str:
    target = report.target
    is_minor = report.crosses_minors and not (report.picks_patch or target.cluster) and target.assumed
    return f"Upgrade {report.start} → {target.version.line if is_minor else target}"


def _summary(report: UpgradeReport, scan: Judgement | None) -> str:
    """A scan's verdict, or else the worst item before the figures."""
    if scan:
        return f"{_title(report)}: {outcome(scan)}"
    worst = plain(priority_lines(report, 1)).rstrip(".")
    return f"{_title(report)}: {worst}. In all, {_figures(report)}" if worst else report_summary(report)


def _sections(report: UpgradeReport, depth: Depth, scan: Judgement | None) -> list[Section]:
    here = [_cluster_section(scan)] if scan else []
    return [*here, route_section(report, depth), *report_sections(report, depth), sections.gaps_section(report.gaps)]


def _screen(report: UpgradeReport, now: datetime, scan: Judgement | None, controls: Controls) -> list[Block]:
    """A scan's verdict, or else the worst item, is the first line. Others take the room that the fixed parts leave."""
    command, brief = report_command(report), bool(scan and scan.breaks)
    every = [section for section in _sections(report, Depth.SCREEN, scan) if section.name != "route"]
    head: list[Block] = [Heading(f"{_title(report)}: {scan.verdict}" if scan else _title(report))]
    tail = [
        *cves_on_screen(report),
        _buttons(report, every, command),
        *_assumptions(report, now, scanned=scan is not None),
        *small_print(hidden_notes_sentence(report, Depth.SCREEN)),
        _closing(report, Depth.SCREEN),
        *sections.nothing_found(every),
        *sections.not_checked(report.gaps, Depth.SCREEN, 0 if brief else _GAP_WORDS),
        controls,
    ]
    title = [Text(bold("In the notes, worst first"))] if scan else []
    route = list(route_on_screen(report, command, brief=brief))
    room = _WORDS - word_count([*head, *title, *route, *tail])
    if scan:
        here = _cluster_on_screen(scan, report.start.word, now, room)
        head, room = head + here, room - word_count(here)
    reasons = reasons_on_screen(report, brief)
    items = [item for item in ranked(report) if item.priority >= SEVERE or _bug_of(item.about) not in reasons]
    fit = partial(fitted, report, items[:_ITEMS_ON_SCREEN], characters=_CHARACTERS - link_length([*head, *tail]))
    # The route gives only the link of a bug that is listed above it, which leaves room for more.
    listed = [bug for item, _ in fit(room) if (bug := _bug_of(item.about))]
    short_route = list(route_on_screen(report, command, listed, brief))
    shown = [line for _, line in fit(room + word_count(route) - word_count(short_route))]
    if shown and not scan:
        head = [Text([bold(f"{_title(report)}:"), " ", shown.pop(0)])]
    worst: list[Block] = [*title, Bullets(shown)] if shown else []
    return [*head, *worst, *short_route, *tail]


def _bug_of(about: object) -> Bug | None:
    return about.bug if isinstance(about, Issue) else None


def _buttons(report: UpgradeReport, every: Iterable[Section], command: str) -> Controls:
    """Undetermined CVEs are behind the CVEs' button, unless one is recent enough to matter."""
    shown = (each for each in every if each.rows and (each.name != "undetermined" or not _has_only_old_cves(report)))
    return Controls([Button(f"{each.label} ({each.count})", f"{command} section:{each.name}") for each in shown])


def _has_only_old_cves(report: UpgradeReport) -> bool:
    return bool(report.cves_open or report.cves_fixed) and not report.recent(report.cves_unknown)


def _assumptions(report: UpgradeReport, now: datetime, scanned: bool = False) -> Iterable[Block]:
    return small_print(
        report.start.assumed,
        report.target.assumed,
        "" if scanned else recorded(report.start, now),
        "Both are the same version, so nothing changes." if report.start.version == report.target.version else "",
        provider_caveat(report.provider),
        narrowing(report.scope, report.out_of_scope, "Only notes are narrowed."),
    )


def _closing(report: UpgradeReport, depth: Depth) -> Block:
    support = support_line(report.support, report.target)
    sources = [[" ", source_of_notes(each)] for each in report.other_projects]
    return Aside([support, " ", order_of_components(report, depth), sources])


def _narrowing_controls(report: UpgradeReport, menu: bool) -> list[Button | Menu]:
    if report.scope:
        everything = report_command(replace(report, scope=Scope()))
        return [Button("Show everything", everything, "replace")]
    bugs = (bug.change for bug in (*report.lost, *report.known_issues, *report.other_bugs))
    changes = filter(report.shows, (*report.urgent, *report.breaking, *bugs, *report.deprecations))
    counts = Counter(sig for change in changes for sig in change.sigs if sig != "testing")
    options = [(sig_title(sig), f"sig:{sig}") for sig, _ in counts.most_common(_SIGS_IN_MENU)]
    return [Menu("Narrow to a SIG", report_command(report), options)] if menu and len(options) > 1 else []


def _cluster_on_screen(judgement: Judgement, name: str, now: datetime, words: int) -> list[Block]:
    """Spells out as many findings as fit, and those to review only where little breaks."""
    limits = f"A scan cannot see everything: {counted(len(judgement.caveats), 'limit')} under This cluster."
    brief = replace(judgement, caveats=[limits] if judgement.caveats else [])
    for most in range(min(max(len(judgement.breaks), 3), _FINDINGS_ON_SCREEN), 0, -1):
        blocks = verdict_blocks(brief, name, now, most)
        if word_count(blocks) <= words:
            break
    return blocks


def _cluster_section(judgement: Judgement) -> Section:
    rows = rows_of(_finding_row, judgement.findings) + rows_of(_limit_row, judgement.unseen + judgement.caveats)
    return Section("cluster", "This cluster", "What the scan found", rows, page_size=12, total=len(judgement.findings))


def _finding_row(finding: Finding) -> Line:
    return [f"{SEVERITY_LABELS[finding.severity]}: ", finding_line(finding, _OBJECTS_ON_A_PAGE)]


def _limit_row(sentence: str) -> Line:
    return [bold("Not checked:"), f" {sentence}"]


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
    first = cve_line(cves[0].cve) if cves else fix_line(Bug(report.gained[0]), Depth.SCREEN)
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
