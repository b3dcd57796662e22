"""Each identifier's life, from the notes, the gate lists and the API removals."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import get_args

from msgspec.structs import replace

from bot.analysis.statements import landed_in, worded_deprecations
from bot.catalog.gates import list_events, respelled, respellings
from bot.catalog.references import deprecated_kinds, settle_fields, settle_flags, settle_metrics
from bot.model.analysis import Statement
from bot.model.change import Change
from bot.model.lifecycle import ENDINGS, ApiRemoval, Category, Event, GateList, Step
from bot.model.reference import Reference
from bot.model.version import Version

_STEPS: tuple[Step, ...] = get_args(Step)


def find_events(
    changes: Sequence[Change],
    gate_lists: Sequence[GateList],
    removals: Sequence[ApiRemoval],
    references: Sequence[Reference] = (),
) -> tuple[Event, ...]:
    """Oldest first. Where upstream's data disagrees with a note, the note gives way."""
    told = _inherit_owners(list(_note_events(changes, gate_lists)))
    told += _first_deprecations(worded_deprecations(changes), told)
    told = list(_drop_repeats(_drop_contradicted([*told, *_revivals(told)])))

    def of(category: Category) -> list[Event]:
        return [event for event in told if event.category == category]

    events = [
        *of("label"),
        *settle_flags(of("flag"), references),
        *settle_fields(of("field"), references),
        *settle_metrics(of("metric"), [each.metrics for each in references if each.metrics]),
        *_gate_events(of("gate"), gate_lists),
        *(event for event in of("api") if event.step != "removed"),
        *(_explained(event, changes) for event in deprecated_kinds([each.api for each in references if each.api])),
        *map(_api_event, removals),
    ]
    return tuple(sorted(events, key=lambda event: (event.version, _STEPS.index(event.step), event.name)))


def _first_deprecations(found: Iterable[Event], told: Sequence[Event]) -> list[Event]:
    """Later notes go on calling a thing deprecated."""
    known = {event.name for event in told if event.step in ("deprecated", *ENDINGS) and event.category == "label"}
    known |= {event.name for event in told if event.step == "deprecated"}
    firsts = {event.name: event for event in sorted(found, key=lambda event: event.version, reverse=True)}
    return [event for name, event in firsts.items() if name not in known]


def _explained(event: Event, changes: Sequence[Change]) -> Event:
    """Cites the note of that minor which deprecates the kind."""
    kind = re.compile(rf"\b{event.name.partition(' ')[2]}\b[^.]{{0,40}}deprecated")
    notes = (each for each in changes if each.deprecation and kind.search(each.text))
    return replace(event, change=next((each.id for each in notes if landed_in(each) == event.version), None))


def _note_events(changes: Sequence[Change], gate_lists: Sequence[GateList]) -> Iterator[Event]:
    stated = [(change, statement) for change in changes for statement in change.analysis.statements]
    gates = {name for listed in gate_lists for name in listed.gates}
    gates.update(statement.name for _, statement in stated if _names_gate(statement))
    spellings = {name.lower(): name for name in sorted(gates, reverse=True)}  # Notes slip in their capitals.
    spellings |= {name.lower(): name for listed in respelled(gate_lists) for name in listed.gates}
    spellings |= {old.lower(): new for old, new in respellings(gate_lists).items()}
    for change, found in stated:
        statement = _settle_guess(found, gates) if found.guessed else found
        if statement and (version := landed_in(change)):
            yield Event(
                spellings[statement.name.lower()] if statement.category == "gate" else statement.name,
                statement.category,
                statement.step,
                version,
                change.url,
                statement.components,
                statement.replacement,
                statement.value,
                change.id,
                statement.commands,
                statement.due,
            )


def _names_gate(statement: Statement) -> bool:
    """Only gates are locked. A name of two words, such as ConfigMap, is more often a kind that stands nearby."""
    locked = statement.step == "locked" and sum(map(str.isupper, statement.name)) > 2
    return statement.category == "gate" and (locked or not statement.guessed)


def _settle_guess(statement: Statement, gates: set[str]) -> Statement | None:
    """Gates share names with features and kinds, so "removed X" is never enough to remove the gate X."""
    return statement if statement.name in gates and statement.step not in (*ENDINGS, "deprecated", "added") else None


def _inherit_owners(events: list[Event]) -> list[Event]:
    """Flags that a note removes from no named program are of the only one that other notes give any of them to."""
    owners: dict[str, set[tuple[tuple[str, ...], tuple[str, ...]]]] = {}
    for event in events:
        if event.components and event.category == "flag":
            owners.setdefault(event.name, set()).add((event.components, event.commands))
    orphans = [
        event for event in events if event.category == "flag" and event.step == "removed" and not event.components
    ]
    by_note: dict[str | None, set[tuple[tuple[str, ...], tuple[str, ...]]]] = {}
    for event in orphans:
        by_note.setdefault(event.change, set()).update(owners.get(event.name, ()))
    inherited = []
    for event in events:
        known = by_note.get(event.change, set())
        if len(known) == 1 and event in orphans:
            components, commands = next(iter(known))
            event = replace(event, components=components, commands=commands)
        inherited.append(event)
    return inherited


def _revivals(events: Sequence[Event]) -> Iterator[Event]:
    """A flag that a later note recommends has come back, as the kubelet's `--config` did."""
    ends = [event for event in events if event.category == "flag" and event.step in ENDINGS]
    for event, end in product([event for event in events if event.replacement], ends):
        if event.replacement == end.name and end.version < event.version and event.components in ((), end.components):
            yield replace(
                end, step="added", version=event.version, url=event.url, change=event.change, replacement=None
            )


def _drop_contradicted(events: list[Event]) -> list[Event]:
    """What a later minor still deprecates, locks or removes had not gone, unless it was added again."""
    lives: dict[tuple[str, tuple[str, ...], tuple[str, ...]], list[Event]] = {}
    for event in sorted(events, key=lambda event: event.version):
        lives.setdefault((event.name, event.components, event.commands), []).append(event)
    kept, doubted = [], set()
    for life in lives.values():
        for event in life:
            if event.step in ENDINGS and event.category in ("flag", "gate"):
                later = next((other for other in life if other.version.minor > event.version.minor), None)
                if later and later.step in ("deprecated", "locked", *ENDINGS):
                    if event.commands and later.step == "deprecated":
                        doubted.add((event.change, event.commands))
                    continue
            kept.append(event)
    # No page lists a command's flags, so a note that is wrong on one of them is not trusted on the others.
    return [
        replace(event, step="deprecated")
        if event.step == "removed" and (event.change, event.commands) in doubted
        else event
        for event in kept
    ]


def _drop_repeats(events: list[Event]) -> Iterator[Event]:
    """A release's summary repeats its cited notes, and a later note may restate a default."""
    seen: set[tuple[object, ...]] = set()
    defaults: dict[tuple[str, tuple[str, ...]], str | None] = {}
    for event in sorted(events, key=_merge_order):
        flip = event.value if (event.category, event.step) == ("gate", "default-changed") else None
        key = (event.name, event.step, event.version.minor, event.components, event.commands, flip)
        if event.step == "default-changed" and event.value:
            if defaults.get((event.name, event.components)) == event.value:
                continue
            defaults[event.name, event.components] = event.value
        if key not in seen:
            seen.add(key)
            yield event


def _merge_order(event: Event) -> tuple[int, bool, int]:
    """Within a minor, by pull request, since a gate may be turned on and off again before the release."""
    _, cited, number = event.url.rpartition("/pull/")
    return event.version.minor, not cited, int(number) if cited else 0


def _gate_events(told: list[Event], gate_lists: Sequence[GateList]) -> Iterator[Event]:
    """The lists' events, each citing the note that agrees with it, and the notes' events where no list speaks."""
    notes = {(event.name, event.step, event.version.minor): event for event in told if not event.components}
    listed = list(list_events(gate_lists))
    for event in listed:
        note = notes.get((event.name, event.step, event.version.minor))
        yield replace(event, url=note.url, change=note.change) if note else event
    last_listed = {name: gates.minor for gates in respelled(gate_lists) for name in gates.gates}
    minors = {gates.minor for gates in gate_lists}
    defaults = {name: specs[-1].default for gates in respelled(gate_lists) for name, specs in gates.gates.items()}
    for event in told:
        last = last_listed.get(event.name)
        if last is None or (event.version.minor > last and last + 1 not in minors and not event.components):
            if event.step == "locked" and event.value is None:
                yield replace(event, value=_locked_value(event, told, defaults.get(event.name)))
            else:
                yield event


def _locked_value(event: Event, told: Sequence[Event], listed: bool | None) -> str | None:
    """A lock that names no value holds the default: on at GA, else as last listed, else on unless last turned off."""
    life = sorted((other for other in told if other.name == event.name), key=lambda other: other.version)
    life = [other for other in life if other.version <= event.version]
    defaults = [other.value for other in life if other.step == "default-changed"]
    if any(other.step == "ga" for other in life):
        return "true"
    if listed is not None:
        return str(listed).lower()
    return None if defaults[-1:] == ["false"] else "true"


def _api_event(removal: ApiRemoval) -> Event:
    name = f"{removal.api_version} {removal.kind}".strip()
    replacement = removal.replacements[0].api_version if removal.replacements else None
    version = Version(removal.removed_in)
    return Event(
        name, "api", "removed", version, removal.url, (), replacement, change=removal.change, basis=removal.basis
    )
