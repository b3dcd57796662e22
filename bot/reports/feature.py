"""All that is known of one feature, with the notes that moved it from one stage to the next."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from msgspec.structs import replace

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
_MINORS_TO_REMOVAL = 4  # A stable feature's gate mostly goes two minors later, and seldom after more than this.
_GIVEN_UP = ("removed", "withdrawn", "rejected")  # Of a KEP.
_TURNS_OFF = re.compile(r"^Disabled |by disabling |to (?:disabled by default|default-off)")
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
    clusters: Sequence[Watch]
    plans: dict[str, int]  # The KEP's milestones that no gate list bears out.
    related: Sequence[Feature]  # The other gates of its KEP.
    gaps: Sequence[str]
    listed: bool  # A gate list has its whole history. Notes only tell of single steps.

    @property
    def stable(self) -> Step | None:
        """The step in which the feature went GA. Its gate may be deprecated, locked and removed much later."""
        return next((step for step in self.steps if step.period.state.stage == "GA"), None)

    @property
    def given_up(self) -> bool:
        """Whether the feature went with its gate, as its KEP says."""
        is_gone = bool(self.steps) and self.steps[-1].period.state.status == "removed"
        return is_gone and not self.stable and bool(self.feature.keps) and self.feature.keps[0].status in _GIVEN_UP

    def step_in(self, minor: int) -> Step | None:
        """None before the first that is known, and after the last."""
        return next((step for step in self.steps if step.period.first <= minor <= step.period.last), None)

    def turned_off_after(self, version: Version) -> tuple[Version, Change] | None:
        """The later patch of that minor which turns the gate off. A gate list shows only the last patch's default."""
        for note in self.notes:
            for release in note.releases:
                if release.minor == version.minor and release.patch > version.patch and _TURNS_OFF.search(note.text):
                    return release, note
        return None

    def begins_after(self, minor: int) -> bool:
        """Notes may first speak of an old gate when it is promoted, so only a list or an alpha is surely its start."""
        if not self.steps or minor >= self.steps[0].period.first:
            return False
        return self.steps[0].period.state.stage == "Alpha" or (
            self.listed and self.steps[0].period.state.stage == "Beta"
        )


def feature_history(feature: Feature, catalog: Catalog, stems_of: Stemmer, watches: Sequence[Watch]) -> FeatureHistory:
    gate = catalog.gate(feature.gate)
    periods = gate_history(catalog, feature.gate)
    befores = [None, *(period.state for period in periods)]
    steps = [
        Step(now, _announcing_note(feature, now, then, catalog, stems_of))
        for now, then in zip(periods, befores, strict=False)
    ]
    planned = features_planned_by(catalog, feature.keps[0]) if feature.keps else []
    related = [other for other in planned if other.gate != feature.gate]
    listed = bool(minors_listing(catalog, gate))
    if periods and not listed and (stable := _went_stable(feature, periods, catalog, stems_of)):
        steps = _with_stable(steps, stable)
    plans, gaps = _plans(feature, [step.period for step in steps]), _gaps(feature, listed, catalog)
    clusters = watches if steps else ()
    return FeatureHistory(feature, catalog.notes_on(feature), steps, clusters, plans, related, gaps, listed)


def _went_stable(feature: Feature, periods: Sequence[Period], catalog: Catalog, stems_of: Stemmer) -> Step | None:
    """For a gate that went before upstream kept lists. Notes on it mostly tell of the gate's own end."""
    events = catalog.gate(feature.gate).events
    ended = next((each.version.minor for each in events if each.step in ("ga", "locked", "removed")), None)
    if ended is None or any(period.state.stage == "Alpha" and period.last >= ended - 1 for period in periods):
        return None
    last_beta = max(
        (each.version.minor for each in events if each.step == "beta" and each.version.minor < ended), default=0
    )
    promoted = next((each for each in events if each.step == "ga"), None)
    kep = feature.keps[0] if feature.title else None
    if kep and kep.status in _GIVEN_UP:
        return None
    # A milestone is only a plan, until the gate's lock or removal bears it out.
    planned = kep.milestones.get("stable") if kep and (kep.status == "implemented" or kep.stage == "stable") else None
    if promoted:
        minors = range(promoted.version.minor, promoted.version.minor + 1)
    elif planned and planned <= ended:
        minors = range(planned, planned + 1)
    elif recalling := next((note for note in catalog.notes_on(feature) if note.analysis.stable_since), None):
        return _stable_step(recalling.analysis.stable_since or ended, recalling.url, recalling)
    else:
        minors = range(max(ended - _MINORS_TO_REMOVAL, last_beta + 1), ended + 1)
    for minor in minors:
        if note := _promoting_note(feature, minor, catalog, stems_of):
            # The note that locks or removes a gate may recall that its feature is GA, without saying since when.
            recalls = not (promoted or planned) and minor == ended
            return _stable_step(minor, note.url, note, exact=not recalls)
    if promoted:
        return _stable_step(minors[0], promoted.url, catalog.by_id.get(promoted.change or ""))
    return _stable_step(minors[0], kep.url, None) if kep and planned and planned <= ended else None


def _promoting_note(feature: Feature, minor: int, catalog: Catalog, stems_of: Stemmer) -> Change | None:
    shipped = shipped_in(catalog, Version(minor))
    ids = {change.id for change in shipped}
    for note in catalog.notes_on(feature):
        if note.id in ids and note.prs and note.analysis.announcement.announces("ga", within=_STATEMENTS_IF_NAMED):
            return note
    return _describing(feature, shipped, {"ga"}, catalog, stems_of)


def _stable_step(minor: int, url: str, note: Change | None, exact: bool = True) -> Step:
    return Step(Period(minor, minor, State("present", default=True, stage="GA", url=url, exact=exact)), note)


def _with_stable(steps: Sequence[Step], stable: Step) -> list[Step]:
    """From then until its gate goes the feature is stable, though notes call the gate deprecated."""
    first = stable.period.first
    earlier = [step for step in steps if step.period.first < first and step.period.state.status == "present"]
    earlier = [step._replace(period=replace(step.period, last=min(step.period.last, first - 1))) for step in earlier]
    removal = [step for step in steps[-1:] if step.period.state.status == "removed"]
    last = removal[0].period.first - 1 if removal else steps[-1].period.last
    return [*earlier, stable._replace(period=replace(stable.period, last=last)), *removal]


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
