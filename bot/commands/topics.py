"""The features that a search opens with."""

from functools import partial
from weakref import WeakKeyDictionary

from bot.model.reference import Feature
from bot.reports.feature import FeatureHistory, feature_history
from bot.search.described_features import stems_of
from bot.search.finder import SearchResults
from bot.search.index import SearchIndex

_MOST_FEATURES = 3
# Working out a history takes longer than a search.
_histories: "WeakKeyDictionary[SearchIndex, dict[Feature, FeatureHistory]]" = WeakKeyDictionary()


def current_features(found: SearchResults, index: SearchIndex) -> list[FeatureHistory]:
    """Only the first page has them. A feature whose last record may be out of date is left out."""
    if found.page_number > 1:
        return []
    known = _histories.setdefault(index, {})
    shown: list[FeatureHistory] = []
    for feature in found.features:
        if feature not in known:
            known[feature] = feature_history(feature, index.catalog, partial(stems_of, index=index), ())
        history = known[feature]
        if not history.steps:
            continue
        last = history.steps[-1].period.state
        is_listed_today = last.status == "present" and last.source != "release note"
        # An old gate with no KEP of its own is a part of the main feature, or another name for it.
        is_settled = (history.stable or history.given_up) and (feature.title or not shown)
        if is_listed_today or is_settled:
            shown.append(history)
    return shown[:_MOST_FEATURES]
