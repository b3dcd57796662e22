"""Finds the features that some words name or describe, as "sidecars" does `SidecarContainers`.

`matches` offers every candidate. The functions that return one feature return None when in doubt.
"""

import math
import re
from collections import Counter
from typing import NamedTuple
from weakref import WeakKeyDictionary

from bot.model.reference import Feature
from bot.search.index import SearchIndex
from bot.search.spelling import corrected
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

_CLEAR = 0.9  # A runner-up within this share of the best score makes the words ambiguous.
_CANDIDATES = 5
_MISSPELT_FROM = 12  # In letters. Shorter names, such as KMSv1 and KMSv2, lie too close together.
# People leave these out of a name: "swap" is NodeSwap, and "sidecars" are SidecarContainers.
_OPTIONAL = "node pod kubelet container support feature kubernetes native admission"
_SORT_OF_GATE = "ProxyMode"  # Likewise, "nftables" is NFTablesProxyMode.
_CAMEL_CASE = re.compile(r"[A-Z][A-Za-z0-9]*[a-z][A-Z][A-Za-z0-9]*|[A-Z]{2,}[a-z][A-Za-z0-9]*")
_PARTS_OF_A_GATE = 4  # A word in lower case with this many parts is a gate's name too.


class FeatureMatch(NamedTuple):
    feature: Feature
    score: float
    has_every_word: bool  # Some of them are in its gate's name or its KEP's title.
    is_certain: bool  # They also say enough of that name: `ingress` alone is not `IngressClassNamespacedParams`.


class _Description(NamedTuple):
    feature: Feature
    names: tuple[frozenset[str], ...]  # The stems of its gate, and those of its title.
    strengths: dict[str, float]


class _Descriptions(NamedTuple):
    of_features: list[_Description]
    uses: Counter[str]  # How many of them have each stem.
    named_with: dict[str, set[int]]  # The positions of those that have each stem in a name.


_descriptions: "WeakKeyDictionary[SearchIndex, _Descriptions]" = WeakKeyDictionary()


def matches(text: str, index: SearchIndex) -> list[FeatureMatch]:
    """The best first. A feature beats its parts, which have more words to their names and fewer notes."""
    words = [part for word in _content(_GATE.sub("", text), index) for part in word.split()][:_MOST_WORDS]
    words = [word for word in words if word.stems[0] not in _PADDING] or words
    if not words:
        return []
    described, uses, named_with = _descriptions_of(index)
    synonyms = [(span, frozenset(name)) for span, names in index.vocabulary.synonyms(words) for name in names]
    stems = [word.stems[0] for word in words]
    weights = [math.log(1 + len(described) / (1 + uses[stem])) for stem in stems]
    asked = frozenset(stems).union(*(name for _, name in synonyms))
    found = []
    for at in sorted({at for each in asked for at in named_with.get(each, ())}):
        if match := _match(described[at], stems, weights, synonyms):
            found.append(match)
    return sorted(found, key=lambda match: -match.score)


def stems_of(text: str, index: SearchIndex) -> frozenset[str]:
    return frozenset(stem for word in _content(text, index) for stem in word.stems)


def name_stems(feature: Feature, index: SearchIndex) -> tuple[frozenset[str], ...]:
    """The telling stems of its gate, and those of its KEP's title."""
    return tuple(filter(None, (stems_of(name, index) - _PADDING for name in (feature.gate, feature.title))))


def prominence(feature: Feature) -> float:
    return 1 + _NOTES_BONUS * math.log1p(len(feature.note_ids)) + (_GATE_BONUS if feature.gate else 0)


def _descriptions_of(index: SearchIndex) -> _Descriptions:
    if index not in _descriptions:
        found = _Descriptions([_describe(feature, index) for feature in index.catalog.features], Counter(), {})
        for at, description in enumerate(found.of_features):
            found.uses.update(description.strengths.keys())
            for each in frozenset().union(*description.names):
                found.named_with.setdefault(each, set()).add(at)
        _descriptions[index] = found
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


def gate_spelt(name: str, index: SearchIndex, typos: bool = True) -> Feature | None:
    """The feature of the gate with that name, in any letter case or number, and perhaps with one typo."""
    from rapidfuzz.distance import OSA  # Slow to import, and most searches never need it.

    catalog, name = index.catalog, name.replace("-", "").lower()
    if feature := catalog.feature(name) or catalog.feature(name.removesuffix("s")) or catalog.feature(f"{name}s"):
        return feature
    if not typos or len(name) < _MISSPELT_FROM or not name.isalpha():
        return None
    near = [each for each in catalog.features if OSA.distance(name, each.gate.lower(), score_cutoff=1) <= 1]
    return near[0] if len(near) == 1 else None


def is_gate_shaped(words: str, index: SearchIndex) -> bool:
    """Whether it is written as a gate's name, so that no other gate can be meant."""
    if _CAMEL_CASE.fullmatch(words):
        return True
    is_field = words[:1].islower() and not words.islower()  # Such as backoffLimitPerIndex.
    return words.isalnum() and not is_field and len(index.analyzer.word(words).parts) >= _PARTS_OF_A_GATE


def feature_called(words: str, index: SearchIndex) -> Feature | None:
    """The feature whose gate or title has all of those words and no others, give or take their synonyms."""
    if feature := index.catalog.feature(words.removesuffix(" mode").removesuffix(" proxy") + _SORT_OF_GATE):
        return feature
    words = _respelt(words, index)
    optional = stems_of(_OPTIONAL, index)
    said = stems_of(words, index) - optional
    readings = [said]
    parts = [part for word in index.analyzer.words(words) for part in word.split()]
    for span, synonyms in index.vocabulary.synonyms(parts):
        replaced = {stem for at in span for stem in parts[at].stems}
        readings += [(said - replaced | frozenset(synonym)) - optional for synonym in synonyms]
    for match in matches(words, index)[:_CANDIDATES] if said else ():
        feature = match.feature
        if feature.gate and any(stems_of(name, index) - optional in readings for name in (feature.gate, feature.title)):
            return feature
    return None


def feature_described(words: str, index: SearchIndex) -> Feature | None:
    """The feature with a gate that the words plainly describe, if no other comes close."""
    words = _respelt(words, index)
    found = matches(words, index)
    if not found or not found[0].is_certain or not found[0].feature.gate:
        return None
    best, its_notes = found[0], set(found[0].feature.note_ids)
    if whole := _extended_by(best.feature, words, index):
        return whole
    # "Volume expansion" is half of RecoverVolumeExpansionFailure, and of several other names.
    said, names = stems_of(words, index), (stems_of(name, index) for name in (best.feature.gate, best.feature.title))
    names_gate = stems_of(best.feature.gate, index) <= said  # Then a KEP with no gate is no rival.
    says_most = any(len(name & said) * 2 > len(name) for name in names)
    # One with no KEP or note of its own is the same feature under another name, or a part of it.
    rivals = (match for match in found[1:] if match.feature.title or not its_notes.issuperset(match.feature.note_ids))
    if names_gate:
        rivals = (match for match in rivals if match.feature.gate)
    is_ambiguous = any(rival.score > _CLEAR * best.score or (rival.is_certain and not says_most) for rival in rivals)
    return None if is_ambiguous else best.feature


def _extended_by(best: Feature, words: str, index: SearchIndex) -> Feature | None:
    """A "sleep action" is PodLifecycleSleepAction, and not PodLifecycleSleepActionAllowZero."""
    said = stems_of(words, index)
    for other in index.catalog.features:
        if other.gate and other.gate != best.gate and best.gate.startswith(other.gate):
            name = stems_of(other.gate, index)
            if len(said & name) > 1 and said.isdisjoint(stems_of(best.gate, index) - name):
                return other
    return None


def _respelt(words: str, index: SearchIndex) -> str:
    return " ".join(corrected(word, index, in_sentence=True) for word in index.analyzer.words(words))
