"""The features that an upgrade turns on, each told by what it changes."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bot.catalog.presence import has
from bot.model.catalog import Catalog
from bot.model.change import Change
from bot.model.lifecycle import GateChange
from bot.model.reference import Feature
from bot.model.topics import GATE_NAME
from bot.model.version import Version

_WORD_BOUNDARY = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_ENABLING_ROLES = ("enables", "promotes")


class EnabledGate(NamedTuple):
    gate: GateChange
    does: str  # Its KEP's title, or a note's sentence, or else its own name in words. Markdown.
    note: Change | None  # The one that turns it on.

    @property
    def url(self) -> str:
        return self.note.url if self.note else self.gate.url


class Announced(NamedTuple):
    """A feature that only a note says is turned on."""

    note: Change
    minor: int
    does: str  # Empty if the note names no gate.


def enabled_gates(catalog: Catalog, gates: Iterable[GateChange], start: Version, target: Version) -> list[EnabledGate]:
    found = []
    for gate in gates:
        if gate.value and gate.event in ("default-changed", "new-on"):
            feature = catalog.feature(gate.name) or Feature(gate.name)
            note = _enabling_note(catalog, gate, _notes(catalog, feature, target), start)
            found.append(EnabledGate(gate, _what_it_does(catalog, feature, target), note))
    return found


def announced(catalog: Catalog, known: Sequence[GateChange], start: Version, target: Version) -> list[Announced]:
    """Features that only a note turns on: client-go's and kubectl's gates are in no list, and old minors have none."""
    listed = {gate.name for gate in known}
    found = []
    for minor in range(start.minor + 1, target.minor + 1):
        for note in catalog.by_release.get(Version(minor), ()):
            if not _announces_a_feature(note) or has(catalog, target, note) != "yes":
                continue
            feature = next(filter(None, map(catalog.feature, GATE_NAME.findall(note.text))), None)
            if feature is None:
                found.append(Announced(note, minor, ""))
                continue
            before = catalog.gate(feature.gate).state_at(Version(minor - 1))
            after = catalog.gate(feature.gate).state_at(target)
            ends_up_on = after.default is not False and after.status != "removed"
            if feature.gate not in listed and not before.default and ends_up_on:
                found.append(Announced(note, minor, _what_it_does(catalog, feature, target)))
    return found


def in_words(gate: str) -> str:
    """Turns `ImageVolume` into "Image Volume"."""
    return _WORD_BOUNDARY.sub(" ", gate)


def _announces_a_feature(note: Change) -> bool:
    if note.analysis.role != "enables" or not note.prs:
        return False
    return not ("bug" in note.kinds or note.analysis.developer_only or note.undone)


def _notes(catalog: Catalog, feature: Feature, target: Version) -> list[Change]:
    return [note for note in catalog.notes_on(feature) if note.releases[0] <= target and not note.reverted]


def _enabling_note(catalog: Catalog, gate: GateChange, notes: Sequence[Change], start: Version) -> Change | None:
    if note := catalog.by_id.get(gate.change or ""):
        return note
    for note in reversed(notes):
        in_that_minor = any(release.minor == gate.minor for release in note.releases)
        if in_that_minor and note.releases[-1] > start and note.analysis.role in _ENABLING_ROLES:
            return note
    # Some notes call `ImageVolume` "the image volume feature".
    words = in_words(gate.name).lower()
    if " " in words:
        for note in catalog.by_release.get(Version(gate.minor), ()):
            if note.analysis.role in _ENABLING_ROLES and words in " ".join(note.text.lower().split()):
                return note
    return None


def _what_it_does(catalog: Catalog, feature: Feature, target: Version) -> str:
    if feature.title:
        return feature.title
    # The first notes say what a feature is. A later fix says only what was wrong with it.
    notes = [note for note in _notes(catalog, feature, target) if feature.gate in note.text]
    for place, note in enumerate(notes):
        if note.analysis.description and (place < 2 or "bug" not in note.kinds):
            return note.analysis.description
    return in_words(feature.gate)
