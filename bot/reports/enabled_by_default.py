"""The features that an upgrade turns on, each told by what it changes."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bot.analysis.phrases import plain, sentences
from bot.catalog.features import Feature, features_of
from bot.catalog.presence import has
from bot.model.catalog import Catalog
from bot.model.change import Change
from bot.model.lifecycle import GateChange
from bot.model.version import Version
from bot.reports.filters import GATE_SHAPED
from bot.reports.tables import tables_of
from bot.reports.weights import lowered

_TURNS_ON = re.compile(r"\bbeta\b|by default|default[- ]on|^(?:[\w -]+: )?(?:re-?)?enabled?s? ")
_STAYS_OFF = re.compile(r"(?:disabled|off) by default|default[- ]off")
_NOW_ON = re.compile(
    r"(?:enabled|\bon)\b[^.]{0,90}? by default|default[- ]on\b|^(?:[\w-]+: )?enabled? (?:the )?\w+ feature[- ]?gate"
)
_NO_SWITCH = re.compile(
    r"^client-go|\b(?:ga|stable|general availability|generally|fix\w*|revert\w*|not enabled|metrics?)\b"
)
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
# Words of a promotion, which say nothing of the feature.
_CEREMONY = re.compile(
    r"`[^`]*`|\b(?:(?-i:\w+[a-z][A-Z]\w*)|v?\d[\d.]*|(?:promot|graduat|enabl|add|mov|introduc|disabl)\w*|features?"
    r"|gates?|flag|beta|alpha|default|stable|ga|new|now|the|a|an|to|by|and|is|was|has|been|be|will|it|on|in|of|from)\b",
    re.I,
)
_LEAD = re.compile(r"^(?:[\w`-]+: |when enabled, (?:it )?|added (?:the )?\S+ feature gate(?:,| that| which) )", re.I)
_ASIDE = re.compile(r"fix|this fix|promoted|graduated|revert")
_TELLING = 4  # Words.


class Switch(NamedTuple):
    gate: GateChange
    does: str  # Its KEP's title, or a note's sentence, or else its own name in words. Markdown.
    note: Change | None  # The one that turns it on.

    @property
    def url(self) -> str:
        return self.note.url if self.note else self.gate.url


class Announced(NamedTuple):
    note: Change
    minor: int
    does: str  # Empty if the note names no gate.


def switches(catalog: Catalog, gates: Iterable[GateChange], start: Version, target: Version) -> list[Switch]:
    features = features_of(catalog)
    found = []
    for gate in gates:
        if gate.value and gate.event in ("default-changed", "new-on"):
            feature = features.of_gate(gate.name) or Feature(gate.name, (), ())
            note = catalog.by_id.get(gate.change or "") or _turning_on(_notes(feature, target), gate, start)
            found.append(Switch(gate, _does(feature, target), note or _spelling_out(catalog, gate)))
    return found


def announced(catalog: Catalog, known: Sequence[GateChange], start: Version, target: Version) -> list[Announced]:
    """Features that only a note turns on: client-go's and kubectl's gates are in no list, and old minors have none."""
    features, listed = features_of(catalog), {gate.name for gate in known}
    found = []
    for minor in range(start.minor + 1, target.minor + 1):
        for note in _announcing(catalog, minor):
            feature = next(filter(None, map(features.of_gate, GATE_SHAPED.findall(note.text))), None)
            name = feature.gate if feature else ""
            before, after = (features.gates.state(name, each) for each in (minor - 1, target.minor))
            is_news = name not in listed and not before.default and after.default is not False
            if is_news and after.status != "removed" and has(catalog, target, note) == "yes":
                found.append(Announced(note, minor, _does(feature, target) if feature else ""))
    return found


def _announcing(catalog: Catalog, minor: int) -> list[Change]:
    cached = tables_of(catalog).announcing
    if minor not in cached:
        notes = (note for note in catalog.by_release.get(Version(minor), ()) if note.prs and "bug" not in note.kinds)
        plain_notes = (note for note in notes if not (note.analysis.developer_only or note.undone))
        cached[minor] = [note for note in plain_notes if _announces(lowered(note.text))]
    return cached[minor]


def _announces(text: str) -> bool:
    return bool(_NOW_ON.search(text)) and not (_STAYS_OFF.search(text) or _NO_SWITCH.search(text))


def in_words(gate: str) -> str:
    return _HUMP.sub(" ", gate)


def _notes(feature: Feature, target: Version) -> list[Change]:
    return [note for note in feature.notes if note.releases[0] <= target and not note.reverted]


def _does(feature: Feature, target: Version) -> str:
    return feature.title or _described(_notes(feature, target), feature.gate) or in_words(feature.gate)


def _spelling_out(catalog: Catalog, gate: GateChange) -> Change | None:
    """A note that calls `ImageVolume` "the image volume feature"."""
    words = in_words(gate.name).lower()
    notes = catalog.by_release.get(Version(gate.minor), ()) if " " in words else ()
    return next((note for note in notes if words in (text := lowered(note.text)) and _turns_on(text)), None)


def _turns_on(text: str) -> bool:
    return bool(_TURNS_ON.search(text)) and not _STAYS_OFF.search(text)


def _turning_on(notes: Sequence[Change], gate: GateChange, start: Version) -> Change | None:
    recent = [note for note in notes if note.releases[-1] > start and gate.minor in {r.minor for r in note.releases}]
    texts = ((note, lowered(note.text)) for note in reversed(recent))
    return next((note for note, text in texts if _turns_on(text)), None)


def _described(notes: Sequence[Change], name: str) -> str:
    """The note that brought a feature says what it is, and later ones mostly that it moved on."""
    naming = [note for note in notes if name in note.text]
    telling = naming[:2] + [note for note in naming[2:] if "bug" not in note.kinds]
    told = (_LEAD.sub("", sentence) for note in telling for sentence in sentences(plain(note.text))[:2])
    found = next(filter(_tells, told), "")
    return found[:1].upper() + found[1:]


def _tells(sentence: str) -> bool:
    text = sentence.lower()
    if _ASIDE.match(text) or _STAYS_OFF.search(text):
        return False
    return len(re.findall(r"\w+", _CEREMONY.sub("", sentence))) >= _TELLING
