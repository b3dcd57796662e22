"""Decides whether a word of a query is a typo, and for which word of the notes.

How often people say each ordinary English word tells a typo from a word, and jargon from small talk.
"""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from string import ascii_lowercase
from typing import TYPE_CHECKING

from bot.search.terms import PATH_PIECE, Word, stem

if TYPE_CHECKING:
    from bot.search.index import SearchIndex
from collections import defaultdict
from functools import cache

from msgspec import Struct

# These are lengths in letters. Short words lie so close together that nearly anything is one typo from one of them.
_SHORTEST = 4
_SHORTEST_IF_STRICT = 6
_WRONG_START_FROM = 7  # People seldom mistype a first letter.
_TWO_TYPOS_FROM = 8
_RARE_WORD_FROM = 11  # With two typos, a shorter word must also be one that several notes use.
_ANY_LETTERS_FROM = 12  # With two typos, a shorter word must also have nearly the same letters.

_SEVERAL_USES = 5
_COMMON_USES = 20
_SWAP_ODDS = 8  # Two swapped letters are a likelier typo than any other,
_OMISSION_ODDS = 3  # and a letter left out comes next.

_NEVER_SEEN = 50  # The word list gives this count to a word that is in a dictionary, but that nobody was heard to say.


def corrected(word: Word, index: "SearchIndex", *, in_sentence: bool) -> str:
    """The word's text, or what it was meant to be. A sentence names things of its own, so it is corrected less."""
    speller = index.speller
    unknown = [part for part in word.parts if not speller.knows(part) and not index.frequency(stem(part))]
    # "Lunch" is no typo for "launch", but `LunchTemplate` may be one for another identifier.
    typos = unknown if word.is_identifier else [part for part in unknown if not index.english.uses(part)]
    if not typos or speller.knows(word.letters) or index.vocabulary.knows(word):
        return word.text
    if in_sentence and not (word.text.islower() and len(word.parts) == 1):  # A program wrote it, or it is a name.
        return word.text
    if "." in word.text or "/" in word.text:
        return PATH_PIECE.sub(
            lambda piece: corrected(index.analyzer.word(piece[0]), index, in_sentence=in_sentence), word.text
        )
    text = word.text
    for part in typos:
        if meant := speller.correct(part, strict=in_sentence):
            text = _respelt(text, part, meant)
    if word.is_identifier and not speller.knows(index.analyzer.word(text).letters):
        # It may be real though no note has it, so only another whole identifier will do.
        return speller.correct(word.letters, strict=True) or word.text
    return text


class Speller:
    def __init__(self, counts: Mapping[str, int]) -> None:
        self._counts = counts  # How often the notes have each word, and each identifier's letters.

    @cached_property
    def total(self) -> int:
        return max(1, sum(self._counts.values()))

    def uses(self, letters: str) -> int:
        return self._counts.get(letters, 0)

    def knows(self, letters: str) -> bool:
        return letters in self._counts

    def correct(self, letters: str, *, strict: bool = False) -> str | None:
        """The nearest word of the notes. `strict` allows only one typo, and only in a longer word."""
        if len(letters) < (_SHORTEST_IF_STRICT if strict else _SHORTEST) or not letters.isalpha():
            return None
        most_typos = 2 if len(letters) >= _TWO_TYPOS_FROM and not strict else 1
        choices = []
        for word, typos in _near(letters, most_typos, self._candidates(letters, most_typos)):
            if _is_plausible(letters, word, typos, self._counts[word]):
                choices.append((typos, -self._counts[word] * _odds(letters, word), word))
        return min(choices)[-1] if choices else None

    def common_neighbour(self, letters: str) -> str | None:
        """The common word that is one typo away. It is for a typo that a note's author made too."""
        if len(letters) < _SHORTEST_IF_STRICT:
            return None
        near = _near(letters, 1, self._common_by_start.get(letters[:2], ()))
        return next((word for word, _ in near if len(word) >= len(letters)), None)

    def _candidates(self, letters: str, typos: int) -> list[str]:
        """Words of a like length that start alike, and those that differ only in how they start."""
        starts = {start + rest for start in ascii_lowercase for rest in (letters, letters[1:])}
        starts |= {letters[1:], letters[1] + letters[0] + letters[2:]}
        words = [word for word in starts if word in self._counts]
        for length in range(len(letters) - typos, len(letters) + typos + 1):
            words += self._by_start_and_length.get((letters[0], length), ())
        return words

    @cached_property
    def _by_start_and_length(self) -> dict[tuple[str, int], list[str]]:
        found: dict[tuple[str, int], list[str]] = {}
        for word in self._counts:
            found.setdefault((word[:1], len(word)), []).append(word)
        return found

    @cached_property
    def _common_by_start(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for word, count in self._counts.items():
            if count >= _COMMON_USES:
                found.setdefault(word[:2], []).append(word)
        return found


def _near(letters: str, typos: int, words: Sequence[str]) -> list[tuple[str, int]]:
    from rapidfuzz import distance, process  # Slow to import, and most searches have no typo.

    found = process.extract(letters, words, scorer=distance.OSA.distance, score_cutoff=typos, limit=None)
    return [(word, int(count)) for word, count, _ in found]


def _odds(typed: str, word: str) -> int:
    if sorted(word) == sorted(typed):
        return _SWAP_ODDS
    return _OMISSION_ODDS if len(word) > len(typed) else 1


def _is_plausible(typed: str, word: str, typos: int, uses: int) -> bool:
    is_swap, starts_alike = sorted(typed) == sorted(word), word[0] == typed[0]
    if len(typed) == _SHORTEST:
        return is_swap or (starts_alike and len(word) > len(typed))
    if typos == 1:
        return is_swap or starts_alike or len(typed) >= _WRONG_START_FROM
    is_too_rare = uses < _SEVERAL_USES and len(word) < _RARE_WORD_FROM
    has_like_letters = len(typed) >= _ANY_LETTERS_FROM or len(set(typed) ^ set(word)) <= 2
    return starts_alike and has_like_letters and not is_too_rare


def _respelt(token: str, part: str, meant: str) -> str:
    typo = re.search(re.escape(part), token, re.I)
    return token.replace(typo[0], meant.capitalize() if typo[0].istitle() else meant, 1) if typo else token


class English(Struct, frozen=True):
    # By a word's first three letters: ` lunch:84794 lung:9000 `. A dict of the words would take ten times the memory.
    entries: dict[str, str]
    total: int

    def uses(self, word: str) -> int:
        """Zero for anything but an ordinary word in lower case."""
        entries = self.entries.get(word[:3], "")
        start = entries.find(f" {word}:")
        return int(entries[start + len(word) + 2 : entries.index(" ", start + 1)]) if start >= 0 else 0


@cache
def load_english() -> English:
    """This is slow, so it is done while an index is built, and the result is saved with the index."""
    from spellchecker import SpellChecker

    counts = SpellChecker(language="en").word_frequency  # They were counted in the subtitles of films.
    entries = defaultdict(list)
    for word, count in counts.dictionary.items():
        if count > _NEVER_SEEN and word.isalpha():
            entries[word[:3]].append(f" {word}:{count}")
    return English({start: "".join(some) + " " for start, some in entries.items()}, counts.total_words)
