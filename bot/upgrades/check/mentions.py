"""Notes on the path that change a name which the text uses, or a default which it leaves unset."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from bot.catalog.identifiers import find_identifiers
from bot.model.catalog import Catalog
from bot.model.change import Change
from bot.model.lifecycle import Category, Event
from bot.upgrades.check.finding import Finding, Upgrade, Verdict
from bot.upgrades.check.inventory import Flag, Inventory, Settings, Word, setting_name
from bot.upgrades.check.programs import COMPONENTS, WITH_SUBCOMMANDS

_WORDS = ("metric", "label", "field")
_TOLD = {
    "removed": "removed",
    "renamed": "renamed",
    "deprecated": "deprecated",
    "default-changed": "given a new default",
}
_CHANGING = re.compile(
    r"\b(?:remov|renam|deprecat|drop(?:s|ped)?\b|no longer|replac|hidden|turned off|disabled|ignored|instead of)", re.I
)
# Nearly every command line has these, and notes name them only to say how something else is set.
_VEHICLES = ("--feature-gates", "--config", "--kubeconfig", "--runtime-config", "--enable-admission-plugins")
_READ_NOTE = "Read the note, and see whether it affects you."


def noted_names(catalog: Catalog, changes: Iterable[Change]) -> frozenset[str]:
    """The words of a text that a finding could be about, given these changes."""
    names = {_as_written(event.name) for event in catalog.events if event.category in _WORDS and event.step in _TOLD}
    return frozenset(names.union(name for change in changes for name, _ in _changed_names(change)))


class Mentions:
    def __init__(self, upgrade: Upgrade) -> None:
        self._upgrade = upgrade
        self._events: dict[str, list[Event]] = {}
        for event in upgrade.catalog.events:
            if event.category in _WORDS and event.step in _TOLD:
                self._events.setdefault(_as_written(event.name), []).append(event)
        self._notes: dict[str, list[tuple[Category, Change]]] = {}
        for change in upgrade.changes:
            if not change.traits.developer_only and not change.advisory:
                for name, category in _changed_names(change):
                    self._notes.setdefault(name, []).append((category, change))

    def judge_words(self, words: Iterable[Word]) -> Iterator[Finding]:
        verdict = cache(self._word_verdict)
        for word in words:
            if found := verdict(word.name, word.kind, word.component, word.parent):
                yield found.at(word.place)

    def judge_flags(self, flags: Iterable[Flag]) -> Iterator[Finding]:
        """For flags of which nothing more exact is known."""
        for flag in flags:
            for _, change in self._notes.get(flag.name, ()) if flag.component not in WITH_SUBCOMMANDS else ():
                if flag.component in change.traits.components and not self._has_event(flag.name, change):
                    yield self._noted(flag.name, change).at(flag.place)
                    break

    def judge_plugins(self, plugins: Iterable[Word]) -> Iterator[Finding]:
        notes = [change for change in self._upgrade.changes if _warns(change) and "admission" in change.text.lower()]
        latest = {
            name: change
            for change in sorted(notes, key=self._minor)
            for sentence in _sentences(change.text)
            if _CHANGING.search(sentence) and "admission" in sentence.lower()
            for name in re.findall(r"\w+", sentence)
        }
        for plugin in plugins:
            if change := latest.get(plugin.name):
                yield self._noted(plugin.name, change).at(plugin.place)

    def judge_unset(self, inventory: Inventory) -> Iterator[Finding]:
        """A component's flags and its file add up, so a setting is unset only if neither has it."""
        for component in {settings.component for settings in inventory.settings} - {"kubectl"}:
            own = [settings for settings in inventory.settings if settings.component == component]
            flags = {setting_name(flag.name) for flag in inventory.flags if flag.component == component}
            files = [settings for settings in own if settings.is_file]
            whole = files or [s for s in own if "config" not in s.names and component not in WITH_SUBCOMMANDS]
            for name, event in self._new_defaults(component).items():
                if not (files and name in flags):
                    yield from self._unset(event, [s for s in whole if name not in s.names and _can_set(s, event)])

    def _new_defaults(self, component: str) -> dict[str, Event]:
        events = [
            event
            for event in self._upgrade.catalog.events
            if event.step == "default-changed" and event.category in ("flag", "field")
            if component in event.components and self._upgrade.crosses(event)
        ]
        return {setting_name(event.name): event for event in sorted(events, key=lambda e: e.category == "field")}

    def _unset(self, event: Event, lacking: Sequence[Settings]) -> Iterator[Finding]:
        now = f"becomes {event.value}" if event.value else "changes"
        for settings in lacking:
            problem = f"Not set for {settings.component}, and its default {now} in {event.version.line}."
            advice = "Set it yourself if you rely on the old default."
            change = self._upgrade.change(event.change)
            yield Verdict("review", event.name, event.version.minor, problem, advice, event.url, change).at(
                settings.place
            )

    def _word_verdict(self, name: str, kind: str, component: str, parent: str) -> Verdict | None:
        upgrade = self._upgrade
        events = [
            event
            for event in self._events.get(name, ())
            if event.category != "field"
            or (event.step != "default-changed" and self._owns(event, kind, component, parent))
        ]
        advice = next((f"Use {event.replacement} instead." for event in reversed(events) if event.replacement), None)
        if crossed := [event for event in events if upgrade.crosses(event)]:
            event = max(crossed, key=lambda event: (event.step != "deprecated", event.version))
            problem = f"{_noun(event.category)} {_TOLD[event.step]} in {event.version.line}."
            source = event.url, upgrade.change(event.change)
            return Verdict("review", name, event.version.minor, problem, advice or _READ_NOTE, *source)
        for category, change in reversed(self._notes.get(name, ())):
            if (category != "field" or _is_about(change, kind, component)) and not self._has_event(name, change):
                return self._noted(name, change)
        past = [event for event in events if event.version <= upgrade.target.final]
        if past and all(event.step == "deprecated" for event in past):
            problem = f"{_noun(past[0].category)} deprecated since {past[0].version.line}."
            source = past[0].url, upgrade.change(past[0].change)
            return Verdict("later", name, past[0].version.minor, problem, advice or "Plan to do without it.", *source)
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
        return any(event.change == change.id for event in self._upgrade.events(name)) or any(
            event.change == change.id for event in self._upgrade.replaced_by(name)
        )

    def _noted(self, name: str, change: Change) -> Verdict:
        minor = self._minor(change)
        problem = f"A note of 1.{minor} changes something about it."
        return Verdict("review", name, minor, problem, _READ_NOTE, change.url, change)

    def _minor(self, change: Change) -> int:
        return max(release.minor for release in change.releases if release.minor <= self._upgrade.target.minor)


def _warns(change: Change) -> bool:
    return bool(change.urgent or change.deprecation or change.traits.breaking)


def _changed_names(change: Change) -> Iterator[tuple[str, Category]]:
    warns = _warns(change)
    if not warns and "metric" not in change.text.lower():
        return
    for sentence in _sentences(change.text):
        if change.urgent or _CHANGING.search(sentence):
            for found in find_identifiers(sentence):
                wanted = found.category == "metric" or (warns and found.category in (*_WORDS, "flag"))
                if wanted and found.name not in _VEHICLES:
                    yield _as_written(found.name), found.category


def _sentences(text: str) -> list[str]:
    return re.split(r"(?<=[.!])\s+(?=[A-Z`])", text)


def _as_written(name: str) -> str:
    """A field as a file has it: `spec.externalIPs` is the key `externalIPs`."""
    return name if "/" in name else name.rpartition(".")[2]


def _is_about(change: Change, kind: str, component: str) -> bool:
    """Field names recur from kind to kind, so the note must name this kind or component."""
    if component in COMPONENTS:
        return component in change.traits.components
    if kind and re.search(rf"\b{re.escape(kind)}(?:s|Spec)?\b", change.text, re.I):
        return True
    return kind in _WORKLOADS and bool(re.search(r"\b(?:pod|container|volume)(?:s|spec)?\b", change.text, re.I))


_WORKLOADS = ("Pod", "Deployment", "DaemonSet", "StatefulSet", "ReplicaSet", "Job", "CronJob")


def _can_set(settings: Settings, event: Event) -> bool:
    return settings.is_file or event.category == "flag" or settings.component in ("kubelet", "kube-proxy")


def _noun(category: Category) -> str:
    return "Label or annotation" if category == "label" else category.capitalize()
