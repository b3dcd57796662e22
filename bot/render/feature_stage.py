"""How far a feature has got, in one line. A gate is not its feature: it also goes once the feature is permanent."""

from msgspec.structs import replace

from bot.model.lifecycle import State
from bot.model.version import Version, minor_name
from bot.render.answer import Line, bold, code, link
from bot.render.change import source_link
from bot.render.reply import Claim, Replies, Reply
from bot.reports.feature import FeatureHistory, Step

LAST_PATCH = 999  # Stands for a minor as it is today.
_STAGES = {"Alpha": "alpha", "Beta": "beta", "GA": "stable (GA)", "Deprecated": "deprecated"}
_CLAIMS: dict[str, Claim] = {"Alpha": "alpha", "Beta": "beta", "GA": "stable", "Deprecated": "deprecated"}
_BECOMING: dict[str, Claim] = {"Alpha": "became alpha", "Beta": "became beta", "GA": "became stable"}


def state_in(history: FeatureHistory, version: Version) -> State:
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


def state_words(state: State) -> str:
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
        return [f" was last recorded as {state_words(state)}, in {minor_name(period.first)}", _cited(last), "."]
    if state.stage not in _STAGES:
        return [f" is {state_words(state)} in {minor_name(period.last)}", _cited(last), "."]
    reached = next(step for step in history.steps if step.period.state.stage == state.stage)
    off = f", and is {'locked off' if state.locked else 'off by default'} in {minor_name(period.last)}"
    return [" has been ", _since(reached), _on_since(history) if state.default else off, "."]


def _in_version(history: FeatureHistory, version: Version) -> Line:
    minor = version.minor
    here, step, stable = minor_name(minor), history.step_in(minor), history.stable
    state = state_in(history, version)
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
            bold(f"{state_words(state)} in {version}"),
            f", and off from {patch} (",
            source_link(note),
            ").",
        ]
    return [" is ", bold(f"{state_words(state)} in {here}"), _cited(step), ".", _later(history, version)]


def _later(history: FeatureHistory, version: Version) -> str:
    """The steps after that minor which someone may be waiting for."""
    later = [step.period for step in history.steps if step.period.first > version.minor]
    turned_on = next((period for period in later if period.state.default), None)
    steps = []
    if turned_on and not state_in(history, version).default and (history.listed or turned_on.state.stage != "GA"):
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
        return [removal, f" It was last {state_words(before[0].period.state)}."]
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
    state, stable = state_in(history, version or Version(asked, LAST_PATCH)), history.stable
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
