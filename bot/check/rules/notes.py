"""Notes on the path that change a name which the text uses.

Findings that rest on a note's wording alone, and so are only for review.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from bot.analysis.mentions import find_identifiers
from bot.analysis.statements import without_exceptions
from bot.check.finding import Finding, Upgrade
from bot.check.readers.programs import COMPONENTS, WITH_SUBCOMMANDS
from bot.check.rules.metrics import Metrics, retiring_metrics
from bot.check.usage import Usage
from bot.model.catalog import Catalog
from bot.model.change import Change
from bot.model.lifecycle import Category, Event
from bot.text import split_sentences

READ_NOTE = "Read the note, and see whether it affects you."
CHANGING = re.compile(
    r"\b(?:remov|renam|deprecat|drop(?:s|ped)?\b|no longer|replac|hidden|turned off|disabled|ignored|changed\b)", re.I
)
_TOPICS = {
    "admission plugin": r"admission",
    "volume type": r"(?:volume|storage) (?:plugin|driver|type)",
    "proxy mode": r"\b{name}\W{{1,2}}(?:proxy )?(?:mode|proxier)",
}


def judge_choices(choices: Iterable[Usage], upgrade: Upgrade) -> Iterator[Finding]:
    by_word: dict[str, list[tuple[str, Change]]] = {}
    understood = {(each.name, each.change) for each in upgrade.catalog.restrictions}
    for change in sorted(filter(warns, upgrade.changes), key=lambda change: -_minor(change, upgrade)):
        for text in filter(CHANGING.search, split_sentences(change.text)):
            for word in re.findall(r"\w+", text.lower().replace("-", "")):  # `gitRepo` is written `git-repo`.
                by_word.setdefault(word, []).append((text, change))

    @cache
    def finding(name: str, topic: str) -> Finding | None:
        for text, change in by_word.get(name.lower(), ()):
            if (name.lower(), change.id) not in understood and re.search(_TOPICS[topic].format(name=name), text, re.I):
                return noted(name, change, upgrade, f"this {topic}")
        return None

    for choice in choices:
        if found := finding(choice.name, choice.kind):
            yield found.at(choice)


def noted(name: str, change: Change, upgrade: Upgrade, what: str = "it") -> Finding:
    minor = _minor(change, upgrade)
    return Finding("review", name, minor, f"A note of 1.{minor} may change {what}.", READ_NOTE, change.url, change)


def warns(change: Change) -> bool:
    return bool(change.urgent or change.deprecation or change.analysis.breaking)


def _minor(change: Change, upgrade: Upgrade) -> int:
    return max(release.minor for release in change.releases if release.minor <= upgrade.target.minor)


_WORDS = ("metric", "label", "field")
_TOLD = {
    "removed": "removed",
    "renamed": "renamed",
    "deprecated": "deprecated",
    "default-changed": "given a new default",
}
# Nearly every command line has these, and notes name them only to say how something else is set.
_VEHICLES = ("--feature-gates", "--config", "--kubeconfig", "--runtime-config", "--enable-admission-plugins")
_ENVELOPE = ("apiVersion", "kind", "metadata", "spec", "status", "name", "type", "annotations", "labels")
_WORKLOADS = ("Pod", "Deployment", "DaemonSet", "StatefulSet", "ReplicaSet", "Job", "CronJob")
# The prefix of annotations that end in a container's name.
_FAMILY = re.compile(r"(?<![\w.-])((?:[a-z0-9-]++\.){2,9}?kubernetes\.io)(?!/?[\w-]|\.\w)")
_RECOMMENDS = re.compile(r"\b(?:use|using|in favou?r of|replaced (?:it )?(?:by|with)|(?:migrate|switch) to)\b", re.I)
# After a name, these words make it the successor, or say that it stays as it is.
_STANDS_IN = re.compile(r"`?(?: \w+)? (?:(?:can|should) (?:now )?be used|instead|replaces|is added|has been added)")
_UNCHANGED = re.compile(r"(\w+)`? -+> `?\1(?!\w)")
_RESHAPED = re.compile(r"label|bucket|\btype\b|\bunits?\b|\bvalues?\b", re.I)


def noted_names(catalog: Catalog, changes: Iterable[Change]) -> frozenset[str]:
    """The words of a text that a finding could be about, given these changes."""
    names = {_as_written(event.name) for event in catalog.events if _is_told(event)}
    names.update(retiring_metrics(catalog))
    names.update(event.name for event in catalog.events if event.category == "gate")
    return frozenset(names.union(name for change in changes for name, _ in _changed_names(change)))


class Mentions:
    def __init__(self, upgrade: Upgrade) -> None:
        self._upgrade = upgrade
        self._metrics = Metrics(upgrade)
        self._restricted = {(each.name, each.change) for each in upgrade.catalog.restrictions}
        self._explained = {(_as_written(event.name), event.change) for event in upgrade.catalog.events}
        self._explained |= {(event.replacement, event.change) for event in upgrade.catalog.events if event.replacement}
        self._events: dict[str, list[Event]] = {}
        for event in upgrade.catalog.events:
            if _is_told(event):
                self._events.setdefault(_as_written(event.name), []).append(event)
        self._notes: dict[str, list[tuple[Category, Change]]] = {}
        for change in upgrade.changes:
            if not change.analysis.developer_only and not change.advisory:
                for name, category in _changed_names(change):
                    self._notes.setdefault(name, []).append((category, change))

    def judge_words(self, words: Iterable[Usage]) -> Iterator[Finding]:
        finding = cache(self._word_finding)
        for word in words:
            if found := finding(word.name, word.object_kind, word.component, word.parent):
                yield found.at(word)

    def judge_flags(self, flags: Iterable[Usage]) -> Iterator[Finding]:
        """For flags of which nothing more exact is known."""
        for flag in flags:
            for _, change in self._notes.get(flag.name, ()) if flag.component not in WITH_SUBCOMMANDS else ():
                if flag.component in change.analysis.components and self._may_concern(flag, change):
                    yield noted(flag.name, change, self._upgrade).at(flag)
                    break

    def _may_concern(self, flag: Usage, change: Change) -> bool:
        """A note that was understood is judged elsewhere, and one about another value is not about this flag."""
        if self._has_event(flag.name, change) or (flag.name, change.id) in self._restricted:
            return False
        values = re.findall(rf"{re.escape(flag.name)}(?![\w-])(?:=[\"']?([\w./-]*\w))?", change.text)
        return flag.value is None or not all(values) or flag.value in values

    def _word_finding(self, name: str, kind: str, component: str, parent: str) -> Finding | None:
        upgrade = self._upgrade
        metric = self._metrics.finding(name)
        if metric and metric.severity != "later":
            return metric
        events = [
            event
            for event in self._events.get(name, ())
            if event.category != "field"
            or (event.step != "default-changed" and self._owns(event, kind, component, parent))
        ]
        advice = self._successor(events)
        if crossed := [event for event in events if upgrade.crosses(event)]:
            event = max(crossed, key=lambda event: (event.step != "deprecated", event.version))
            problem = f"{_noun(event.category)} {_TOLD[event.step]} in {event.version.line}."
            source = event.url, upgrade.change(event.change)
            return Finding("review", name, event.version.minor, problem, advice or READ_NOTE, *source)
        for category, change in reversed(self._notes.get(name, ())):
            if category == "metric" and self._metrics.is_current(name) and not _RESHAPED.search(change.text):
                continue  # It is still there, so the note names it as a successor or in passing.
            if (category != "field" or _is_about(change, kind, component)) and not self._has_event(name, change):
                return noted(name, change, upgrade)
        past = [event for event in events if event.version <= upgrade.target.final]
        if past and all(event.step == "deprecated" for event in past):
            problem = (
                f"{_noun(past[0].category)} deprecated {'since' if past[0].exact else 'by'} {past[0].version.line}."
            )
            source = past[0].url, upgrade.change(past[0].change)
            return Finding("later", name, past[0].version.minor, problem, advice or "Plan to do without it.", *source)
        return metric

    def _successor(self, events: Sequence[Event]) -> str | None:
        """Advice that follows a name through every rename up to the target."""
        for event in reversed(events):
            if replacement := self._upgrade.catalog.lifecycle_of(event).replacement(self._upgrade.target):
                return f"Use {replacement.name} instead."
        return None

    def _owns(self, event: Event, kind: str, component: str, parent: str) -> bool:
        above = event.name.rpartition(".")[0].rpartition(".")[2].partition("[")[0].lower()
        if above and above not in (parent.lower(), kind.lower()):
            return False
        if above == "metadata":
            return True
        change = self._upgrade.change(event.change)
        return component in event.components or bool(change and _is_about(change, kind, component))

    def _has_event(self, name: str, change: Change) -> bool:
        """Whether the note was understood well enough to be judged by its events, or only recommends the name."""
        return (name, change.id) in self._explained


def _is_told(event: Event) -> bool:
    """Metrics, and the fields that references cover, are judged elsewhere."""
    return event.category in ("label", "field") and event.step in _TOLD and event.basis == "release note"


def _changed_names(change: Change) -> Iterator[tuple[str, Category]]:
    """Any note counts for a metric, since upstream seldom marks those. Other names need a note that warns."""
    warned = warns(change)
    if not warned and "metric" not in change.text.lower():
        return
    text, _ = without_exceptions(change.text)
    for sentence in split_sentences(_UNCHANGED.sub("", text) if "->" in text else text):
        changing = CHANGING.search(sentence)
        if changing is None and not change.urgent:
            continue
        advice = _RECOMMENDS.search(sentence, changing.start() if changing else 0)
        sentence = sentence[: advice.start()] if advice else sentence
        for name, category, _, end in find_identifiers(sentence):
            if _STANDS_IN.match(sentence, end):
                continue
            counts = category == "metric" or (warned and category in (*_WORDS, "flag"))
            if counts and (changing or category != "field") and _as_written(name) not in _VEHICLES + _ENVELOPE:
                yield _as_written(name), category
        yield from ((f"{family}/", "label") for family in _FAMILY.findall(sentence) if warned)


def _as_written(name: str) -> str:
    """A field as a file has it: `spec.externalIPs` is the key `externalIPs`."""
    return name if "/" in name else name.rpartition(".")[2]


def _is_about(change: Change, kind: str, component: str) -> bool:
    """Field names recur from kind to kind, so the note must name this kind or component."""
    if component in COMPONENTS:
        return component in change.analysis.components
    if kind and re.search(rf"\b{re.escape(kind)}(?:s|Spec)?\b", change.text, re.I):
        return True
    return kind in _WORKLOADS and bool(re.search(r"\b(?:pod|container|volume)(?:s|spec)?\b", change.text, re.I))


def _noun(category: Category) -> str:
    return "Label or annotation" if category == "label" else category.capitalize()
