"""All that is known of one feature, with the notes that moved it from one stage to the next."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from bot.catalog.features import features_planned_by, gate_history
from bot.catalog.gates import minors_listing
from bot.catalog.presence import shipped_in
from bot.model.catalog import Catalog
from bot.model.change import Change
from bot.model.lifecycle import Period, State
from bot.model.reference import Feature
from bot.model.version import Version, minor_name
from bot.model.watch import Watch

Stemmer = Callable[[str], frozenset[str]]  # Gives the stems of the telling words in a text, as search splits them.

_OPENING = 160
# A step that a note announces later than this is probably another feature's.
_STATEMENTS_IF_NAMED = 3
_STATEMENTS_IF_DESCRIBED = 2
_GENERAL = "node pod kubelet support feature"  # A note on `NodeSwap` may say just "swap".
_STEPS_INTO_STAGE = {"Alpha": {"alpha", "added"}, "Beta": {"beta"}, "GA": {"ga"}, "Deprecated": {"deprecated"}}


def _announcing_note(
    feature: Feature, period: Period, before: State | None, catalog: Catalog, stems_of: Stemmer
) -> Change | None:
    """The note of that minor which announces the step, if one does. The gate lists decide that it happened."""
    steps = _steps(before, period.state)
    cited = [
        catalog.by_id[event.change]
        for event in catalog.gate(feature.gate).events
        if event.version.minor == period.first and event.change in catalog.by_id
    ]
    shipped = shipped_in(catalog, Version(period.first))
    ids = {change.id for change in shipped}
    naming = [note for note in catalog.notes_on(feature) if note.id in ids]
    for note in (*cited, *naming):
        if note.analysis.announcement.announces(*steps, within=_STATEMENTS_IF_NAMED):
            return note
    if before is None:  # Whatever first names a new gate introduces it.
        cited += sorted(naming, key=lambda note: note.prs)
    if cited:
        return cited[0]
    return _describing(feature, shipped, steps - {"added", "default-changed"}, catalog, stems_of)


def _steps(before: State | None, after: State) -> set[str]:
    if after.status == "removed":
        return {"removed"}
    if before is None or before.stage != after.stage:
        return _STEPS_INTO_STAGE.get(after.stage, {"alpha", "added"})
    return {"locked"} if after.locked else {"default-changed"}


def _describing(
    feature: Feature, shipped: list[Change], steps: set[str], catalog: Catalog, stems_of: Stemmer
) -> Change | None:
    """The one note that takes the step in the words of the gate's name, or of its KEP's title."""
    general = stems_of(_GENERAL)
    others = {note_id for other in catalog.features if other.gate for note_id in other.note_ids}
    announcing = [
        (note, stems_of(note.text[:_OPENING]))
        for note in shipped
        if not note.known_issue and note.analysis.announcement.announces(*steps, within=_STATEMENTS_IF_DESCRIBED)
    ]
    name, title = (stems_of(words) - general for words in (feature.gate, feature.title))
    for words in filter(None, (name, name | title, title)):
        found = [note for note, stems in announcing if words <= stems]
        if len(found) > 1 or words != name:  # A part of the feature has its words too, and a gate of its own.
            found = [note for note in found if note.prs and note.id not in others]
        if len(found) == 1:
            return found[0]
    return None


class Step(NamedTuple):
    period: Period
    note: Change | None


@dataclass(frozen=True, slots=True)
class FeatureHistory:
    feature: Feature
    notes: Sequence[Change]  # All that name its gate or its KEP, oldest first.
    steps: Sequence[Step]  # Oldest first.
    clusters: Sequence[tuple[Watch, State | None]]  # None before the gate's first minor.
    plans: dict[str, int]  # The KEP's milestones that no gate list bears out.
    related: Sequence[Feature]  # The other gates of its KEP.
    gaps: Sequence[str]
    listed: bool  # A gate list has its whole history. Notes only tell of single steps.


def feature_history(feature: Feature, catalog: Catalog, stems_of: Stemmer, watches: Sequence[Watch]) -> FeatureHistory:
    gate = catalog.gate(feature.gate)
    periods = gate_history(catalog, feature.gate)
    befores = [None, *(period.state for period in periods)]
    steps = [
        Step(now, _announcing_note(feature, now, then, catalog, stems_of))
        for now, then in zip(periods, befores, strict=False)
    ]
    clusters = [
        (watch, gate.state_at(watch.version) if _could_have(watch, periods) else None) for watch in watches if periods
    ]
    planned = features_planned_by(catalog, feature.keps[0]) if feature.keps else []
    related = [other for other in planned if other.gate != feature.gate]
    listed = bool(minors_listing(catalog, gate))
    plans, gaps = _plans(feature, periods), _gaps(feature, listed, catalog)
    return FeatureHistory(feature, catalog.notes_on(feature), steps, clusters, plans, related, gaps, listed)


def _could_have(watch: Watch, periods: Sequence[Period]) -> bool:
    """Only an alpha is surely a gate's beginning: older sources may first hear of it when it is promoted."""
    return watch.version.minor >= periods[0].first or periods[0].state.stage != "Alpha"


def _plans(feature: Feature, periods: Sequence[Period]) -> dict[str, int]:
    if not feature.title or (periods and periods[-1].state.status == "removed"):
        return {}
    order = ("alpha", "beta", "stable")
    stages = {period.state.stage for period in periods}
    reached = max((at for at, stage in enumerate(("Alpha", "Beta", "GA")) if stage in stages), default=-1)
    return {stage: minor for stage, minor in feature.keps[0].milestones.items() if stage in order[reached + 1 :]}


def _gaps(feature: Feature, listed: bool, catalog: Catalog) -> list[str]:
    gaps = [] if catalog.keps else ["The list of KEPs was not read."]
    if feature.gate and not listed:
        gaps.append("No feature gate list that was read has this gate, so steps may be missing.")
    elif feature.gate and catalog.gate_lists[-1].minor < catalog.newest_minor:
        gaps.append(f"No feature gate list was read after {minor_name(catalog.gate_lists[-1].minor)}.")
    return gaps
