"""Finds the feature gates that a search is about, as `cert rotation` is about `RotateKubeletClientCertificate`."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

from bot.model.change import Change
from bot.model.reference import Feature
from bot.search.clauses import Clause, ParsedQuery
from bot.search.described_features import name_stems, prominence
from bot.search.index import SearchIndex
from bot.search.terms import Word

_BROAD = 5  # One word that more features have, such as "pod", names only a feature that is called just that.
_ENOUGH_OF_NAME = 0.5  # `cgroups` says too little of `KubeletCgroupDriverFromCRI` to name it.
_FIRST_FEW = 3
_MOST_FEATURES = 5
_NEAR = 0.75  # A feature with less than this share of the best score is a small part of the topic.


class _Name(NamedTuple):
    feature: Feature
    stems: frozenset[str]  # Of its gate, or of its KEP's title.


_names: "WeakKeyDictionary[SearchIndex, dict[str, list[_Name]]]" = WeakKeyDictionary()


def named_features(query: ParsedQuery, index: SearchIndex) -> list[Feature]:
    """Those with every word of the topic in their gate or their KEP's title. The main one comes first."""
    shares: dict[Feature, float] = {}  # How much of its name the topic says.
    for name in _candidates(query.clauses[0], index):
        said = [[form for form in clause.forms if name.stems.issuperset(form)] for clause in query.clauses]
        if all(said):
            stems = {stem for forms in said for form in forms for stem in form}
            shares[name.feature] = max(shares.get(name.feature, 0), len(stems) / len(name.stems))
    enough = 1 if len(query.words) == 1 and len(shares) > _BROAD else _ENOUGH_OF_NAME
    scores = {feature: (1 + share) * prominence(feature) for feature, share in shares.items() if share >= enough}
    near = [feature for feature in scores if scores[feature] >= _NEAR * max(scores.values())]
    return sorted(near, key=lambda feature: (-scores[feature], feature.gate))[:_MOST_FEATURES]


def described_feature(ranked: Sequence[Change], query: ParsedQuery, index: SearchIndex) -> Feature | None:
    """The feature that the best note is about, if one of the first few announces a stage of it."""
    for number in index.numbers(change.id for change in ranked[:_FIRST_FEW]):
        feature = index.catalog.feature(index.announcements[number].gate)
        if feature is None or not (index.catalog.changes[number] is ranked[0] or ranked[0].id in feature.note_ids):
            continue
        # A topic's notes tell of many features, so one of them stands for it only if its gate has the topic's words.
        gate = index.analyzer.word(feature.gate)
        if not query.is_topic or all(_is_in(gate, clause) for clause in query.clauses):
            return feature
    return None


def latest_announcements(feature: Feature, index: SearchIndex) -> list[str]:
    """The ids of the notes that announce the stage that the feature is at."""
    found = []
    for number in index.numbers(feature.note_ids):
        announcement = index.announcements[number]
        if announcement.gate == feature.gate and not announcement.is_superseded:
            found.append(index.catalog.changes[number].id)
    return found


def _is_in(gate: Word, clause: Clause) -> bool:
    """Its letters count too, since `NFTablesProxyMode` is not split as "nftables" is."""
    return clause.word.letters in gate.letters or any(map(set(gate.stems).issuperset, clause.forms))


def _candidates(clause: Clause, index: SearchIndex) -> list[_Name]:
    if index not in _names:
        by_stem = defaultdict(list)
        for feature in index.catalog.features:
            for stems in name_stems(feature, index) if feature.gate else ():
                for stem in stems:
                    by_stem[stem].append(_Name(feature, stems))
        _names[index] = dict(by_stem)
    return [name for form in clause.forms for name in _names[index].get(form[0], ())]
