"""Everything in an upgrade report in one list, worst first, with things of one kind gathered into one item.

Notes and bugs come with a priority from `analysis/priority.py`. This puts lists of flags, gates and APIs on the same
scale, and adjusts for what is known of the cluster.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from bot.catalog.bugs import Bug, bug_priority, is_cosmetic
from bot.catalog.removals import RemovedApi
from bot.model.analysis import SEVERE, SLIGHT
from bot.model.change import Change
from bot.model.lifecycle import Event, maturity
from bot.model.project_notes import ProjectNote
from bot.model.topics import CONTROL_PLANE, is_rarely_used, topics_of
from bot.reports.enabled_by_default import in_words
from bot.reports.risks import Exposure
from bot.reports.upgrade import UpgradeReport

# These names are shown in JSON. "switches" are the features that become enabled by default.
Kind = Literal[
    "kubelet-flags", "control-plane-flags", "flags", "gates", "proxy-flags", "settings", "switches", "metrics",
    "kubectl-flags", "defaults", "locks", "fields", "kubeadm-flags", "hidden-flags",
]  # fmt: skip

_PRIORITY_OF_KIND: dict[Kind, int] = {
    "kubelet-flags": 97,  # A node that cannot start takes its workloads with it.
    "control-plane-flags": 88,  # Workloads outlive a control plane that cannot start.
    "gates": 84,  # They stop a component too, but fewer clusters set them.
    "proxy-flags": 78,  # Services stop being updated.
    "switches": 71,  # They reach every cluster, but most do no harm.
    "metrics": 70,  # Alerts go silent.
    "kubectl-flags": 69,  # Scripts fail.
    "settings": 66,  # A component mostly ignores a field that it does not know.
    "locks": 65,  # Only a cluster that overrides the default is affected.
    "flags": 62,  # No source says which program loses them.
    "defaults": 60,  # No note warns of them.
    "hidden-flags": 55,  # They left the reference, and may still be accepted.
    "fields": 50,  # The API server drops a field that it does not know.
    "kubeadm-flags": 40,  # They are typed by someone who sees the error at once.
}
_SERVED_APIS = 98  # Every manifest and client that uses them fails.
_ALPHA_APIS = 45  # They are off unless someone turned them on.
_MANAGED_GATES_PENALTY = 25  # Users of a managed cluster set gates on kubelets at most.
_UNSET_GATES_PENALTY = 25  # A scan saw the control plane without them, so only a node could still set them.
_LIVED_WITH_PENALTY = 25  # The cluster has this bug today.
_BROUGHT_BY_UPGRADE_BONUS = 20  # The bug began after the cluster's version. If it makes anything fail, it is severe.
_LOST_FIX_PENALTY = 10  # The cluster ran without this fix until a recent patch.
_GOOD_NEWS_PENALTY = 20  # A fix that is gained matters less than what breaks.
_PROVIDER_WARNS = 60  # Below this, a provider's note only tells of a feature.
_GAINS_SHOWN = 5  # A few make the case for a patch.

# Which list a removed flag joins, by the first of these programs that loses it.
_FLAG_KINDS: tuple[tuple[Iterable[str], Kind], ...] = (
    (["kubelet"], "kubelet-flags"),
    (CONTROL_PLANE, "control-plane-flags"),
    (["kube-proxy"], "proxy-flags"),
    (["kubectl"], "kubectl-flags"),
    (["kubeadm"], "kubeadm-flags"),
)
# In a feature's title, these words show that it restricts or replaces something, where most only offer something.
_RESTRICTS = re.compile(
    r"^(?!relax).*(?:ensure|restrict|enforc|validat|verif|strict|prevent|deny|reject|authoriz|limit|requir|block"
    r"|protect)|instead|migrat|no longer|disabl|remov|replac|legacy|order|stream|evict|kill|deprecat|transition|bound "
)


class Named(NamedTuple):
    """One flag, gate, field, metric or feature in a list."""

    name: str
    url: str
    minor: int
    change: Change | None = None
    detail: str = ""  # Its successor, its new default, or what the feature does.


class Names(NamedTuple):
    kind: Kind
    names: list[Named]  # The likeliest to be in use first.
    unset: bool = False  # A scan found none of them set, where it could see.


class Apis(NamedTuple):
    removed: list[RemovedApi]
    notes: list[Change]


class Issue(NamedTuple):
    bug: Bug
    kind: Literal["issue", "lost", "gained"]


class RankedItem(NamedTuple):
    priority: int
    about: Change | Names | Apis | Issue | Exposure | ProjectNote


def ranked(report: UpgradeReport, bugs: bool = True) -> list[RankedItem]:
    """The worst first, without what is hidden or slight. `bugs` adds the target's own bugs and lost fixes."""
    notes = [note for note in (*report.urgent, *report.breaking) if report.shows(note)]
    items = [*_api_items(report, notes), *_name_items(report, notes)]

    covered = set(report.gate_notes)
    for item in items:
        covered.update(note.id for note in _notes_covered_by(item.about))
    listed = set()  # Two pull requests sometimes have one note.
    for note in notes:
        key = note.text, report.arrivals[note.id]
        if note.id not in covered and key not in listed:
            listed.add(key)
            items.append(RankedItem(note.analysis.priority, note))

    items += _project_items(report)
    if bugs:
        items += _bug_items(report)
    return sorted((item for item in items if item.priority >= SLIGHT), key=lambda item: -item.priority)


def _project_items(report: UpgradeReport) -> Iterator[RankedItem]:
    """A provider's notes that warn of something. Of etcd's, those that remove flags, or else only the worst."""
    if report.provider_notes:
        for note in report.provider_notes.notes:
            if note.mark != "deprecation" and note.priority >= _PROVIDER_WARNS:
                yield RankedItem(note.priority, note)
    if report.etcd_notes:
        notes = report.etcd_notes.notes
        for note in [note for note in notes if note.removed_flags] or notes[:1]:
            yield RankedItem(note.priority, note)


def _notes_covered_by(about: object) -> Iterator[Change]:
    """The notes that add nothing to a list's line."""
    if isinstance(about, Apis):
        yield from about.notes
    elif isinstance(about, Names) and about.kind not in ("switches", "defaults"):
        for named in about.names:
            note = named.change
            if note is None or (note.urgent and about.kind == "locks"):
                continue
            if note.analysis.effect in ("flag", "gate", "metric", "field", "lock"):
                yield note


def _api_items(report: UpgradeReport, notes: list[Change]) -> Iterator[RankedItem]:
    """An API that only a note tells of keeps that note's own line."""
    listed = [api for api in report.removed_apis if api.removal.source != "release note"]
    served = [api for api in listed if maturity(api.removal.api_version)[0] > 0]
    if served:
        yield RankedItem(_SERVED_APIS, Apis(served, [note for note in notes if _tells_of(served, note, report)]))
    if alphas := [api for api in listed if api not in served]:
        cited = {api.removal.change for api in alphas}
        yield RankedItem(_ALPHA_APIS, Apis(alphas, [note for note in notes if note.id in cited and not note.urgent]))


def _tells_of(apis: list[RemovedApi], note: Change, report: UpgradeReport) -> bool:
    """Whether a note is about the removal of these APIs: it is of the same minor, and names one of them or none."""
    if note.analysis.effect != "api" or "alpha" in note.text:
        return False
    if all(api.removal.removed_in != report.arrivals[note.id].minor for api in apis):
        return False
    return "/v" not in note.text or any(api.removal.api_version in note.text for api in apis)


def _name_items(report: UpgradeReport, notes: list[Change]) -> Iterator[RankedItem]:
    lists: dict[tuple[Kind, bool], dict[str, Named]] = {}  # By kind, and whether a scan found them unset.
    for kind, unset, named in (*_settings(report, notes), *_ended_gates(report)):
        lists.setdefault((kind, unset), {}).setdefault(named.name, named)
    for (kind, unset), names in lists.items():
        yield RankedItem(_list_priority(report, kind, unset), Names(kind, _take_turns(names.values()), unset))

    # A feature whose note ranks above this list is left to that note.
    ranked_higher = {note.id for note in notes if note.analysis.priority > _PRIORITY_OF_KIND["switches"]}
    enabled = [named for named in _enabled(report) if not (named.change and named.change.id in ranked_higher)]
    if enabled:
        yield RankedItem(_PRIORITY_OF_KIND["switches"], Names("switches", enabled))


def _settings(report: UpgradeReport, notes: list[Change]) -> Iterator[tuple[Kind, bool, Named]]:
    """The flags, fields and metrics that go or change, each with its kind and whether a scan found it unset."""
    for event in report.setting_changes:
        kind = _kind_of(event)
        # A new default is left to the note that tells of it, since the note says what follows from it.
        if kind is None or (kind == "defaults" and any(_tells_of_default(note, event) for note in notes)):
            continue
        note = report.notes_by_id.get(event.change or "")
        name = f"{event.commands[0]} {event.name}" if event.commands else event.name
        detail = event.value if event.step == "default-changed" else event.replacement
        scanned = kind in ("control-plane-flags", "proxy-flags") and report.seen.command_lines >= set(event.components)
        unset = scanned and event.name not in report.seen.names
        yield kind, unset, Named(name, note.url if note else event.url, event.version.minor, note, detail or "")


def _tells_of_default(note: Change, event: Event) -> bool:
    """A note may call the flag `--fail-swap-on` by its field, `failSwapOn`."""
    if note.id == event.change:
        return True
    name = event.name.lower().replace("-", "")
    return note.analysis.effect == "default" and name in note.text.lower().replace("-", "")


def _kind_of(event: Event) -> Kind | None:
    programs = set(event.components)
    if event.step == "deprecated":
        return None
    if event.category == "metric":
        return "metrics"
    if event.step == "default-changed":
        return None if programs & {"kubectl", "kubeadm"} else "defaults"
    if event.category == "field":
        return "settings" if programs & {"kubelet", "kube-proxy"} and event.source != "release note" else "fields"
    if event.maybe_hidden:
        return "hidden-flags"
    return next((kind for names, kind in _FLAG_KINDS if programs.intersection(names)), "flags")


def _ended_gates(report: UpgradeReport) -> Iterator[tuple[Kind, bool, Named]]:
    """The gates that most notes name come first, as the likeliest to be set, and kubeadm's own come last."""
    for gate in sorted(report.gates, key=lambda gate: (gate.kubeadm, -report.notes_per_gate.get(gate.name, 0))):
        if gate.event in ("removed", "locked"):
            unset = report.seen.gates and gate.name not in report.seen.names
            named = Named(gate.name, gate.url, gate.minor, report.notes_by_id.get(gate.change or ""))
            yield "gates" if gate.event == "removed" else "locks", unset, named


def _list_priority(report: UpgradeReport, kind: Kind, unset: bool) -> int:
    priority = _PRIORITY_OF_KIND[kind]
    if kind not in ("gates", "locks"):
        return 0 if unset else priority
    if report.provider:
        return priority - _MANAGED_GATES_PENALTY
    if unset and report.seen.control_plane:
        return priority - _UNSET_GATES_PENALTY
    return priority


def _take_turns(names: Iterable[Named]) -> list[Named]:
    """One name from each source before a second from any, so that a long list hides no other note."""
    taken: Counter[str] = Counter()
    turns = {}
    for named in names:
        turns[named] = taken[named.url], named.change is None
        taken[named.url] += 1
    return sorted(turns, key=turns.__getitem__)


def _enabled(report: UpgradeReport) -> list[Named]:
    """First the features that take something away or replace it, and last those that few clusters meet."""
    found = [Named(each.gate.name, each.url, each.gate.minor, each.note, each.does) for each in report.enabled_gates]
    found += [Named(each.does, each.note.url, each.minor, each.note, each.does) for each in report.announced]
    order = {}
    for named in {named.name: named for named in found}.values():
        title = f"{in_words(named.name)} {named.detail}".lower()
        if named.detail and report.unused.isdisjoint(topics_of(title)):
            # A gate that has no note is mostly part of a feature that has one.
            order[named] = is_rarely_used(title), not _RESTRICTS.search(title), named.change is None
    return sorted(order, key=order.__getitem__)


def _bug_items(report: UpgradeReport) -> Iterator[RankedItem]:
    start = report.start.version
    for exposure in report.cves_open:
        if exposure.cve.id in report.cves_lost:
            yield RankedItem(SEVERE, exposure)

    for bug in report.lost:
        if report.shows(bug.change) and not report.cves_lost.intersection(bug.change.cves):
            yield RankedItem(bug_priority(bug.change, new_to_cluster=True) - _LOST_FIX_PENALTY, Issue(bug, "lost"))

    lost = {bug.change.id for bug in report.lost}
    for bug in (*report.known_issues, *report.other_bugs):
        if report.shows(bug.change) and bug.change.id not in lost:
            priority = bug_priority(bug.change)
            if bug.since:
                priority += _BROUGHT_BY_UPGRADE_BONUS if bug.since > start else -_LIVED_WITH_PENALTY
            yield RankedItem(priority, Issue(bug, "issue"))

    gained = [change for change in report.gained if report.shows(change) and not is_cosmetic(change)]
    for change in gained[:_GAINS_SHOWN]:
        bug = Bug(change, fixed=next(release for release in change.releases if release > start))
        priority = bug_priority(change, new_to_cluster=True) - _GOOD_NEWS_PENALTY
        yield RankedItem(max(priority, SLIGHT), Issue(bug, "gained"))
