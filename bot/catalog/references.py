"""Compares upstream's references of fields, flags and metrics from one minor to the next, and with the notes.

The references decide whether and when something went. A flag page can only show that a flag is listed, though.
Programs also take hidden flags, so only a note can say that one is refused.
"""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import replace

from bot.model.lifecycle import ENDINGS, Event, Lifecycle, SourceKind, maturity
from bot.model.reference import ApiSpec, ConfigPage, Field, Flag, FlagPage, Metric, MetricsPage, Reference, Types
from bot.model.version import Version

_HANDWRITTEN_UNTIL = {"kubelet": 33}  # Until then its page lagged, and worded defaults freely.
# Most flags of the kubelet and the scheduler have been marked so since before 1.12, and none is about to go.
_PREFERS_FILE = re.compile(r"set via the config file|ignored if a config file")
_ADVISED = re.compile(r"\b(?:[Uu]se|favou?r of) (--[\w-]+)")
_METRIC_NAME = re.compile(r"[a-z][a-z0-9]*(?:_[a-z0-9]+)+")


class Schema(NamedTuple):
    """One kind's fields in one minor."""

    minor: int
    types: Types
    root: str
    url: str
    source: SourceKind

    def siblings(self, path: str) -> dict[str, Field] | None:
        """The fields at the last step of a path. None if it leads through a free-form value, or nowhere."""
        fields = self.types.get(self.root)
        for step in path.split(".")[:-1]:
            field = fields.get(step) if fields else None
            fields = self.types.get(field.type) if field and field.shape != "map" else None
        return fields or None


def schemas(references: Sequence[Reference]) -> dict[tuple[str, str], list[Schema]]:
    """By API version and kind, oldest first."""
    found: dict[tuple[str, str], list[Schema]] = {}
    for reference in references:
        if api := reference.api:
            for kind in api.kinds:
                schema = Schema(api.minor, api.types, kind.type, api.url, "API spec")
                found.setdefault((kind.api_version, kind.kind), []).append(schema)
        for page in reference.configs.values():
            for name in page.kinds:
                schema = Schema(page.minor, page.types, name, page.url, "configuration reference")
                found.setdefault((page.api_version, name), []).append(schema)
    return found


def field_lifecycle(path: str, history: Sequence[Schema]) -> Lifecycle:
    """The lifecycle of one path of a kind. It is built on demand, since types nest without end."""
    key = path.rpartition(".")[2]
    events: list[Event] = []
    last_minor, before = 0, None
    for schema in history:
        siblings = schema.siblings(path)
        if siblings is None:  # Its parent is missing too, and has a lifecycle of its own.
            continue
        field, exact = siblings.get(key), schema.minor == last_minor + 1
        event = Event(path, "field", "added", Version(schema.minor), schema.url, source=schema.source, exact=exact)
        if field and not before:
            events.append(event)
        if field and field.deprecated and not (before and before.deprecated):
            events.append(replace(event, step="deprecated"))
        if before and not field:
            events.append(replace(event, step="removed"))
        last_minor, before = schema.minor, field
    return Lifecycle("field", path, events=tuple(events))


def field_events(noted: Sequence[Event], references: Sequence[Reference]) -> list[Event]:
    """The references' events, each with the note that agrees with it, and the notes' other events on fields."""
    notes = {_field_key(event): event for event in noted}
    series: list[Sequence[ApiSpec | ConfigPage]] = [[each.api for each in references if each.api]]
    for component in sorted({component for each in references for component in each.configs}):
        series.append([each.configs[component] for each in references if component in each.configs])
    shown = [
        event for files in series for before, after in pairwise(files) for event in _field_differences(before, after)
    ]
    explained = [
        replace(event, change=note.change, replacement=note.replacement, due=note.due)
        if (note := notes.get(_field_key(event)))
        else event
        for event in shown
    ]
    kept = set(map(_field_key, shown))
    return [*explained, *(event for event in noted if _field_key(event) not in kept)]


def _field_key(event: Event) -> tuple[str, str, int]:
    return event.name.rpartition(".")[2].lower(), event.step, event.version.minor


def _field_differences(before: ApiSpec | ConfigPage, after: ApiSpec | ConfigPage) -> Iterator[Event]:
    template = Event(
        "",
        "field",
        "removed",
        Version(after.minor),
        after.url,
        source="API spec",
        exact=after.minor == before.minor + 1,
    )
    if isinstance(after, ConfigPage):
        template = replace(template, components=(after.component,), source="configuration reference")
    seen = set()  # Versions of one kind have types of their own, and paths in common.
    for type_name, prefix in _prefixes(after).items():
        for key, old in before.types.get(type_name, {}).items():
            new, name = after.types[type_name].get(key), prefix + key
            if name in seen:
                continue
            seen.add(name)
            if new is None:
                yield replace(template, name=name)
            elif new.deprecated and not old.deprecated:
                yield replace(template, name=name, step="deprecated")
            elif old.default and new.default and old.default.lower() != new.default.lower():
                yield replace(template, name=name, step="default-changed", value=new.default, was=old.default)


def _prefixes(file: ApiSpec | ConfigPage) -> dict[str, str]:
    """The shortest path to each type, such as `Pod.spec.`. A component's main file needs no kind before it."""
    if isinstance(file, ApiSpec):
        kinds = sorted(file.kinds, key=lambda kind: maturity(kind.api_version), reverse=True)
        pending = deque((kind.type, f"{kind.kind}.") for kind in kinds)
    else:
        pending = deque((kind, "" if kind.endswith("Configuration") else f"{kind}.") for kind in file.kinds)
    prefixes: dict[str, str] = {}
    while pending:
        name, prefix = pending.popleft()
        if name in file.types and name not in prefixes:
            prefixes[name] = prefix
            pending += ((field.type, f"{prefix}{key}.") for key, field in file.types[name].items() if field.type)
    return prefixes


def flag_pages(references: Sequence[Reference]) -> dict[str, list[FlagPage]]:
    """By component, oldest first."""
    pages: dict[str, list[FlagPage]] = {}
    for reference in references:
        for component, page in reference.flags.items():
            pages.setdefault(component, []).append(page)
    return pages


def is_going(flag: Flag) -> bool:
    return bool(flag.deprecated) and not _PREFERS_FILE.search(flag.deprecated)


def advised_flag(flag: Flag) -> str | None:
    advised = _ADVISED.search(flag.deprecated)
    return advised[1] if advised else None


def flag_events(noted: Sequence[Event], references: Sequence[Reference]) -> list[Event]:
    """Keeps the notes' events that the flag pages do not overrule, and adds what only the pages show."""
    pages = flag_pages(references)
    by_name: dict[str, list[Event]] = {}
    for event in noted:
        by_name.setdefault(event.name, []).append(event)
    events = [event for event in noted if not _is_overruled(event, by_name[event.name], pages)]
    for component, own in pages.items():
        for before, after in pairwise(own):
            for shown in _flag_differences(before, after):
                same_name = [each for each in events if each.name == shown.name and component in each.components]
                if kept := _unless_noted(shown, same_name):
                    events += [kept, *_return_to_page(kept, own)]
    return events


def _return_to_page(event: Event, pages: Sequence[FlagPage]) -> list[Event]:
    """A flag that left its page may be on a later one again."""
    page = next((page for page in pages if page.minor > event.version.minor and event.name in page.flags), None)
    if page is None or not event.maybe_hidden:
        return []
    return [Event(event.name, "flag", "added", Version(page.minor), page.url, event.components, source=event.source)]


def _is_overruled(event: Event, same_name: Sequence[Event], pages: dict[str, list[FlagPage]]) -> bool:
    """Every program that the note names must still list the flag, since one page alone may list unreal flags."""
    newest = [pages[component][-1] for component in event.components if component in pages]
    if not newest or any(page.minor <= event.version.minor or event.name not in page.flags for page in newest):
        return False
    later = {each.step for each in same_name if each.version > event.version and each.components == event.components}
    if event.step in ENDINGS:
        return "added" not in later
    withdrawn = not any(page.flags[event.name].deprecated for page in newest)
    return event.step == "deprecated" and withdrawn and later.isdisjoint(ENDINGS)


def _flag_differences(before: FlagPage, after: FlagPage) -> Iterator[Event]:
    template = Event(
        "",
        "flag",
        "removed",
        Version(after.minor),
        after.url,
        (after.component,),
        source="flag reference",
        exact=after.minor == before.minor + 1,
    )
    generated = before.minor > _HANDWRITTEN_UNTIL.get(after.component, 0)
    for name, old in before.flags.items():
        new = after.flags.get(name)
        if new is None:
            yield replace(template, name=name, maybe_hidden=True, replacement=advised_flag(old))
            continue
        if is_going(new) and not is_going(old):
            yield replace(template, name=name, step="deprecated", replacement=advised_flag(new))
        # A page also leaves out a default that the program now works out later, so only a stated one counts.
        if generated and new.default is not None and new.default != old.default:
            yield replace(template, name=name, step="default-changed", value=new.default, was=old.default)


def _unless_noted(shown: Event, same_name: Sequence[Event]) -> Event | None:
    """Returns what a page shows of a flag, unless the notes on that flag say it already."""
    if shown.step == "default-changed":
        return None if any((e.step, e.version.minor) == (shown.step, shown.version.minor) for e in same_name) else shown
    returned = max((each.version for each in same_name if each.step == "added"), default=Version(0))
    if shown.step == "removed":
        refused = next((each for each in same_name if each.step in ENDINGS and each.version >= returned), None)
        if refused is None:
            return shown
        if refused.version <= shown.version:
            return None
        shown = replace(shown, step="deprecated", maybe_hidden=False)  # It was hidden until the note's minor.
    return None if any(each.step == "deprecated" and each.version <= shown.version for each in same_name) else shown


def metric_events(noted: Sequence[Event], pages: Sequence[MetricsPage]) -> list[Event]:
    """Gives the notes' events their full names, drops those that the pages overrule, and adds what only pages show."""
    if not pages:
        return list(noted)
    known = {name: metric for page in pages for name, metric in page.metrics.items()}
    names = _MetricNames(known)
    spelled = (names.in_full(event) if event.version.minor >= pages[0].minor else event for event in noted)
    events = [kept for event in spelled if (kept := _unless_overruled(event, pages[-1]))]
    by_name: dict[str, list[int]] = {}
    for index, event in enumerate(events):
        by_name.setdefault(event.name, []).append(index)
    for shown in (*_deprecated_metrics(pages, known), *_removed_metrics(pages)):
        same_name = by_name.get(shown.name, [])
        steps = ENDINGS if shown.step == "removed" else ("deprecated",)
        successor = next(filter(None, (events[index].replacement for index in reversed(same_name))), shown.replacement)
        # A page may come from the next minor's branch, so a note dates the same step better.
        if same := [index for index in same_name if events[index].step in steps]:
            events[same[-1]] = replace(events[same[-1]], replacement=events[same[-1]].replacement or successor)
        else:
            by_name.setdefault(shown.name, []).append(len(events))
            events.append(replace(shown, replacement=successor))
    return [replace(event, suffixes=known[event.name].suffixes) if event.name in known else event for event in events]


class _MetricNames:
    """Notes leave out a metric's subsystem, and slip between singular and plural."""

    def __init__(self, known: dict[str, Metric]) -> None:
        self._known = known
        self._by_ending: dict[str, list[str]] = {}
        for name in known:
            words = _stem(name).split("_")
            for start in range(len(words) - 2):
                self._by_ending.setdefault("_".join(words[start:]), []).append(name)

    def in_full(self, event: Event) -> Event:
        successor = event.replacement and self._name(event.replacement)
        name = self._name(event.name)
        # `scheduler_cache_size` ends its own predecessor's name, and a rename may change only a plural.
        return event if name == successor else replace(event, name=name, replacement=successor)

    def _name(self, name: str) -> str:
        found = [] if name in self._known else self._by_ending.get(_stem(name), [])
        return found[0] if len(found) == 1 else name


def _stem(name: str) -> str:
    return name.replace("s_", "_")


def _unless_overruled(event: Event, newest: MetricsPage) -> Event | None:
    """A deprecated metric stays on the page while it is hidden, so a note that ends one is still half right."""
    listed = newest.metrics.get(event.name)
    if event.step not in ENDINGS or listed is None or event.version.minor >= newest.minor:
        return event
    if listed.deprecated and event.version.minor >= (listed.deprecated_in or 0):
        return replace(event, step="deprecated")
    return None


def _deprecated_metrics(pages: Sequence[MetricsPage], known: dict[str, Metric]) -> Iterator[Event]:
    for name, metric in known.items():
        if metric.deprecated:
            page = next(page for page in pages if name in page.metrics and page.metrics[name].deprecated)
            successor = next(
                (word for word in _METRIC_NAME.findall(metric.deprecated) if word in known and word != name), None
            )
            version, dated = Version(metric.deprecated_in or page.minor), metric.deprecated_in is not None
            yield Event(
                name, "metric", "deprecated", version, page.url,
                replacement=successor, source="metrics reference", exact=dated,
            )  # fmt: skip


def _removed_metrics(pages: Sequence[MetricsPage]) -> Iterator[Event]:
    last = {name: page.minor for page in pages for name in page.metrics}
    for before, after in pairwise(pages):
        exact = after.minor == before.minor + 1 and all(p.calls_itself in (None, p.minor) for p in (before, after))
        for name in before.metrics:
            if last[name] == before.minor and _METRIC_NAME.fullmatch(name):
                version = Version(after.minor)
                yield Event(name, "metric", "removed", version, after.url, source="metrics reference", exact=exact)
