"""Fields that leave the API spec or a configuration page, or that these deprecate or give a new default.

Flags that leave their page, or that it deprecates or gives a new default.

A page can only show that a flag is listed. Programs take hidden flags too, so only a note says that one is refused.

API kinds that leave the API spec, or that it deprecates.

Metrics that leave the metrics page, or that it deprecates.
"""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import replace

from bot.model.lifecycle import ENDINGS, ApiRemoval, Basis, Event, Replacement, group_of, maturity
from bot.model.reference import ApiSpec, ConfigPage, Field, Flag, FlagPage, Kind, Metric, MetricsPage, Reference, Types
from bot.model.version import Version


class Schema(NamedTuple):
    """One kind's fields in one minor."""

    minor: int
    types: Types
    root: str
    url: str
    basis: Basis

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


def settle_fields(told: Sequence[Event], references: Sequence[Reference]) -> list[Event]:
    """The references' events, each with the note that agrees with it, and the notes' other events on fields."""
    notes = {_key(event): event for event in told}
    series: list[Sequence[ApiSpec | ConfigPage]] = [[each.api for each in references if each.api]]
    for component in sorted({component for each in references for component in each.configs}):
        series.append([each.configs[component] for each in references if component in each.configs])
    shown = [event for files in series for before, after in pairwise(files) for event in _differences(before, after)]
    explained = [
        replace(event, change=note.change, replacement=note.replacement, due=note.due)
        if (note := notes.get(_key(event)))
        else event
        for event in shown
    ]
    settled = set(map(_key, shown))
    return [*explained, *(event for event in told if _key(event) not in settled)]


def _key(event: Event) -> tuple[str, str, int]:
    return event.name.rpartition(".")[2].lower(), event.step, event.version.minor


def _differences(before: ApiSpec | ConfigPage, after: ApiSpec | ConfigPage) -> Iterator[Event]:
    blank = Event(
        "", "field", "removed", Version(after.minor), after.url, basis="API spec", exact=after.minor == before.minor + 1
    )  # fmt: skip
    if isinstance(after, ConfigPage):
        blank = replace(blank, components=(after.component,), basis="configuration reference")
    seen = set()  # Versions of one kind have types of their own, and paths in common.
    for type_name, prefix in _prefixes(after).items():
        for key, old in before.types.get(type_name, {}).items():
            new, name = after.types[type_name].get(key), prefix + key
            if name in seen:
                continue
            seen.add(name)
            if new is None:
                yield replace(blank, name=name)
            elif new.deprecated and not old.deprecated:
                yield replace(blank, name=name, step="deprecated")
            elif old.default and new.default and old.default.lower() != new.default.lower():
                yield replace(blank, name=name, step="default-changed", value=new.default, was=old.default)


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


_KEPT_BY_HAND = {"kubelet": 33}  # Until then its page lagged, and worded defaults freely.
# Said of most of the kubelet's and the scheduler's flags since before 1.12, with no removal in sight.
_PREFERS_FILE = re.compile(r"set via the config file|ignored if a config file")
_ADVISED = re.compile(r"\b(?:[Uu]se|favou?r of) (--[\w-]+)")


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


def settle_flags(told: Sequence[Event], references: Sequence[Reference]) -> list[Event]:
    """The notes' events on flags that the pages do not overrule, and what only the pages show."""
    pages = flag_pages(references)
    lives: dict[str, list[Event]] = {}
    for event in told:
        lives.setdefault(event.name, []).append(event)
    events = [event for event in told if not _is_overruled(event, lives[event.name], pages)]
    for component, own in pages.items():
        for before, after in pairwise(own):
            for shown in _flags_differences(before, after):
                life = [each for each in events if each.name == shown.name and component in each.components]
                if settled := _beside_notes(shown, life):
                    events.append(settled)
    return events


def _is_overruled(event: Event, life: Sequence[Event], pages: dict[str, list[FlagPage]]) -> bool:
    """By the newest page of every program that the note names, as one page alone may list flags that are not real."""
    newest = [pages[component][-1] for component in event.components if component in pages]
    if not newest or any(page.minor <= event.version.minor or event.name not in page.flags for page in newest):
        return False
    later = {each.step for each in life if each.version > event.version and each.components == event.components}
    if event.step in ENDINGS:
        return "added" not in later
    withdrawn = not any(page.flags[event.name].deprecated for page in newest)
    return event.step == "deprecated" and withdrawn and later.isdisjoint(ENDINGS)


def _flags_differences(before: FlagPage, after: FlagPage) -> Iterator[Event]:
    blank = Event(
        "", "flag", "removed", Version(after.minor), after.url, (after.component,),
        basis="flag reference", exact=after.minor == before.minor + 1,
    )  # fmt: skip
    generated = before.minor > _KEPT_BY_HAND.get(after.component, 0)
    for name, old in before.flags.items():
        new = after.flags.get(name)
        if new is None:
            yield replace(blank, name=name, maybe_hidden=True, replacement=advised_flag(old))
            continue
        if is_going(new) and not is_going(old):
            yield replace(blank, name=name, step="deprecated", replacement=advised_flag(new))
        # A page also leaves out a default that the program now works out later, so only a stated one counts.
        if generated and new.default is not None and new.default != old.default:
            yield replace(blank, name=name, step="default-changed", value=new.default, was=old.default)


def _beside_notes(shown: Event, life: Sequence[Event]) -> Event | None:
    """What a page adds to the notes on the same flag."""
    if shown.step == "default-changed":
        return None if any((e.step, e.version.minor) == (shown.step, shown.version.minor) for e in life) else shown
    returned = max((each.version for each in life if each.step == "added"), default=Version(0))
    if shown.step == "removed":
        refused = next((each for each in life if each.step in ENDINGS and each.version >= returned), None)
        if refused is None:
            return shown
        if refused.version <= shown.version:
            return None
        shown = replace(shown, step="deprecated", maybe_hidden=False)  # It was hidden until the note's minor.
    return None if any(each.step == "deprecated" and each.version <= shown.version for each in life) else shown


_MINOR = re.compile(r"\bv?1\.(\d{1,2})\b")
_NOTICE = 3  # Minors for which, by upstream's deprecation policy, a beta is served beside its replacement.

_Served = dict[tuple[str, str], list[int]]


def _served_kinds(specs: Sequence[ApiSpec]) -> _Served:
    """The minors that serve each API version and kind, oldest first."""
    served: _Served = {}
    for spec in specs:
        for kind in spec.kinds:
            served.setdefault((kind.api_version, kind.kind), []).append(spec.minor)
    return served


def settle_removals(told: Sequence[ApiRemoval], specs: Sequence[ApiSpec]) -> tuple[ApiRemoval, ...]:
    """Oldest first. The guide's rows stand. A note's removal gives way to the specs wherever they cover it."""
    served = _served_kinds(specs)
    guided = [_with_notice(removal) for removal in told if removal.basis == "deprecation guide"]
    noted = [removal for removal in told if removal.basis == "release note"]
    known = {(removal.api_version, removal.kind) for removal in guided}
    found = []
    for (api_version, kind), minors in served.items():
        lacking = next((spec for spec in specs if spec.minor > minors[-1]), None)
        if lacking and (api_version, kind) not in known:
            note = next((each for each in noted if _covers(each, api_version, kind)), None)
            # Across a missing spec, only a note can say in which minor it went.
            minor = note.removed_in if note and minors[-1] < note.removed_in < lacking.minor else lacking.minor
            replacements = _replacements(api_version, kind, minor, served)
            change = note.change if note else None
            found.append(ApiRemoval(api_version, kind, minor, lacking.url, replacements, change=change, in_spec=True))
    standing = (
        replace(removal, replacements=_replacements(removal.api_version, removal.kind, removal.removed_in, served))
        if removal.kind and not removal.replacements
        else removal
        for removal in noted
        if not _is_settled(removal, served, specs)
    )
    return tuple(sorted([*guided, *found, *standing], key=lambda each: (each.removed_in, each.api_version, each.kind)))


def deprecated_kinds(specs: Sequence[ApiSpec]) -> Iterator[Event]:
    """A description dates its deprecation, or else the first spec to have it does."""
    seen, minors = set(), {spec.minor for spec in specs}
    for spec in specs:
        for kind in spec.kinds:
            name = f"{kind.api_version} {kind.kind}"
            if kind.deprecated and name not in seen:
                seen.add(name)
                stated = _MINOR.search(kind.deprecated)
                yield Event(
                    name,
                    "api",
                    "deprecated",
                    Version(min(int(stated[1]), spec.minor) if stated else spec.minor),
                    spec.url,
                    replacement=_advised(kind, spec),
                    basis="API spec",
                    exact=bool(stated) or spec.minor - 1 in minors,
                )


def _advised(deprecated: Kind, spec: ApiSpec) -> str | None:
    words = set(re.findall(r"\w+", deprecated.deprecated)) - {deprecated.kind}
    named = [kind for kind in spec.kinds if kind.kind in words]
    best = max(named, key=lambda kind: maturity(kind.api_version), default=None)
    return f"{best.api_version} {best.kind}" if best else None


def _with_notice(removal: ApiRemoval) -> ApiRemoval:
    """Dates a replacement that the guide does not."""
    if "beta" not in removal.api_version:
        return removal
    dated = (replace(each, since=each.since or removal.removed_in - _NOTICE) for each in removal.replacements)
    return replace(removal, replacements=tuple(dated))


def _covers(note: ApiRemoval, api_version: str, kind: str) -> bool:
    """A note may leave out the kind, or the group."""
    if note.kind:
        return note.kind == kind and note.api_version in (api_version, api_version.rpartition("/")[2])
    return note.api_version == api_version


def _is_settled(note: ApiRemoval, served: _Served, specs: Sequence[ApiSpec]) -> bool:
    """Whether the specs have what the note removes, and reach the minor in which it says so."""
    if not specs or not specs[0].minor <= note.removed_in <= specs[-1].minor:
        return False
    return any(_covers(note, *key) for key in served)


def _replacements(api_version: str, kind: str, minor: int, served: _Served) -> tuple[Replacement, ...]:
    """The versions of its kind that outlive it, the most stable first."""
    lasting = (
        Replacement(other, minors[0])
        for (other, its), minors in served.items()
        if its == kind and other != api_version and group_of(other) == group_of(api_version) and minors[-1] >= minor
    )
    return tuple(sorted(lasting, key=lambda each: maturity(each.api_version), reverse=True))


_NAME = re.compile(r"[a-z][a-z0-9]*(?:_[a-z0-9]+)+")


def settle_metrics(told: Sequence[Event], pages: Sequence[MetricsPage]) -> list[Event]:
    """The notes' events under the pages' names, less those that the pages overrule, and what only the pages show."""
    if not pages:
        return list(told)
    known = {name: metric for page in pages for name, metric in page.metrics.items()}
    names = _Names(known)
    spelled = (names.in_full(event) if event.version.minor >= pages[0].minor else event for event in told)
    events = [settled for event in spelled if (settled := _unless_overruled(event, pages[-1]))]
    lives: dict[str, list[int]] = {}
    for index, event in enumerate(events):
        lives.setdefault(event.name, []).append(index)
    for shown in (*_deprecations(pages, known), *_removals(pages)):
        life = lives.get(shown.name, [])
        steps = ENDINGS if shown.step == "removed" else ("deprecated",)
        successor = next(filter(None, (events[index].replacement for index in reversed(life))), shown.replacement)
        # A page may come from the next minor's branch, so a note dates the same step better.
        if same := [index for index in life if events[index].step in steps]:
            events[same[-1]] = replace(events[same[-1]], replacement=events[same[-1]].replacement or successor)
        else:
            lives.setdefault(shown.name, []).append(len(events))
            events.append(replace(shown, replacement=successor))
    return [replace(event, suffixes=known[event.name].suffixes) if event.name in known else event for event in events]


class _Names:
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


def _deprecations(pages: Sequence[MetricsPage], known: dict[str, Metric]) -> Iterator[Event]:
    for name, metric in known.items():
        if metric.deprecated:
            page = next(page for page in pages if name in page.metrics and page.metrics[name].deprecated)
            successor = next(
                (word for word in _NAME.findall(metric.deprecated) if word in known and word != name), None
            )
            version, dated = Version(metric.deprecated_in or page.minor), metric.deprecated_in is not None
            yield Event(
                name, "metric", "deprecated", version, page.url,
                replacement=successor, basis="metrics reference", exact=dated,
            )  # fmt: skip


def _removals(pages: Sequence[MetricsPage]) -> Iterator[Event]:
    last = {name: page.minor for page in pages for name in page.metrics}
    for before, after in pairwise(pages):
        exact = after.minor == before.minor + 1 and all(p.calls_itself in (None, p.minor) for p in (before, after))
        for name in before.metrics:
            if last[name] == before.minor and _NAME.fullmatch(name):
                version = Version(after.minor)
                yield Event(name, "metric", "removed", version, after.url, basis="metrics reference", exact=exact)
