"""One feature, as an answer and as JSON."""

from collections.abc import Iterator, Sequence

from bot.model.lifecycle import Period, State
from bot.model.reference import Feature
from bot.model.sig import sig_title
from bot.model.version import Version, minor_name
from bot.render.answer import Answer, Aside, Block, Bullets, Button, Line, Text, bold, code, joined, link, plain
from bot.render.change import change_json, change_line, shipped
from bot.render.feature_stage import feature_headline, state_in, state_words
from bot.render.sections import Depth, not_checked, share_row
from bot.render.slack import Json
from bot.reports.feature import FeatureHistory, Step
from bot.text import listed, some

_NOTES_SHOWN = 4
_CLUSTERS_NAMED = 6
_OTHERS_OFFERED = 4
_NOTE_LENGTH = 200


def feature_answer(
    history: FeatureHistory, alike: Sequence[Feature] = (), uncertainty: str = "", version: Version | None = None
) -> Answer:
    """`alike` are the features that the words may also mean. `uncertainty` says why this one may not be meant."""
    feature = history.feature
    opening = joined([uncertainty, feature_headline(history, version)], " ")
    blocks: list[Block] = [Text(opening)]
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
    command = f"feature {feature.name}"
    if version:
        command += f" {version if history.turned_off_after(version) else version.line}"
    return Answer(plain(opening), [*blocks, share_row(command, buttons)])


def feature_json(history: FeatureHistory, alike: Sequence[Feature] = (), version: Version | None = None) -> Json:
    feature = history.feature
    return {
        "name": feature.name,
        "gate": feature.gate or None,
        "title": feature.title or None,
        "summary": plain(feature_headline(history, version)),
        "stable_since": minor_name(history.stable.period.first) if history.stable else None,
        "keps": [{"number": k.number, "title": k.title, "url": k.url, "status": k.status} for k in feature.keps],
        "minors": [
            {"version": minor_name(each), **_state_json(period.state)}
            for period, _ in history.steps
            for each in range(period.first, period.last + 1)
        ],
        "planned": {stage: minor_name(planned) for stage, planned in history.plans.items()},
        "notes": [change_json(note) for note in [step.note for step in history.steps if step.note] or history.notes],
        "related": list(dict.fromkeys(other.name for other in (*alike, *history.related))),
        "gaps": list(history.gaps),
    }


def _state_json(state: State) -> Json:
    stage = "Removed" if state.status == "removed" else state.stage or None
    return {"stage": stage, "default": state.default, "locked": state.locked, "url": state.url}


def _step(step: Step, in_lists: bool) -> Line:
    note = change_line(step.note, _NOTE_LENGTH) if step.note else link("source", step.period.state.url)
    return [bold(_minors(step.period, in_lists)), f" {state_words(step.period.state)} · ", note]


def _minors(period: Period, in_lists: bool) -> str:
    if period.first == period.last or not in_lists or period.state.status == "removed":
        return ("" if period.state.exact else "by ") + minor_name(period.first)
    return f"{minor_name(period.first)}–{minor_name(period.last)}"


def _on_clusters(history: FeatureHistory) -> Iterator[str]:
    names: dict[str, list[str]] = {}
    for watch in sorted(history.clusters, key=lambda watch: watch.version):
        minor = watch.upgrade_start.minor
        state = state_in(history, watch.upgrade_start)
        words = "not there yet" if history.begins_after(minor) else state_words(state)
        names.setdefault(words, []).append(f"{watch.name} ({minor_name(minor)})")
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
