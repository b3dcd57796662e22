"""Clauses as Tantivy queries. They are built term by term, so no user's text meets a query parser."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise, product

from tantivy import Occur, Query

from bot.search.clauses import Clause, ParsedQuery
from bot.search.explanations import CitedChanges
from bot.search.index import SearchIndex
from bot.search.terms import flag_term, name_term, pair_term, phrase_terms, step_term

# A note earns these shares of a clause's weight.
_PRESENCE_SHARE = 0.6  # For having the word at all, so that a long note is not buried.
_BM25_SHARE = 0.4  # For having it often, or in few words.
_ADJACENT_SHARE = 0.2  # For having it beside its neighbour in the query.
_WHOLE_NAME_SHARE = 0.45  # For having an identifier whole, and not just its parts.
_FLAG_SHARE = 0.4  # For having a flag with its dashes.
_SPELT_OUT_SHARE = 0.3  # For having the identifier that several words spell, as "node swap" does `NodeSwap`.
_STEP_SHARE = 0.5  # For having the word in a statement that announces the step that was asked about.
_STEP_SHARE_IN_SENTENCE = 0.2  # A sentence may say "removed" without asking about a removal.

# A note earns these shares of the whole query's weight.
_EVERY_WORD_SHARE = 0.3  # For having every word of a short query.
_CITED_ANSWER_SHARE = 0.8  # The lifecycle data cites it for the step that was asked about.
_CITED_STEP_SHARE = 0.15  # The data cites it for another step of the same thing.

_MOST_NAME_WORDS = 7  # So many neighbouring words may spell one identifier.


class Ranking:
    def __init__(self, index: SearchIndex, query: ParsedQuery, cited: CitedChanges) -> None:
        self._index = index
        self._query = query
        self.weight = sum(clause.weight for clause in query.clauses)
        self.answers = index.numbers(cited.answers)
        self._matches = [self._match(clause) for clause in query.clauses]
        self._cited = [self._flat(index.numbered(self.answers), _CITED_ANSWER_SHARE)] if self.answers else []
        self._bonuses = [*self._adjacent_words(), *self._whole_names(), *self._spelt_out_names(), *self._steps()]
        if cited.history:
            self._bonuses.append(self._flat(index.numbered(index.numbers(cited.history)), _CITED_STEP_SHARE))

    def every_word(self, within: Sequence[Query]) -> Query:
        presence = self._flat(Query.all_query(), _PRESENCE_SHARE)
        return _combined([*self._matches, presence, *within], [*self._bonuses, *self._cited])

    def any_word(self, within: Sequence[Query]) -> Query:
        alternatives = self._matches.copy()
        for match, clause in zip(self._matches, self._query.clauses, strict=True):
            alternatives.append(Query.const_score_query(match, _PRESENCE_SHARE * clause.weight))
        every = [] if self._query.is_sentence else [self._flat(all_of(self._matches), _EVERY_WORD_SHARE)]
        return _combined([_combined((), alternatives + self._cited), *within], self._bonuses + every)

    def missing_clauses(self, numbers: Sequence[int]) -> dict[int, list[Clause]]:
        """Those that each change does not match. One search tells all, since each clause scores a bit of its own."""
        bits = [Query.const_score_query(match, 1 << bit) for bit, match in enumerate(self._matches)]
        masks = self._index.best(_combined([unscored(self._index.numbered(numbers))], bits), len(numbers)).scores
        missing = {}
        for number, mask in masks.items():
            missing[number] = [clause for bit, clause in enumerate(self._query.clauses) if not int(mask) & 1 << bit]
        return missing

    def _flat(self, query: Query, share: float) -> Query:
        return Query.const_score_query(query, share * self.weight)

    def _match(self, clause: Clause) -> Query:
        weight = _BM25_SHARE * clause.weight
        forms = [self._terms(phrase_terms(form), weight * worth) for form, worth in clause.forms.items()]
        if clause.tag:
            forms.append(Query.const_score_query(self._index.tagged([clause.tag]), weight))
        return _best_of(forms)

    def _terms(self, terms: Sequence[str], weight: float) -> Query:
        """Scores `weight` in a note of average length, however rare the terms are: `sts` is worth `StatefulSet`."""
        index = self._index
        query = index.term(terms[0]) if len(terms) == 1 else all_of([index.term(term) for term in terms])
        return Query.boost_query(query, weight / sum(index.rarity(index.frequency(term)) for term in terms))

    def _bonus(self, weights: Mapping[str, float]) -> Iterator[Query]:
        """Scores the best of those terms. It yields nothing if no note has any."""
        if present := [self._terms([term], weight) for term, weight in weights.items() if self._index.frequency(term)]:
            yield _best_of(present)

    def _adjacent_words(self) -> Iterator[Query]:
        for first, second in pairwise(self._query.clauses):
            pair_weight = _ADJACENT_SHARE * 2 * min(first.weight, second.weight)
            pairs: dict[str, float] = {}
            for one, other in product(first.forms, second.forms):
                weight = pair_weight * first.forms[one] * second.forms[other]
                term = pair_term(one[-1], other[0])
                pairs[term] = max(pairs.get(term, 0), weight)
            yield from self._bonus(pairs)

    def _whole_names(self) -> Iterator[Query]:
        for clause in self._query.clauses:
            if len(clause.word.parts) > 1:
                yield from self._bonus({name_term(clause.word.letters): _WHOLE_NAME_SHARE * clause.weight})
            if clause.word.is_flag:
                term = flag_term(clause.word.letters)
                yield from self._bonus({term: _FLAG_SHARE * self._index.rarity(self._index.frequency(term))})

    def _spelt_out_names(self) -> Iterator[Query]:
        words = self._query.words
        weights = {clause.place: clause.weight for clause in self._query.clauses}
        share = _ADJACENT_SHARE if self._query.is_sentence else _SPELT_OUT_SHARE
        for start, first in enumerate(words):
            letters, weight = first.letters, weights.get(start, 0)
            for end in range(start + 1, min(start + _MOST_NAME_WORDS, len(words))):
                letters, weight = letters + words[end].letters, weight + weights.get(end, 0)
                if end in weights:
                    yield from self._bonus({name_term(letters): share * weight})

    def _steps(self) -> Iterator[Query]:
        share = _STEP_SHARE_IN_SENTENCE if self._query.is_sentence else _STEP_SHARE
        for step, clause in product(sorted(self._query.steps), self._query.clauses):
            present = []
            for form in clause.forms:
                terms = [step_term(step, stem) for stem in form]
                if all(map(self._index.frequency, terms)):
                    present.append(self._terms(terms, share * clause.weight))
            if present:
                yield _best_of(present)


def unscored(query: Query) -> Query:
    """Lets the same changes through, and adds nothing to their scores."""
    return Query.const_score_query(query, 0)


def all_of(queries: Sequence[Query]) -> Query:
    return _combined(queries, ()) if queries else Query.all_query()


def _best_of(queries: Sequence[Query]) -> Query:
    return queries[0] if len(queries) == 1 else Query.disjunction_max_query(queries)


def _combined(required: Iterable[Query], optional: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Must, each) for each in required] + [(Occur.Should, each) for each in optional])
