"""Builds the lifecycle of each API kind from the API specs, the deprecation guide and the notes."""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from bot.model.lifecycle import (
    ANY_LATER_MINOR,
    ApiRemoval,
    Event,
    Lifecycle,
    Replacement,
    group_of,
    in_order,
    is_custom_api,
    maturity,
)
from bot.model.reference import ApiSpec, Kind
from bot.model.version import Version, first_minor_in

_BETA_NOTICE = 3  # By upstream's deprecation policy, a beta is served beside its replacement for this many minors.

_Served = dict[tuple[str, str], list[int]]


def _served_kinds(specs: Sequence[ApiSpec]) -> _Served:
    """The minors that serve each API version and kind, oldest first."""
    served: _Served = {}
    for spec in specs:
        for kind in spec.kinds:
            served.setdefault((kind.api_version, kind.kind), []).append(spec.minor)
    return served


def confirm_removals(removals: Sequence[ApiRemoval], specs: Sequence[ApiSpec]) -> tuple[ApiRemoval, ...]:
    """Oldest first. The guide is always believed. A note is believed only where the API specs do not cover it."""
    served = _served_kinds(specs)
    guided = [_with_notice(removal) for removal in removals if removal.source == "deprecation guide"]
    noted = [removal for removal in removals if removal.source == "release note"]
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
    uncontested = (
        replace(removal, replacements=_replacements(removal.api_version, removal.kind, removal.removed_in, served))
        if removal.kind and not removal.replacements
        else removal
        for removal in noted
        if not _specs_decide(removal, served, specs)
    )
    return tuple(
        sorted([*guided, *found, *uncontested], key=lambda each: (each.removed_in, each.api_version, each.kind))
    )


def deprecated_kinds(specs: Sequence[ApiSpec]) -> Iterator[Event]:
    """A kind is deprecated from the minor that its description names, or else from the first spec that says so."""
    seen, minors = set(), {spec.minor for spec in specs}
    for spec in specs:
        for kind in spec.kinds:
            name = f"{kind.api_version} {kind.kind}"
            if kind.deprecated and name not in seen:
                seen.add(name)
                stated = first_minor_in(kind.deprecated)
                yield Event(
                    name,
                    "api",
                    "deprecated",
                    Version(min(stated, spec.minor) if stated else spec.minor),
                    spec.url,
                    replacement=_advised_kind(kind, spec),
                    source="API spec",
                    exact=bool(stated) or spec.minor - 1 in minors,
                )


def _advised_kind(deprecated: Kind, spec: ApiSpec) -> str | None:
    words = set(re.findall(r"\w+", deprecated.deprecated)) - {deprecated.kind}
    named = [kind for kind in spec.kinds if kind.kind in words]
    best = max(named, key=lambda kind: maturity(kind.api_version), default=None)
    return f"{best.api_version} {best.kind}" if best else None


def _with_notice(removal: ApiRemoval) -> ApiRemoval:
    """Dates a beta's replacement by the deprecation policy, where the guide gives no date."""
    if "beta" not in removal.api_version:
        return removal
    dated = (replace(each, since=each.since or removal.removed_in - _BETA_NOTICE) for each in removal.replacements)
    return replace(removal, replacements=tuple(dated))


def _covers(note: ApiRemoval, api_version: str, kind: str) -> bool:
    """A note may leave out the kind, or the group."""
    if note.kind:
        return note.kind == kind and note.api_version in (api_version, api_version.rpartition("/")[2])
    return note.api_version == api_version


def _specs_decide(note: ApiRemoval, served: _Served, specs: Sequence[ApiSpec]) -> bool:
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
    return tuple(sorted(lasting, key=lambda each: maturity(each.name), reverse=True))


def api_lifecycles(
    events: Sequence[Event], removals: Sequence[ApiRemoval], specs: Sequence[ApiSpec]
) -> list[Lifecycle]:
    """One for each kind of each API version, and one for each version that a source speaks of as a whole."""
    sources = _ApiSources(events, removals, specs)
    return [sources.lifecycle(api_version, kind) for api_version, kind in sources.apis()]


class _ApiSources:
    """All that upstream says of APIs. Throughout, an empty kind stands for a whole API version."""

    def __init__(self, events: Sequence[Event], removals: Sequence[ApiRemoval], specs: Sequence[ApiSpec]) -> None:
        self._served = _served_kinds(specs)
        self._removals = {(each.api_version, each.kind): each for each in reversed(removals)}
        self._events: dict[tuple[str, str], list[Event]] = {}
        for event in events:
            api_version, _, kind = event.name.partition(" ")
            if event.step != "removed":
                self._events.setdefault((api_version, kind), []).append(event)

    def apis(self) -> list[tuple[str, str]]:
        named = {*self._served, *self._removals, *self._events}
        # The kinds of a version that was removed whole may each have a different replacement.
        for api_version, kind in self._removals:
            if not kind:
                named |= {(api_version, its) for other, its in named if group_of(other) == group_of(api_version)}
        return sorted(named)

    def lifecycle(self, api_version: str, kind: str) -> Lifecycle:
        removal = self._removal(api_version, kind)
        events = list(self._events.get((api_version, kind), ()))
        # A version that lost its first kinds may gain new ones, and its old deprecation is not about those.
        if kind and not any(other == api_version for other, _ in self._removals):
            events += self._events.get((api_version, ""), ())
        if removal:
            events.append(_removal_event(removal))
            candidates = self._after_removal(removal, kind)
        else:
            candidates = self._after_deprecation(api_version, kind, events)
        return Lifecycle(
            "api",
            f"{api_version} {kind}".strip(),
            events=tuple(sorted(events, key=in_order)),
            replacements=tuple(sorted(candidates, key=_longest_lasting, reverse=True)),
            api_removal=removal,
        )

    def _removal(self, api_version: str, kind: str) -> ApiRemoval | None:
        found = self._removals.get((api_version, kind)) or self._removals.get((api_version, ""))
        if found is None and not is_custom_api(api_version):  # A note may name a kind and a version, but no group.
            return self._removals.get((api_version.rpartition("/")[2], kind))
        return found

    def _later_removals(self, api_version: str, kind: str, since: int) -> list[ApiRemoval]:
        """What removes a replacement in turn. If the specs do not show the kind in it, the loss of any kind counts."""
        if removal := self._removal(api_version, kind):
            return [removal]
        if (api_version, kind) in self._served:
            return []
        own = (each for each in self._removals.values() if each.api_version == api_version)
        return [each for each in own if each.removed_in >= since and (each.in_spec or not kind)]

    def _after_removal(self, removal: ApiRemoval, kind: str) -> list[Replacement]:
        """Its replacements and theirs. FlowSchema's, for example, was itself removed twice."""
        pending, seen = [removal], {removal.api_version}
        if not (removal.replacements or removal.advice or removal.in_spec):
            # Its note names no replacement, so it goes where the other versions of its kind went.
            for other in self._removals.values():
                if group_of(other.api_version) == group_of(removal.api_version) and other.kind in (kind, ""):
                    pending.append(other)
                    seen.update(
                        each.name for each in other.replacements if maturity(each.name) < maturity(removal.api_version)
                    )
        found = []
        for current in pending:
            for replacement in current.replacements:
                if replacement.name not in seen:
                    seen.add(replacement.name)
                    later = self._later_removals(replacement.name, kind, removal.removed_in)
                    pending += later
                    until = min((each.removed_in for each in later), default=None)
                    found.append(replace(self._dated(replacement, kind, current), until=until))
        return found

    def _dated(self, replacement: Replacement, kind: str, named_by: ApiRemoval) -> Replacement:
        """If its source gives no date, it gets the first minor that is known to serve it."""
        if replacement.since:
            return replacement
        # The guide says what to move to before the removal. A note may name a version that arrives with it.
        minors = [named_by.removed_in - 1 if named_by.source == "deprecation guide" else named_by.removed_in]
        for other in self._removals.values():
            if other.kind in (kind, "") and any(each.name == replacement.name for each in other.replacements):
                minors.append(other.removed_in)
        minors += (each.version.minor for each in self._events.get((replacement.name, ""), ()) if each.step == "added")
        return replace(replacement, since=min(minors), exact=False)

    def _after_deprecation(self, api_version: str, kind: str, events: Sequence[Event]) -> list[Replacement]:
        """What a deprecation advises, or else the more stable versions of the same kind."""
        deprecations = [event for event in events if event.step == "deprecated"]
        since = {event.replacement: event.version.minor for event in reversed(deprecations) if event.replacement}
        if deprecations and not since:
            for (other, its), minors in self._served.items():
                if its == kind and group_of(other) == group_of(api_version) and maturity(other) > maturity(api_version):
                    since[other] = minors[0]
        found = []
        for name, minor in since.items():
            other, _, its = name.partition(" ")
            later = self._later_removals(other, its or kind, minor)
            found.append(Replacement(name, minor, min((each.removed_in for each in later), default=None), exact=False))
            if later:
                found += self._after_removal(later[0], its or kind)
        return found


def _longest_lasting(replacement: Replacement) -> tuple[int, tuple[int, ...]]:
    return replacement.until or ANY_LATER_MINOR, maturity(replacement.name)


def _removal_event(removal: ApiRemoval) -> Event:
    named = removal.replacements[0].name if removal.replacements else None
    version = Version(removal.removed_in)
    return Event(
        removal.name,
        "api",
        "removed",
        version,
        removal.url,
        replacement=named,
        change=removal.change,
        source=removal.source,
    )
