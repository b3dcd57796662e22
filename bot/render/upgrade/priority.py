"""An upgrade's worst items, one line each: what goes, then what to do."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from bot.catalog.removals import RemovedApi
from bot.model.change import Change
from bot.model.project_notes import ProjectNote
from bot.model.version import minor_name
from bot.render.answer import Bullets, Line, bold, code, joined, link, plain, spans
from bot.render.bugs import bug_line, fix_line
from bot.render.change import source_link, undone_mark
from bot.render.cve import exposure_line
from bot.render.markdown import excerpt
from bot.render.project_notes import project_note_in_report
from bot.render.sections import Depth, link_length, word_count
from bot.reports.priority import Apis, Issue, Kind, Named, Names, RankedItem, ranked
from bot.reports.upgrade import UpgradeReport, group_removed_apis
from bot.text import and_more, some

_SUMMARY, _ADVICE, _TITLE = 190, 150, 80  # Characters.
_WORTH_ADVICE = 70  # The priority from which advice is shown even if it must be cut.
_API_VERSIONS, _KINDS, _API_NOTES = 6, 2, 4
_MOST_IN_JSON = 30
_SHORT_LIST = 3  # A list of more names than this opens with their count.
_CHARACTERS = 6000  # With their addresses, so that the rest of a report fits in the same Slack message.


class _ListWording(NamedTuple):
    opening: str
    advice: str
    most: int  # The names shown.
    counted: str = ""  # Follows the count that opens a long list. The advice then comes first.


_WORDINGS: dict[Kind, _ListWording] = {
    "kubelet-flags": _ListWording("The kubelet loses", "Remove them first, or nodes will not start.", 6),
    "control-plane-flags": _ListWording("The control plane loses", "Remove them first.", 6),
    "proxy-flags": _ListWording("kube-proxy loses", "Remove them first.", 4),
    "flags": _ListWording("Flags go:", "Remove them first.", 4),
    "hidden-flags": _ListWording("Flags leave the reference, and may be refused:", "", 3),
    "kubectl-flags": _ListWording("kubectl loses", "Update scripts.", 4),
    "kubeadm-flags": _ListWording("kubeadm loses", "Update scripts.", 3),
    "gates": _ListWording("Gates go:", "Unset them, or components will not start.", 10, "gates go"),
    "locks": _ListWording("Gates lock:", "Stop overriding them.", 5, "gates lock"),
    "switches": _ListWording("Now on by default:", "", 5, "features turn on"),
    "metrics": _ListWording("Metrics go:", "Update alerts.", 5),
    "settings": _ListWording("Configuration fields go:", "Remove them.", 4),
    "fields": _ListWording("Fields go:", "Update manifests.", 3),
    "defaults": _ListWording("Defaults change:", "Set them to keep the old ones.", 4),
}


def priority_lines(report: UpgradeReport, most: int = 5, *, words: int = 200, bugs: bool = True) -> list[Line]:
    """The worst first, across the report's sections. `bugs` adds the target's own bugs and lost fixes."""
    items = ranked(report, bugs)[:most]
    return [line for _, line in fitted(report, items, words)] or [_item_line(report, item) for item in items[:1]]


def priority_json(report: UpgradeReport, *, bugs: bool = True) -> list[dict[str, Any]]:
    return [_item_json(report, item) for item in ranked(report, bugs)[:_MOST_IN_JSON]]


def fitted(
    report: UpgradeReport, items: Iterable[RankedItem], words: int, characters: int = _CHARACTERS
) -> list[tuple[RankedItem, Line]]:
    """As many of the first items as fit. A bullet counts as a word, and an address as characters."""
    shown: list[tuple[RankedItem, Line]] = []
    for item in items:
        line = _item_line(report, item)
        words -= word_count([Bullets([line])])
        characters -= link_length([Bullets([line])])
        if min(words, characters) < 0:
            break
        shown.append((item, line))
    return shown


def _item_line(report: UpgradeReport, item: RankedItem) -> Line:
    match item.about:
        case Change() as change:
            return _note_line(report, change, change.urgent or item.priority >= _WORTH_ADVICE)
        case Names(kind, names, unset):
            return _names_line(kind, names, _unset_wording(report, kind) if unset else _WORDINGS[kind])
        case Apis(removed, notes):
            return _apis_line(removed, notes)
        case Issue(bug, "gained"):
            return [bold("You gain:"), " ", fix_line(bug, Depth.SCREEN)]
        case Issue(bug, kind):
            line = bug_line(bug, Depth.SCREEN, report.target.version)
            return ["↩️ You lose a fix. " if kind == "lost" else "🐞 ", line]
        case ProjectNote() as note:
            return project_note_in_report(note)
        case exposure:
            return ["🔒 You lose the fix for ", exposure_line(exposure)]


def _note_line(report: UpgradeReport, change: Change, severe: bool) -> Line:
    summary, advice = change.analysis.summary or change.text, change.analysis.advice
    shown_advice = excerpt(advice, _ADVICE) if advice else []
    parts = [excerpt(summary, _SUMMARY), shown_advice if severe or not plain(shown_advice).endswith("…") else ""]
    hop = f"{report.arrivals[change.id].line}: " if len(report.hops) > 1 else ""
    marks = ["🚨 " if change.urgent else "", hop, [undone_mark(change), " "] if change.undone else ""]
    return [marks, *joined(parts, " "), " ", source_link(change)]


def _unset_wording(report: UpgradeReport, kind: Kind) -> _ListWording:
    hidden = "nodes' own" if report.provider or report.seen.control_plane else "control-plane and node"
    return _WORDINGS[kind]._replace(advice=f"Not seen set here; check {hidden} flags.", most=5)


def _names_line(kind: Kind, names: Sequence[Named], wording: _ListWording) -> Line:
    opening, advice, most, counted = wording
    separator = "; " if kind == "switches" else ", "
    shown = joined((_name(kind, named, alone=len(names) <= 2) for named in names[:most]), separator)
    advice = advice if len(names) > 1 else advice.replace("them", "it").replace("ones", "one")
    urgent = kind != "switches" and any(named.change and named.change.urgent for named in names)
    mark, more = "🚨 " if urgent else "", and_more(len(names) - most)
    if counted and len(names) > _SHORT_LIST:
        lead = f". {advice.removesuffix('.')}" if advice else ""
        return [mark, bold(f"{len(names)} {counted}"), f"{lead}: ", *shown, f"{more}."]
    return [mark, bold(opening), " ", *shown, f"{more}. {advice}".rstrip()]


def _name(kind: Kind, named: Named, alone: bool) -> Line:
    if kind == "switches":
        return link(plain(excerpt(named.detail, _TITLE)).rstrip("."), named.url)
    if kind == "defaults" and named.detail:
        return [link(named.name, named.url), " to ", code(named.detail[:_TITLE])]
    return [link(named.name, named.url), [" (use ", code(named.detail), ")"] if named.detail and alone else ""]


def _apis_line(removed: Sequence[RemovedApi], notes: Sequence[Change]) -> Line:
    groups = group_removed_apis(removed)
    shown = [_api(group) for group in groups[:_API_VERSIONS]]
    left = sum(map(len, groups[_API_VERSIONS:]))
    sources = [[" ", source_link(note)] for note in notes[:_API_NOTES]]
    return [bold("APIs go:"), " ", *joined(shown, "; "), and_more(left), ". Migrate manifests first.", sources]


def _api(group: Sequence[RemovedApi]) -> Line:
    removal, replacement = group[0]
    kinds = some([api.removal.kind for api in group if api.removal.kind], _KINDS)
    api_group = removal.api_version.partition("/")[0]
    successor = replacement.name.removeprefix(f"{api_group}/") if replacement else ""
    return [link(removal.api_version, removal.url), f" {kinds}".rstrip(), f" (use {successor})" if successor else ""]


def _minor_that_brings(report: UpgradeReport, note: ProjectNote) -> int:
    """A provider's versions are Kubernetes' minors. etcd's come with a hop."""
    hops = (step.minor for step in report.etcd_steps if step.after.number[:2] >= note.version.numbers[:2])
    return next(hops, note.version.numbers[1])


def _item_json(report: UpgradeReport, item: RankedItem) -> dict[str, Any]:
    line = _item_line(report, item)
    version = report.target.version.minor
    kind: str
    match item.about:
        case Change() as change:
            kind, notes, version = "note", [change], report.arrivals[change.id].minor
        case Names(kind, names):
            notes, version = [named.change for named in names if named.change], min(named.minor for named in names)
        case Apis(removed, notes):
            kind, version = "apis", removed[0].removal.removed_in
        case Issue(bug, kind):
            notes = [bug.change]
        case ProjectNote() as note:
            kind, notes, version = note.project, [], _minor_that_brings(report, note)
        case _:
            kind, notes = "cve", []
    return {
        "kind": kind,
        "text": plain(line),
        "version": minor_name(version),
        "prs": list(dict.fromkeys(note.prs[0] for note in notes if note.prs)),
        "url": next((span.target for span in spans(line) if span.style == "link"), None),
    }
