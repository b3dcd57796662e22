"""One search, from what was typed to the changes that answer it."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from tantivy import Query

from bot.catalog.coverage import unread_guide
from bot.errors import BadInput
from bot.model.change import Change
from bot.model.lifecycle import Event
from bot.model.reference import Feature
from bot.model.version import Version
from bot.search.clauses import ParsedQuery, parse_query
from bot.search.documents import WeightField
from bot.search.explanations import Explanation, cited_changes, explain, removed_flags, retired_kinds, timeline
from bot.search.filters import ALL_VERSIONS, Constraint, Filters
from bot.search.index import SearchIndex
from bot.search.off_topic import is_off_topic
from bot.search.paste import LONGEST_KEPT, condense, find_errors
from bot.search.query import (
    LONGEST_QUERY,
    SearchRequest,
    as_words,
    asks_for_updates,
    looks_like_log,
    parse_request,
    undecorated,
    undo_formatting,
)
from bot.search.ranking import Ranking, all_of, unscored
from bot.search.reranking import DEPTH, Reranker
from bot.search.terms import phrase_words
from bot.search.topics import described_feature, latest_announcements, named_features, names_component

PAGE = 5
_MOST_PARTIAL = 25  # So many changes are offered when they need not have every word.
_LEAST_SCORE = 0.4  # A partial match with less than this share of the best score is dropped,
_LEAST_SCORE_ON_FIRST_PAGE = 0.2  # unless the first page has room for it.
_WATCHED_WEIGHT = 1.5  # A pasted error most likely comes from a version that the channel's clusters run.
_MOST_RETRIES = 3
_RETRY_GAIN = 2  # Results outside a filter replace weak ones inside it if they cover this many times as much.

# Results are called weak if the best one covers less than this share of the query's weight.
_ENOUGH_OF_WORDS = 0.6
_ENOUGH_OF_SENTENCE = 0.4
_ENOUGH_IN_RANGE = 0.29  # One upgrade has few notes, so a chance match is less likely.
_ENOUGH_FOR_FEATURE = 0.8  # With this much, the feature that the best result announces is what was asked about.
_FULL_COVERAGE = 0.9  # With more, the best result lacks at most a word that tells little.
_UNKNOWN_WORD_WEIGHT = 0.6  # A word that no note has counts for this share of the rarest word.
_UNKNOWN_IN_SENTENCE = 3  # A sentence may have so many unknown words for each known one, since it names its own things.


@dataclass(slots=True)
class SearchResults:
    request: SearchRequest  # Searching for it again gives the same results.
    query: ParsedQuery
    constraints: Sequence[Constraint]
    size: int  # Of a page.
    condensed: bool = False  # A long paste was cut down to its telling words.
    ranked: list[Change] = field(default_factory=list)  # From the best, to the end of the page at least.
    total: int = 0
    order: Literal["newest", "best", "closest"] = "best"
    missing_words: dict[str, list[str]] = field(default_factory=dict)  # By change id, for a short query.
    keps: dict[str, str] = field(default_factory=dict)  # By change id: the KEP whose words also find it.
    weak: bool = False
    off_topic: bool = False  # The words are not about Kubernetes, so any match is weak.
    coverage: float = 0  # The share of the query's weight that the best match has.
    explanations: Sequence[Explanation] = ()
    gaps: Sequence[str] = ()  # In the data that explains the query.
    timeline: Sequence[Event] = ()
    features: Sequence[Feature] = ()  # Those that the words name or describe, the main one first.
    preferred_minors: Sequence[int] = ()
    # The constraints that left no full match, each with the number of matches without it.
    emptied_by: list[tuple[Constraint, int]] = field(default_factory=list)
    retry: "Retry | None" = None

    @property
    def declined(self) -> bool:
        """The matches of an off-topic message are shown only to whoever asks for them, with `v:all`."""
        return self.off_topic and ALL_VERSIONS not in self.request.filters

    @property
    def pages(self) -> int:
        return max(1, math.ceil(self.total / self.size))

    @property
    def page_number(self) -> int:
        """A page past the end, as an old button may ask for, is the last one."""
        return min(self.request.page, self.pages)

    @property
    def page_span(self) -> slice:
        return slice((self.page_number - 1) * self.size, self.page_number * self.size)

    @property
    def page(self) -> list[Change]:
        return self.ranked[self.page_span]


class Retry(NamedTuple):
    """The search without the phrases or filters that left nothing good."""

    dropped: Sequence[Constraint]
    results: SearchResults


def find(
    index: SearchIndex,
    typed: str,
    clusters: Mapping[str, Version] | None = None,
    watched: Sequence[Version] = (),
    size: int = PAGE,
) -> SearchResults:
    """`clusters` are the names that stand for versions. A pasted error prefers the `watched` versions."""
    filters = Filters(index, clusters or {})
    # Slack's markup makes a text longer than it was typed, so the real limit is applied after undoing that.
    request = parse_request(undecorated(undo_formatting(typed[: 10 * LONGEST_QUERY])), filters.check)
    if not request.text and not request.filters:
        raise BadInput("Give some words to search for, such as: cert rotation")
    text = " ".join(request.text.split()) if request.phrases else as_words(condense(request.text, index))

    def run(asked: SearchRequest) -> SearchResults:
        results = _search(index, asked, filters, watched, size, has_text=bool(request.text))
        results.condensed = len(request.text) > LONGEST_KEPT and not request.phrases
        return results

    results = run(request._replace(text=text))
    if results.constraints and text and (results.weak or not results.total):
        results.retry = _retry(results, run)
    is_explained = results.explanations or results.timeline or results.features
    is_pasted = "\n" in typed.strip() or results.condensed or looks_like_log(text)
    if not (is_explained or results.constraints or is_pasted):
        has_full_match = results.coverage > _FULL_COVERAGE
        results.off_topic = is_off_topic(text, results.query, index, has_full_match=has_full_match)
        results.weak |= results.off_topic
    return results


def without(request: SearchRequest, constraints: Iterable[Constraint]) -> SearchRequest:
    """The request without those filters and phrases. A phrase's words stay, without their quotes."""
    for each in constraints:
        unquoted = request.text.replace(str(each), each.phrase) if each.phrase else request.text
        request = request.without(*each.filters)._replace(text=unquoted)
    return request


def _retry(strict: SearchResults, run: Callable[[SearchRequest], SearchResults]) -> Retry | None:
    """Drops as little as will do: a phrase before a filter, and one of them before all."""
    suspects = [each for each, count in strict.emptied_by if count] or strict.constraints
    choices = [[each] for each in sorted(suspects, key=lambda each: not each.phrase)[:_MOST_RETRIES]]
    if len(strict.constraints) > 1:
        choices.append(list(strict.constraints))
    fallback = None
    for dropped in choices:
        wider = run(without(strict.request, dropped)._replace(cut=strict.request.cut))
        if wider.total and not wider.weak:
            has_full_match = strict.emptied_by and not wider.missing_words
            if has_full_match or wider.coverage >= _RETRY_GAIN * strict.coverage:
                return Retry(dropped, wider)
        elif wider.total and not strict.total:  # Weak results are better than none.
            fallback = fallback or Retry(dropped, wider)
    return fallback


def _search(
    index: SearchIndex, request: SearchRequest, filters: Filters, watched: Sequence[Version], size: int, has_text: bool
) -> SearchResults:
    text = request.text
    errors = find_errors(text)
    query = parse_query(text, index, errors, verbatim=bool(request.phrases), has_range=request.has("from", "to"))
    constraints = filters.constraints(request.filters, with_bugs=has_text)
    constraints += [_phrase_constraint(phrase, index) for phrase in request.phrases]
    results = SearchResults(request, query, constraints, size)
    if query.is_sentence:
        results.explanations = explain(errors, text, index.history, retired_kinds(text, index))
        results.gaps = unread_guide(index.catalog) if any(each.category == "api" for each in errors) else ()
        if not request.has("v", "from", "to"):
            results.preferred_minors = _recent_minors(watched)
    elif query.words:
        results.timeline = timeline(" ".join(query.corrections.get(word, word) for word in text.split()), index)
        if not results.timeline:
            results.explanations = retired_kinds(text, index) or removed_flags(text, index.history)

    if query.is_topic and not constraints and not names_component(query, index):
        results.features = named_features(query, index)

    if not has_text:
        _Search(index, results).list_newest()
    elif query.clauses and not _is_nonsense(query):
        _Search(index, results).rank()
    return results


class _Search:
    """Fills in the changes of the results, and says how good they are."""

    def __init__(self, index: SearchIndex, results: SearchResults) -> None:
        self._index = index
        self._results = results
        self._query = results.query
        self._limit = min(max(results.request.page * results.size, DEPTH), len(index.catalog.changes) + 1)
        self._within = [unscored(each.query) for each in results.constraints]
        self._weight = _weight_field(results, index)

    def list_newest(self) -> None:
        hits = self._index.newest(all_of(self._within), self._limit)
        self._results.order = "newest"
        self._keep(list(hits.scores), hits.total)
        if not hits.total:
            self._explain_emptiness(Query.all_query())

    def rank(self) -> None:
        results = self._results
        cited = cited_changes(results.explanations, results.timeline, self._query.steps)
        for feature in results.features:
            cited.history.update(latest_announcements(feature, self._index))
        ranking = Ranking(self._index, self._query, cited)
        reranker = Reranker(self._index, self._query, [feature.gate for feature in results.features])
        if self._query.is_sentence:
            self._rank_sentence(ranking, reranker)
        elif ranked := self._rank_words(ranking, reranker):
            self._judge_words(ranking, reranker, ranked[0])
        self._add_described_feature()

    def _add_described_feature(self) -> None:
        """A note that announces a feature may be years old, so the answer also says how the feature stands now."""
        results = self._results
        is_answered = results.features or results.explanations or results.timeline
        is_sure = results.coverage >= _ENOUGH_FOR_FEATURE and not results.weak
        asks_for_more = results.constraints or self._query.about_failure or self._query.steps
        if is_answered or asks_for_more or not is_sure:
            return
        if feature := described_feature(results.ranked, self._query, self._index):
            results.features = [feature]

    def _rank_words(self, ranking: Ranking, reranker: Reranker) -> list[int]:
        """Finds the changes with every word. The first page may also have some that lack a word, and says which."""
        index, results, clauses = self._index, self._results, self._query.clauses
        hits = index.best(ranking.every_word(self._within), self._limit, self._weight)
        full = reranker.ordered(hits.scores)
        unconstrained = index.count(ranking.every_word([])) if self._within and hits.total < PAGE else hits.total
        if unconstrained and not full:
            self._explain_emptiness(ranking.every_word([]))
        # A note with one word of two is a poor match, so it is shown only when the notes have too few with both.
        is_pair = len(clauses) == 2
        if len(clauses) == 1 or (is_pair and (unconstrained >= PAGE or results.emptied_by)):
            return self._keep(full, hits.total)

        limit = PAGE if full and is_pair else _MOST_PARTIAL
        scores = _near_best(index.best(ranking.any_word(self._within), limit, self._weight).scores)
        partial = reranker.ordered(scores)
        if full:
            ranked = _distinct(full + partial)[:PAGE] if is_pair else _distinct(partial[:PAGE] + full)
            self._record_missing_words(ranking, [number for number in ranked if number not in hits.scores])
            return self._keep(ranked, hits.total + len(results.missing_words))

        results.order = "closest"
        self._keep(partial, len(partial))
        self._record_missing_words(ranking, partial[:1] + partial[results.page_span])
        if not partial and not results.emptied_by:
            self._explain_emptiness(ranking.any_word([]))
        return partial

    def _record_missing_words(self, ranking: Ranking, numbers: Sequence[int]) -> None:
        if not numbers:
            return
        for number, clauses in ranking.missing_clauses(_distinct(numbers)).items():
            if clauses:
                change = self._index.catalog.changes[number]
                self._results.missing_words[change.id] = [clause.word.text for clause in clauses]

    def _judge_words(self, ranking: Ranking, reranker: Reranker, best: int) -> None:
        """Decides whether the results of a short query are weak."""
        results, query = self._results, self._query
        best_id = results.ranked[0].id
        missing = results.missing_words.get(best_id, ())
        found_weight = sum(clause.weight for clause in query.clauses if clause.word.text not in missing)
        unknown_weight = len(query.unknown_words) * _UNKNOWN_WORD_WEIGHT * self._index.rarity(0)
        results.coverage = found_weight / (ranking.weight + unknown_weight)
        if best in ranking.answers or any(event.change == best_id for event in results.timeline):
            return
        asks_for_step = len(query.clauses) > 1 and not query.steps.isdisjoint(("removed", "deprecated", "ga", "beta"))
        misses_step = asks_for_step and not reranker.announces_asked_step(best)
        results.weak = results.coverage < _ENOUGH_OF_WORDS or bool(query.unknown_names) or misses_step

    def _rank_sentence(self, ranking: Ranking, reranker: Reranker) -> None:
        index, results = self._index, self._results
        scores = index.best(ranking.any_word(self._within), _MOST_PARTIAL, self._weight).scores
        if results.preferred_minors:
            within = [*self._within, unscored(index.on_lines(results.preferred_minors))]
            preferred = index.best(ranking.any_word(within), _MOST_PARTIAL, self._weight).scores
            scores |= {number: score * _WATCHED_WEIGHT for number, score in preferred.items()}
            scores = dict(sorted(scores.items(), key=lambda item: -item[1])[:_MOST_PARTIAL])
        ranked = reranker.ordered(_near_best(scores))
        results.order = "closest"
        self._keep(ranked, len(ranked))
        if not ranked:
            self._explain_emptiness(ranking.any_word([]))
        elif ranked[0] in ranking.answers:
            results.coverage = 1
        else:
            self._judge_sentence(ranking, ranked[:3])

    def _judge_sentence(self, ranking: Ranking, best: list[int]) -> None:
        """Decides whether the results of a sentence are weak, by whichever of the best covers most of it."""
        results, query = self._results, self._query
        missing_weights = [sum(each.weight for each in clauses) for clauses in ranking.missing_clauses(best).values()]
        results.coverage = 1 - min(missing_weights) / ranking.weight
        enough = _ENOUGH_IN_RANGE if results.request.has("from", "to") else _ENOUGH_OF_SENTENCE
        unexplained = any(not explanation.events and not explanation.removals for explanation in results.explanations)
        results.weak = results.coverage < enough or len(query.unknown_words) > len(query.clauses) or unexplained

    def _keep(self, numbers: list[int], total: int) -> list[int]:
        results, changes = self._results, self._index.catalog.changes
        results.ranked = [changes[number] for number in numbers]
        results.total = total
        for number in numbers[results.page_span]:
            if kep := self._index.announcements[number].kep:
                results.keps[changes[number].id] = kep
        return numbers

    def _explain_emptiness(self, query: Query) -> None:
        """Records each constraint without which the query has a match, or all of them if no single one is at fault."""
        constraints, counts = self._results.constraints, []
        for suspect in constraints:
            others = [other.query for other in constraints if other is not suspect]
            counts.append((suspect, self._index.count(all_of([query, *others]))))
        self._results.emptied_by = [(suspect, count) for suspect, count in counts if count]
        if constraints and not self._results.emptied_by and self._index.count(query):
            self._results.emptied_by = counts


def _weight_field(results: SearchResults, index: SearchIndex) -> WeightField:
    if results.query.is_sentence and (results.explanations or results.query.about_failure):
        return "incident"
    return "chore" if asks_for_updates(results.request.text) or names_component(results.query, index) else "lookup"


def _phrase_constraint(phrase: str, index: SearchIndex) -> Constraint:
    """Finds the phrase in the wording that is shown, or failing that in an earlier one."""
    words = phrase_words(phrase)
    query = index.phrase(words, "wording")
    return Constraint((), query if index.count(query) else index.phrase(words, "earlier"), phrase=phrase)


def _distinct(numbers: Iterable[int]) -> list[int]:
    return list(dict.fromkeys(numbers))


def _near_best(scores: dict[int, float]) -> dict[int, float]:
    best, kept = max(scores.values(), default=0), {}
    for place, (number, score) in enumerate(scores.items()):
        if score >= best * (_LEAST_SCORE_ON_FIRST_PAGE if place < PAGE else _LEAST_SCORE):
            kept[number] = score
    return kept


def _is_nonsense(query: ParsedQuery) -> bool:
    """One known word among unknown ones matches by chance, unless it is an identifier, a PR, a CVE or a release."""
    allowed = len(query.clauses) * (_UNKNOWN_IN_SENTENCE if query.is_sentence else 1)
    has_name = any(len(clause.word.parts) > 1 or clause.tag for clause in query.clauses)
    return len(query.unknown_words) > allowed and not has_name


def _recent_minors(watched: Sequence[Version]) -> list[int]:
    """Each cluster's own minor, and the one that it came from."""
    return sorted({minor for version in watched for minor in (version.minor - 1, version.minor)})
