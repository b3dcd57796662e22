"""Notes on the path that change a name which the text uses.

Findings that rest on a note's wording alone, and so are only for review.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from bot.check.finding import Finding, Upgrade
from bot.check.readers.programs import COMPONENTS, WITH_SUBCOMMANDS
from bot.check.rules.metrics import Metrics, retiring_metrics
from bot.check.usage import Usage
from bot.model.analysis import Mention
from bot.model.catalog import Catalog
from bot.model.change import Change
from bot.model.lifecycle import Category, Event

READ_NOTE = "Read the note, and see whether it affects you."


def judge_choices(choices: Iterable[Usage], upgrade: Upgrade) -> Iterator[Finding]:
    understood = {(each.name, each.change) for each in upgrade.catalog.restrictions}
    latest: dict[tuple[str, str], Change] = {}
    for change in sorted(upgrade.changes, key=lambda change: -_minor(change, upgrade)):
        for mention in change.analysis.mentions:
            if (mention.name, change.id) not in understood:
                latest.setdefault((mention.name, mention.kind), change)
    for choice in choices:
        if note := latest.get((choice.name.lower(), choice.kind)):
            yield noted(choice.name, note, upgrade, f"this {choice.kind}").at(choice)


def noted(name: str, change: Change, upgrade: Upgrade, what: str = "it") -> Finding:
    minor = _minor(change, upgrade)
    return Finding("review", name, minor, f"A note of 1.{minor} may change {what}.", READ_NOTE, change.url, change)


def _minor(change: Change, upgrade: Upgrade) -> int:
    return max(release.minor for release in change.releases if release.minor <= upgrade.target.minor)


_NAMED_KINDS = ("metric", "label", "field", "flag")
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
        self._notes: dict[str, list[tuple[Mention, Change]]] = {}
        for change in upgrade.changes:
            if not change.analysis.developer_only and not change.advisory:
                for name, mention in _changed_names(change):
                    self._notes.setdefault(name, []).append((mention, change))

    def judge_words(self, words: Iterable[Usage]) -> Iterator[Finding]:
        finding = cache(self._word_finding)
        for word in words:
            if found := finding(word.name, word.object_kind, word.component, word.parent):
                yield found.at(word)

    def judge_flags(self, flags: Iterable[Usage]) -> Iterator[Finding]:
        """For flags of which nothing more exact is known."""
        for flag in flags:
            for mention, change in self._notes.get(flag.name, ()) if flag.component not in WITH_SUBCOMMANDS else ():
                if flag.component in change.analysis.components and self._may_concern(flag, mention, change):
                    yield noted(flag.name, change, self._upgrade).at(flag)
                    break

    def _may_concern(self, flag: Usage, mention: Mention, change: Change) -> bool:
        """A note that was understood is judged elsewhere, and one about another value is not about this flag."""
        if self._has_event(flag.name, change) or (flag.name, change.id) in self._restricted:
            return False
        return flag.value is None or not mention.values or flag.value in mention.values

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
        for mention, change in reversed(self._notes.get(name, ())):
            if mention.kind == "metric" and self._metrics.is_current(name) and not mention.reshaped:
                continue  # It is still there, so the note names it as a successor or in passing.
            if (mention.kind != "field" or _is_about(change, kind, component)) and not self._has_event(name, change):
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


def _changed_names(change: Change) -> Iterator[tuple[str, Mention]]:
    for mention in change.analysis.mentions:
        name = _as_written(mention.name)
        if mention.kind in _NAMED_KINDS and name not in _VEHICLES + _ENVELOPE:
            yield name, mention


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
