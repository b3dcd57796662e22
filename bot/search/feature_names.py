"""Which one feature some words name. `described_features` offers candidates, and these functions refuse a doubt."""

import re

from bot.model.reference import Feature
from bot.search.described_features import matches, stems_of
from bot.search.index import SearchIndex
from bot.search.spelling import corrected

_CLEAR = 0.9  # A runner-up within this share of the best score makes the words ambiguous.
_CANDIDATES = 5
_MISSPELT_FROM = 12  # In letters. Shorter names, such as KMSv1 and KMSv2, lie too close together.
# People leave these out of a name: "swap" is NodeSwap, and "sidecars" are SidecarContainers.
_OPTIONAL = "node pod kubelet container support feature kubernetes native admission"
_SORT_OF_GATE = "ProxyMode"  # Likewise, "nftables" is NFTablesProxyMode.
_CAMEL_CASE = re.compile(r"[A-Z][A-Za-z0-9]*[a-z][A-Z][A-Za-z0-9]*|[A-Z]{2,}[a-z][A-Za-z0-9]*")
_PARTS_OF_A_GATE = 4  # A word in lower case with this many parts is a gate's name too.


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
