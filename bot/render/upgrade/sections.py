"""The sections of an upgrade report."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from bot.catalog.bugs import Bug
from bot.catalog.bundled import Bump, Move
from bot.catalog.removals import RemovedApi
from bot.lists import grouped
from bot.model.change import Change
from bot.model.lifecycle import Event, GateChange
from bot.model.version import minor_name
from bot.render.answer import Block, Line, Text, bold, code, italic, joined, link
from bot.render.bugs import bug_line, issues_section, managed_section, maybe_issues_section, undetermined_section
from bot.render.change import change_line, citation, source_link
from bot.render.cve import exposure_line
from bot.render.markdown import excerpt
from bot.render.project_notes import project_section
from bot.render.sections import Depth, Row, Section, rows_of
from bot.render.timeline import use_instead
from bot.reports.enabled_by_default import EnabledGate
from bot.reports.filters import HiddenNote, WhyHidden
from bot.reports.risks import Exposure
from bot.reports.upgrade import UpgradeReport, group_removed_apis
from bot.text import and_more, counted, listed

_CVES_ON_SCREEN = 2
_PER_ROW = 8
_STEPS = {"removed": "removed", "renamed": "renamed", "default-changed": "new default", "deprecated": "deprecated"}
_WHY_HIDDEN: dict[WhyHidden, str] = {
    "developers": "for Go developers",
    "alpha": "on disabled alpha features",
    "undone": "undone since",
    "misfiled": "deprecating nothing",
}
_TOPICS = {"windows": "Windows", "ipvs": "IPVS", "dra": "DRA", "kubeadm": "kubeadm"}


def report_sections(report: UpgradeReport, depth: Depth) -> list[Section]:
    target = report.target.version
    return [
        _urgent(report, depth),
        _apis(report, depth),
        *(project_section(each, depth) for each in report.other_projects),
        _settings(report),
        _gates(report, depth),
        _breaking(report, depth),
        _lost(report, depth),
        _maybe_lost(report, depth),
        _issues(report, depth),
        _other_bugs(report, depth),
        maybe_issues_section(_shown(report, report.maybe_issues), target, depth),
        _cves(report),
        undetermined_section(report.cves_unknown, target),
        _gained(report, depth),
        _deprecations(report, depth),
        _hidden(report, depth),
        managed_section(report.left_to_provider, report.provider, depth),
    ]


def hidden_notes_sentence(report: UpgradeReport, depth: Depth) -> str:
    """Counts what the sections leave out. A first screen counts only what was left out for this cluster's sake."""
    counts = Counter(note.why for note in report.hidden.values())
    topics = sorted({_TOPICS[note.topic] for note in report.hidden.values() if note.topic})
    parts = [f"{counts['unused']} on {listed(topics)}, which {report.start.cluster} does not use"] if topics else []
    if depth is not Depth.SCREEN:
        parts += [f"{counts[why]} {words}" for why, words in _WHY_HIDDEN.items() if counts[why]]
    if report.left_to_provider:
        parts.append(f"{len(report.left_to_provider)} on kubeadm and control-plane flags")
    ways = [f"section:{name}" for name, held in (("folded", counts), ("managed", report.left_to_provider)) if held]
    way_in = f" (see {listed(ways)})" if depth is Depth.WHOLE else ""
    return f"Notes folded away: {'; '.join(parts)}{way_in}." if parts else ""


def cves_on_screen(report: UpgradeReport) -> Iterator[Block]:
    fixed = report.recent(report.cves_fixed)
    still_open = [exposure for exposure in report.cves_open if exposure.belongs_in_opening]
    parts = [
        ["fixes ", _cve_links(fixed)] if fixed else "",
        ["leaves ", _cve_links(still_open), " open"] if still_open else "",
    ]
    if any(parts):
        yield Text([bold("🔒 CVEs:"), " ", *joined(parts, "; "), "."])


def _cves(report: UpgradeReport) -> Section:
    still_open = [exposure for exposure in report.cves_open if exposure.cve.id not in report.cves_lost]
    rows = rows_of(_cve_row, [each for each in still_open if each.verdict.first_fixed], "Still open")
    rows += rows_of(_cve_row, report.recent(report.cves_fixed), "Fixed")
    rows += rows_of(_cve_row, [each for each in still_open if not each.verdict.first_fixed], "Still open")
    rows += rows_of(
        _cve_row, [each for each in report.cves_fixed if each.cve.id in report.cves_old], "Fixed long before"
    )
    finds = "" if report.cves_open or report.cves_unknown else "CVEs"
    return Section("cves", "CVEs", "🔒 CVEs, fixed and still open", rows, page_size=15, finds=finds)


def _cve_row(exposure: Exposure, status: str) -> Line:
    return [bold(f"{status}:"), " ", exposure_line(exposure)]


def _cve_links(exposures: list[Exposure]) -> Line:
    cves = [exposure.cve for exposure in exposures[:_CVES_ON_SCREEN]]
    shown = [[link(cve.id, cve.url), f" ({cve.severity or 'unrated'})"] for cve in cves]
    return [*joined(shown, ", "), and_more(len(exposures) - len(shown))]


def _apis(report: UpgradeReport, depth: Depth) -> Section:
    rows = rows_of(_api_line, group_removed_apis(report.removed_apis), depth)
    caveat = "Move manifests, charts and clients before the hop that removes the API. The check command finds them."
    count = len(report.removed_apis)
    finds = "removed APIs" if report.crosses_minors else ""
    return Section("apis", "APIs", "🛑 APIs no longer served", rows, caveat, page_size=15, finds=finds, total=count)


def _gates(report: UpgradeReport, depth: Depth) -> Section:
    """A page lists each gate with its source. Elsewhere only those that turn on have a line each."""
    turned_on = {enabled.gate: enabled for enabled in report.enabled_gates}
    if depth is Depth.WHOLE:
        ended = [gate for gate in report.gates if gate.event in ("removed", "locked")]
        flipped = [gate for gate in report.gates if gate not in ended and gate not in turned_on]
        rows = rows_of(_gates_by_event, [gates for gates in (ended, flipped) if gates])
    else:
        rows = rows_of(_gate_line, [gate for gate in report.gates if gate not in turned_on])
    rows += rows_of(_enabled_line, report.enabled_gates)
    rows += rows_of(_announced_line, [each.note for each in report.announced], depth)
    caveat = (
        "The net change. A component does not start if it is given a removed gate, or a locked gate's other value. "
        "Each list shows its minor's last patch, so an earlier patch may differ."
    )
    count, finds = len(report.gates) + len(report.announced), "gate changes" if report.crosses_minors else ""
    return Section("gates", "Gates", "🚦 Feature gates", rows, caveat, page_size=20, finds=finds, total=count)


def bundled_line(moves: Sequence[Move]) -> Line:
    parts = []
    for project, before, after in moves:
        parts.append([f"{project} {before} → " if before else f"{project} → ", link(str(after), after.url)])
    return ["Bundled: ", joined(parts)]


def _api_line(group: Sequence[RemovedApi], depth: Depth) -> Line:
    removal, replacement = group[0]
    kinds = ", ".join(api.removal.kind for api in group if api.removal.kind)
    if replacement:
        advice = use_instead(replacement)
    else:
        advice = excerpt(removal.advice, depth) if removal.advice else "No replacement is named."
    gone = link(f"removed in {minor_name(removal.removed_in)}", removal.url)
    return [code(removal.api_version), f" {kinds}: " if kinds else ": ", gone, ". ", advice]


def _gate_line(gate: GateChange) -> Line:
    return [_gate_name(gate), " ", link(_gate_event(gate), gate.url) if gate.url else _gate_event(gate)]


def _enabled_line(enabled: EnabledGate) -> Line:
    event = link(_gate_event(enabled.gate), enabled.url)
    return [excerpt(enabled.does.rstrip("."), Depth.SCREEN), " (", _gate_name(enabled.gate), "): ", event]


def _announced_line(note: Change, depth: Depth) -> Line:
    return [change_line(note, depth), " ", italic("(known only from this note)")]


def _gates_by_event(gates: Sequence[GateChange]) -> Line:
    in_order = sorted(gates, key=lambda gate: (gate.minor, gate.event != "removed"))
    return joined((_gate_group(event, group) for event, group in grouped(in_order, _gate_event).items()), ". ")


def _gate_group(event: str, gates: Sequence[GateChange]) -> Line:
    """A gate that a note tells of has that link. The others share the link to their list."""
    names = [[_gate_name(gate), [" ", citation(gate.url)] if gate.change else ""] for gate in gates]
    source = next((gate.url for gate in gates if not gate.change), "")
    label = event.capitalize()
    return [link(label, source) if source else label, ": ", *joined(names, ", ")]


def _gate_event(gate: GateChange) -> str:
    state = {True: "on", False: "off", None: "flipped"}[gate.value]
    event = {
        "removed": "removed",
        "locked": f"locked {state}" if gate.value is not None else "locked",
        "default-changed": f"{state} by default",
        "new-on": "new and on",
    }[gate.event]
    return f"{event} in {minor_name(gate.minor)}"


def _gate_name(gate: GateChange) -> Line:
    return ["kubeadm's " if gate.kubeadm else "", code(gate.name)]


def _settings(report: UpgradeReport) -> Section:
    events = [event for event in report.setting_changes if event.step != "deprecated"]
    caveat = "A flag that only left its reference page may be hidden, and still be taken."
    title = "✂️ Flags, fields and metrics that go or change their default"
    return Section("removed", "Settings", title, _setting_rows(report, events), caveat, total=len(events))


def _setting_rows(report: UpgradeReport, events: Iterable[Event]) -> list[Row]:
    """One row for what the same source says of the same program."""
    groups: dict[object, list[Event]] = {}
    for event in events:
        what = event.step, event.category, event.version, event.exact, event.maybe_hidden
        groups.setdefault((what, event.components, event.commands, event.url, event.change), []).append(event)
    chunks = (group[at : at + _PER_ROW] for group in groups.values() for at in range(0, len(group), _PER_ROW))
    return rows_of(_setting_line, chunks, report)


def _setting_line(events: Sequence[Event], report: UpgradeReport) -> Line:
    first = events[0]
    owner = ", ".join(first.commands or first.components)
    what = f"{owner} {first.category}{'s' if len(events) > 1 else ''}".strip()
    step = "no longer documented" if first.maybe_hidden else _STEPS[first.step]
    when = f"{'in' if first.exact else 'in about'} {first.version.line}"
    note = report.notes_by_id.get(first.change or "")
    sources = [link(first.source, first.url)]
    if note and note.url != first.url:
        sources.append(source_link(note))
    return [f"{what}, {step} {when}: ", *joined(map(_setting_name, events), ", "), " (", *joined(sources, ", "), ")"]


def _setting_name(event: Event) -> Line:
    if event.step == "default-changed" and event.value:
        return [code(event.name), [" from ", code(event.was)] if event.was else "", " to ", code(event.value)]
    return [code(event.name), [" → ", code(event.replacement)] if event.replacement else ""]


def _shown(report: UpgradeReport, bugs: Sequence[Bug]) -> list[Bug]:
    return [bug for bug in bugs if report.shows(bug.change)]


def _hidden(report: UpgradeReport, depth: Depth) -> Section:
    def line(note: HiddenNote) -> Line:
        return [change_line(note.change, depth), " ", italic(f"({_TOPICS.get(note.topic) or _WHY_HIDDEN[note.why]})")]

    rows = rows_of(line, report.hidden.values())
    return Section("folded", "Folded", "Notes that were folded away", rows, upfront=False)


def _issues(report: UpgradeReport, depth: Depth) -> Section:
    section = issues_section(_shown(report, report.known_issues), report.target.version, depth)
    finds = "" if report.maybe_issues or report.known_issues else section.finds
    return replace(section, label="Known issues", finds=finds)


def _other_bugs(report: UpgradeReport, depth: Depth) -> Section:
    target = report.target.version
    rows = rows_of(bug_line, _shown(report, report.other_bugs), depth, target)
    caveat = f"Their notes do not say when they began, so some may be newer than {target}."
    if report.lesser_bugs:
        lesser = counted(len(report.lesser_bugs), "more bug")
        caveat += f" Later patches fix {lesser}, milder by their notes. To list all: search {later_bugs_search(report)}"
    return Section("bugs", "Bugs", f"🐛 Other bugs that patches after {target} fix", rows, caveat)


def later_bugs_search(report: UpgradeReport) -> str:
    return f"from:{report.target.version} to:{report.support.newest} kind:bug"


def _dated_line(change: Change, depth: Depth, report: UpgradeReport) -> Line:
    """On a route of several hops, says which one brings the change."""
    if len(report.hops) == 1:
        return change_line(change, depth)
    return [f"{report.arrivals[change.id].line}: ", change_line(change, depth)]


def _urgent(report: UpgradeReport, depth: Depth) -> Section:
    rows = rows_of(_dated_line, filter(report.shows, report.urgent), depth, report)
    finds = "" if report.urgent else "urgent notes"
    return Section("urgent", "Urgent", "🚨 Urgent notes", rows, finds=finds)


def _breaking(report: UpgradeReport, depth: Depth) -> Section:
    def line(alike: list[Change]) -> Line:
        first, *others = alike
        links = ([" ", source_link(other)] for other in others)
        breaking = first.analysis.breaking
        reason = breaking.reason if breaking else "filed as a deprecation, but takes effect now"
        return [_dated_line(first, depth, report), *links, " ", italic(f"(inferred: {reason})")]

    shown = [change for change in report.breaking if change.id not in report.gate_notes and report.shows(change)]
    # Two pull requests sometimes have one note.
    by_text = grouped(shown, lambda change: (change.releases[-1].minor, change.text))
    rows = rows_of(line, by_text.values())
    caveat = "Upstream did not mark these as urgent. They were picked by their wording, so some will be harmless."
    title = "⚠️ Likely breaking, by our inference"
    return Section("breaking", "Breaking", title, rows, caveat)


def _lost(report: UpgradeReport, depth: Depth) -> Section:
    start, target = report.start.version, report.target.version
    cves = [exposure for exposure in report.cves_open if exposure.cve.id in report.cves_lost]
    lost = _shown(report, report.lost)
    go = [bug for bug in lost if bug.change.analysis.chore == "go"]
    fixes = [bug for bug in lost if bug not in go and not report.cves_lost.intersection(bug.change.cves)]
    rows = rows_of(exposure_line, cves) + rows_of(bug_line, fixes, depth, target)
    if go:
        rows.append(partial(_go_line, go))
    caveat = f"{start} has these, but {target.line} got them only after {target}."
    finds = "lost fixes" if report.crosses_minors and start.patch and not (report.lost or report.maybe_lost) else ""
    return Section("lost", "Lost fixes", "↩️ Fixes that you would lose", rows, caveat, finds=finds)


def _go_line(bugs: Sequence[Bug]) -> Line:
    updates = [(bug.change, bug.change.analysis.update) for bug in bugs]
    bumps = [Bump(update.number if update else (), change) for change, update in updates]
    links = [link(str(bump) or "another", bump.url) for bump in sorted(bumps, key=lambda bump: bump.number)]
    last = max(bug.fixed for bug in bugs if bug.fixed)
    return [bold(f"Needs {last}:"), " builds with newer Go: ", *joined(links, ", ")]


def _maybe_lost(report: UpgradeReport, depth: Depth) -> Section:
    rows = rows_of(change_line, filter(report.shows, report.maybe_lost), depth)
    caveat = (
        f"{report.start.version} has these, and no note says whether {report.target.version} does. "
        "Most will be there, as fixes usually reach newer minors first."
    )
    return Section("maybe-lost", "Unconfirmed fixes", "Fixes that could not be confirmed", rows, caveat, upfront=False)


def _gained(report: UpgradeReport, depth: Depth) -> Section:
    rows = rows_of(change_line, filter(report.shows, report.gained), depth)
    return Section("fixes", "Serious fixes", "🩹 Serious fixes that you gain", rows)


def _deprecations(report: UpgradeReport, depth: Depth) -> Section:
    def line(change: Change) -> Line:
        return [_dated_line(change, depth, report), "" if change.deprecation else [" ", italic("(inferred)")]]

    notes = [*report.deprecations, *report.inferred_deprecations]
    noted = {note.id for note in (*notes, *report.urgent, *report.breaking)}
    listed_only = (
        event for event in report.setting_changes if event.step == "deprecated" and event.change not in noted
    )
    rows = rows_of(line, filter(report.shows, notes)) + _setting_rows(report, listed_only)
    return Section("deprecations", "Deprecations", "⏳ Deprecations, for later", rows, upfront=False)
