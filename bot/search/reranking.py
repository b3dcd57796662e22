"""Reorders the best matches by what each note announces, which counting its words cannot tell."""

import math
from collections.abc import Collection, Mapping

from bot.model.analysis import RETIRING_STEPS, AnnouncementKind
from bot.model.change import Change
from bot.search.clauses import ParsedQuery
from bot.search.documents import PassageStems
from bot.search.index import SearchIndex

DEPTH = 25  # Every search reranks this many, whatever its page, so that pages agree on the order.

# A bonus is the natural logarithm of a factor on the score: 0.1 adds about a tenth.
_OPENING_BONUS = 0.3  # The note opens with the query's words.
_SUBJECT_BONUS = 0.7  # Its subject has few other words. The subject of a sub-feature has more.
_STEP_BONUS = 0.2  # It announces the step that was asked about.
_ENDING_BONUS = {"removed": 0.35, "deprecated": 0.15}  # It answers "is it still there?", and a removal does so best.
_LABEL_BONUS = 0.2  # An ending was asked about, and upstream calls the note urgent or a deprecation.
_FEATURE_BONUS = 0.1  # It announces a stage of a feature.
_SCOPE_PENALTY = 0.15  # It concerns only a tool or platform that the query does not name.
_SUPERSEDED_PENALTY = 0.1  # That feature has moved on, and the query does not ask about its past.
_UNDONE_PENALTY = 0.2  # It no longer holds.
_OTHER_RELEASE_PENALTY = 0.4  # The query names a version, and the note neither shipped in it nor speaks of it.
_AGE_PENALTY = 0.012  # For each minor,
_OLDEST_AGE = 20  # up to this many.
# Whoever names a topic wants its milestones. Whoever describes a failure wants what changed, or its fix.
_TOPIC_KIND_BONUS: Mapping[AnnouncementKind, float] = {
    "adds": 0.13,
    "promotes": 0.15,
    "ends": 0.07,
    "retires gate": -0.1,
    "fixes": -0.2,
    "instruments": -0.25,
}
_FAILURE_KIND_BONUS: Mapping[AnnouncementKind, float] = {"promotes": 0.08, "fixes": 0.05, "instruments": -0.1}

# A bare topic has no words to tell its notes apart, so what is current counts for more.
_NAMED_FEATURE_BONUS = 0.4  # It announces the latest stage of a named feature. An earlier stage loses as much.
_TOPIC_SCOPE_PENALTY = 0.7  # This is added to `_SCOPE_PENALTY`.
_STALE_PENALTY = 0.05  # For each minor of its age,
_RECENT_AGE = 10  # beyond this many.

# These scale a bonus down.
_FAILURE_SCALE = 0.6  # The words of a failure are less often a note's subject.
_LATER_PASSAGE_SCALE = 0.8  # A later statement counts for less than the opening.
_PASSING_SCALE = 0.4  # The query's words are outside the subject: "Removed hyperkube in v1beta3" does not end v1beta3.

_ENOUGH_OF_QUERY = 0.5  # A statement with this share of the query's weight is about what was asked.


class Reranker:
    def __init__(self, index: SearchIndex, query: ParsedQuery, gates: Collection[str] = ()) -> None:
        """`gates` are those of the features that a bare topic names."""
        self._index = index
        self._gates = gates
        self._query = query
        self._topic = [clause for clause in query.clauses if not (clause.is_step or clause.tag)] or query.clauses
        self._topic_weight = sum(clause.weight for clause in self._topic)
        self._stems: set[str] = set()
        for clause in query.clauses:
            self._stems.update(*clause.forms)
        tags = [clause.tag for clause in query.clauses if clause.tag]
        self._versions = [tag.removeprefix("v:") for tag in tags if tag.startswith("v:")]
        has_name = any(clause.word.is_identifier for clause in query.clauses)
        self._may_want_metric = has_name or query.about_failure or "metric" in self._stems
        self._asks_for_ending = query.asks_if_gone or not query.steps.isdisjoint((*RETIRING_STEPS, "renamed"))

    def ordered(self, scores: Mapping[int, float]) -> list[int]:
        numbers = list(scores)
        best = sorted(numbers[:DEPTH], key=lambda number: -scores[number] * math.exp(self._bonus(number)))
        return self._replacements_first(best) + numbers[DEPTH:]

    def announces_asked_step(self, number: int) -> bool:
        """Whether the note announces a step that was asked about, rather than just having its word somewhere."""
        asked = self._query.steps | ({*RETIRING_STEPS, "renamed"} if self._query.asks_if_gone else set())
        announcement = self._index.announcements[number]
        for passage in (announcement.opening, *announcement.endings):
            # A note with a KEP may have been found by the words of its feature's other notes.
            is_on_topic = announcement.kep or self._share(passage, announcement.scope) >= _ENOUGH_OF_QUERY
            if is_on_topic and asked.intersection(passage.steps):
                return True
        return False

    def _bonus(self, number: int) -> float:
        announcement, change = self._index.announcements[number], self._index.catalog.changes[number]
        kind, about_failure = change.analysis.announcement.kind, self._query.about_failure
        steps_count = kind != "retires gate"  # The removal of a feature's gate does not end the feature.

        bonus = self._passage_bonus(announcement.opening, steps_count=steps_count)
        if self._asks_for_ending and steps_count:
            for passage in announcement.endings:
                bonus = max(bonus, _LATER_PASSAGE_SCALE * self._passage_bonus(passage, announcement.scope))
            if change.urgent or change.deprecation:
                bonus += _LABEL_BONUS
        elif kind == "ends" and not self._may_want_metric and "metric" in announcement.opening.stems.split():
            kind = "instruments"  # A metric's name has the words of what it measures, which goes on without it.
        bonus += (_FAILURE_KIND_BONUS if about_failure else _TOPIC_KIND_BONUS).get(kind, 0)
        if announcement.moves_feature:
            bonus += _FEATURE_BONUS
        if announcement.is_superseded and not (about_failure or self._query.steps or self._versions):
            bonus -= _SUPERSEDED_PENALTY
        if announcement.scope and announcement.scope not in self._stems:
            bonus -= _SCOPE_PENALTY
        # A change that shipped before it was reversed may still be the cause of a failure.
        if change.undone and not (about_failure and change.undone.how == "reversed"):
            bonus -= _UNDONE_PENALTY
        if self._versions and not any(_concerns(change, version) for version in self._versions):
            bonus -= _OTHER_RELEASE_PENALTY
        age = self._index.newest_minor - change.releases[-1].minor
        if self._query.is_topic:
            bonus += self._topic_bonus(number, age)
        return bonus - _AGE_PENALTY * min(age, _OLDEST_AGE)

    def _topic_bonus(self, number: int, age: int) -> float:
        announcement = self._index.announcements[number]
        bonus = -_STALE_PENALTY * max(0, age - _RECENT_AGE)
        if announcement.gate in self._gates:
            bonus += -_NAMED_FEATURE_BONUS if announcement.is_superseded else _NAMED_FEATURE_BONUS
        if announcement.scope and announcement.scope not in self._stems:
            bonus -= _TOPIC_SCOPE_PENALTY
        return bonus

    def _passage_bonus(self, passage: PassageStems, scope: str = "", *, steps_count: bool = True) -> float:
        share = self._share(passage, scope)
        if not share:
            return 0
        subject_share = max(map(self._share_of_subject, passage.subjects), default=0)
        bonus = _OPENING_BONUS + _SUBJECT_BONUS * subject_share**2
        if self._query.about_failure:
            bonus *= _FAILURE_SCALE
        if steps_count:
            bonus += self._step_bonus(passage) * (1 if subject_share else _PASSING_SCALE)
        return share * bonus

    def _step_bonus(self, passage: PassageStems) -> float:
        bonus = _STEP_BONUS if self._query.steps.intersection(passage.steps) else 0
        if self._query.asks_if_gone:
            bonus += max((_ENDING_BONUS.get(step, 0) for step in passage.steps), default=0)
        return bonus

    def _share(self, passage: PassageStems, scope: str) -> float:
        """How much of the query's topic the statement has, from 0 to 1."""
        stems = {*passage.stems.split(), scope}
        found = 0.0
        for clause in self._topic:
            if any(map(stems.issuperset, clause.forms)):
                found += clause.weight
        return found / self._topic_weight

    def _share_of_subject(self, subject: str) -> float:
        """How much of the subject the query has, from 0 to 1."""
        stems = subject.split()
        return len(self._stems.intersection(stems)) / len(stems)

    def _replacements_first(self, numbers: list[int]) -> list[int]:
        """Moves what reverted or redid a change to just before it, unless a pull request was asked for by number."""
        changes = self._index.catalog.changes
        if any(clause.tag and clause.word.text.startswith("#") for clause in self._query.clauses):
            return numbers

        def newest_first(some: list[int]) -> list[int]:
            return sorted(some, key=lambda number: changes[number].prs, reverse=True)

        for number in newest_first([number for number in numbers if changes[number].undone]):
            undone = changes[number].undone
            assert undone
            replacements = {cited.id for cited in (undone.by, undone.again) if cited}
            place = numbers.index(number)
            rising = [other for other in numbers[place:] if changes[other].id in replacements]
            staying = [other for other in numbers[place:] if other not in rising]
            numbers = numbers[:place] + newest_first(rising) + staying
        return numbers


def _concerns(change: Change, version: str) -> bool:
    return version in change.text or any(version in (release.line, str(release.final)) for release in change.releases)
