"""One feature, as an answer and as JSON."""

from collections.abc import Iterator, Sequence

from bot.model.lifecycle import Period, State
from bot.model.reference import Feature
from bot.model.sig import sig_title
from bot.model.version import minor_name
from bot.render.answer import Answer, Aside, Block, Bullets, Button, Line, Text, bold, code, joined, link, plain
from bot.render.change import change_json, change_line, shipped, source_link
from bot.render.sections import Depth, not_checked, share_row
from bot.render.slack import Json
from bot.reports.feature import FeatureHistory, Step
from bot.text import listed, some

_STAGES = {"Alpha": "alpha", "Beta": "beta", "GA": "stable (GA)", "Deprecated": "deprecated"}
_NOTES_SHOWN = 4
_CLUSTERS_NAMED = 6
_OTHERS_OFFERED = 4
_NOTE_LENGTH = 200


def feature_answer(history: FeatureHistory, alike: Sequence[Feature] = (), uncertainty: str = "") -> Answer:
    """`alike` are the features that the words may also mean."""
    feature, opening = history.feature, _opening(history)
    blocks: list[Block] = [Aside(uncertainty)] if uncertainty else []
    blocks.append(Text(opening))
    if history.clusters:
        blocks.append(Text([bold("Here: "), "; ".join(_on_clusters(history)), "."]))
    if history.steps:
        blocks.append(Bullets([_step(step, history.listed) for step in reversed(history.steps)]))
    elif notes := history.notes[-_NOTES_SHOWN:]:
        lines = [[bold(shipped(note)), " ", change_line(note, _NOTE_LENGTH)] for note in reversed(notes)]
        blocks.append(Bullets(lines))
    if feature.keps:
        blocks.append(Aside(_kep_line(history)))
    blocks += not_checked(history.gaps, Depth.SCREEN)
    others = list({other.name: other for other in (*alike, *history.related) if other.name != feature.name}.values())
    if others := others[:_OTHERS_OFFERED]:
        blocks.append(Aside(["See also ", joined([code(other.name) for other in others], ", "), "."]))
    buttons = [Button("All its notes", f"search {feature.gate or feature.title}")]
    buttons += [Button(other.name, f"feature {other.name}") for other in others]
    return Answer(plain(opening), [*blocks, share_row(f"feature {feature.name}", buttons)])


def feature_json(history: FeatureHistory, alike: Sequence[Feature] = ()) -> Json:
    feature = history.feature
    return {
        "name": feature.name,
        "gate": feature.gate or None,
        "title": feature.title or None,
        "summary": plain(_opening(history)),
        "keps": [{"number": k.number, "title": k.title, "url": k.url, "status": k.status} for k in feature.keps],
        "minors": [
            {"version": minor_name(minor), **_state_json(period.state)}
            for period, _ in history.steps
            for minor in range(period.first, period.last + 1)
        ],
        "planned": {stage: minor_name(minor) for stage, minor in history.plans.items()},
        "notes": [change_json(note) for note in [step.note for step in history.steps if step.note] or history.notes],
        "related": list(dict.fromkeys(other.name for other in (*alike, *history.related))),
        "gaps": list(history.gaps),
    }


def _state_words(state: State) -> str:
    """Such as `beta, on by default`."""
    if state.status != "present":
        return "gate removed" if state.status == "removed" else "not known"
    return ", ".join(filter(None, (_STAGES.get(state.stage), _default_words(state)))) or "present"


def _default_words(state: State) -> str:
    if state.status != "present" or state.default is None:
        return ""
    setting = "on" if state.default else "off"
    return f"locked {setting}" if state.locked else f"{setting} by default"


def _state_json(state: State) -> Json:
    stage = "Removed" if state.status == "removed" else state.stage or None
    return {"stage": stage, "default": state.default, "locked": state.locked, "url": state.url}


def _opening(history: FeatureHistory) -> Line:
    feature = history.feature
    if not history.steps:
        kep = feature.keps[0] if feature.keps else None
        name = [link(feature.name, kep.url), " ", bold(kep.title)] if kep and feature.title else code(feature.name)
        status = f" is marked “{kep.status}” by its authors, and" if kep and kep.status else ""
        return [name, f"{status} has no feature gate of its own on record, so how far it has shipped is not known."]
    name = [bold(feature.title), " (", code(feature.gate), ")"] if feature.title else code(feature.gate)
    present = [step for step in history.steps if step.period.state.status == "present"]
    last = history.steps[-1]
    period, state = last.period, last.period.state
    if state.status == "removed":
        return [name, _ended(present, last, history.listed)]
    if not history.listed:
        return [name, f" was last recorded as {_state_words(state)}, in {minor_name(period.first)}", _cited(last), "."]
    if state.stage not in _STAGES:
        return [name, f" is {_state_words(state)} in {minor_name(period.last)}", _cited(last), "."]
    reached = next(step for step in present if step.period.state.stage == state.stage)
    default = _default_words(state)
    now = f", and is {default} in {minor_name(period.last)}" if default else ""
    return [name, _since(state.stage, reached), f"{now}."]


def _since(stage: str, step: Step) -> Line:
    return [" has been ", bold(f"{_STAGES[stage]} since {minor_name(step.period.first)}"), _cited(step)]


def _ended(present: Sequence[Step], last: Step, in_lists: bool) -> Line:
    """A gate goes both when its feature is there for good and when it is given up."""
    when = f"{'in' if last.period.state.exact else 'by'} {minor_name(last.period.first)}"
    removal = [f"its gate was removed {when}", _cited(last), "."]
    if stable := next(filter(_is_stable, present), None):
        return [_since("GA", stable), "; ", removal]
    if present and in_lists:
        return [": ", removal, f" It was last {_state_words(present[-1].period.state)}."]
    return [": ", removal, " Its notes say whether the feature stayed."]


def _is_stable(step: Step) -> bool:
    """The note that makes a feature stable often deprecates its gate."""
    state, announced = step.period.state, step.note and step.note.analysis.announcement.announces("ga")
    return state.stage == "GA" or bool(state.locked and state.default and announced)


def _step(step: Step, in_lists: bool) -> Line:
    note = change_line(step.note, _NOTE_LENGTH) if step.note else link("source", step.period.state.url)
    return [bold(_minors(step.period, in_lists)), f" {_state_words(step.period.state)} · ", note]


def _minors(period: Period, in_lists: bool) -> str:
    if period.first == period.last or not in_lists or period.state.status == "removed":
        return minor_name(period.first)
    return f"{minor_name(period.first)}–{minor_name(period.last)}"


def _cited(step: Step) -> Line:
    return [" (", source_link(step.note) if step.note else link("source", step.period.state.url), ")"]


def _on_clusters(history: FeatureHistory) -> Iterator[str]:
    names: dict[str, list[str]] = {}
    for watch, state in sorted(history.clusters, key=lambda pair: pair[0].version):
        words = _state_words(state) if state else "not there yet"
        names.setdefault(words, []).append(f"{watch.name} ({watch.version.line})")
    return (f"{some(clusters, _CLUSTERS_NAMED)}: {words}" for words, clusters in names.items())


def _kep_line(history: FeatureHistory) -> Line:
    kep, *others = history.feature.keps
    line: list[Line] = [link(f"KEP-{kep.number}", kep.url), f" {kep.title}"]
    if kep.sig:
        line.append(f", SIG {sig_title(kep.sig)}")
    if history.plans:
        planned = listed([f"{stage} for {minor_name(minor)}" for stage, minor in history.plans.items()])
        caution = "No gate list shows that shipped." if history.steps else "That is a plan, not a record."
        line.append(f". It plans {planned}. {caution}")
    if others:
        line += [" · Also under ", joined([link(f"KEP-{other.number}", other.url) for other in others[:5]], ", ")]
    return line
