"""Finds the features that some words describe, as "sidecars" does `SidecarContainers`."""

import math
import re
from collections import Counter
from typing import NamedTuple
from weakref import WeakKeyDictionary

from bot.model.reference import Feature
from bot.search.index import SearchIndex
from bot.search.terms import Word, stem

_OPENING = 200  # A note says what a feature is in its first words.
_MOST_WORDS = 12
# A word of the gate's name or the KEP's title has a strength of 1. These are the strengths of other words.
_SYNONYM_STRENGTH = 0.9
_NOTES_STRENGTH = 0.8  # For a word that the feature's notes often use,
_OFTEN = 0.2  # which is in this share of them.
_ENOUGH = 0.5  # Of the words' weight, for a feature to be offered at all.
_NOTES_BONUS = 0.2  # A feature has more notes than each of its parts.
_GATE_BONUS = 0.2  # With a gate, its stages are known and not just planned.
_GATE = re.compile(r"feature[ -]?gates?", re.I)
_PADDING = frozenset(
    map(stem, ("support", "feature", "enable", "kubernetes", "kep", "add", "allow", "new", "mode", "native"))
)


class FeatureMatch(NamedTuple):
    feature: Feature
    score: float
    has_every_word: bool  # Some of them are in its gate's name or its KEP's title.
    is_certain: bool  # They also say enough of that name: `ingress` alone is not `IngressClassNamespacedParams`.


class _Description(NamedTuple):
    feature: Feature
    names: tuple[frozenset[str], ...]  # The stems of its gate, and those of its title.
    strengths: dict[str, float]


_descriptions: "WeakKeyDictionary[SearchIndex, list[_Description]]" = WeakKeyDictionary()


def matches(text: str, index: SearchIndex) -> list[FeatureMatch]:
    """The best first. A feature beats its parts, which have more words to their names and fewer notes."""
    words = [part for word in _content(_GATE.sub("", text), index) for part in word.split()][:_MOST_WORDS]
    words = [word for word in words if word.stems[0] not in _PADDING] or words
    if not words:
        return []
    described = _descriptions_of(index)
    synonyms = [(span, frozenset(name)) for span, names in index.vocabulary.synonyms(words) for name in names]
    stems = [word.stems[0] for word in words]
    weights = [math.log(1 + len(described) / (1 + sum(stem in each.strengths for each in described))) for stem in stems]
    asked = frozenset(stems).union(*(name for _, name in synonyms))
    found = []
    for each in described:
        if any(asked & name for name in each.names) and (match := _match(each, stems, weights, synonyms)):
            found.append(match)
    return sorted(found, key=lambda match: -match.score)


def stems_of(text: str, index: SearchIndex) -> frozenset[str]:
    return frozenset(stem for word in _content(text, index) for stem in word.stems)


def name_stems(feature: Feature, index: SearchIndex) -> tuple[frozenset[str], ...]:
    """The telling stems of its gate, and those of its KEP's title."""
    return tuple(filter(None, (stems_of(name, index) - _PADDING for name in (feature.gate, feature.title))))


def prominence(feature: Feature) -> float:
    return 1 + _NOTES_BONUS * math.log1p(len(feature.note_ids)) + (_GATE_BONUS if feature.gate else 0)


def _descriptions_of(index: SearchIndex) -> list[_Description]:
    if index not in _descriptions:
        _descriptions[index] = [_describe(feature, index) for feature in index.catalog.features]
    return _descriptions[index]


def _content(text: str, index: SearchIndex) -> list[Word]:
    return [
        word for word in index.analyzer.words(text) if not word.is_joiner and not index.vocabulary.is_ignored(word.text)
    ]


def _describe(feature: Feature, index: SearchIndex) -> _Description:
    names = name_stems(feature, index)
    used = Counter(stem for note in index.catalog.notes_on(feature) for stem in stems_of(note.text[:_OPENING], index))
    often = max(len(feature.note_ids) * _OFTEN, 1)
    strengths = {stem: _NOTES_STRENGTH * min(count / often, 1) for stem, count in used.items()}
    return _Description(feature, names, strengths | {stem: 1 for name in names for stem in name})


def _match(
    described: _Description, stems: list[str], weights: list[float], synonyms: list[tuple[range, frozenset[str]]]
) -> FeatureMatch | None:
    strengths, said = [described.strengths.get(stem, 0) for stem in stems], set(stems)
    for span, synonym in synonyms:
        if any(synonym <= name for name in described.names):
            said |= synonym
            for at in span:
                strengths[at] = max(strengths[at], _SYNONYM_STRENGTH)
    covered = sum(strength * weight for strength, weight in zip(strengths, weights, strict=True)) / sum(weights)
    named = max((len(name & said) / len(name) for name in described.names), default=0)
    if covered < _ENOUGH or not named:
        return None
    feature = described.feature
    has_every_word = min(strengths) >= _ENOUGH
    is_certain = has_every_word and (len(stems) > 1 or named >= _ENOUGH)
    return FeatureMatch(feature, covered**2 * (1 + named) * prominence(feature), has_every_word, is_certain)
