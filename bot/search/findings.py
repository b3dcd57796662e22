"""What the removal data says of the things that a query names, before any note is ranked."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bot.model.lifecycle import ApiRemoval, Event
from bot.search.analysis import tokens
from bot.search.complaints import Complaint
from bot.search.history import History, letters
from bot.search.intent import without_steps

_ENDINGS = ("removed", "renamed", "locked", "deprecated")
_IDENTIFIER = re.compile(r"--\w|\w+_\w+_|[A-Z]\w*[a-z][A-Z]")
_CATEGORY_WORDS = re.compile(r"(?<!\S)(?:feature[ -]gate|gate|flag|metric|api)(?!\S)", re.I)
_MOST = 3


class Finding(NamedTuple):
    """With no events and no removals, the data has nothing on it, which the answer must say."""

    name: str
    events: Sequence[Event] = ()  # The one that answers best comes first.
    removals: Sequence[ApiRemoval] = ()


def explain(complaints: Sequence[Complaint], text: str, components: Sequence[str], history: History) -> list[Finding]:
    """Of what the errors complain of; if there are none, of the identifiers in the text that have come to an end."""
    if complaints:
        return [finding for complaint in complaints for finding in _explain(complaint, components, history)]
    findings = []
    for token in dict.fromkeys(token for token in tokens(text) if _IDENTIFIER.match(token)):
        events = [event for event in history.events(token) if event.name == token and event.category != "api"]
        if endings := _endings(_of_components(events, components), _ENDINGS):
            findings.append(Finding(token, endings))
    return findings[:_MOST]


def timeline(text: str, history: History) -> Sequence[Event]:
    """The events of the one identifier that the text is, give or take a word such as `removed` or `flag`."""
    for name in (text, _CATEGORY_WORDS.sub("", without_steps(text))):
        words = tokens(name)
        events = [event for event in history.events(name) if _is_meant(event, words)]
        if events:
            return [event for event in events if event.name == name.strip()] or events
    return ()


def _is_meant(event: Event, words: Sequence[str]) -> bool:
    """`port` and `node ip` are more likely plain words than the flags that they spell."""
    if words[0].startswith("-"):
        return event.category == "flag"
    if event.category == "api":  # A kind alone is a topic, unless it is spelt as a name.
        return any(map(str.isdigit, "".join(words))) or (len(words) == 1 and bool(_IDENTIFIER.match(words[0])))
    if event.category == "gate":
        return True
    return len(words) > 2 or (len(words) == 1 and letters(event.name) != event.name.lstrip("-"))


def _explain(complaint: Complaint, components: Sequence[str], history: History) -> Iterator[Finding]:
    if complaint.category == "api":
        name = f"{complaint.name} {complaint.kind}".strip()
        removals = history.removals(complaint.name, complaint.kind)
        known = [event for each in removals for event in history.events(f"{each.api_version} {each.kind}")]
        yield Finding(name, _endings(known or history.events(name), _ENDINGS), removals)
        return
    events: Sequence[Event] = [
        event for event in history.events(complaint.name) if event.category == complaint.category
    ]
    if complaint.category == "flag":
        events = _of_components(events, components)
    steps = {"unknown": _ENDINGS, "locked": ("locked", "ga", "removed"), "deprecated": _ENDINGS}[complaint.problem]
    # An unknown name may be too new instead.
    found = _endings(events, steps) or [event for event in events if event.step == "added"][:1]
    if found or complaint.category != "field":  # Most unknown fields are a manifest's own slips.
        yield Finding(complaint.name, found)


def _of_components(events: Sequence[Event], components: Sequence[str]) -> Sequence[Event]:
    """Several components may have had a flag of one name."""
    theirs = {event.components for event in events if not set(event.components).isdisjoint(components)}
    return [event for event in events if not theirs or not event.components or event.components in theirs]


def _endings(events: Sequence[Event], steps: Sequence[str]) -> list[Event]:
    """In the order of `steps`, the latest first. One that was undone by adding the name again is none."""
    added = {event.components: event.version for event in events if event.step == "added"}
    standing = [e for e in reversed(events) if e.step in steps and e.version >= added.get(e.components, e.version)]
    return sorted(standing, key=lambda event: steps.index(event.step))
