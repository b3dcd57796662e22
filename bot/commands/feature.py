"""`feature`: how far a feature has got, by its gate, its KEP or a description."""

import re
from functools import partial

from bot.catalog.features import feature_of_kep
from bot.commands.arguments import choose_start, split_version
from bot.commands.command import Lookup, LookupContext, Result
from bot.errors import BadInput
from bot.model.reference import Feature
from bot.model.version import Version
from bot.render.feature import LAST_PATCH, feature_answer, feature_json, feature_replies
from bot.reports.feature import feature_history
from bot.search.feature_names import feature_called, gate_spelt, is_gate_shaped, matches, stems_of
from bot.text import listed

_KEP = re.compile(
    r"(?:kep[- ]?#?|(?:https?://)?(?:kep\.k8s\.io/|github\.com/kubernetes/enhancements/(?:issues/|\S{1,80}/)))"
    r"(\d{1,5})(?:[-/#]\S*)?[?.]?",
    re.I | re.ASCII,
)
_LONGEST = 200
_ALIKE = 3
_NEAR = 0.6  # Of the best score.


def names_kep(text: str) -> bool:
    return _KEP.fullmatch(text) is not None


def _find(words: str, context: LookupContext) -> tuple[Feature, list[Feature], str]:
    """The feature, others that the words may mean, and what to say if it is only a guess."""
    words = words.strip(" ?\"'")
    if kep := _KEP.fullmatch(f"KEP-{words}" if words.isdigit() else words):
        if feature := feature_of_kep(context.catalog, int(kep[1])):
            # A KEP may name its gate wrongly, or not at all.
            near = [] if feature.gate else matches(feature.title, context.snapshot.index)[:_ALIKE]
            return feature, [match.feature for match in near if match.has_every_word and match.feature.gate], ""
        if not context.catalog.keps:
            raise BadInput("The list of KEPs was not read (see status), so nothing was checked.")
        raise BadInput(f"KEP-{kep[1]} is not in the list of KEPs that was read.")
    if not words or len(words) > _LONGEST:
        raise BadInput("Name a feature gate or a KEP, or describe the feature briefly, as in: feature in-place resize")
    if feature := context.catalog.feature(words):
        return feature, [], ""
    index = context.snapshot.index
    found = matches(words, index)
    if is_gate_shaped(words, index):
        if feature := gate_spelt(words, index) or feature_called(words, index):
            return feature, [], f"No gate is named {words}, so this is the nearest."
        raise BadInput(_unknown_gate(words, [match.feature for match in found[:_ALIKE]]))
    if not found:
        raise BadInput(f"No feature gate or KEP is described as “{words}”. For notes on it, try: search {words}")
    best, *others = (match for match in found[: _ALIKE + 1] if match.score >= _NEAR * found[0].score)
    return (
        best.feature,
        [match.feature for match in others],
        "" if best.has_every_word else "This is only the nearest match.",
    )


def _unknown_gate(name: str, alike: list[Feature]) -> str:
    """A gate with a similar name may be a wholly different feature, so it is only offered."""
    others = f" These have similar names: {listed([feature.name for feature in alike])}." if alike else ""
    return f"Unknown: no feature gate list that was read has {name}.{others} For notes on it, try: search {name}"


def _version(word: str, context: LookupContext) -> Version:
    chosen = choose_start(word, context)
    return Version(chosen.version.minor, LAST_PATCH) if chosen.assumed else chosen.version


async def _feature(rest: str, context: LookupContext) -> Result:
    words, named = split_version(rest, context)
    feature, alike, doubt = _find(words, context)
    version = _version(named, context) if named else None
    stemmer = partial(stems_of, index=context.snapshot.index)
    history = feature_history(feature, context.catalog, stemmer, context.watches)
    return Result(
        lambda: feature_answer(history, alike, doubt, version),
        lambda: [feature_json(history, alike, version)],
        lambda: feature_replies(history, version),
    )


def _fits(rest: str, context: LookupContext) -> bool:
    """`feature gate removed` and `feature gates 1.35` are searches."""
    rest = split_version(rest, context)[0]
    if not rest or context.loaded is None or names_kep(rest) or rest.isdigit():
        return True
    if len(rest) > _LONGEST or re.match(r"(?:gates?|flags?)\b", rest, re.I) or ":" in rest:
        return False
    index = context.snapshot.index
    return bool(context.catalog.feature(rest) or is_gate_shaped(rest, index) or matches(rest, index))


FEATURE = Lookup("feature", "feature in-place resize", "A feature's stage in each minor, and its KEP", _feature, _fits)
