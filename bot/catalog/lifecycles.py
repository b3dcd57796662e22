"""Builds the lifecycle of every gate, flag, API, field, metric, label and allowed value, once for each sync."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from bot.catalog.apis import api_lifecycles
from bot.catalog.gate_lists import gate_lifecycles
from bot.catalog.gates import gate_pages
from bot.model.catalog import Catalog
from bot.model.lifecycle import (
    ANY_LATER_MINOR,
    Category,
    Event,
    Lifecycle,
    Period,
    Replacement,
    SourceKind,
    State,
    Step,
    in_order,
)
from bot.model.reference import Reference
from bot.model.version import Version

_VALUE_TOPICS = ("volume type", "admission plugin", "proxy mode")
_STEP_OF_OUTCOME: dict[str, Step] = {"refused": "removed", "disabled": "default-changed", "deprecated": "deprecated"}

_Key = tuple[Category, str, str]  # The category, the name and the component.
_Listing = tuple[int, str, SourceKind]  # The minor, address and kind of a reference that lists something.


def with_lifecycles(catalog: Catalog, events: Iterable[Event]) -> Catalog:
    """Adds them to a catalog that has its gate lists, references, API removals and restrictions."""
    ordered = sorted(events, key=in_order)
    specs = [each.api for each in catalog.references.values() if each.api]
    listings = _listings(catalog.references.values())
    gate_events = [event for event in ordered if event.category == "gate"]
    api_events = [event for event in ordered if event.category == "api"]
    other_events = [event for event in ordered if event.category not in ("gate", "api")]

    named = [
        *gate_lifecycles(gate_events, catalog.gate_lists, gate_pages(catalog)),
        *_by_component(other_events, listings),
    ]
    by_key = {_key(each): each for each in named if not each.command}
    lifecycles = [replace(each, replacements=_follow_renames(each, by_key)) for each in named]
    lifecycles += api_lifecycles(api_events, catalog.api_removals, specs)
    lifecycles += _allowed_values(catalog)
    return replace(catalog, lifecycles=tuple(_with_listings(each, listings.get(_key(each), ())) for each in lifecycles))


def _key(lifecycle: Lifecycle) -> _Key:
    return lifecycle.category, lifecycle.name, lifecycle.component


def _listings(references: Iterable[Reference]) -> dict[_Key, list[_Listing]]:
    """Where each API kind, flag and metric is listed, oldest first."""
    found: dict[_Key, list[_Listing]] = {}
    for reference in references:
        minor = reference.minor
        if spec := reference.api:
            for name in {f"{kind.api_version} {kind.kind}" for kind in spec.kinds}:
                found.setdefault(("api", name, ""), []).append((minor, spec.url, "API spec"))
        for page in reference.flags.values():
            for name in page.flags:
                found.setdefault(("flag", name, page.component), []).append((minor, page.url, "flag reference"))
        if metrics := reference.metrics:
            for name in metrics.metrics:
                found.setdefault(("metric", name, ""), []).append((minor, metrics.url, "metrics reference"))
    return found


def _by_component(events: Sequence[Event], listings: Iterable[_Key]) -> Iterator[Lifecycle]:
    """Two programs' flags of one name are separate things, and so are two commands' flags."""
    grouped: dict[_Key, list[Event]] = {key: [] for key in listings if key[0] != "api"}
    for event in events:
        components = event.components if event.category in ("flag", "field") else ()
        for component in components or ("",):
            grouped.setdefault((event.category, event.name, component), []).append(event)
    for (category, name, component), own in sorted(grouped.items()):
        # `kubectl run` lost `--replicas`, and `kubectl scale` did not.
        commands = {command for event in own for command in event.commands} if category == "flag" else set()
        for command in ("", *sorted(commands)):
            applying = (event for event in own if not commands or _applies_to(event, command))
            yield Lifecycle(category, name, component, command, tuple(applying))


def _applies_to(event: Event, command: str) -> bool:
    return not event.commands or any(f"{command} ".startswith(f"{each} ") for each in event.commands)


def _follow_renames(lifecycle: Lifecycle, others: dict[_Key, Lifecycle]) -> tuple[Replacement, ...]:
    """What replaced it, and what replaced that in turn, newest first."""
    chain: list[Replacement] = []
    current, seen, not_before = lifecycle, {lifecycle.name}, Version(0)
    while True:
        renames = [
            each
            for each in current.events
            if each.replacement and each.replacement not in seen and each.version >= not_before
        ]
        if not renames:
            return tuple(reversed(chain))
        name, not_before = str(renames[-1].replacement), renames[-1].version
        seen.add(name)
        # The replacement exists once any note advises it, and at the latest when the old name goes.
        since = min(each.version.minor for each in renames if each.replacement == name)
        since = min(since, _removed_in(current) or since)
        owned, unowned = (lifecycle.category, name, lifecycle.component), (lifecycle.category, name, "")
        current = others.get(owned) or others.get(unowned) or Lifecycle(lifecycle.category, name)
        until = _removed_in(current)
        # A name that went before it was advised has been taken up again.
        chain.append(Replacement(name, since, until if until and until > since else None, exact=False))


def _removed_in(lifecycle: Lifecycle) -> int | None:
    last_state = lifecycle.state_at(Version(ANY_LATER_MINOR))
    return last_state.since if last_state.status == "removed" else None


def _allowed_values(catalog: Catalog) -> Iterator[Lifecycle]:
    """The volume types, admission plugins and proxy modes that notes deprecate, turn off or remove."""
    grouped: dict[tuple[str, str], list[Event]] = {}
    for rule in catalog.restrictions:
        if rule.topic in _VALUE_TOPICS and rule.outcome in _STEP_OF_OUTCOME:
            step, url = _STEP_OF_OUTCOME[rule.outcome], catalog.by_id[rule.change].url
            default = "false" if rule.outcome == "disabled" else None
            event = Event(rule.name, "value", step, rule.version, url, value=default, change=rule.change)
            grouped.setdefault((rule.name, rule.topic), []).append(event)
    for (name, topic), events in grouped.items():
        yield Lifecycle("value", name, topic, events=tuple(events))


def _with_listings(lifecycle: Lifecycle, listings: Iterable[_Listing]) -> Lifecycle:
    """Marks it as present in the minors whose reference lists it, where its events do not say so already."""
    periods: list[Period] = []
    for minor, url, source in listings:
        status = lifecycle.state_at(Version(minor)).status
        # The API spec overrules any removal. Pages also list hidden metrics, and flags that the programs refuse.
        is_news = status == "unknown" or (status == "removed" and lifecycle.category == "api")
        if is_news and not any(event.version.minor == minor and event.version.patch for event in lifecycle.events):
            first = periods.pop().first if periods and periods[-1].last == minor - 1 else minor
            periods.append(Period(first, minor, State("present", url=url, source=source)))
    return replace(lifecycle, periods=tuple(periods)) if periods else lifecycle
