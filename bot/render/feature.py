"""One feature, as an answer and as JSON."""

from collections.abc import Iterator, Sequence

from bot.model.lifecycle import Period, State
from bot.model.reference import Feature
from bot.model.sig import sig_title
from bot.model.version import minor_name
from bot.render.answer import (
    Answer,
    Aside,
    Block,
    Bullets,
    Button,
    Controls,
    Line,
    Text,
    bold,
    code,
    joined,
    link,
    plain,
)
from bot.render.change import change_json, change_line, shipped, source_link
from bot.render.sections import Depth, not_checked
from bot.render.slack import Json
from bot.reports.feature import Step, Story
from bot.text import listed, some

_STAGES = {"Alpha": "alpha", "Beta": "beta", "GA": "stable (GA)", "Deprecated": "deprecated"}
_NOTES_SHOWN = 4
_CLUSTERS_NAMED = 6
_OTHERS_OFFERED = 4
_NOTE = 200


def feature_answer(story: Story, alike: Sequence[Feature] = (), doubt: str = "") -> Answer:
    """`alike` are the features that the words may also mean."""
    feature, opening = story.feature, _opening(story)
    blocks: list[Block] = [Aside(doubt)] if doubt else []
    blocks.append(Text(opening))
    if story.clusters:
        blocks.append(Text([bold("Here: "), "; ".join(_on_clusters(story)), "."]))
    if story.steps:
        blocks.append(Bullets([_step(step, story.listed) for step in reversed(story.steps)]))
    elif notes := story.notes[: -_NOTES_SHOWN - 1 : -1]:
        blocks.append(Bullets([[bold(shipped(note)), " ", change_line(note, _NOTE)] for note in notes]))
    if feature.keps:
        blocks.append(Aside(_kep_line(story)))
    blocks += not_checked(story.gaps, Depth.SCREEN)
    others = list({other.name: other for other in (*alike, *story.related) if other.name != feature.name}.values())
    if others := others[:_OTHERS_OFFERED]:
        blocks.append(Aside(["See also ", joined([code(other.name) for other in others], ", "), "."]))
    buttons = [Button("All its notes", f"search {feature.gate or feature.title}")]
    buttons += [Button(other.name, f"feature {other.name}") for other in others]
    return Answer(plain(opening), [*blocks, Controls([*buttons, Button("Share", f"feature {feature.name}", "share")])])


def feature_json(story: Story, alike: Sequence[Feature] = ()) -> Json:
    feature = story.feature
    return {
        "name": feature.name,
        "gate": feature.gate or None,
        "title": feature.title or None,
        "summary": plain(_opening(story)),
        "keps": [{"number": k.number, "title": k.title, "url": k.url, "status": k.status} for k in feature.keps],
        "minors": [
            {"version": minor_name(minor), **_state_json(period.state)}
            for period, _ in story.steps
            for minor in range(period.first, period.last + 1)
        ],
        "planned": {stage: minor_name(minor) for stage, minor in story.plans.items()},
        "notes": [change_json(note) for note in [step.note for step in story.steps if step.note] or story.notes],
        "related": list(dict.fromkeys(other.name for other in (*alike, *story.related))),
        "gaps": list(story.gaps),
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


def _opening(story: Story) -> Line:
    feature = story.feature
    if not story.steps:
        kep = feature.keps[0] if feature.keps else None
        name = [link(feature.name, kep.url), " ", bold(kep.title)] if kep and feature.title else code(feature.name)
        status = f" is marked “{kep.status}” by its authors, and" if kep and kep.status else ""
        return [name, f"{status} has no feature gate of its own on record, so how far it has shipped is not known."]
    name = [bold(feature.title), " (", code(feature.gate), ")"] if feature.title else code(feature.gate)
    living = [step for step in story.steps if step.period.state.status == "present"]
    last = story.steps[-1]
    if last.period.state.status == "removed":
        return [name, *_ended(living, last, story.listed)]
    stage = last.period.state.stage
    reached = next(step for step in living if step.period.state.stage == stage)
    since = f"since {minor_name(reached.period.first)}"
    if not story.listed:
        return [
            name,
            f" was last recorded as {_state_words(last.period.state)}, in {minor_name(last.period.first)} (",
            _source(last),
            ").",
        ]
    if stage not in _STAGES:
        return [name, f" is {_state_words(last.period.state)} in {minor_name(last.period.last)} (", _source(last), ")."]
    default = _default_words(last.period.state)
    now = f", and is {default} in {minor_name(last.period.last)}" if default else ""
    return [name, " has been ", bold(f"{_STAGES[stage]} {since}"), " (", _source(reached), f"){now}."]


def _ended(living: Sequence[Step], last: Step, in_lists: bool) -> list[Line]:
    """A gate goes both when its feature is there for good and when it is given up."""
    when = f"{'in' if last.period.state.exact else 'by'} {minor_name(last.period.first)}"
    removal: list[Line] = [f"its gate was removed {when} (", _source(last), ")"]
    if stable := next(filter(_is_stable, living), None):
        return [
            " has been ",
            bold(f"stable (GA) since {minor_name(stable.period.first)}"),
            " (",
            _source(stable),
            "); ",
            removal,
            ".",
        ]
    before = (
        f" It was last {_state_words(living[-1].period.state)}."
        if living and in_lists
        else " Its notes say whether the feature stayed."
    )
    return [": ", removal, f".{before}"]


def _is_stable(step: Step) -> bool:
    """The note that makes a feature stable often deprecates its gate."""
    state = step.period.state
    return state.stage == "GA" or bool(
        state.locked and state.default and step.note and step.note.analysis.announcement.announces("ga")
    )


def _step(step: Step, in_lists: bool) -> Line:
    note = change_line(step.note, _NOTE) if step.note else link("source", step.period.state.url)
    return [bold(_minors(step.period, in_lists)), f" {_state_words(step.period.state)} · ", note]


def _minors(period: Period, in_lists: bool) -> str:
    if period.first == period.last or not in_lists or period.state.status == "removed":
        return minor_name(period.first)
    return f"{minor_name(period.first)}–{minor_name(period.last)}"


def _source(step: Step) -> Line:
    return source_link(step.note) if step.note else link("source", step.period.state.url)


def _on_clusters(story: Story) -> Iterator[str]:
    names: dict[str, list[str]] = {}
    for watch, state in sorted(story.clusters, key=lambda pair: pair[0].version):
        names.setdefault(_state_words(state) if state else "not there yet", []).append(
            f"{watch.name} ({watch.version.line})"
        )
    return (f"{some(clusters, _CLUSTERS_NAMED)}: {words}" for words, clusters in names.items())


def _kep_line(story: Story) -> Line:
    kep, *others = story.feature.keps
    line: list[Line] = [link(f"KEP-{kep.number}", kep.url), f" {kep.title}"]
    if kep.sig:
        line.append(f", SIG {sig_title(kep.sig)}")
    if story.plans:
        planned = listed([f"{stage} for {minor_name(minor)}" for stage, minor in story.plans.items()])
        caution = "No gate list shows that shipped." if story.steps else "That is a plan, not a record."
        line.append(f". It plans {planned}. {caution}")
    if others:
        line += [" · Also under ", joined([link(f"KEP-{other.number}", other.url) for other in others[:5]], ", ")]
    return line
