"""How far a feature has got. A gate is not its feature: it also goes once the feature is permanent."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from bot.model.lifecycle import Period, State
from bot.model.reference import Feature
from bot.model.sig import sig_title
from bot.model.version import Version, minor_name
from bot.render.answer import Answer, Aside, Block, Bullets, Button, Line, Text, bold, code, joined, link, plain
from bot.render.change import change_json, change_line, shipped, source_link
from bot.render.reply import Claim, Replies, Reply
from bot.render.sections import Depth, not_checked, share_row
from bot.render.slack import Json
from bot.reports.feature import FeatureHistory, Step
from bot.text import listed, some

_NOTES_SHOWN = 4
_CLUSTERS_NAMED = 6
_OTHERS_OFFERED = 4
_NOTE_LENGTH = 200
LAST_PATCH = 999  # Stands for a minor as it is today.
_STAGES = {"Alpha": "alpha", "Beta": "beta", "GA": "stable (GA)", "Deprecated": "deprecated"}
_CLAIMS: dict[str, Claim] = {"Alpha": "alpha", "Beta": "beta", "GA": "stable", "Deprecated": "deprecated"}
_BECOMING: dict[str, Claim] = {"Alpha": "became alpha", "Beta": "became beta", "GA": "became stable"}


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
    return [bold(_minors(step.period, in_lists)), f" {_state_words(step.period.state)} · ", note]


def _minors(period: Period, in_lists: bool) -> str:
    if period.first == period.last or not in_lists or period.state.status == "removed":
        return ("" if period.state.exact else "by ") + minor_name(period.first)
    return f"{minor_name(period.first)}–{minor_name(period.last)}"


def _on_clusters(history: FeatureHistory) -> Iterator[str]:
    names: dict[str, list[str]] = {}
    for watch in sorted(history.clusters, key=lambda watch: watch.version):
        minor = watch.upgrade_start.minor
        state = _state_in(history, watch.upgrade_start)
        words = "not there yet" if history.begins_after(minor) else _state_words(state)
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


def _state_in(history: FeatureHistory, version: Version) -> State:
    """The feature's state, and not its gate's."""
    minor = version.minor
    stable, step = history.stable, history.step_in(minor)
    state = step.period.state if step else State("unknown")
    if stable and minor >= stable.period.first and state.status != "present":
        return replace(stable.period.state, locked=False)
    if state.status == "present" and history.turned_off_after(version):
        return replace(state, default=True)
    # A note that promotes a gate often leaves out that it also turns the gate on.
    is_doubtful = state.source == "release note" and state.stage == "Beta" and state.default is False
    return replace(state, default=None) if is_doubtful else state


def _state_words(state: State) -> str:
    """Such as `beta, on by default`."""
    if state.status != "present":
        return "gate removed" if state.status == "removed" else "not known"
    words = [_STAGES[state.stage]] if state.stage in _STAGES else []
    if state.default is not None:
        setting = "on" if state.default else "off"
        words.append(f"locked {setting}" if state.locked else f"{setting} by default")
    return ", ".join(words) or "present"


def feature_headline(history: FeatureHistory, version: Version | None = None) -> Line:
    """How it stands in that version, or else today, with the source."""
    feature = history.feature
    if not history.steps:
        kep = feature.keps[0] if feature.keps else None
        name = [link(feature.name, kep.url), " ", bold(kep.title)] if kep and feature.title else code(feature.name)
        status = f" is marked “{kep.status}” by its authors, and" if kep and kep.status else ""
        return [name, f"{status} has no feature gate of its own on record, so how far it has shipped is not known."]
    name = [bold(feature.title), " (", code(feature.gate), ")"] if feature.title else code(feature.gate)
    return [name, _in_version(history, version) if version else _today(history)]


def _today(history: FeatureHistory) -> Line:
    last = history.steps[-1]
    period, state = last.period, last.period.state
    if history.stable:
        return [" has been ", _since(history.stable), _on_since(history), _end_of_gate(history), "."]
    if state.status == "removed":
        return _without_gate(history)
    if not history.listed:
        return [f" was last recorded as {_state_words(state)}, in {minor_name(period.first)}", _cited(last), "."]
    if state.stage not in _STAGES:
        return [f" is {_state_words(state)} in {minor_name(period.last)}", _cited(last), "."]
    reached = next(step for step in history.steps if step.period.state.stage == state.stage)
    off = f", and is {'locked off' if state.locked else 'off by default'} in {minor_name(period.last)}"
    return [" has been ", _since(reached), _on_since(history) if state.default else off, "."]


def _in_version(history: FeatureHistory, version: Version) -> Line:
    minor = version.minor
    here, step, stable = minor_name(minor), history.step_in(minor), history.stable
    state = _state_in(history, version)
    if stable and minor >= stable.period.first:
        setting = "locked on" if state.locked else "off by default" if state.default is False else "on by default"
        return [
            " has been ",
            _since(stable),
            ", and is ",
            bold(f"{setting} in {here}"),
            _end_of_gate(history, minor),
            ".",
        ]
    if history.begins_after(minor):
        first = history.steps[0]
        arrival = f": it arrives in {minor_name(first.period.first)}, as {_STAGES[first.period.state.stage]}"
        return [" ", bold(f"is not in {here}"), arrival, _cited(first), ".", _later(history, version)]
    if step is None:
        return [f" has no state on record for {here}. It", _today(history)]
    if state.status == "removed":
        return _without_gate(history)
    if turned_off := history.turned_off_after(version):
        patch, note = turned_off
        return [
            " is ",
            bold(f"{_state_words(state)} in {version}"),
            f", and off from {patch} (",
            source_link(note),
            ").",
        ]
    return [" is ", bold(f"{_state_words(state)} in {here}"), _cited(step), ".", _later(history, version)]


def _later(history: FeatureHistory, version: Version) -> str:
    """The steps after that minor which someone may be waiting for."""
    later = [step.period for step in history.steps if step.period.first > version.minor]
    turned_on = next((period for period in later if period.state.default), None)
    steps = []
    if turned_on and not _state_in(history, version).default and (history.listed or turned_on.state.stage != "GA"):
        steps.append(f"on by default from {minor_name(turned_on.first)}")
    if history.stable and history.stable.period.state.exact:
        steps.append(f"stable from {minor_name(history.stable.period.first)}")
    return f" It is {', and '.join(steps)}." if steps else ""


def _since(step: Step) -> Line:
    state = step.period.state
    since = f"{_STAGES[state.stage]} since {minor_name(step.period.first)}"
    return [bold(since), "" if state.exact else " at the latest", _cited(step)]


def _on_since(history: FeatureHistory) -> str:
    """Empty where that is no news, or only notes tell of it."""
    first_on = None
    for step in history.steps:
        if step.period.state.status == "present":
            first_on = (first_on or step) if step.period.state.default else None
    if first_on is None or not history.listed or first_on == history.stable:
        return ""
    return f", and on by default since {minor_name(first_on.period.first)}"


def _end_of_gate(history: FeatureHistory, minor: int | None = None) -> Line:
    last = history.steps[-1]
    if last.period.state.status != "removed" or (minor is not None and minor < last.period.first):
        return ""
    return [f"; only its gate was removed, {_when(last)}", _cited(last)]


def _without_gate(history: FeatureHistory) -> Line:
    """For a feature that is not known to have become stable."""
    last, before = history.steps[-1], history.steps[-2:-1]
    if history.given_up:
        kep = history.feature.keps[0]
        marked = [", and ", link(f"KEP-{kep.number}", kep.url), f" is marked “{kep.status}”."]
        return [" ", bold("was given up"), f": its gate was removed {_when(last)}", _cited(last), marked]
    removal = [f": its gate was removed {_when(last)}", _cited(last), "."]
    if before and history.listed:
        return [removal, f" It was last {_state_words(before[0].period.state)}."]
    return [removal, " No source says whether the feature became permanent or went with it."]


def _when(step: Step) -> str:
    return f"{'in' if step.period.state.exact else 'by'} {minor_name(step.period.first)}"


def _cited(step: Step) -> Line:
    return [" (", source_link(step.note) if step.note else link("source", step.period.state.url), ")"]


def _began_in(step: Step | None, minor: int) -> bool | None:
    return step.period.first == minor if step and step.period.state.exact else None


def feature_replies(history: FeatureHistory, version: Version | None) -> Replies:
    """For that version, or else for the last minor that the sources speak of."""
    asked = version.minor if version else history.steps[-1].period.last if history.steps else 0
    state, stable = _state_in(history, version or Version(asked, LAST_PATCH)), history.stable
    holds: dict[Claim, bool | None] = dict.fromkeys(
        (
            *_CLAIMS.values(),
            "on by default",
            "can be turned off",
            "can be turned on",
            "works",
            "removed",
            "gate removed",
        )
    )
    if history.begins_after(asked):
        holds = dict.fromkeys(holds, False)
    elif state.status == "removed" and history.given_up:
        holds = {claim: claim in ("removed", "deprecated") for claim in holds}
    elif state.status == "present":
        holds |= {"on by default": state.default, "works": state.default, "removed": False}
        if history.listed:
            holds["can be turned off"] = not (state.locked and state.default)
            holds["can be turned on"] = bool(state.default) or not state.locked
        # The last note on a gate that no list has may be long out of date.
        if state.stage in _CLAIMS and (history.listed or stable or state.source != "release note"):
            holds |= {claim: state.stage == stage for stage, claim in _CLAIMS.items()}
    if stable and stable.period.state.exact and asked < stable.period.first:
        holds["stable"] = False
    if step := history.step_in(asked):
        holds["gate removed"] = step.period.state.status == "removed"
    if holds["gate removed"] and stable:
        holds["can be turned off"] = False
    replies = {claim: Reply(value) for claim, value in holds.items()}
    if state.default is False and not state.locked:
        replies["works"] = Reply(
            False, [feature_headline(history, version), " It works only if its gate is turned on."]
        )
    return replies | _of_stages(history, version, state, holds)


def _of_stages(
    history: FeatureHistory, version: Version | None, state: State, holds: dict[Claim, bool | None]
) -> dict[Claim, Reply]:
    """The replies that tell when a stage began."""
    replies = {}
    for stage, claim in _CLAIMS.items():
        reached = next((step for step in history.steps if step.period.state.stage == stage), None)
        if version and stage in _BECOMING:
            replies[_BECOMING[stage]] = Reply(holds[claim] and _began_in(reached, version.minor))
        if version is None and reached and stage != state.stage and claim in ("alpha", "beta"):
            became = [f" It became {claim} in {minor_name(reached.period.first)}", _cited(reached), "."]
            replies[claim] = Reply(holds[claim], [feature_headline(history), became])
    return replies
