"""A symptom with a cluster's name, such as `gke-prod statefulsets all restarted`, is about its last upgrade."""

import re
from dataclasses import replace
from typing import NamedTuple

from bot.commands.command import LookupContext
from bot.model.watch import Watch
from bot.render.answer import Answer, Button, Text, bold
from bot.search.filters import ALL_VERSIONS
from bot.search.query import LONGEST_QUERY, describes_failure
from bot.text import ago

_VERSION_FILTER = re.compile(r"(?<!\S)(?:v|from|to):", re.I)
_PREPOSITIONS = ("in", "on", "for", "of")


class ClusterSymptom(NamedTuple):
    watch: Watch
    words: str  # What was typed, without the cluster's name.
    query: str  # Those words, with the filters for the upgrade if one is recorded.


def read_symptom(text: str, context: LookupContext) -> ClusterSymptom | None:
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
    return ClusterSymptom(watch, symptom, f"{upgrade} {as_failure}" if upgrade else symptom)


def _as_name(word: str) -> str:
    return word.lower().strip("()[],:.?!").removesuffix("'s")


def _upgrade_filters(watch: Watch, context: LookupContext) -> str:
    """Empty after a rollback, and for a minor whose notes are not known."""
    change, known = watch.last_change, context.catalog.notes_up_to
    if change and change.before < watch.version and change.before.minor in known and watch.version.minor in known:
        return f"from:{change.before} to:{watch.version}"
    return ""


def with_scope(answer: Answer, symptom: ClusterSymptom, context: LookupContext) -> Answer:
    """Opens by saying what was searched."""
    watch, change = symptom.watch, symptom.watch.last_change
    if change is None or symptom.query == symptom.words:
        unscoped = Text(f"No upgrade of {watch.name} is on record, so the notes of every release were searched.")
        return replace(answer, blocks=[unscoped, *answer.blocks])
    scope = f"Searched within {watch.name}'s last upgrade, {change.before} → {watch.version}"
    everything = Button("All versions", f"search {ALL_VERSIONS} {symptom.words}", "replace")
    opening = Text([bold(scope), f", recorded {ago(change.at, context.now)}."], everything)
    return replace(answer, summary=f"{scope}. {answer.summary}", blocks=[opening, *answer.blocks])
