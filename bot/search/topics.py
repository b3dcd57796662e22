"""Finds the feature gates that a search is about, as `cert rotation` is about `RotateKubeletClientCertificate`."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

from bot.model.change import Change
from bot.model.reference import Feature
from bot.search.clauses import Clause, ParsedQuery
from bot.search.feature_names import name_stems, prominence
from bot.search.index import SearchIndex

_BROAD = 5  # One word that more features have, such as "pod", names only a feature that is called just that.
_ENOUGH_OF_NAME = 0.5  # `cgroups` says too little of `KubeletCgroupDriverFromCRI` to name it.
_FEW_NOTES = 50  # A word that no more notes have, such as "nftables", names whatever has it.
_WORDS_OF_DESCRIPTION = 3  # Fewer words fit many features, of which the best note tells of just one.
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
    enough = _enough_of_name(query, len(shares), index)
    scores = {feature: (1 + share) * prominence(feature) for feature, share in shares.items() if share >= enough}
    near = [feature for feature in scores if scores[feature] >= _NEAR * max(scores.values())]
    return sorted(near, key=lambda each: (_is_part(each, near, index), -scores[each], each.gate))[:_MOST_FEATURES]


def names_component(query: ParsedQuery, index: SearchIndex) -> bool:
    """Whoever types just `coredns` wants its news, updates included, and not the gate that once had its name."""
    return len(query.words) == 1 and bool(index.frequency(f"component:{query.words[0].text.lower()}", "tags"))


def described_feature(ranked: Sequence[Change], query: ParsedQuery, index: SearchIndex) -> Feature | None:
    """The feature that the best note is about, if one of the first few announces a stage of it."""
    if len(query.clauses) < _WORDS_OF_DESCRIPTION:
        return None
    for number in index.numbers(change.id for change in ranked[:_FIRST_FEW]):
        note, gate = index.catalog.changes[number], index.announcements[number].gate
        # Once the gate `EndpointSlice` has gone, a note with that name is about some other feature of the API.
        if index.catalog.gate(gate).state_at(note.releases[0]).status == "removed":
            continue
        feature = index.catalog.feature(gate)
        if feature and (note is ranked[0] or ranked[0].id in feature.note_ids):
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


def _is_part(feature: Feature, others: Sequence[Feature], index: SearchIndex) -> bool:
    """Whether its name only adds words to another's, as "Default Pod Topology Spread" does."""
    shorter_names = [name for other in others if other is not feature for name in name_stems(other, index)]
    return all(any(shorter < name for shorter in shorter_names) for name in name_stems(feature, index))


def _enough_of_name(query: ParsedQuery, features: int, index: SearchIndex) -> float:
    """The more common a topic's words, the more of a name they must say. `features` is how many have them all."""
    if len(query.words) == 1 and features > _BROAD:
        return 1
    is_rare = max(clause.weight for clause in query.clauses) >= index.rarity(_FEW_NOTES)
    return 0 if is_rare else _ENOUGH_OF_NAME


def _candidates(clause: Clause, index: SearchIndex) -> list[_Name]:
    if index not in _names:
        by_stem = defaultdict(list)
        for feature in index.catalog.features:
            for stems in name_stems(feature, index) if feature.gate else ():
                for stem in stems:
                    by_stem[stem].append(_Name(feature, stems))
        _names[index] = dict(by_stem)
    return [name for form in clause.forms for name in _names[index].get(form[0], ())]
