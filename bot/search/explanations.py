"""What the lifecycle data says of the flags, gates, fields and APIs that a query names."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from bot.catalog.removals import RemovedApi
from bot.model.lifecycle import Event
from bot.search.history import History, letters
from bot.search.index import SearchIndex
from bot.search.paste import PastedError, components_named
from bot.search.query import without_idioms, without_steps
from bot.search.terms import tokens

_ENDINGS = ("removed", "renamed", "locked", "deprecated")
_IDENTIFIER = re.compile(r"--\w|\w+_\w+_|[A-Z]\w*[a-z][A-Z]")
_CATEGORY_WORDS = re.compile(r"(?<!\S)(?:feature[ -]gate|gate|flag|metric|api)(?!\S)", re.I)
_UNMISTAKABLE_LENGTH = 12  # A shorter word, such as `coredns`, is not about the gate of that name.
_NO_RESOURCE = re.compile(r"resource type|requested resource")  # Short, since a long log loses its other words.
_SWITCHING = r"(?i:\b(?:set|sets|setting|(?:en|dis)abl\w+|turn\w* o(?:n|ff)))"
_SWITCHED = r"(?:[=:] ?(?:true|false)| (?:is |was )?(?:en|dis)abled)\b"
_CAMEL = re.compile("[a-z][A-Z]")
_VALUE = re.compile(r"=\S*")
_UNIQUE_FLAG_WORDS = 3  # Many commands have a flag with a shorter name, such as `--force` or `--grace-period`.
_MOST_EXPLANATIONS = 3


class Explanation(NamedTuple):
    """What happened to one name. With no events and no removals, the answer says that the data has nothing on it."""

    name: str
    events: Sequence[Event] = ()  # The one that answers best comes first.
    removals: Sequence[RemovedApi] = ()
    replacements: Sequence[str] = ()  # Its replacement, that one's replacement, and so on.
    unexplained: bool = False  # It is said to be unknown, yet none of its events removes it.
    namesake: bool = False  # The text may be about another program's flag of that name.


class CitedChanges(NamedTuple):
    """The changes that the lifecycle data cites for a query. They rank higher."""

    answers: set[str]  # Ids of the changes that say what was asked.
    history: set[str]  # Of those that tell other steps.


def cited_changes(explanations: Sequence[Explanation], history: Sequence[Event], steps: set[str]) -> CitedChanges:
    answers = [event for event in history if event.step in steps]
    cited = CitedChanges(set(), {event.change for event in history if event.change})
    for explanation in explanations:
        answers += [event for event in explanation.events if event.step == explanation.events[0].step]
        cited.history.update(event.change for event in explanation.events if event.change)
        cited.answers.update(removal.change for removal, _ in explanation.removals if removal.change)
    cited.answers.update(event.change for event in answers if event.change)
    return cited


def explain(
    errors: Sequence[PastedError], text: str, history: History, retired: Sequence[Explanation] = ()
) -> list[Explanation]:
    """Explains what the errors name. With no errors, it explains each identifier in the text that has ended.

    `retired` is what `retired_kinds` found in the text.
    """
    components = components_named(text)
    if errors:
        explained = [_explain_error(error, text, components, history) for error in errors]
        return [explanation for explanation in explained if explanation]
    explanations = list(retired)
    for token in dict.fromkeys(token for token in tokens(text) if _IDENTIFIER.match(token)):
        events = _of_components(history.named(token), components)
        events = [event for event in events if _is_same_flag(event, text, components) and _is_used_as_gate(event, text)]
        if endings := _endings(events, _ENDINGS, history):
            explanations.append(Explanation(token, endings, replacements=history.replacements(endings)))
    return explanations[:_MOST_EXPLANATIONS]


def removed_flags(text: str, history: History) -> list[Explanation]:
    """Whatever else is asked about a flag, that it is gone comes first."""
    explanations = explain((), text, history) if "--" in text else ()
    return [each for each in explanations if (each.events[0].category, each.events[0].step) == ("flag", "removed")]


def timeline(text: str, index: SearchIndex) -> Sequence[Event]:
    """The events of the one identifier that the text is, give or take its value or words such as `when was removed`."""
    history = index.history
    bare = _CATEGORY_WORDS.sub("", without_steps(without_idioms(_VALUE.sub("", text))))
    without_filler = " ".join(token for token in tokens(bare) if not index.vocabulary.is_ignored(token))
    for name in dict.fromkeys((text, bare, without_filler)):
        words = tokens(name)
        events = [event for event in history.events(name) if _is_meant(event, words)]
        if events:
            if events[0].category == "api":
                return history.with_current_advice(events)
            events = [event for event in events if event.name == name.strip()] or events
            later = [event for successor in history.replacements(events) for event in history.named(successor)]
            return history.with_current_advice([*events, *later])
    return ()


def retired_kinds(text: str, index: SearchIndex) -> list[Explanation]:
    """Explains "no such resource type" for a kind that is gone. For one that lives on, the cause is something else."""
    if not _NO_RESOURCE.search(text):
        return []
    names = re.findall(r"[A-Za-z]+", text)
    names += (name for _, others in index.vocabulary.synonyms(index.analyzer.words(text)) for name in others.values())
    return [Explanation(each.kind, removals=[index.history.removed_api(each)]) for each in index.history.retired(names)]


def _is_meant(event: Event, words: Sequence[str]) -> bool:
    """`port` and `node ip` are more likely plain words than the flags that they spell."""
    if words[0].startswith("-"):
        return event.category == "flag"
    if event.category == "api":  # A kind alone is a topic, unless it is spelt as a name.
        return any(map(str.isdigit, "".join(words))) or (len(words) == 1 and bool(_IDENTIFIER.match(words[0])))
    if event.category == "field" and "." in event.name:  # Its last part alone may be any object's.
        return len(words) > 2 or (len(words) == 1 and not words[0].isalpha()) or bool(_CAMEL.search(" ".join(words)))
    if event.category == "gate":
        return len(words) > 1 or words[0] == event.name or len(event.name) >= _UNMISTAKABLE_LENGTH
    is_compound = letters(event.name) != event.name.lstrip("-")  # `--node-ip` is, and `--port` is not.
    return len(words) > 2 or (len(words) == 1 and is_compound)


def _explain_error(error: PastedError, text: str, components: Sequence[str], history: History) -> Explanation | None:
    if error.category == "api":
        explanation = _explain_api(error, history)
    else:
        explanation = _explain_name(error, text, components, history)
    # A warning speaks for itself, and most unknown fields are typos, so these need no "nothing is known".
    can_stay_silent = error.problem == "deprecated" or error.category == "field"
    return explanation if explanation.events or explanation.removals or not can_stay_silent else None


def _explain_api(error: PastedError, history: History) -> Explanation:
    name = f"{error.name} {error.kind}".strip()
    removals = history.removals(error.name, error.kind)
    events: list[Event] = []
    for removal in removals:
        events += history.events(f"{removal.api_version} {removal.kind}")
    endings = _endings(events or history.events(name), _ENDINGS, history)
    removed = [history.removed_api(removal, error.kind) for removal in removals]
    return Explanation(name, endings, removed, history.replacements(endings))


def _explain_name(error: PastedError, text: str, components: Sequence[str], history: History) -> Explanation:
    """For an error about a flag, a gate or a field."""
    events: Sequence[Event] = [event for event in history.events(error.name) if event.category == error.category]
    if error.category == "flag":
        events = _of_components(events, components)
    elif error.category == "field":
        events = [event for event in events if _is_that_field(event, text)]
    found = _endings(events, ("locked", "ga", "removed") if error.problem == "locked" else _ENDINGS, history)
    if not found:  # The name may be newer than the cluster.
        found = [event for event in events if event.step == "added"][:1]
    explains_unknown = any(event.step in ("removed", "renamed", "added") for event in found)
    return Explanation(
        error.name,
        found,
        replacements=history.replacements(found),
        unexplained=error.problem == "unknown" and not explains_unknown,
        namesake=bool(found) and not any(_is_same_flag(event, text, components) for event in found),
    )


def _of_components(events: Sequence[Event], components: Sequence[str]) -> Sequence[Event]:
    """Several components may have had a flag of one name. If one of these did, the others' events are dropped."""
    owners = {event.components for event in events if not set(event.components).isdisjoint(components)}
    return [event for event in events if not owners or not event.components or event.components in owners]


def _is_same_flag(event: Event, text: str, components: Sequence[str]) -> bool:
    """Whether a flag that the text only mentions is the one of that event, and not a namesake."""
    word_count = len(event.name.removeprefix("--").split("-"))
    if event.category != "flag" or word_count >= _UNIQUE_FLAG_WORDS:
        return True
    if event.commands:
        return any(command in text for command in event.commands)
    return word_count > 1 or not set(event.components).isdisjoint(components)


def _is_used_as_gate(event: Event, text: str) -> bool:
    """Gates are named after kinds, plugins and fields that live on: a PodSecurity violation is not about that gate."""
    if event.category != "gate":
        return True
    name = re.escape(event.name)
    return bool(re.search(rf"(?i:\bgates?\b|featuregates)|{_SWITCHING} (?:the )?{name}\b|\b{name}{_SWITCHED}", text))


def _is_that_field(event: Event, text: str) -> bool:
    """Any schema may have a `source`. A name of several words, or its parent beside it, tells whose is meant."""
    *parents, leaf = event.name.split(".")
    return not parents or not leaf.islower() or bool(re.search(rf"\b{re.escape(parents[-1])}\b", text))


def _endings(events: Sequence[Event], steps: Sequence[str], history: History) -> list[Event]:
    """The events with those steps that still hold, in the order of `steps`, and the latest first."""
    holding = [event for event in reversed(events) if event.step in steps and not history.came_back_after(event)]
    return sorted(holding, key=lambda event: steps.index(event.step))
