"""One search, from what was typed to the changes that answer it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from tantivy import Query

from bot.catalog.coverage import unread_guide
from bot.errors import BadInput
from bot.model.change import Change
from bot.model.lifecycle import Event
from bot.model.version import Version
from bot.search.clauses import Reading, rarity, read_words
from bot.search.filters import Filters, Restriction
from bot.search.findings import Finding, explain, on_record, removed_flags, retired_kinds, timeline
from bot.search.index import SearchIndex
from bot.search.intent import asks_for_updates
from bot.search.paste import LONGEST_KEPT, condense
from bot.search.pasted_errors import find_complaints
from bot.search.query import LONGEST_QUERY, SearchRequest, as_words, parse_request, undecorated, undo_formatting
from bot.search.ranking import Ranking, all_of, restricting
from bot.search.reranking import DEPTH, Reranking
from bot.search.terms import phrase_words

PAGE = 5
_CLOSEST = 25  # How many changes are offered when none need have every word.
_FAR = 0.4  # Of the best score. Anything below is no longer close.
_PREFERRED = 1.5
_MOST_RETRIES = 3
_ENOUGH = 0.4  # Of a sentence's weight, for its best match not to be called weak.
_ENOUGH_IN_RANGE = 0.29  # Among one upgrade's notes, less is still no chance.
_MOST = 0.6  # Of a few words.
_UNKNOWN = 0.6  # What a word that no note has counts for, of the greatest rarity.
_ANNOUNCED = ("removed", "deprecated", "ga", "beta")
_FAR_BETTER = 2  # Times the share, for the results beyond a filter to replace weak ones within it.


@dataclass(slots=True)
class Results:
    request: SearchRequest  # Searching for it again gives the same results.
    reading: Reading
    restrictions: Sequence[Restriction]
    condensed: bool
    size: int  # Of a page.
    ranked: list[Change] = field(default_factory=list)  # From the best, to the end of the page at least.
    total: int = 0
    order: Literal["newest", "best", "closest"] = "best"
    lacking: dict[str, list[str]] = field(default_factory=dict)  # By change id: words of a short query.
    keps: dict[str, str] = field(default_factory=dict)  # By change id: the KEP whose words also find it.
    weak: bool = False
    share: float = 0  # Of the query's weight, what its best match has.
    findings: Sequence[Finding] = ()
    gaps: Sequence[str] = ()  # In the data behind the findings.
    timeline: Sequence[Event] = ()
    preferred: Sequence[int] = ()  # Minors.
    emptied: list[tuple[Restriction, int]] = field(default_factory=list)  # Each, and what is found without it.
    retry: "Retry | None" = None

    @property
    def pages(self) -> int:
        return max(1, -(-self.total // self.size))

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

    dropped: Sequence[Restriction]
    results: Results


def find(
    index: SearchIndex,
    typed: str,
    clusters: Mapping[str, Version] | None = None,
    watched: Sequence[Version] = (),
    size: int = PAGE,
) -> Results:
    """`clusters` are the names that stand for versions. A pasted error prefers the `watched` versions."""
    filters = Filters(index, clusters or {})
    request = parse_request(undecorated(undo_formatting(typed[: 10 * LONGEST_QUERY])), filters.check)
    if not request.text and not request.filters:
        raise BadInput("Give some words to search for, such as: cert rotation")
    condensed = len(request.text) > LONGEST_KEPT and not request.phrases
    text = " ".join(request.text.split()) if request.phrases else as_words(condense(request.text, index))

    def run(asked: SearchRequest) -> Results:
        results = _run(index, asked, filters, watched, size, bool(request.text))
        results.condensed = condensed
        return results

    results = run(request._replace(text=text))
    if results.restrictions and text and (results.weak or not results.total):
        results.retry = _retry(results, run)
    return results


def without(request: SearchRequest, restrictions: Iterable[Restriction]) -> SearchRequest:
    """A phrase's words stay, as words."""
    for each in restrictions:
        unquoted = request.text.replace(str(each), each.phrase) if each.phrase else request.text
        request = request.without(*each.filters)._replace(text=unquoted)
    return request


def _retry(strict: Results, run: Callable[[SearchRequest], Results]) -> Retry | None:
    """Gives up as little as will do: a phrase before a filter, and one of them before all."""
    suspects = [each for each, count in strict.emptied if count] or strict.restrictions
    choices = [[each] for each in sorted(suspects, key=lambda each: not each.phrase)[:_MOST_RETRIES]]
    if len(strict.restrictions) > 1:
        choices.append(list(strict.restrictions))
    found = None
    for dropped in choices:
        wider = run(without(strict.request, dropped)._replace(cut=strict.request.cut))
        if wider.total and not wider.weak:
            better = (strict.emptied and not wider.lacking) or wider.share >= _FAR_BETTER * strict.share
            if better:
                return Retry(dropped, wider)
        elif wider.total and not strict.total:
            found = found or Retry(dropped, wider)
    return found


def _run(
    index: SearchIndex, request: SearchRequest, filters: Filters, watched: Sequence[Version], size: int, had_text: bool
) -> Results:
    text = request.text
    complaints = find_complaints(text)
    reading = read_words(text, index, complaints, verbatim=bool(request.phrases), ranged=_is_ranged(request))
    restrictions = [
        *filters.restrictions(request.filters, faults=had_text),
        *(_phrase(each, index) for each in request.phrases),
    ]
    results = Results(request, reading, restrictions, False, size)
    if reading.sentence:
        results.findings = explain(complaints, text, index.history, retired_kinds(text, index))
        results.gaps = unread_guide(index.catalog) if any(each.category == "api" for each in complaints) else ()
        if not any(each.name in ("v", "from", "to") for each in request.filters):
            results.preferred = _recent_minors(watched)
    elif reading.words:
        results.timeline = timeline(" ".join(reading.corrections.get(w, w) for w in text.split()), index)
        if not results.timeline:
            results.findings = retired_kinds(text, index) or removed_flags(text, index.history)
    search = _Search(index, results, max(request.page * size, DEPTH))
    if not had_text:
        search.list_newest()
    elif reading.clauses and not _is_nonsense(reading):
        search.rank()
    return results


class _Search:
    """Fills in the results."""

    def __init__(self, index: SearchIndex, results: Results, limit: int) -> None:
        self._index = index
        self._results = results
        self._limit = min(limit, len(index.catalog.changes) + 1)
        self._within = [restricting(each.query) for each in results.restrictions]

    def list_newest(self) -> None:
        hits = self._index.newest(all_of(self._within), self._limit)
        self._results.order = "newest"
        self._keep(list(hits.scores), hits.total)
        if not hits.total:
            self._blame(Query.all_query())

    def rank(self) -> None:
        results = self._results
        record = on_record(results.findings, results.timeline, results.reading.steps)
        ranking = Ranking(self._index, results.reading, record)
        reranking = Reranking(self._index, results.reading)
        if results.reading.sentence:
            self._rank_sentence(ranking, reranking)
        elif ranked := self._rank_words(ranking, reranking):
            self._doubt_words(ranking, reranking, ranked[0])

    def _rank_words(self, ranking: Ranking, reranking: Reranking) -> list[int]:
        """The changes with every word. The first page may also have some that lack a word, and says which."""
        index, results = self._index, self._results
        count, weight = len(results.reading.clauses), self._weight()
        full = index.best(ranking.every_word(self._within), self._limit, weight)
        anywhere = index.count(ranking.every_word([])) if self._within and full.total < PAGE else full.total
        if anywhere and not full.total:
            self._blame(ranking.every_word([]))
        if count == 1 or (count == 2 and (anywhere >= PAGE or results.emptied)):
            return self._keep(reranking.ordered(full.scores), full.total)
        limit = PAGE if full.total and count == 2 else _CLOSEST
        scores = _close(index.best(ranking.any_word(self._within), limit, weight).scores)
        # Half of a query is a weak match whatever the note is.
        halves = count == 2 and max(each.weight for each in results.reading.clauses) < _MOST * ranking.weight
        near = list(scores) if halves else reranking.ordered(scores)
        if full.total:
            whole = reranking.ordered(full.scores)
            ranked = [*dict.fromkeys([*whole, *near])][:PAGE] if count == 2 else [*dict.fromkeys(near[:PAGE] + whole)]
            self._mark(ranking, [number for number in ranked if number not in full.scores])
            return self._keep(ranked, full.total + len(results.lacking))
        results.order = "closest"
        self._keep(near, len(near))
        self._mark(ranking, near[:1] + near[results.page_span])
        if not near and not results.emptied:
            self._blame(ranking.any_word([]))
        return near

    def _mark(self, ranking: Ranking, numbers: Sequence[int]) -> None:
        for number, clauses in ranking.lacking(list(set(numbers))).items() if numbers else ():
            if clauses:
                self._results.lacking[self._index.catalog.changes[number].id] = [each.word.text for each in clauses]

    def _doubt_words(self, ranking: Ranking, reranking: Reranking, first: int) -> None:
        results, reading = self._results, self._results.reading
        lacking = results.lacking.get(results.ranked[0].id, ())
        had = sum(each.weight for each in reading.clauses if each.word.text not in lacking)
        results.share = had / (ranking.weight + len(reading.unknown) * _UNKNOWN * rarity(0, self._index))
        if first not in ranking.answers and not any(each.change == results.ranked[0].id for each in results.timeline):
            aside = not reading.steps.isdisjoint(_ANNOUNCED) and not reranking.is_to_the_point(first)
            results.weak = results.share < _MOST or bool(reading.unnamed) or (aside and len(reading.clauses) > 1)

    def _rank_sentence(self, ranking: Ranking, reranking: Reranking) -> None:
        index, results = self._index, self._results
        scores = index.best(ranking.any_word(self._within), _CLOSEST, self._weight()).scores
        if results.preferred:
            recent = restricting(index.on_lines(results.preferred))
            theirs = index.best(ranking.any_word([*self._within, recent]), _CLOSEST, self._weight()).scores
            scores |= {number: score * _PREFERRED for number, score in theirs.items()}
            scores = dict(sorted(scores.items(), key=lambda item: -item[1])[:_CLOSEST])
        ranked = reranking.ordered(_close(scores))
        results.order = "closest"
        self._keep(ranked, len(ranked))
        if not ranked:
            self._blame(ranking.any_word([]))
        elif ranked[0] in ranking.answers:
            results.share = 1
        else:
            lacked = min(sum(each.weight for each in clauses) for clauses in ranking.lacking(ranked[:3]).values())
            unexplained = any(not finding.events and not finding.removals for finding in results.findings)
            results.share = 1 - lacked / ranking.weight
            enough = _ENOUGH_IN_RANGE if _is_ranged(results.request) else _ENOUGH
            results.weak = results.share < enough or _mostly_unknown(results.reading) or unexplained

    def _keep(self, numbers: list[int], total: int) -> list[int]:
        changes = self._index.catalog.changes
        self._results.ranked = [changes[number] for number in numbers]
        self._results.total = total
        gists = self._index.gists
        self._results.keps = {changes[n].id: gists[n].kep for n in numbers[self._results.page_span] if gists[n].kep}
        return numbers

    def _blame(self, query: Query) -> None:
        """Finds the restrictions that each stand between the query and a result, or else blames them together."""
        restrictions = self._results.restrictions
        counts = [
            (each, self._index.count(all_of([query, *(other.query for other in restrictions if other is not each)])))
            for each in restrictions
        ]
        self._results.emptied = [(each, count) for each, count in counts if count]
        if restrictions and not self._results.emptied and self._index.count(query):
            self._results.emptied = counts

    def _weight(self) -> str:
        results = self._results
        if results.reading.sentence and (results.findings or results.reading.troubled):
            return "incident"
        return "chore" if asks_for_updates(results.request.text) else "lookup"


def _is_ranged(request: SearchRequest) -> bool:
    return any(each.name in ("from", "to") for each in request.filters)


def _phrase(phrase: str, index: SearchIndex) -> Restriction:
    """In the wording that is shown, or failing that in an earlier one."""
    words = phrase_words(phrase)
    query = index.phrase(words, "wording")
    return Restriction((), query if index.count(query) else index.phrase(words, "earlier"), phrase=phrase)


def _close(scores: dict[int, float]) -> dict[int, float]:
    best = next(iter(scores.values()), 0)
    ranked = enumerate(scores.items())
    return {number: score for at, (number, score) in ranked if score >= best * (_FAR / 2 if at < PAGE else _FAR)}


def _mostly_unknown(reading: Reading) -> bool:
    return len(reading.unknown) > len(reading.clauses)


def _is_nonsense(reading: Reading) -> bool:
    """One known word among unknown ones is chance, unless it is an identifier. A sentence may name much else."""
    outnumbered = len(reading.unknown) > len(reading.clauses) * (3 if reading.sentence else 1)
    return outnumbered and not any(len(each.word.parts) > 1 or each.tag for each in reading.clauses)


def _recent_minors(watched: Sequence[Version]) -> list[int]:
    """Each cluster's own, and the one that it came from."""
    return sorted({minor for version in watched for minor in (version.minor - 1, version.minor)})
