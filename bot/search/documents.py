"""What the index holds for each change: terms to rank by, tags to filter by, and its weight among equal matches."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

import tantivy
from msgspec import Struct

from bot.model.analysis import Passage
from bot.model.catalog import Catalog
from bot.model.change import Change
from bot.model.reference import Feature
from bot.search.terms import PATH_PIECE, Analyzer, Vocabulary, Word, pair_term, stem, step_term, tokens, whole_terms
from bot.text import split_statements, without_addresses

# Each change has a weight for each kind of query: a topic, a dependency update, or a failure.
WeightField = Literal["lookup", "chore", "incident"]

_MOST_REPEATS = 3  # A word that a note repeats more often does not make it a better match.
_PARAPHRASED_STEPS = ("beta", "ga", "removed", "renamed")  # "Promoted to v1" is found by "GA", which it does not say.
_STEP_STEMS = frozenset(map(stem, ("alpha", "beta", "ga", "stable", "deprecated", "removed", "default", "locked")))
_FIELD_NAME = re.compile(r"\b[a-z]+[A-Z]\w+")
_MOST_FEATURES = 2  # A note that announces more is a list, and describes none of them.
_LONGEST_PREVIEW = 10  # Few features stay alpha or beta for more minors, whatever the notes go on to say.
_DESCRIPTION_STATEMENTS = 2
_LONGEST_DESCRIPTION = 400

# These are factors on a change's score.
_NEWEST_WEIGHT = 1.15  # Most people run a recent version, so the weight falls with age,
_AGE_PENALTY = 0.35  # by this much in all,
_OLDEST_AGE = 30  # over this many minors.
_DEVELOPER_WEIGHT = 0.9  # Our readers run clusters, and few of them build against the Go code.
_ESSAY_WEIGHT = 0.9  # A note with no pull request is usually an essay on a release's themes.
_CHORE_WEIGHT = 0.6  # Many version bumps share their words with real changes.
_LONGEST_CHORE = 250  # Characters. A longer note about an update says more than that there was one.
_MILESTONE_WEIGHT = 1.14  # Whoever names a topic more often wants its announcement than one of its many fixes.
_NOTABLE_WEIGHT = 1.06
_URGENT_INCIDENT_WEIGHT = 1.35  # Whoever describes a failure wants what upstream warned of, then what breaks things.
_BREAKING_INCIDENT_WEIGHT = 1.25
_IMPORTANT_INCIDENT_WEIGHT = 1.15
_LEAST_WEIGHT = 0.5  # Tantivy cannot apply a smaller factor.


class PassageStems(Struct, frozen=True, array_like=True, gc=False):
    """A `Passage` as stems. They are joined by spaces, since lists of strings would take several times the memory."""

    steps: tuple[str, ...]
    stems: str
    subjects: tuple[str, ...]  # One for each name of what it is about.


class AnnouncementStems(Struct, frozen=True, array_like=True, gc=False):
    """An `Announcement` as stems, with its feature's aliases. The reranker reads it."""

    opening: PassageStems
    endings: tuple[PassageStems, ...]
    scope: str
    moves_feature: bool  # It announces a stage of a feature.
    kep: str  # That feature's KEP, by number and title.
    gate: str  # That feature's gate.
    is_superseded: bool  # That feature has since reached a later stage.


@dataclass
class FeatureAliases:
    """Words that a note about a feature may leave out. With them, "Promoted `SomeGate`" is found by what it does."""

    kep: str = ""
    gate: str = ""
    is_superseded: bool = False
    names: list[str] = field(default_factory=list)  # The gate, and the title of its KEP.
    # How the feature's other announcements open, and what the API spec says of the fields that they name.
    descriptions: list[str] = field(default_factory=list)


def schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("terms", tokenizer_name="whitespace", index_option="freq")
    builder.add_text_field("tags", tokenizer_name="whitespace", index_option="basic")
    builder.add_text_field("wording")
    builder.add_text_field("earlier")
    builder.add_unsigned_field("number", indexed=True, fast=True)
    builder.add_unsigned_field("recency", fast=True)
    for weight in ("lookup", "chore", "incident"):
        builder.add_float_field(weight, fast=True)
    return builder.build()


def tags(change: Change) -> set[str]:
    """They are spelt as filters are typed, such as `sig:node`."""
    analysis = change.analysis
    states = {
        "urgent": change.urgent,
        "deprecation": change.deprecation,
        "breaking": analysis.breaking,
        "security": change.security,
        "regression": analysis.regression or "regression" in change.kinds,
        "prerelease": all(release.prerelease for release in change.releases),
    }
    finals = {release.final for release in change.releases if release.patch or release.minor not in change.reverted}
    return {
        *(f"is:{state}" for state, holds in states.items() if holds),
        *(f"sig:{sig}" for sig in change.sigs),
        *(f"kind:{kind}" for kind in change.kinds),
        *(f"component:{component}" for component in analysis.components),
        *(f"author:{author.lower()}" for author in change.authors),
        *(f"v:{release}" for release in (*change.releases, *finals)),
        *(f"v:{release.line}" for release in change.releases),
        *(f"#{pr}" for pr in change.prs),
        *(cve.lower() for cve in change.cves),
    }


class Documents:
    """A catalog's changes as Tantivy documents, numbered by their place in the catalog."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._analysed: dict[str, tuple[Word, tuple[str, ...]]] = {}
        counts = _count_tokens(catalog)
        self.analyzer = Analyzer.learn(counts)
        self._vocabulary = Vocabulary(self.analyzer)
        self._fields = _field_descriptions(catalog)
        self._aliases = _find_aliases(catalog, self.analyzer, self._fields)
        self.announcements = [self._announcement_stems(change) for change in catalog.changes]
        self.spellings = self._count_spellings(counts)

    def __iter__(self) -> Iterator[tantivy.Document]:
        changes = self._catalog.changes
        newest = max((change.releases[-1].minor for change in changes), default=0)
        newest_first = sorted(range(len(changes)), key=lambda number: _recency(changes[number]), reverse=True)
        for place, number in enumerate(newest_first):
            change = changes[number]
            document = tantivy.Document()
            document.add_text("terms", " ".join(self._terms(change)))
            document.add_text("tags", " ".join(tags(change)))
            document.add_text("wording", without_addresses(change.text))
            for wording in change.wordings:
                document.add_text("earlier", without_addresses(wording))
            document.add_unsigned("number", number)
            document.add_unsigned("recency", len(changes) - place)
            for name, weight in _weights(change, newest).items():
                # Tantivy multiplies a score by log2(2 + value), which makes this twice the weight.
                document.add_float(name, 2 ** (2 * max(weight, _LEAST_WEIGHT)) - 2)
            yield document

    def _count_spellings(self, token_counts: Counter[str]) -> Counter[str]:
        spellings: Counter[str] = Counter()
        for token, count in token_counts.items():
            word, _ = self._analyse(token)
            pieces = [self.analyzer.word(piece).letters for piece in PATH_PIECE.findall(token) if piece != token]
            for spelling in {*word.parts, word.letters, *pieces}:
                spellings[spelling] += count
        return spellings

    def _terms(self, change: Change) -> Iterator[str]:
        """The note's own terms with their repeats, and once each the other terms that should find it."""
        steps = iter(change.analysis.announcement.steps)  # They are in the order in which the statements are read here.
        counts = Counter(self._text_terms(change.text, steps))
        others = set(self._alias_terms(change))
        for wording in change.wordings:
            others.update(self._text_terms(wording, steps))
        for cve in change.cves:
            others.update(self._statement_terms(cve))
        for passage in self._guide_removals(change):
            others.update(self._statement_terms(passage.text_in(change.text), passage.steps))
        yield from others - counts.keys()
        for term, count in counts.items():
            yield from [term] * min(count, _MOST_REPEATS)

    def _text_terms(self, markdown: str, steps: Iterator[Sequence[str]]) -> list[str]:
        terms = []
        for statement in split_statements(markdown):
            terms += self._statement_terms(statement, next(steps, ()))
        return terms

    def _statement_terms(self, statement: str, steps: Sequence[str] = ()) -> list[str]:
        terms: list[str] = []
        stems: list[str] = []
        for token in tokens(statement):
            word, whole_names = self._analyse(token)
            terms += whole_names
            stems += word.stems
        terms += stems
        terms += [pair_term(first, second) for first, second in pairwise(stems)]
        for step in steps:
            implied = [stem(step)] if step in _PARAPHRASED_STEPS and stem(step) not in stems else []
            terms += implied + [step_term(step, each) for each in {*stems, *implied}]
        return terms

    def _alias_terms(self, change: Change) -> set[str]:
        aliases = self._aliases.get(change.id) or FeatureAliases()
        terms: set[str] = set()
        for text in (*aliases.names, *aliases.descriptions, *_fields_named(change, self._fields)):
            terms.update(self._text_terms(text, iter(())))
        terms -= _STEP_STEMS  # The steps that the feature's other notes announce are not this note's.
        for step in change.analysis.announcement.opening.steps:
            terms.update(step_term(step, each) for each in self._stems(" ".join(aliases.names)))
        return terms

    def _guide_removals(self, change: Change) -> list[Passage]:
        """The APIs that a note removes without naming them, by linking to the deprecation guide."""
        minors = change.analysis.announcement.guide_sections
        if not any(release.minor in minors for release in change.releases):
            return []
        names = [f"{each.api_version} {each.kind}" for each in self._catalog.api_removals if each.removed_in in minors]
        return [Passage(f"Removed {name}", name, ("removed",)) for name in names]

    def _announcement_stems(self, change: Change) -> AnnouncementStems:
        announcement, aliases = change.analysis.announcement, self._aliases.get(change.id)
        endings = (*announcement.endings, *self._guide_removals(change))
        return AnnouncementStems(
            opening=self._passage_stems(change, announcement.opening, aliases.names if aliases else ()),
            endings=tuple(self._passage_stems(change, ending) for ending in endings),
            scope=self._stems(announcement.scope)[-1] if announcement.scope else "",
            moves_feature=aliases is not None or announcement.kind == "promotes",
            kep=aliases.kep if aliases else "",
            gate=aliases.gate if aliases else "",
            is_superseded=aliases is not None and aliases.is_superseded,
        )

    def _passage_stems(self, change: Change, passage: Passage, other_names: Sequence[str] = ()) -> PassageStems:
        subjects = []
        for name in (passage.subject_in(change.text), *other_names):
            if telling := [each for each in self._stems(name) if not self._vocabulary.only_announces(each)]:
                subjects.append(_joined(telling))
        return PassageStems(
            passage.steps, _joined(self._stems(" ".join([passage.text_in(change.text), *other_names]))), tuple(subjects)
        )

    def _stems(self, text: str) -> list[str]:
        stems: list[str] = []
        for token in tokens(text):
            stems += self._analyse(token)[0].stems
        return stems

    def _analyse(self, token: str) -> tuple[Word, tuple[str, ...]]:
        """The token's word and whole names. They are remembered, since most tokens occur many times."""
        if token not in self._analysed:
            word = self.analyzer.word(token)
            indexed = word._replace(stems=()) if word.is_joiner else word
            self._analysed[token] = indexed, tuple(whole_terms(word))
        return self._analysed[token]


def _joined(stems: Iterable[str]) -> str:
    return " ".join(dict.fromkeys(stems))


def _count_tokens(catalog: Catalog) -> Counter[str]:
    """Gates and APIs that no note names are counted too, so that they are not taken for typos."""
    counts: Counter[str] = Counter()
    for change in catalog.changes:
        counts.update(tokens(without_addresses(change.text)))
    for event in catalog.events:
        counts.update(tokens(event.name))
    for gate_list in catalog.gate_lists:
        counts.update(gate_list.gates.keys())
    for kep in catalog.keps:
        counts.update(tokens(kep.title))
    return counts


def _recency(change: Change) -> tuple[object, ...]:
    return change.releases[-1].final, change.urgent, change.prs[:1]


def _weights(change: Change, newest_minor: int) -> dict[WeightField, float]:
    analysis = change.analysis
    is_urgent = change.urgent or change.known_issue
    is_important = is_urgent or change.deprecation or change.cves or analysis.breaking or analysis.serious

    age = min(newest_minor - change.releases[-1].minor, _OLDEST_AGE) / _OLDEST_AGE
    lookup = _NEWEST_WEIGHT - _AGE_PENALTY * age
    if analysis.developer_only:
        lookup *= _DEVELOPER_WEIGHT
    if not change.prs and not is_important:
        lookup *= _ESSAY_WEIGHT

    incident = lookup
    if is_urgent:
        incident *= _URGENT_INCIDENT_WEIGHT
    elif analysis.breaking:
        incident *= _BREAKING_INCIDENT_WEIGHT
    elif is_important:
        incident *= _IMPORTANT_INCIDENT_WEIGHT

    if is_urgent or analysis.announcement.announces("alpha", "beta", "ga"):
        lookup *= _MILESTONE_WEIGHT
    elif is_important or "feature" in change.kinds or "api-change" in change.kinds:
        lookup *= _NOTABLE_WEIGHT

    is_chore = analysis.chore and not is_important and len(change.text) <= _LONGEST_CHORE
    chore = _CHORE_WEIGHT if is_chore else 1
    return {"lookup": lookup * chore, "chore": lookup, "incident": incident * chore}


def _find_aliases(catalog: Catalog, analyzer: Analyzer, fields: Mapping[str, str]) -> dict[str, FeatureAliases]:
    """By change id, for each note that announces a stage of a feature."""
    aliases: dict[str, FeatureAliases] = {}
    for feature, notes in _announcing_notes(catalog, analyzer).items():
        kep = f"KEP-{feature.keps[0].number}: {feature.title}" if feature.title else ""
        descriptions = {note.id: _description(note) for note in notes}
        promoted = [event.version.minor for event in catalog.gate(feature.gate).events if event.step in ("beta", "ga")]
        promoted += [note.releases[-1].minor for note in notes if note.analysis.announcement.kind == "promotes"]
        described_fields = {text for note in catalog.notes_on(feature) for text in _fields_named(note, fields)}
        for note in notes:
            minor, steps = note.releases[-1].minor, note.analysis.announcement.opening.steps
            is_old_preview = ("alpha" in steps or "beta" in steps) and catalog.newest_minor - minor > _LONGEST_PREVIEW
            is_superseded = is_old_preview or minor < max(promoted, default=0)
            found = aliases.setdefault(note.id, FeatureAliases(kep, feature.gate, is_superseded))
            found.names += filter(None, (feature.gate, feature.title))
            found.descriptions += [text for other, text in descriptions.items() if other != note.id]
            found.descriptions += described_fields
    return aliases


def _field_descriptions(catalog: Catalog) -> Mapping[str, str]:
    """By name, from the newest API spec."""
    specs = [reference.api for reference in catalog.references.values() if reference.api]
    return specs[-1].descriptions if specs else {}


def _fields_named(note: Change, fields: Mapping[str, str]) -> list[str]:
    """The descriptions of the fields that a note adds or promotes."""
    if note.analysis.announcement.kind not in ("adds", "promotes"):
        return []
    return [fields[name] for name in _FIELD_NAME.findall(note.text) if name in fields]


def _description(note: Change) -> str:
    return " ".join(split_statements(note.text)[:_DESCRIPTION_STATEMENTS])[:_LONGEST_DESCRIPTION]


def _announcing_notes(catalog: Catalog, analyzer: Analyzer) -> dict[Feature, list[Change]]:
    promotions = _promotions_in_words(catalog, analyzer)
    features_by_note: defaultdict[Change, list[Feature]] = defaultdict(list)
    for feature in catalog.features:
        naming = catalog.notes_on(feature)
        first_minor = naming[0].releases[0].minor if naming else None
        for note in dict.fromkeys([*naming, *promotions.get(feature.gate, ())]):
            if _announces(note, feature, first_minor):
                features_by_note[note].append(feature)
    announcements: defaultdict[Feature, list[Change]] = defaultdict(list)
    for note, features in features_by_note.items():
        if len(features) <= _MOST_FEATURES:
            for feature in features:
                announcements[feature].append(note)
    return announcements


def _announces(note: Change, feature: Feature, first_minor: int | None) -> bool:
    kind, opening = note.analysis.announcement.kind, note.analysis.announcement.opening
    opening_text = opening.text_in(note.text)
    if kind == "promotes":  # A note that promotes one gate may go on to name the gates that it depends on.
        return feature.gate in opening_text or feature.gate not in note.text or "gate" not in opening_text
    if kind in ("adds", "other") and note.releases[0].minor == first_minor:
        return True
    return kind == "adds" and bool(feature.gate and opening.steps) and feature.gate in opening_text


def _promotions_in_words(catalog: Catalog, analyzer: Analyzer) -> dict[str, list[Change]]:
    """By gate, the notes that promote it in the words of its name, as "Node swap is now beta" does `NodeSwap`."""
    candidates: defaultdict[tuple[int, str], list[tuple[Change, set[str]]]] = defaultdict(list)
    for change in catalog.changes:
        announcement = change.analysis.announcement
        if announcement.kind == "promotes":
            stems = {each for word in analyzer.words(announcement.opening.text_in(change.text)) for each in word.stems}
            for step in announcement.opening.steps:
                candidates[change.releases[0].minor, step].append((change, stems))

    promotions: defaultdict[str, list[Change]] = defaultdict(list)
    for event in catalog.events:
        if event.category == "gate" and event.step in ("beta", "ga"):
            name = set(analyzer.word(event.name).stems)
            fitting = [each for each in candidates[event.version.minor, event.step] if name <= each[1]]
            if fitting:  # A longer opening is about a part of the feature.
                shortest, _ = min(fitting, key=lambda each: (len(each[1]), each[0].id))
                promotions[event.name].append(shortest)
    return promotions
