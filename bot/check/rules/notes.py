"""Notes on the path that change a name in use. These findings rest on wording alone, so none of them breaks."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from bot.check.finding import Finding
from bot.check.rules.metrics import MetricRules, retiring_metrics
from bot.check.upgrade import Upgrade, since
from bot.check.usage import COMPONENTS, WITH_SUBCOMMANDS, WORKLOADS, Usage, choice_name
from bot.model.analysis import Mention
from bot.model.catalog import Catalog
from bot.model.change import Change
from bot.model.lifecycle import ENDINGS, Category, Event
from bot.model.version import minor_name

_READ_NOTE = "Read the note, and see whether it affects you."
_NAMED_KINDS = ("metric", "label", "field", "flag")
_STEP_WORDS = {
    "removed": "removed",
    "renamed": "renamed",
    "deprecated": "deprecated",
    "default-changed": "given a new default",
}
# Nearly every command line has these, and notes name them only to say how something else is set.
_COMMON_FLAGS = ("--feature-gates", "--config", "--kubeconfig", "--runtime-config", "--enable-admission-plugins")
_STOPS_ANNOTATING = re.compile(r"no longer (?:be )?(?:copie[sd]|adds?|added|populate[sd])\b[^.]*\bannotation")
# Nearly every object has these.
_COMMON_KEYS = ("apiVersion", "kind", "metadata", "spec", "status", "name", "type", "annotations", "labels")


def noted_names(catalog: Catalog, changes: Iterable[Change]) -> frozenset[str]:
    """The words of a text that a finding could be about, given these changes."""
    names = {_as_written(event.name) for event in catalog.events if _is_judged_here(event)}
    names.update(retiring_metrics(catalog))
    names.update(event.name for event in catalog.events if event.category == "gate")
    return frozenset(names.union(name for change in changes for name, _ in _changed_names(change)))


class NoteRules:
    """Judges names and flags by what the notes of one upgrade say about them."""

    def __init__(self, upgrade: Upgrade) -> None:
        self._upgrade = upgrade
        self._metrics = MetricRules(upgrade)
        self._restricted = {(each.name, each.change) for each in upgrade.catalog.restrictions}
        self._explained = {(_as_written(event.name), event.change) for event in upgrade.catalog.events}
        self._explained |= {(event.replacement, event.change) for event in upgrade.catalog.events if event.replacement}
        self._events: dict[str, list[Event]] = {}
        for event in upgrade.catalog.events:
            if _is_judged_here(event):
                self._events.setdefault(_as_written(event.name), []).append(event)
        earlier = (event for event in upgrade.catalog.events if event.version <= upgrade.start.final)
        self._retired_labels = {each.name for each in earlier if each.category == "label" and _is_judged_here(each)}
        self._notes: dict[str, list[tuple[Mention, Change]]] = {}
        for change in upgrade.changes:
            if not change.analysis.developer_only and not change.advisory:
                for name, mention in _changed_names(change):
                    self._notes.setdefault(name, []).append((mention, change))

    def judge_names(self, names: Iterable[Usage]) -> Iterator[Finding]:
        finding = cache(self._name_finding)
        for usage in names:
            if found := finding(usage.name, usage.object_kind, usage.component, usage.parent):
                yield found.at(usage)

    def judge_flags(self, flags: Iterable[Usage]) -> Iterator[Finding]:
        """For flags of which nothing more exact is known."""
        for flag in flags:
            if flag.component in WITH_SUBCOMMANDS:  # The note may be about another subcommand.
                continue
            for mention, change in self._notes.get(flag.name, ()):
                if flag.component in change.analysis.components and self._may_concern(flag, mention, change):
                    yield self._may_change(flag.name, change).at(flag)
                    break

    def judge_choices(self, choices: Iterable[Usage]) -> Iterator[Finding]:
        """For plugins, volume types and modes that a note names, where it was not understood as a restriction."""
        latest: dict[tuple[str, str], Change] = {}
        for change in sorted(self._upgrade.changes, key=self._minor, reverse=True):
            for mention in change.analysis.mentions:
                if (mention.name, change.id) not in self._restricted:
                    latest.setdefault((mention.name, mention.kind), change)
        for choice in choices:
            if note := latest.get((choice_name(choice.name), choice.kind)):
                yield self._may_change(choice.name, note, f"this {choice.kind}").at(choice)

    def _may_change(self, name: str, change: Change, what: str = "it") -> Finding:
        minor = self._minor(change)
        problem = f"A note of {minor_name(minor)} may change {what}."
        return Finding("review", name, minor, problem, _READ_NOTE, change.url, change)

    def _minor(self, change: Change) -> int:
        """The newest minor up to the target that has a note of the change."""
        return max(release.minor for release in change.releases if release.minor <= self._upgrade.target.minor)

    def _may_concern(self, flag: Usage, mention: Mention, change: Change) -> bool:
        """A note that was understood is judged elsewhere, and one about another value is not about this flag."""
        if self._has_event(flag.name, change) or (flag.name, change.id) in self._restricted:
            return False
        if change.text.lower().startswith("kubeadm:"):  # It changes what it passes, and the component keeps the flag.
            return False
        return flag.value is None or not mention.values or flag.value in mention.values

    def _name_finding(self, name: str, kind: str, component: str, parent: str) -> Finding | None:
        """The most exact thing that is known comes first, and what can wait comes last."""
        metric = self._metrics.finding(name)
        if metric and metric.severity != "later":
            return metric
        events = [event for event in self._events.get(name, ()) if self._applies(event, kind, component, parent)]
        return (
            self._changed_on_the_way(name, events)
            or self._mentioned(name, kind, component)
            or self._retired_earlier(name, events)
            or metric
        )

    def _changed_on_the_way(self, name: str, events: Sequence[Event]) -> Finding | None:
        crossed = [event for event in events if self._upgrade.crosses(event)]
        if not crossed:
            return None
        event = max(crossed, key=lambda event: (event.step != "deprecated", event.version))
        problem = f"{_noun(event.category)} {_STEP_WORDS[event.step]} in {event.version.line}."
        return self._upgrade.finding("review", event, problem, self._successor(events) or _READ_NOTE, name)

    def _mentioned(self, name: str, kind: str, component: str) -> Finding | None:
        for mention, change in reversed(self._notes.get(name, ())):
            if mention.kind == "metric" and self._metrics.is_current(name) and not mention.reshaped:
                continue  # It is still there, so the note names it as a successor or in passing.
            if mention.kind == "label" and name in self._retired_labels and not change.urgent:
                continue  # Notes go on naming it for years, as Kubernetes' own code gives it up.
            if mention.kind == "label" and (choice_name(name), change.id) in self._restricted:
                continue  # It is a provisioner, whose name only looks like a label's.
            if mention.kind == "label" and kind in WORKLOADS and _STOPS_ANNOTATING.search(change.text):
                continue  # That concerns those who read the annotation, and a workload sets its own.
            if (mention.kind != "field" or _is_about(change, kind, component)) and not self._has_event(name, change):
                return self._may_change(name, change)
        return None

    def _retired_earlier(self, name: str, events: Sequence[Event]) -> Finding | None:
        past = [event for event in events if event.version <= self._upgrade.target.final]
        gone = next((event for event in past if event.category == "label" and event.step in ENDINGS), None)
        if gone:  # The API server takes any label, so nothing else tells its user.
            problem = f"{_noun(gone.category)} {gone.step} in {gone.version.line}."
            advice = self._successor(events) or "Read the note, and see whether anything still relies on it."
            return self._upgrade.finding("later", gone, problem, advice, name)
        if not past or any(event.step != "deprecated" for event in past):
            return None
        first, advice = past[0], self._successor(events) or "Plan to do without it."
        problem = f"{_noun(first.category)} deprecated {since(first)}."
        return self._upgrade.finding("later", first, problem, advice, name)

    def _successor(self, events: Sequence[Event]) -> str | None:
        """Advice that follows a name through every rename up to the target."""
        for event in reversed(events):
            if replacement := self._upgrade.catalog.lifecycle_of(event).replacement(self._upgrade.target):
                return f"Use {replacement.name} instead."
        return None

    def _applies(self, event: Event, kind: str, component: str, parent: str) -> bool:
        """A label is the same anywhere. A field must be under the key, and in the kind or file, that the note names."""
        if event.category != "field":
            return True
        if event.step == "default-changed":  # Whoever sets the field does not get its default.
            return False
        # The key above it: `volumes` of `spec.volumes[].gitRepo`.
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


def _is_judged_here(event: Event) -> bool:
    """Metrics, and the fields that references cover, are judged elsewhere."""
    return event.category in ("label", "field") and event.step in _STEP_WORDS and event.source == "release note"


def _changed_names(change: Change) -> Iterator[tuple[str, Mention]]:
    for mention in change.analysis.mentions:
        name = _as_written(mention.name)
        if mention.kind in _NAMED_KINDS and name not in _COMMON_FLAGS + _COMMON_KEYS:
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
    return kind in WORKLOADS and bool(re.search(r"\b(?:pod|container|volume)(?:s|spec)?\b", change.text, re.I))


def _noun(category: Category) -> str:
    return "Label or annotation" if category == "label" else category.capitalize()
