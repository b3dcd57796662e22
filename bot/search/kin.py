"""What a note that moves a feature leaves unsaid, since the feature's KEP or its other notes say it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from bot.model.catalog import Catalog
from bot.model.change import Change
from bot.model.reference import Feature
from bot.search.gist import Kin, Role, statements
from bot.search.intent import steps_said
from bot.search.terms import Analyzer

_MOST_FEATURES = 2  # A note that names more is a list.
_DESCRIPTION = 2  # Sentences.
_LONGEST_DESCRIPTION = 400


def find_kin(
    catalog: Catalog, openings: Mapping[str, str], roles: Mapping[str, Role], analyzer: Analyzer
) -> dict[str, Kin]:
    """By change id. "Promoted `SomeGate` to GA" is then found by the words that describe the feature."""
    unnamed = _Unnamed(catalog, openings, roles, analyzer)
    moved: defaultdict[str, list[Feature]] = defaultdict(list)
    for feature in catalog.features:
        naming = catalog.notes_on(feature)
        first_minor = naming[0].releases[0].minor if naming else 0
        for note in {note.id: note for note in (*naming, *unnamed.promotions(feature.gate))}.values():
            if _announces(note, feature, first_minor, openings[note.id], roles[note.id]):
                moved[note.id].append(feature)
    announcements: defaultdict[Feature, list[Change]] = defaultdict(list)
    for key, features in moved.items():
        for feature in features if len(features) <= _MOST_FEATURES else ():
            announcements[feature].append(catalog.by_id[key])
    found: dict[str, Kin] = {}
    for feature, notes in announcements.items():
        described = {note.id: " ".join(statements(note.text)[:_DESCRIPTION])[:_LONGEST_DESCRIPTION] for note in notes}
        for note in notes:
            kin = found.setdefault(
                note.id, Kin([], [], feature.title and f"KEP-{feature.keps[0].number}: {feature.title}")
            )
            kin.names.extend(filter(None, (feature.gate, feature.title)))
            kin.descriptions.extend(text for key, text in described.items() if key != note.id)
    return found


def _announces(note: Change, feature: Feature, first_minor: int, opening: str, role: Role) -> bool:
    if role == "promotes":  # Further on, it may name the gates that it depends on.
        return feature.gate in opening or feature.gate not in note.text or "gate" not in opening
    is_first = note.releases[0].minor == first_minor and role in ("brings", "other")
    is_named = bool(feature.gate) and feature.gate in opening
    return is_first or (role == "brings" and is_named and bool(steps_said(opening)))


class _Unnamed:
    """The notes that promote a feature in words, in the minor in which its gate was promoted."""

    def __init__(
        self, catalog: Catalog, openings: Mapping[str, str], roles: Mapping[str, Role], analyzer: Analyzer
    ) -> None:
        self._analyzer = analyzer
        self._steps: defaultdict[str, set[tuple[int, str]]] = defaultdict(set)
        for event in catalog.events:
            if event.category == "gate" and event.step in ("beta", "ga"):
                self._steps[event.name].add((event.version.minor, event.step))
        self._notes: defaultdict[tuple[int, str], list[tuple[Change, set[str]]]] = defaultdict(list)
        for change in catalog.changes:
            if roles[change.id] == "promotes":
                stems = {each for word in analyzer.words(openings[change.id]) for each in word.stems}
                for step in steps_said(openings[change.id]):
                    self._notes[change.releases[0].minor, step].append((change, stems))

    def promotions(self, gate: str) -> Iterator[Change]:
        for step in sorted(self._steps.get(gate, ())):
            wanted = set(self._analyzer.word(gate).stems)
            fitting = [(len(stems), note.id, note) for note, stems in self._notes.get(step, ()) if wanted <= stems]
            yield from (note for _, _, note in sorted(fitting)[:1])
