"""An identifier's history, and the direct answer to an error that names it."""

from collections.abc import Sequence
from itertools import groupby

from bot.catalog.removals import RemovedApi
from bot.lists import grouped
from bot.model.lifecycle import Event, Replacement
from bot.model.version import minor_name
from bot.render.answer import Block, Line, Text, bold, code, joined, link
from bot.render.change import citation
from bot.search.explanations import Explanation
from bot.text import and_more, some

_CATEGORIES = {"gate": "feature gate", "api": "API"}
_STEPS = {"ga": "GA", "default-changed": "default changed"}
_MOST_STEPS = 8
_MOST_NAMES = 3
_MOST_OWNERS = 7


def timeline_blocks(events: Sequence[Event]) -> list[Block]:
    """One line for each name. An API's version or kind stands for several, of which the latest to change are shown."""
    by_name = grouped(events, lambda event: event.name)
    names = list(by_name)
    if len(names) > _MOST_NAMES:
        names.sort(key=lambda name: by_name[name][-1].version, reverse=True)
    lines = [_history(by_name[name]) for name in names[:_MOST_NAMES]]
    if others := names[_MOST_NAMES:]:
        lines.append(["Also: ", joined(map(code, others[:6]), ", "), and_more(len(others) - 6)])
    return [Text(joined(lines, "\n"))] if lines else []


def explanation_block(explanation: Explanation) -> Text:
    if explanation.removals:
        return Text(["💡 ", joined(_removals(explanation.removals), "\n")])
    if not explanation.events:
        causes = "It may be misspelt, newer than the cluster or not Kubernetes' own, or have gone with no note."
        return Text(["❔ The removal data has nothing on ", code(explanation.name), f". {causes}"])
    first = explanation.events[0]
    alike = [event for event in explanation.events if (event.step, event.version) == (first.step, first.version)]
    sentence: list[Line] = ["💡 ", code(first.name), _whose(*alike), " was "]
    sentence += [bold(f"{_verb(first)} in {_when(first)}"), " (", citation(first.url, first.source), ")."]
    if explanation.replacements:
        *between, latest = map(code, explanation.replacements)
        sentence += [" Use ", latest, " instead", [", which has since replaced ", between[-1]] if between else "", "."]
    elif first.step == "added":
        sentence.append(" Older versions do not know it.")
    elif first.step in ("removed", "locked") and first.category in ("flag", "gate") and not explanation.namesake:
        sentence.append(" If it is refused, stop setting it." if first.maybe_hidden else " Stop setting it.")
    if explanation.namesake:
        sentence.append(" Other programs and commands may have a flag of this name.")
    if first.due and first.step == "deprecated":
        sentence.append(f" Its removal is planned for {minor_name(first.due)}.")
    # The events are latest first, so of a step that was announced several times this keeps the earliest.
    others = {(event.step, _whose(event)): event for event in explanation.events if event not in alike}
    if rest := sorted(others.values(), key=lambda event: event.version)[-3:]:
        sentence += [" Also ", joined((_other_step(event, _whose(*alike)) for event in rest), "; "), "."]
    if explanation.unexplained:
        sentence.append(" No removal of it is on record, but not every removal has a note.")
    return Text(sentence)


def use_instead(api: Replacement) -> Line:
    since = f", served since {minor_name(api.since)}" if api.since and api.exact else ""
    return ["Use ", code(api.name), f"{since}."]


def _other_step(event: Event, owners_said: str) -> Line:
    owners = _whose(event)
    return [f"{_verb(event)} in ", link(_when(event), event.url), "" if owners == owners_said else owners]


def _history(events: Sequence[Event]) -> Line:
    first = events[0]
    owners = {_whose(event) for event in events} - {""}
    several = len(owners) > 1 and first.category != "gate"

    def owner_of(event: Event) -> str:
        return _whose(event) if several else ""

    steps: list[Line] = []
    # Sources may date one step differently.
    once = [next(same) for _, same in groupby(events, key=lambda event: (_step(event), owner_of(event)))]
    for _, together in groupby(once, key=lambda event: event.version):
        described = {_step(event) + owner_of(event): event for event in together}
        when = _when(max(described.values(), key=lambda event: event.exact))
        steps.append([bold(when), " ", joined((_sourced(step, event) for step, event in described.items()), ", ")])
    shown = steps if len(steps) <= _MOST_STEPS else [steps[0], "…", *steps[2 - _MOST_STEPS :]]
    owner = "" if several or first.category == "gate" else "".join(owners)
    category = _CATEGORIES.get(first.category, first.category)
    return ["🕓 ", code(first.name), f" {category}{owner}\n", joined(shown, " → ")]


def _sourced(step: str, event: Event) -> Line:
    """A reference is named, as a link to it cannot point at the line."""
    referenced = event.source == "API spec" or event.source.endswith("reference")
    return [link(step, event.url), f" (by the {event.source})" if referenced else ""]


def _step(event: Event) -> str:
    step = _verb(event) if event.maybe_hidden else _STEPS.get(event.step, event.step)
    if event.value and event.step in ("default-changed", "locked"):
        was = f", was {event.was[:40]}" if event.was else ""
        return f"{'locked to' if event.step == 'locked' else 'default now'} {event.value[:40]}{was}"
    if event.replacement:
        return f"renamed to {event.replacement}" if step == "renamed" else f"{step} (use {event.replacement})"
    return step


def _verb(event: Event) -> str:
    if event.maybe_hidden:
        return "removed or hidden"
    if event.step == "locked" and event.value:
        return f"locked to {event.value}"
    return "made GA" if event.step == "ga" else event.step


def _removals(removals: Sequence[RemovedApi]) -> list[Line]:
    lines: list[Line] = []
    for removal, replacement in removals[:_MOST_NAMES]:
        gone = bold(f"not served from {minor_name(removal.removed_in)} on")
        line: list[Line] = [code(removal.name), " is ", gone, " (", link(removal.source, removal.url), ")."]
        if replacement:
            line += [" ", use_instead(replacement)]
        elif removal.advice:
            line.append(f" {removal.advice[:300]}")
        lines.append(line)
    if len(removals) > _MOST_NAMES:
        lines.append(f"So are {some([removal.kind for removal, _ in removals[_MOST_NAMES:]], _MOST_NAMES)}.")
    return lines


def _whose(*events: Event) -> str:
    owners = list(dict.fromkeys(owner for event in events for owner in event.commands or event.components))
    return f" ({some(owners, _MOST_OWNERS)})" if owners else ""


def _when(event: Event) -> str:
    if not event.exact:
        return f"about {event.version.line}"
    return str(event.version) if event.version.patch else event.version.line
