"""Gathers the events of all gates, flags, APIs, fields, metrics and labels. Upstream's data overrules the notes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import product

from msgspec.structs import replace

from bot.analysis.statements import landed_in, worded_deprecations
from bot.catalog.apis import deprecated_kinds
from bot.catalog.gate_lists import list_events, respelled, respellings
from bot.catalog.references import field_events, flag_events, metric_events
from bot.model.analysis import Statement
from bot.model.change import Change
from bot.model.lifecycle import ENDINGS, Category, Event, GateList, in_order
from bot.model.reference import Reference

_Owner = tuple[tuple[str, ...], tuple[str, ...]]  # The components and the commands that have a flag.


def find_events(
    changes: Sequence[Change],
    gate_lists: Sequence[GateList],
    references: Sequence[Reference] = (),
) -> tuple[Event, ...]:
    """Oldest first. Removals of APIs are not among them, since `ApiRemoval` holds those."""
    noted = _inherit_owners(list(_note_events(changes, gate_lists)))
    noted += _first_deprecations(worded_deprecations(changes), noted)
    noted = list(_drop_repeats(_drop_contradicted([*noted, *_returned_flags(noted)])))

    def of(category: Category) -> list[Event]:
        return [event for event in noted if event.category == category]

    events = [
        *of("label"),
        *flag_events(of("flag"), references),
        *field_events(of("field"), references),
        *metric_events(of("metric"), [each.metrics for each in references if each.metrics]),
        *_gate_events(of("gate"), gate_lists),
        *(event for event in of("api") if event.step != "removed"),
        *(_with_its_note(event, changes) for event in deprecated_kinds([each.api for each in references if each.api])),
    ]
    return tuple(sorted(events, key=in_order))


def _first_deprecations(found: Iterable[Event], noted: Sequence[Event]) -> list[Event]:
    """Keeps only the first note that calls a thing deprecated, since later notes go on saying so."""
    known = {event.name for event in noted if event.step in ("deprecated", *ENDINGS) and event.category == "label"}
    known |= {event.name for event in noted if event.step == "deprecated"}
    firsts = {event.name: event for event in sorted(found, key=lambda event: event.version, reverse=True)}
    return [event for name, event in firsts.items() if name not in known]


def _with_its_note(event: Event, changes: Sequence[Change]) -> Event:
    """Cites the note of that minor which deprecates the kind."""
    kind = re.compile(rf"\b{event.name.partition(' ')[2]}\b[^.]{{0,40}}deprecated")
    notes = (each for each in changes if each.deprecation and kind.search(each.text))
    return replace(event, change=next((each.id for each in notes if landed_in(each) == event.version), None))


def _note_events(changes: Sequence[Change], gate_lists: Sequence[GateList]) -> Iterator[Event]:
    stated = [(change, statement) for change in changes for statement in change.analysis.statements]
    gates = {name for listed in gate_lists for name in listed.gates}
    gates.update(statement.name for _, statement in stated if _names_gate(statement))
    spellings = {name.lower(): name for name in sorted(gates, reverse=True)}  # Notes often get the case wrong.
    spellings |= {name.lower(): name for listed in respelled(gate_lists) for name in listed.gates}
    spellings |= {old.lower(): new for old, new in respellings(gate_lists).items()}
    for change, found in stated:
        statement = _confirm_guess(found, gates) if found.guessed else found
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


def _confirm_guess(statement: Statement, gates: set[str]) -> Statement | None:
    """Gates share names with features and kinds, so "removed X" is never enough to remove the gate X."""
    return statement if statement.name in gates and statement.step not in (*ENDINGS, "deprecated", "added") else None


def _inherit_owners(events: list[Event]) -> list[Event]:
    """A note may remove flags without naming their program. If other notes name just one, it is that one."""
    owners: dict[str, set[_Owner]] = {}
    for event in events:
        if event.category == "flag" and event.components:
            owners.setdefault(event.name, set()).add((event.components, event.commands))

    def is_unowned(event: Event) -> bool:
        return event.category == "flag" and event.step == "removed" and not event.components

    owners_by_note: dict[str | None, set[_Owner]] = {}
    for event in filter(is_unowned, events):
        owners_by_note.setdefault(event.change, set()).update(owners.get(event.name, ()))
    inherited = []
    for event in events:
        if is_unowned(event) and len(owners_by_note[event.change]) == 1:
            [(components, commands)] = owners_by_note[event.change]
            event = replace(event, components=components, commands=commands)
        inherited.append(event)
    return inherited


def _returned_flags(events: Sequence[Event]) -> Iterator[Event]:
    """A flag that a later note recommends has come back, as the kubelet's `--config` did."""
    ends = [event for event in events if event.category == "flag" and event.step in ENDINGS]
    for event, end in product([event for event in events if event.replacement], ends):
        if event.replacement == end.name and end.version < event.version and event.components in ((), end.components):
            yield replace(
                end, step="added", version=event.version, url=event.url, change=event.change, replacement=None
            )


def _drop_contradicted(events: list[Event]) -> list[Event]:
    """Drops a removal if a later minor deprecates, locks or removes the same thing, since it was still there."""
    by_name: dict[tuple[str, tuple[str, ...], tuple[str, ...]], list[Event]] = {}
    for event in sorted(events, key=lambda event: event.version):
        by_name.setdefault((event.name, event.components, event.commands), []).append(event)
    kept, unreliable = [], set()
    for same_name in by_name.values():
        for event in same_name:
            if event.step in ENDINGS and event.category in ("flag", "gate"):
                later = next((other for other in same_name if other.version.minor > event.version.minor), None)
                if later and later.step in ("deprecated", "locked", *ENDINGS):
                    if event.commands and later.step == "deprecated":
                        unreliable.add((event.change, event.commands))
                    continue
            kept.append(event)
    # No page lists a command's flags, so a note that is wrong on one of them is not trusted on the others.
    return [
        replace(event, step="deprecated")
        if event.step == "removed" and (event.change, event.commands) in unreliable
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


def _gate_events(noted: list[Event], gate_lists: Sequence[GateList]) -> Iterator[Event]:
    """Yields the gate lists' events, each citing the note that agrees. Notes count only where no list speaks."""
    notes = {(event.name, event.step, event.version.minor): event for event in noted if not event.components}
    for event in list_events(gate_lists):
        note = notes.get((event.name, event.step, event.version.minor))
        yield replace(event, url=note.url, change=note.change) if note else event
    last_list = {name: gate_list for gate_list in respelled(gate_lists) for name in gate_list.gates}
    listed_minors = {gate_list.minor for gate_list in gate_lists}
    for event in noted:
        last = last_list.get(event.name)
        if last and (event.version.minor <= last.minor or last.minor + 1 in listed_minors or event.components):
            continue
        if event.step == "locked" and event.value is None:
            listed_default = last.gates[event.name][-1].default if last else None
            event = replace(event, value=_locked_value(event, noted, listed_default))
        yield event


def _locked_value(event: Event, noted: Sequence[Event], listed: bool | None) -> str | None:
    """Works out the value of a lock whose note names none. A gate is always locked to its default."""
    same_name = sorted((other for other in noted if other.name == event.name), key=lambda other: other.version)
    same_name = [other for other in same_name if other.version <= event.version]
    defaults = [other.value for other in same_name if other.step == "default-changed"]
    if any(other.step == "ga" for other in same_name):
        return "true"
    if listed is not None:
        return str(listed).lower()
    return None if defaults[-1:] == ["false"] else "true"
