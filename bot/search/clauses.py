"""A query's words as clauses: each thing asked for, the forms in which a note may have it, and its weight."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from bot.model.analysis import RETIRING_STEPS
from bot.model.support import CVE_PATTERN
from bot.search.index import SearchIndex
from bot.search.paste import PastedError, without_errors
from bot.search.query import asks_if_gone, describes_failure, steps_asked, without_idioms
from bot.search.spelling import corrected
from bot.search.terms import Phrase, Word, stem

_MOST_CLAUSES = 24  # Which of them a change matches is read from the bits of a 32-bit float.
_SENTENCE_WORDS = 6  # With this many words, no note is expected to have them all.
_SENTENCE_WORDS_IN_RANGE = 4  # Words that come with `from:` or `to:` usually describe a symptom.
_MOST_TOPIC_WORDS = 4
_PR_DIGITS = 5  # A shorter number is more likely a size or a port.

# A word's weight is its rarity among the notes, scaled by these.
_SYNONYM_SCALE = 0.85  # The word that was typed is a little better than its synonym.
_FAINT_SCALE = 0.3  # The vocabulary says that the word tells little.
_ERROR_SUBJECT_SCALE = 1.2  # What a pasted error names matters most,
_ERROR_CONTEXT_SCALE = 0.6  # and the words around the error matter least.
_IDENTIFIER_SCALE = 1.2  # In a sentence, an identifier was copied, while the other words were chosen.
_MOST_PLAIN_RARITY = 6.5  # In a sentence, a word that is rare in the notes is often just an everyday one.
_LEAST_PROGRAM_RARITY = 3.0  # Many notes name a program, yet a note about another program is no answer.

_PROGRAMS = frozenset({"kubelet", "kubeadm", "kubectl", "scheduler", "apiserver"})
_WITHIN_NAMES = frozenset({"and", "at", "in", "of", "to"})  # As in "encryption at rest".
_ALTERNATIVES = re.compile(r"[a-z]+/[a-z]+")  # As in "cpu/memory".
_PR_OR_CVE = re.compile(rf"#\d{{1,9}}|{CVE_PATTERN}", re.I)
_MINOR = re.compile(r"1\.\d+(?:\.\d+)?")


@dataclass(slots=True)
class Clause:
    word: Word
    place: int  # Among the query's words.
    forms: dict[Phrase, float] = field(default_factory=dict)  # Those that some note has, and the worth of each.
    tag: str | None = None  # A PR, CVE or release, which a change may carry without naming it.
    weight: float = 0
    is_step: bool = False  # It asks what happened, as "removed" does. The other clauses say to what.


@dataclass(slots=True)
class ParsedQuery:
    words: list[Word] = field(default_factory=list)
    clauses: list[Clause] = field(default_factory=list)
    is_sentence: bool = False  # It is a sentence or a log, so a good note may lack some of its words.
    is_topic: bool = False  # It only names something, as "cert rotation" does, and asks nothing about it.
    about_failure: bool = False
    asks_if_gone: bool = False
    steps: set[str] = field(default_factory=set)  # Those asked about: removed, deprecated...
    corrections: dict[str, str] = field(default_factory=dict)
    unknown_words: list[str] = field(default_factory=list)  # No note has these.
    unknown_names: list[str] = field(default_factory=list)  # Notes have only the parts of these identifiers.
    highlights: list[str] = field(default_factory=list)  # The excerpt of a long note should show these.


def parse_query(
    text: str, index: SearchIndex, errors: Sequence[PastedError], *, verbatim: bool, has_range: bool
) -> ParsedQuery:
    """`errors` are those found in the text. `verbatim` text is not corrected. A range is `from:` or `to:`."""
    if errors:
        rest = without_errors(text)
    elif verbatim:
        rest = text
    else:
        rest = without_idioms(text).strip() or text
    typed = index.analyzer.words(rest)

    query = ParsedQuery()
    query.is_sentence = bool(errors) or _is_sentence(text, typed, has_range, index)
    query.about_failure = bool(errors) or has_range or describes_failure(text)
    query.asks_if_gone = not query.about_failure and asks_if_gone(text)
    query.steps = steps_asked(rest).union(*(error.steps for error in errors))
    if query.asks_if_gone and "deprecated" in query.steps:  # What is "going away" may already have gone.
        query.steps.add("removed")

    scales: list[float] = []  # One for each of `query.words`.
    for word in index.analyzer.words(" ".join(error.subject for error in errors)):
        scales += _add_word(query, word, _ERROR_SUBJECT_SCALE, index)
    for word in typed if verbatim or errors else _correct_typos(query, typed, index):
        scales += _add_word(query, word, _ERROR_CONTEXT_SCALE if errors else 1, index)
    for clause in _distinct_clauses(query, index):
        _add_clause(query, clause, scales[clause.place], index)

    heaviest = sorted(query.clauses, key=lambda clause: -clause.weight)[:_MOST_CLAUSES]
    query.clauses = sorted(heaviest, key=lambda clause: clause.place)
    query.is_topic = rest == text and not verbatim and _is_topic(query, index)
    return query


def _is_topic(query: ParsedQuery, index: SearchIndex) -> bool:
    if query.is_sentence or query.about_failure or query.asks_if_gone or query.steps or query.unknown_words:
        return False
    if not 0 < len(query.clauses) <= _MOST_TOPIC_WORDS or any(each.tag or each.word.is_flag for each in query.clauses):
        return False
    return all(word.letters in _WITHIN_NAMES or not index.vocabulary.is_ignored(word.text) for word in query.words)


def _is_sentence(text: str, typed: Sequence[Word], has_range: bool, index: SearchIndex) -> bool:
    if "error:" in text.lower() or (has_range and describes_failure(text)):
        return True
    if len(typed) >= _SENTENCE_WORDS and (has_range or any(word.is_identifier for word in typed)):
        return True
    telling = sum(not index.vocabulary.is_ignored(word.text) for word in typed)
    return telling >= (_SENTENCE_WORDS_IN_RANGE if has_range else _SENTENCE_WORDS)


def _correct_typos(query: ParsedQuery, typed: Sequence[Word], index: SearchIndex) -> list[Word]:
    words = []
    for word in typed:
        meant = corrected(word, index, in_sentence=query.is_sentence)
        if meant == word.text:
            words.append(word)
        else:
            query.corrections[word.text] = meant
            words += index.analyzer.words(meant)
    return words


def _add_word(query: ParsedQuery, word: Word, scale: float, index: SearchIndex) -> list[float]:
    """Adds the pieces of the word that notes have, and returns the scale of each."""
    is_alternatives = query.is_sentence and not query.about_failure and _ALTERNATIVES.fullmatch(word.text)
    pieces = word.split() if is_alternatives else index.known_pieces(word)
    path_length = 1 + word.text.count(".") + word.text.count("/")
    if word.is_identifier and len(pieces) > path_length:
        query.unknown_names.append(word.text)
    query.words += pieces
    if query.is_sentence and pieces:  # One long path must not outweigh the rest of a sentence.
        scale /= math.sqrt(len(pieces))
    return [scale] * len(pieces)


def _distinct_clauses(query: ParsedQuery, index: SearchIndex) -> Iterable[Clause]:
    words = query.words
    telling = [place for place, word in enumerate(words) if not index.vocabulary.is_ignored(word.text)]
    clauses: dict[Phrase, Clause] = {}
    for place in telling or range(len(words)):
        if words[place].stems not in clauses:
            clauses[words[place].stems] = _new_clause(words[place], place, index)

    for places, synonyms in index.vocabulary.synonyms(words):
        present = [phrase for phrase in synonyms if index.phrase_frequency(phrase)]
        # A shorter name would be highlighted inside other words.
        query.highlights += [synonyms[phrase] for phrase in present if len(synonyms[phrase]) > 3]
        for place in places:
            if clause := clauses.get(words[place].stems):
                clause.forms = dict.fromkeys(present, _SYNONYM_SCALE) | clause.forms

    for first, second in pairwise(clauses.values()):  # "Side car" also finds "sidecar".
        joined = (stem(first.word.letters + second.word.letters),)
        if second.place == first.place + 1 and index.phrase_frequency(joined):
            first.forms[joined] = second.forms[joined] = 1
    return clauses.values()


def _new_clause(word: Word, place: int, index: SearchIndex) -> Clause:
    tag = _tag(word)
    clause = Clause(word, place, tag=tag if tag and index.frequency(tag, "tags") else None)
    count = index.phrase_frequency(word.stems)
    # A note may cite an issue by its number, but `#100` must not find "100 MB".
    only_as_tag = word.text.startswith("#") and (clause.tag or len(word.letters) < _PR_DIGITS)
    if count and not only_as_tag:
        clause.forms[word.stems] = 1
    # A word that only one or two notes have may be a typo that their authors made too.
    may_be_typo = len(word.parts) == 1 and count in (1, 2) and not index.english.uses(word.letters)
    if may_be_typo and (usual := index.speller.common_neighbour(word.letters)):
        clause.forms.setdefault(index.analyzer.word(usual).stems, _SYNONYM_SCALE)
    return clause


def _tag(word: Word) -> str | None:
    if _PR_OR_CVE.fullmatch(word.text):
        return word.text.lower()
    if _MINOR.fullmatch(word.letters):
        return f"v:{word.letters}"
    return f"#{word.letters}" if word.letters.isdigit() and len(word.letters) >= _PR_DIGITS else None


def _add_clause(query: ParsedQuery, clause: Clause, scale: float, index: SearchIndex) -> None:
    """Weighs the clause and adds it to the query, or records that no note has it."""
    word, vocabulary = clause.word, index.vocabulary
    steps = steps_asked(word.text) if query.steps else set()
    clause.is_step = bool(steps)
    # What is not removed may be deprecated, and the reverse.
    if query.asks_if_gone and steps.intersection(RETIRING_STEPS):
        clause.forms = {(stem(step),): _SYNONYM_SCALE for step in RETIRING_STEPS} | clause.forms

    counts = {form: index.phrase_frequency(form) for form in clause.forms}
    clause.forms = {form: worth for form, worth in clause.forms.items() if counts[form]}
    count = sum(counts.values()) + (index.frequency(clause.tag, "tags") if clause.tag else 0)
    is_faint = vocabulary.is_faint(word) if query.is_sentence and query.about_failure else vocabulary.is_slight(word)
    if not count:
        if not is_faint:
            query.unknown_words.append(word.text)
        return

    rarity = index.rarity(count)
    if query.is_sentence:
        rarity = rarity * _IDENTIFIER_SCALE if word.is_identifier else min(rarity, _MOST_PLAIN_RARITY)
    if word.letters in _PROGRAMS:
        rarity = max(rarity, _LEAST_PROGRAM_RARITY)
    clause.weight = scale * rarity
    if is_faint:
        clause.weight *= _FAINT_SCALE
    else:  # The stem of "policy" is "polici", which the note's text does not have.
        query.highlights.append(word.text if len(word.parts) > 1 else word.stems[0].removesuffix("i"))
    query.clauses.append(clause)
