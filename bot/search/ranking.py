"""Clauses as Tantivy queries. They are built term by term, so no user's text meets a query parser."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise, product

from tantivy import Occur, Query

from bot.search.clauses import Clause, Reading, phrase_terms, rarity, runs
from bot.search.findings import Record
from bot.search.index import SearchIndex
from bot.search.intent import said_term
from bot.search.terms import flag_term, name_term, pair_term

# Shares of a clause's weight. The flat share is for having the word at all, so that a long note is not buried.
_FLAT = 0.6
_BY_LENGTH = 0.4
_TOGETHER = 0.2
_REVERSED = 0.6
_WHOLE = 0.45
_SPELT_OUT = 0.3
_EVERY = 0.3
_FLAG = 0.4
_SAID = 0.5
_ON_RECORD = 0.8
_IN_HISTORY = 0.15
_IN_MINOR = 0.4


class Ranking:
    def __init__(self, index: SearchIndex, reading: Reading, record: Record) -> None:
        self._index = index
        self._reading = reading
        self.weight = sum(clause.weight for clause in reading.clauses)
        self.answers = index.numbers(record.answers)
        self._matches = [self._match(clause) for clause in reading.clauses]
        self._on_record = [self._flat(index.numbered(self.answers), _ON_RECORD)] if self.answers else []
        self._bonuses = [*self._together(), *self._wholes(), *self._said()]
        if record.history:
            self._bonuses.append(self._flat(index.numbered(index.numbers(record.history)), _IN_HISTORY))
        if record.minors:
            self._bonuses.append(self._flat(index.on_lines(record.minors), _IN_MINOR))

    def every_word(self, within: Sequence[Query]) -> Query:
        flat = self._flat(Query.all_query(), _FLAT)
        return _combined([*self._matches, flat, *within], [*self._bonuses, *self._on_record])

    def any_word(self, within: Sequence[Query]) -> Query:
        every = [] if self._reading.sentence else [self._flat(all_of(self._matches), _EVERY)]
        pairs = zip(self._matches, self._reading.clauses, strict=True)
        flat = [Query.const_score_query(match, _FLAT * clause.weight) for match, clause in pairs]
        return _combined([_any([*self._matches, *flat, *self._on_record]), *within], [*self._bonuses, *every])

    def lacking(self, numbers: Sequence[int]) -> dict[int, list[Clause]]:
        """The clauses that each of those changes does not match."""
        bits = [Query.const_score_query(match, 1 << at) for at, match in enumerate(self._matches)]
        query = _combined([Query.const_score_query(self._index.numbered(numbers), 0)], bits)
        masks = self._index.best(query, len(numbers)).scores
        clauses = list(enumerate(self._reading.clauses))
        return {number: [clause for at, clause in clauses if not int(mask) >> at & 1] for number, mask in masks.items()}

    def _flat(self, query: Query, share: float) -> Query:
        return Query.const_score_query(query, share * self.weight)

    def _match(self, clause: Clause) -> Query:
        weight = _BY_LENGTH * clause.weight
        forms = [self._terms(phrase_terms(form), weight * worth) for form, worth in clause.forms.items()]
        if clause.tag:
            forms.append(Query.const_score_query(self._index.tagged([clause.tag]), weight))
        return forms[0] if len(forms) == 1 else Query.disjunction_max_query(forms)

    def _terms(self, terms: Sequence[str], weight: float) -> Query:
        """Scores `weight` in a note of average length, however rare the terms are: `sts` is worth `StatefulSet`."""
        index = self._index
        if len(terms) == 1:
            return Query.boost_query(index.term(terms[0]), weight / rarity(index.frequency(terms[0]), index))
        query = _combined([index.term(term) for term in terms], ())
        return Query.boost_query(query, weight / sum(rarity(index.frequency(term), index) for term in terms))

    def _bonus(self, terms: Mapping[str, float], weight: float) -> Iterator[Query]:
        """For the best of those terms, each with its worth."""
        present = [self._terms([term], weight * worth) for term, worth in terms.items() if self._index.frequency(term)]
        if present:
            yield present[0] if len(present) == 1 else Query.disjunction_max_query(present)

    def _together(self) -> Iterator[Query]:
        for first, second in pairwise(self._reading.clauses):
            pairs: dict[str, float] = {}
            for (one, worth), (other, other_worth) in product(first.forms.items(), second.forms.items()):
                # A form that both have, such as `hpa` for "pod autoscaler", is the two together.
                term = phrase_terms(one)[0] if one == other else pair_term(one[-1], other[0])
                pairs[term] = max(pairs.get(term, 0), worth * other_worth)
                if not self._reading.sentence:  # "Rotation of certificates" is "certificate rotation".
                    pairs.setdefault(pair_term(other[-1], one[0]), worth * other_worth * _REVERSED)
            yield from self._bonus(pairs, _TOGETHER * 2 * min(first.weight, second.weight))

    def _wholes(self) -> Iterator[Query]:
        weights = {clause.place: clause.weight for clause in self._reading.clauses}
        for clause in self._reading.clauses:
            if len(clause.word.parts) > 1:
                yield from self._bonus({name_term(clause.word.letters): 1}, _WHOLE * clause.weight)
            if clause.word.flag:
                term = flag_term(clause.word.letters)
                yield from self._bonus({term: 1}, _FLAG * rarity(self._index.frequency(term), self._index))
        for run, letters in runs(self._reading.words):
            if self._reading.sentence and len(run) > 4:
                continue
            term = name_term(letters)
            frequency = self._index.frequency(term)
            if frequency and run[-1] in weights:
                weight = min(sum(weights.get(place, 0) for place in run), 1.5 * rarity(frequency, self._index))
                yield self._terms([term], (_TOGETHER if self._reading.sentence else _SPELT_OUT) * weight)

    def _said(self) -> Iterator[Query]:
        for step in sorted(self._reading.steps):
            for clause in self._reading.clauses:
                forms = [[said_term(step, part) for part in form] for form in clause.forms]
                weight = _SAID * clause.weight * (0.4 if self._reading.sentence else 1)
                present = [self._terms(terms, weight) for terms in forms if all(map(self._index.frequency, terms))]
                if present:
                    yield Query.disjunction_max_query(present)


def restricting(query: Query) -> Query:
    """Lets the same changes through, and adds nothing to their scores."""
    return Query.const_score_query(query, 0)


def all_of(queries: Sequence[Query]) -> Query:
    return _combined(queries, ()) if queries else Query.all_query()


def _any(queries: Sequence[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def _combined(required: Iterable[Query], optional: Iterable[Query]) -> Query:
    return Query.boolean_query(
        [*((Occur.Must, each) for each in required), *((Occur.Should, each) for each in optional)]
    )
