"""Everything in an upgrade report on one scale, with things of one kind gathered into one item."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from bot.analysis.components import CONTROL_PLANE
from bot.analysis.priority import NARROW, RESTRICTS
from bot.catalog.bugs import Bug, is_cosmetic
from bot.model.change import Change
from bot.model.lifecycle import Event, GateChange, maturity
from bot.reports.enabled_by_default import in_words
from bot.reports.filters import unused_topic
from bot.reports.risks import Exposure
from bot.reports.upgrade import RemovedApi, UpgradeReport
from bot.reports.weights import SEVERE, SLIGHT, fault_weight, lowered, note_weight

Kind = Literal[
    "kubelet-flags", "control-plane-flags", "flags", "gates", "proxy-flags", "settings", "switches", "metrics",
    "kubectl-flags", "defaults", "locks", "fields", "kubeadm-flags", "hidden-flags",
]  # fmt: skip

# A node that cannot start takes its workloads with it. Workloads outlive a control plane that cannot.
_WEIGHTS: dict[Kind, int] = {
    "kubelet-flags": 97, "control-plane-flags": 88, "flags": 62, "gates": 84, "proxy-flags": 78, "switches": 71,
    "metrics": 70, "kubectl-flags": 69, "settings": 66, "defaults": 60, "locks": 65, "hidden-flags": 55, "fields": 50,
    "kubeadm-flags": 40,
}  # fmt: skip
_SERVED_APIS, _ALPHA_APIS = 98, 45
_SET_BY_PROVIDER = -25  # Users of a managed cluster set gates on kubelets at most.
_UNSET = -25  # Gates that only the flags of a node could still set.
_LIVED_WITH, _BROUGHT = -25, 14  # A fault that the start has too, and one that the upgrade is known to bring.
_GAINED, _GAINS = -20, 5  # Good news weighs less, and a few make the case for a patch.


class Named(NamedTuple):
    name: str
    url: str
    minor: int
    change: Change | None = None
    then: str = ""  # Its successor, or its new default.


class Names(NamedTuple):
    kind: Kind
    names: list[Named]  # The likeliest to be in use first.
    unset: bool = False  # A scan found none of them set, where it could see.


class Apis(NamedTuple):
    removed: list[RemovedApi]
    notes: list[Change]


class Issue(NamedTuple):
    fault: Bug
    kind: Literal["issue", "lost", "gained"]


class Item(NamedTuple):
    weight: int
    about: Change | Names | Apis | Issue | Exposure


def ranked(report: UpgradeReport, faults: bool = True) -> list[Item]:
    """The worst first, without what is folded away or slight. `faults` adds the target's own bugs and lost fixes."""
    notes = [note for note in (*report.urgent, *report.breaking) if report.shows(note)]
    groups = [*_apis(report, notes), *_names(report, notes)]
    told = {change.id for _, about in groups for change in _said_by(about)} | report.gate_notes
    alone = {(note.text, report.arrivals[note.id]): note for note in reversed(notes) if note.id not in told}
    items = [*groups, *(Item(note_weight(note), note) for note in reversed(alone.values()))]
    items += _faults(report) if faults else []
    return sorted((item for item in items if item.weight >= SLIGHT), key=lambda item: -item.weight)


def _said_by(about: object) -> Iterable[Change]:
    """The notes to which a group's line leaves nothing to add."""
    if isinstance(about, Apis):
        return about.notes
    if not isinstance(about, Names) or about.kind in ("switches", "defaults"):
        return ()
    notes = (named.change for named in about.names if named.change)
    plain = ("flag", "gate", "metric", "field", "lock")
    return (note for note in notes if note.analysis.effect in plain and not (note.urgent and about.kind == "locks"))


def _apis(report: UpgradeReport, notes: list[Change]) -> Iterator[Item]:
    """Alpha versions are off unless someone turned them on. One that only a note tells of keeps that note's line."""
    listed = [api for api in report.removed_apis if api.removal.basis != "release note"]
    served = [api for api in listed if maturity(api.removal.api_version)[0] > 0]
    if served:
        minors = {api.removal.removed_in for api in served}
        versions = {api.removal.api_version for api in served}
        about = [note for note in notes if note.analysis.effect == "api" and report.arrivals[note.id].minor in minors]
        general = [note for note in about if "/v" not in note.text.replace("#v", "") or _names_any(note, versions)]
        yield Item(_SERVED_APIS, Apis(served, [note for note in general if "alpha" not in note.text]))
    if alphas := [api for api in listed if api not in served]:
        explained = {api.removal.change for api in alphas}
        yield Item(_ALPHA_APIS, Apis(alphas, [note for note in notes if note.id in explained and not note.urgent]))


def _names_any(note: Change, names: set[str]) -> bool:
    return any(name in note.text for name in names)


def _names(report: UpgradeReport, notes: list[Change]) -> Iterator[Item]:
    """A new default is left to the note that tells of it, as a flag or as a field, since that says what follows."""
    noted = {note.id for note in notes}
    on_defaults = " ".join(lowered(note.text) for note in notes if note.analysis.effect == "default").replace("-", "")
    groups: dict[tuple[Kind, bool], dict[str, Named]] = {}  # By kind, and whether a scan found them unset.
    seen = report.seen
    for event in report.departures:
        kind = _kind_of(event)
        if kind == "defaults" and (event.change in noted or event.name.lower().replace("-", "") in on_defaults):
            continue
        if kind:
            note = report.explanations.get(event.change or "")
            name = f"{event.commands[0]} {event.name}" if event.commands else event.name
            then = (event.value if event.step == "default-changed" else event.replacement) or ""
            named = Named(name, note.url if note else event.url, event.version.minor, note, then)
            is_read = kind in ("control-plane-flags", "proxy-flags") and seen.command_lines >= set(event.components)
            groups.setdefault((kind, is_read and event.name not in seen.names), {}).setdefault(name, named)
    for gate in sorted(report.gates, key=lambda gate: (gate.kubeadm, -report.renown.get(gate.name, 0))):
        if gate.event in ("removed", "locked"):
            kind = "gates" if gate.event == "removed" else "locks"
            groups.setdefault((kind, seen.gates and gate.name not in seen.names), {})[gate.name] = _gate(report, gate)
    above = {note.id for note in notes if note_weight(note) > _WEIGHTS["switches"]}
    if turned_on := [named for named in _turned_on(report) if not (named.change and named.change.id in above)]:
        groups["switches", False] = {named.name: named for named in turned_on}
    for (kind, unset), names in groups.items():
        yield Item(_weight(report, kind, unset), Names(kind, _in_turns(list(names.values()), kind), unset))


def _weight(report: UpgradeReport, kind: Kind, unset: bool) -> int:
    if kind not in ("gates", "locks"):
        return 0 if unset else _WEIGHTS[kind]
    if report.provider:
        return _WEIGHTS[kind] + _SET_BY_PROVIDER
    return _WEIGHTS[kind] + (_UNSET if unset and report.seen.control_plane else 0)


def _turned_on(report: UpgradeReport) -> list[Named]:
    """First what takes something away or replaces it, last what few clusters meet."""
    found = [Named(each.gate.name, each.url, each.gate.minor, each.note, each.does) for each in report.switches]
    found += [Named(each.does, each.note.url, each.minor, each.note, each.does) for each in report.announced]
    about = {named.name: f"{in_words(named.name)} {named.then}".lower() for named in found}
    wanted = (named for named in found if named.then and not unused_topic(about[named.name], report.unused))
    # A gate that upstream wrote no note for is mostly part of a feature that has one.
    ranks = {name: (NARROW.found_in(text), not RESTRICTS.found_in(text)) for name, text in about.items()}
    return sorted(wanted, key=lambda named: (ranks[named.name], named.change is None))


def _gate(report: UpgradeReport, gate: GateChange) -> Named:
    return Named(gate.name, gate.url, gate.minor, report.explanations.get(gate.change or ""))


def _kind_of(event: Event) -> Kind | None:
    owners = set(event.components)
    if event.step == "deprecated":
        return None
    if event.category == "metric":
        return "metrics"
    if event.step == "default-changed":
        return None if owners & {"kubectl", "kubeadm"} else "defaults"
    if event.category == "field":
        return "settings" if owners & {"kubelet", "kube-proxy"} and event.basis != "release note" else "fields"
    if event.maybe_hidden:
        return "hidden-flags"
    programs: tuple[tuple[Iterable[str], Kind], ...] = (
        (["kubelet"], "kubelet-flags"), (CONTROL_PLANE, "control-plane-flags"), (["kube-proxy"], "proxy-flags"),
        (["kubectl"], "kubectl-flags"), (["kubeadm"], "kubeadm-flags"),
    )  # fmt: skip
    return next((kind for names, kind in programs if owners.intersection(names)), "flags")


def _in_turns(names: list[Named], kind: Kind) -> list[Named]:
    """One name from each note before a second from any, so that a long list hides no other note."""
    if kind == "switches":
        return names
    seen: Counter[str] = Counter()
    turns = {}
    for named in names:
        turns[named.name] = seen[named.url], named.change is None
        seen[named.url] += 1
    return sorted(names, key=lambda named: turns[named.name])


def _faults(report: UpgradeReport) -> Iterator[Item]:
    start = report.start.version
    for exposure in report.cves_open:
        if exposure.cve.id in report.cves_lost:
            yield Item(SEVERE, exposure)
    for fault in report.lost:
        if report.shows(fault.change) and not report.cves_lost.intersection(fault.change.cves):
            yield Item(fault_weight(fault, new=True) - 10, Issue(fault, "lost"))
    for fault in report.known_issues:
        if report.shows(fault.change):
            age = 0 if fault.since is None else _LIVED_WITH if fault.since <= start else _BROUGHT
            yield Item(fault_weight(fault) + age, Issue(fault, "issue"))
    for change in [change for change in report.gained if report.shows(change) and not is_cosmetic(change)][:_GAINS]:
        fault = Bug(change, fixed=next(release for release in change.releases if release > start))
        yield Item(max(fault_weight(fault, new=True) + _GAINED, SLIGHT), Issue(fault, "gained"))
