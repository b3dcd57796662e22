"""A note's wording, reduced to what stays the same when only its formatting or its tense changes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache
from hashlib import blake2b
from math import log, sqrt

Stems = tuple[str, ...]  # One wording of a note.

_LINK_TARGET = re.compile(r"\]\([^()\s]{1,500}\)")
_WORD = re.compile(r"[^\W\d_]+(?:\d+[^\W\d_]+)*|\d+(?:\.\d+)*")  # The 8 of k8s is no number.
_REVERT = re.compile(r"\W{0,3}(?:[\w -]{1,30}:\W{1,3}|this )?revert", re.I)
_ENDING = re.compile(r"(?<=\w{3})(?:ing|e[ds]?|s)$")

# These limits keep the search for similar wordings from comparing every pair.
_RAREST_WORDS = 12  # Only so many of a wording's words are looked up.
_ALWAYS_LOOKED_UP = 3  # So many are looked up even if they are common.
_RARE = 60  # A word in more wordings than this is common.
_MOST_PER_WORD = 1000
_CANDIDATES = 12
_FEWEST_WORDINGS = 1000  # With fewer than this, every word would seem common.


@lru_cache(maxsize=32768)  # Grouping, summing up and finding reverts each read the same texts.
def plain_words(text: str) -> str:
    """Lower-case words and numbers, with one space between them."""
    return " ".join(_WORD.findall(_LINK_TARGET.sub(" ", text).lower()))


@lru_cache(maxsize=32768)
def stems(words: str) -> Stems:
    """The release team turns "Fix" and "Fixes" into "Fixed"."""
    return tuple(map(_stem, words.split()))


def is_revert(text: str) -> bool:
    return _REVERT.match(text) is not None


def digest(text: str) -> str:
    """Redis records a sent note that has no PR by this. Changing it, or `plain_words`, sends such notes again."""
    return blake2b(plain_words(text).encode(), digest_size=6).hexdigest()


@cache
def _stem(word: str) -> str:
    return _ENDING.sub("", word)


class Similarity:
    """Compares wordings as sets of words, in which a rare word counts for more than a common one."""

    def __init__(self, vocabularies: Iterable[Iterable[str]]) -> None:
        """No vocabulary may hold a word twice."""
        self._totals: dict[Stems, float] = {}
        self._places: dict[str, list[int]] = defaultdict(list)  # For each word, the vocabularies that hold it.
        count = 0
        for words in vocabularies:
            for word in words:
                self._places[word].append(count)
            count += 1
        total = max(count, _FEWEST_WORDINGS)
        # This is the inverse document frequency. The 0.1 keeps a word that is everywhere from counting for nothing.
        self._rarity = {word: log(total / len(places)) + 0.1 for word, places in self._places.items()}

    def candidates(self, words: Iterable[str]) -> list[int]:
        """The places of the vocabularies that share the most of its rarest words."""
        rarest = sorted(words, key=lambda word: (len(self._places[word]), word))[:_RAREST_WORDS]
        shared: Counter[int] = Counter()
        for rank, word in enumerate(rarest):
            if rank < _ALWAYS_LOOKED_UP or len(self._places[word]) <= _RARE:
                shared.update(self._places[word][:_MOST_PER_WORD])
        return sorted(shared, key=shared.__getitem__, reverse=True)[:_CANDIDATES]

    def score(self, first: Stems, second: Stems) -> float:
        """From 0, with no word in common, to 1."""
        shared = self._weigh(set(first).intersection(second))
        if not shared:
            return 0
        # Sets are summed in no fixed order, and rounding keeps that from deciding a tie.
        return round(shared / sqrt(self._total(first) * self._total(second)), 6)

    def _total(self, wording: Stems) -> float:
        if wording not in self._totals:
            self._totals[wording] = self._weigh(set(wording))
        return self._totals[wording]

    def _weigh(self, words: set[str]) -> float:
        return sum(map(self._rarity.__getitem__, words))
