"""A query's words as clauses: each thing asked for, the forms in which a note may have it, and its weight."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from bot.model.support import CVE_PATTERN
from bot.search.correction import corrected
from bot.search.index import SearchIndex
from bot.search.intent import ENDINGS, doubts_survival, plainly, steps_asked, tells_of_trouble
from bot.search.pasted_errors import PastedError, without_complaints
from bot.search.terms import Phrase, Word, pair_term, stem

_MOST_CLAUSES = 24  # Which of them a change matches is read from the bits of a 32-bit float.
_SENTENCE = 6  # With this many words, no note is expected to have them all.
_SYNONYM = 0.85
_FAINT = 0.3
_SUBJECT = 1.2  # What an error complains of,
_CONTEXT = 0.6  # and the words around that error.
_IDENTIFIER = 1.2
_PARTS = 0.7
_PLAIN_AT_MOST = 6.5  # In a sentence, a word that is rare in the notes is often just an everyday one.
_PROGRAM = 3.0  # Many notes name one, yet a note about another program is no answer.
_PROGRAMS = frozenset({"kubelet", "kubeadm", "kubectl", "scheduler", "apiserver"})
_PR_DIGITS = 5
_SPELLS_WORDS = re.compile(r"^--|_")
_EITHER = re.compile(r"[a-z]+/[a-z]+")  # "cpu/memory"
_REFERENCE = re.compile(rf"#\d{{1,9}}|{CVE_PATTERN}", re.I)
_MINOR = re.compile(r"1\.\d+(?:\.\d+)?")


@dataclass(slots=True)
class Clause:
    word: Word
    place: int  # Among the query's words.
    forms: dict[Phrase, float] = field(default_factory=dict)  # Those that some note has, and the worth of each.
    tag: str | None = None  # A PR, CVE or release, which a change may carry without naming it.
    weight: float = 0
    step: bool = False  # It asks what happened, and the others say to what.


@dataclass(slots=True)
class Reading:
    words: list[Word] = field(default_factory=list)
    clauses: list[Clause] = field(default_factory=list)
    sentence: bool = False
    troubled: bool = False  # It seems to tell of a failure.
    doubts: bool = False  # It asks whether something is still there.
    steps: set[str] = field(default_factory=set)  # Those asked about: removed, deprecated...
    corrections: dict[str, str] = field(default_factory=dict)
    unknown: list[str] = field(default_factory=list)  # Words that no note has.
    unnamed: list[str] = field(default_factory=list)  # Identifiers of which notes have only the parts.
    marks: list[str] = field(default_factory=list)  # What to show of a long note.


def read_words(
    text: str, index: SearchIndex, complaints: Sequence[PastedError], *, verbatim: bool, ranged: bool
) -> Reading:
    """`complaints` are those in the text. `verbatim` text has no slips. `ranged` text is about an upgrade."""
    subjects = " ".join(complaint.subject for complaint in complaints)
    rest = without_complaints(text) if complaints else text if verbatim else plainly(text).strip() or text
    typed = index.analyzer.words(rest)
    many = "error:" in text.lower() or _is_sentence(typed, ranged, index) or (ranged and tells_of_trouble(text))
    reading = Reading(sentence=many or bool(complaints), troubled=ranged or bool(complaints) or tells_of_trouble(text))
    reading.doubts = not reading.troubled and doubts_survival(text)
    reading.steps = steps_asked(rest).union(*(complaint.steps for complaint in complaints))
    if reading.doubts and "deprecated" in reading.steps:  # What is going away may have gone.
        reading.steps.add("removed")
    shares = [
        share * _SUBJECT for word in index.analyzer.words(subjects) for share in _add_pieces(word, index, reading)
    ]
    for word in typed:
        token = word.text if verbatim or complaints else corrected(word, index, wary=reading.sentence)
        if token != word.text:
            reading.corrections[word.text] = token
        for meant in [word] if token == word.text else index.analyzer.words(token):
            shares += [share * (_CONTEXT if complaints else 1) for share in _add_pieces(meant, index, reading)]
    for clause in _distinct_clauses(reading, index):
        _weigh(clause, shares[clause.place], index, reading)
    if len(reading.clauses) > _MOST_CLAUSES:
        heaviest = sorted(reading.clauses, key=lambda clause: -clause.weight)[:_MOST_CLAUSES]
        reading.clauses = sorted(heaviest, key=lambda clause: clause.place)
    return reading


def _is_sentence(typed: Sequence[Word], ranged: bool, index: SearchIndex) -> bool:
    """Fewer words will do if they are about an upgrade, or surround an identifier."""
    telling = sum(not index.vocabulary.is_ignored(word.text) for word in typed)
    if len(typed) >= _SENTENCE and (ranged or any(word.shaped for word in typed)):
        return True
    return telling >= (_SENTENCE - 2 if ranged else _SENTENCE)


def _add_pieces(word: Word, index: SearchIndex, reading: Reading) -> list[float]:
    """Returns each piece's share. One long path must not outweigh the rest of a sentence."""
    either = reading.sentence and not reading.troubled and _EITHER.fullmatch(word.text)
    pieces = word.split() if either else index.known_pieces(word)
    if word.shaped and len(pieces) > 1 + word.text.count(".") + word.text.count("/"):  # Not just a longer path.
        reading.unnamed.append(word.text)
    shares = [len(pieces) ** -0.5 if reading.sentence else 1.0 for _ in pieces]
    if reading.sentence and len(pieces) == 1 and len(word.parts) > 1 and _SPELLS_WORDS.search(word.text):
        # The note that ends a flag or a metric may describe it, or name it without its prefix.
        parts = word.split()
        pieces, shares = pieces + parts, shares + [_PARTS * len(parts) ** -0.5] * len(parts)
    reading.words += pieces
    return shares


def _distinct_clauses(reading: Reading, index: SearchIndex) -> Iterable[Clause]:
    words, vocabulary = reading.words, index.vocabulary
    wanted = [place for place, word in enumerate(words) if not vocabulary.is_ignored(word.text)]
    clauses: dict[Phrase, Clause] = {}
    for place in wanted or range(len(words)):
        if words[place].stems not in clauses:
            clauses[words[place].stems] = _clause(words[place], place, index)
    for run, others in vocabulary.synonyms(words):
        present = [phrase for phrase in others if frequency(phrase, index)]
        reading.marks += [others[phrase] for phrase in present if len(others[phrase]) > 3]
        for place in run:
            if clause := clauses.get(words[place].stems):
                clause.forms = dict.fromkeys(present, _SYNONYM) | clause.forms
    for first, second in pairwise(clauses.values()):  # "side car"
        joined = (stem(first.word.letters + second.word.letters),)
        if second.place == first.place + 1 and frequency(joined, index):
            first.forms[joined] = second.forms[joined] = 1
    return clauses.values()


def phrase_terms(phrase: Phrase) -> Sequence[str]:
    return phrase if len(phrase) == 1 else [pair_term(*pair) for pair in pairwise(phrase)]


def frequency(phrase: Phrase, index: SearchIndex) -> int:
    """At most this many changes have it."""
    return index.frequency(phrase[0]) if len(phrase) == 1 else min(map(index.frequency, phrase_terms(phrase)))


def rarity(frequency: int, index: SearchIndex) -> float:
    """BM25's inverse document frequency, as Tantivy computes it."""
    size = len(index.catalog.changes)
    return math.log(1 + (size - min(frequency, size) + 0.5) / (frequency + 0.5))


def runs(words: Sequence[Word]) -> Iterator[tuple[range, str]]:
    """Neighbouring words, and the letters of the identifier that they may spell."""
    for start, first in enumerate(words[:-1]):
        letters = first.letters
        for end, word in enumerate(words[start + 1 : start + 7], start + 2):
            letters += word.letters
            yield range(start, end), letters


def _tag(word: Word) -> str | None:
    if _REFERENCE.fullmatch(word.text):
        return word.text.lower()
    if _MINOR.fullmatch(word.letters):
        return f"v:{word.letters}"
    return f"#{word.letters}" if word.letters.isdigit() and len(word.letters) >= _PR_DIGITS else None


def _clause(word: Word, place: int, index: SearchIndex) -> Clause:
    tag = _tag(word)
    clause = Clause(word, place, tag=tag if tag and index.frequency(tag, "tags") else None)
    # A note may cite an issue's number, but `#100` is not found in "100 MB".
    count = frequency(word.stems, index)
    if count and not (word.text[0] == "#" and (clause.tag or len(word.letters) < _PR_DIGITS)):
        clause.forms[word.stems] = 1
    if len(word.parts) == 1 and count in (1, 2) and (usual := index.speller.common_neighbour(word.letters)):
        clause.forms.setdefault(index.analyzer.word(usual).stems, _SYNONYM)
    return clause


def _weigh(clause: Clause, share: float, index: SearchIndex, reading: Reading) -> None:
    word = clause.word
    asks = steps_asked(word.text) if reading.steps else set()
    clause.step = bool(asks)
    if reading.doubts and not asks.isdisjoint(ENDINGS):  # What is not yet removed may be deprecated, and the reverse.
        clause.forms = {(stem(step),): _SYNONYM for step in ENDINGS} | clause.forms
    counts = [frequency(form, index) for form in clause.forms]
    if clause.tag:
        counts.append(index.frequency(clause.tag, "tags"))
    vocabulary = index.vocabulary
    faint = vocabulary.is_faint(word) if reading.sentence and reading.troubled else vocabulary.is_slight(word)
    if not any(counts):
        reading.unknown += [] if faint else [word.text]
        return
    clause.forms = {form: worth for (form, worth), count in zip(clause.forms.items(), counts, strict=False) if count}
    weight = rarity(sum(counts), index)
    if reading.sentence:
        weight = weight * _IDENTIFIER if word.shaped else min(weight, _PLAIN_AT_MOST)
    clause.weight = share * (max(weight, _PROGRAM) if word.letters in _PROGRAMS else weight)
    if faint:
        clause.weight = _FAINT * min(clause.weight, 4)
    else:
        reading.marks.append(word.text if len(word.parts) > 1 else word.stems[0].removesuffix("i"))
    reading.clauses.append(clause)
