"""`search`: the notes that match some words, or explain a pasted error.

It opens with the features that the words name, and adds the notes of any other project that they name. A symptom
with a cluster's name, such as `gke-prod statefulsets all restarted`, is searched within that cluster's last upgrade.
"""

import re
from dataclasses import replace
from functools import partial
from typing import NamedTuple
from weakref import WeakKeyDictionary

from msgspec import json

from bot.catalog.project_notes import read_lines, stale_notes
from bot.commands.command import Json, Lookup, LookupContext, Result, with_data_age
from bot.model.reference import Feature
from bot.model.watch import Watch
from bot.render.answer import Answer, Aside, Button, Text, bold
from bot.render.project_notes import (
    matches_answer,
    no_match,
    project_note_json,
)
from bot.render.search import results_answer, results_json
from bot.render.sections import share_row
from bot.render.slack import to_blocks
from bot.reports.feature import FeatureHistory, feature_history
from bot.search.feature_names import stems_of
from bot.search.filters import ALL_VERSIONS
from bot.search.finder import PAGE, SearchResults, find
from bot.search.index import SearchIndex
from bot.search.project_notes import ProjectMatches, find_project_notes
from bot.search.query import LONGEST_QUERY, describes_failure, undecorated, undo_formatting
from bot.text import ago

_ROOM_FOR_SCOPE = 400  # Bytes of a Slack message, for the line that says which upgrade was searched.

_VERSION_FILTER = re.compile(r"(?<!\S)(?:v|from|to):", re.I)
_PREPOSITIONS = ("in", "on", "for", "of")

_MOST_FEATURES = 3
# Working out a history takes longer than a search.
_histories: "WeakKeyDictionary[SearchIndex, dict[Feature, FeatureHistory]]" = WeakKeyDictionary()

_BESIDE_KUBERNETES = 3  # So many notes are shown where Kubernetes' own results are too.


def search_result(text: str, context: LookupContext, size: int = PAGE) -> Result:
    """`text` is as Slack delivered it, or as it was typed."""
    symptom = _read_symptom(text, context)
    if symptom is None:
        return with_data_age(_found(text, context, size), context)
    result = _found(symptom.query, context, size, reserved=_ROOM_FOR_SCOPE + len(symptom.words))
    return with_data_age(replace(result, answer=lambda: _with_scope(result.answer(), symptom, context)), context)


def _found(text: str, context: LookupContext, size: int, reserved: int = 0) -> Result:
    clusters = {watch.name: watch.version for watch in (*context.shared_watches, *context.watches)}
    found = find(context.snapshot.index, text, clusters, [watch.version for watch in context.watches], size)
    features = current_features(found, context.snapshot.index)
    result = Result(
        lambda: results_answer(found, context.catalog, context.watches, features, reserved),
        lambda: [results_json(text, found, features)],
    )
    return _with_project_notes(result, found, text, context)


async def _search(rest: str, context: LookupContext) -> Result:
    return search_result(rest, context)


class _ClusterSymptom(NamedTuple):
    watch: Watch
    words: str  # What was typed, without the cluster's name.
    query: str  # Those words, with the filters for the upgrade if one is recorded.


def _read_symptom(text: str, context: LookupContext) -> _ClusterSymptom | None:
    """None unless the text names one cluster, says something else, and chooses no versions itself."""
    if _VERSION_FILTER.search(text) or not (context.watches or context.shared_watches):
        return None
    watches = {watch.name: watch for watch in (*context.shared_watches, *context.watches)}
    words = text[:LONGEST_QUERY].split()
    named = [(at, watches[name]) for at, word in enumerate(words) if (name := _as_name(word)) in watches]
    if len({watch.name for _, watch in named}) != 1:
        return None
    at, watch = named[0]
    follows_preposition = at > 0 and words[at - 1].lower() in _PREPOSITIONS
    before = " ".join(words[: at - 1 if follows_preposition else at])
    symptom = f"{before} {' '.join(words[at + 1 :])}".strip()
    if "\n" in text:  # A pasted log is read line by line, and the name does no harm there.
        symptom = text

    upgrade = _upgrade_filters(watch, context)
    if watch.name.isalpha():
        # A cluster may be called gpu or ingress, and `gpu scheduling` is then still a topic.
        is_symptom = describes_failure(symptom) or len(symptom.split()) > 1
        if not (upgrade and is_symptom):
            return None
    if not symptom:
        return None
    # A failure's words are seldom its note's, so a search of a failure does not need them all to match.
    as_failure = symptom if describes_failure(symptom) else f"{symptom} after upgrade"
    return _ClusterSymptom(watch, symptom, f"{upgrade} {as_failure}" if upgrade else symptom)


def _as_name(word: str) -> str:
    return word.lower().strip("()[],:.?!").removesuffix("'s")


def _upgrade_filters(watch: Watch, context: LookupContext) -> str:
    """Empty after a rollback, and for a minor whose notes are not known."""
    change, known = watch.last_change, context.catalog.notes_up_to
    if change and change.before < watch.version and change.before.minor in known and watch.version.minor in known:
        return f"from:{change.before} to:{watch.version}"
    return ""


def _with_scope(answer: Answer, symptom: _ClusterSymptom, context: LookupContext) -> Answer:
    """Opens by saying what was searched."""
    watch, change = symptom.watch, symptom.watch.last_change
    if change is None or symptom.query == symptom.words:
        unscoped = Text(f"No upgrade of {watch.name} is on record, so the notes of every release were searched.")
        return replace(answer, blocks=[unscoped, *answer.blocks])
    scope = f"Searched within {watch.name}'s last upgrade, {change.before} → {watch.version}"
    everything = Button("All versions", f"search {ALL_VERSIONS} {symptom.words}", "replace")
    opening = Text([bold(scope), f", recorded {ago(change.at, context.now)}."], everything)
    return replace(answer, summary=f"{scope}. {answer.summary}", blocks=[opening, *answer.blocks])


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


def _with_project_notes(result: Result, found: SearchResults, typed: str, context: LookupContext) -> Result:
    """Adds the notes of the projects that a search names. Kubernetes' own results stay as they are.

    A filter such as `sig:` asks for Kubernetes' notes alone, and later pages hold only those.
    """
    if found.request.has("sig", "kind", "is", "component", "author") or found.request.page > 1:
        return result
    text = undecorated(undo_formatting(typed[:LONGEST_QUERY]))
    matches = find_project_notes(context.catalog, context.snapshot.index.vocabulary, text)
    if not matches.projects:
        return result
    gaps = []
    for project in matches.projects:
        gaps += stale_notes(context.freshness, project)
        if not read_lines(context.catalog, project):
            gaps.append(f"{project.name}'s own notes have not been read.")

    def answer() -> Answer:
        both = _with_matches(matches, found, context) if matches.notes else result.answer()
        if gaps:
            return replace(both, blocks=[*both.blocks, Aside(f"⚠️ {' '.join(gaps)}")])
        if not matches.notes and (found.weak or not found.total):
            return replace(both, blocks=[*both.blocks, no_match(matches.projects)])
        return both

    def documents() -> list[Json]:
        notes = [project_note_json(note) for note in matches.notes[: found.size]]
        return [each | {"project_notes": notes, "gaps": [*each["gaps"], *gaps]} for each in result.documents()]

    return Result(answer, documents)


def _with_matches(matches: ProjectMatches, found: SearchResults, context: LookupContext) -> Answer:
    """Whichever answers better comes first, and Kubernetes' results are left out if they are weak."""
    is_explained = bool(found.timeline) or any(each.events or each.removals for each in found.explanations)
    if matches.removed_flag or not (is_explained or (found.total and not found.weak)):
        alone = matches_answer(matches, found.size)
        # A long paste is cut down to its telling words, which may not include the project's name.
        names = [project.id for project in matches.projects] if found.condensed else []
        return replace(alone, blocks=[*alone.blocks, share_row(" ".join(["search", *names, str(found.request)]))])
    theirs = matches_answer(matches, _BESIDE_KUBERNETES if found.size == PAGE else found.size)
    reserved = len(json.encode(to_blocks(theirs.blocks)))
    features = current_features(found, context.snapshot.index)
    ours = results_answer(found, context.catalog, context.watches, features, reserved)
    # Kubernetes' own notes say much of etcd and containerd, and little of add-ons and providers.
    is_shared_subject = all(project.kind in ("node", "runtime") for project in matches.projects)
    is_ours_better = is_explained or (is_shared_subject and found.order != "closest")
    first, second = (ours, theirs) if is_ours_better else (theirs, ours)
    return Answer(first.summary, [*first.blocks, *second.blocks])


SEARCH = Lookup("search", "cert rotation", "Search the notes, or paste an error", _search, lambda rest, _: bool(rest))
