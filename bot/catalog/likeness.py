"""Finds the wordings that say nearly the same, without comparing every pair."""

from collections import Counter
from collections.abc import Iterable
from math import log

_RARE = 60  # A word in more wordings than this is no use for finding candidates.
_CANDIDATES = 12


class Likeness:
    """Compares sets of words, in which a rare word counts for more than a common one."""

    def __init__(self, vocabularies: Iterable[frozenset[str]]) -> None:
        self._holders: dict[str, list[int]] = {}
        number = 0
        for number, words in enumerate(vocabularies):
            for word in words:
                self._holders.setdefault(word, []).append(number)
        # The floor keeps the weights sound while only a few notes have been read.
        total = max(number + 1, 1000)
        self._weights = {word: log(total / len(holders)) + 0.1 for word, holders in self._holders.items()}

    def candidates(self, words: frozenset[str]) -> list[int]:
        """The vocabularies that share the most of its rarest words."""
        rarest = sorted(words, key=lambda word: (len(self._holders[word]), word))[:12]
        shared: Counter[int] = Counter()
        for rank, word in enumerate(rarest):
            if rank < 3 or len(self._holders[word]) <= _RARE:
                shared.update(self._holders[word][:1000])
        return [number for number, _ in shared.most_common(_CANDIDATES)]

    def score(self, first: frozenset[str], second: frozenset[str]) -> float:
        """From 0, with no word in common, to 1."""
        shared = self._weight(first & second)
        return shared and round(shared / (self._weight(first) * self._weight(second)) ** 0.5, 6)

    def _weight(self, words: Iterable[str]) -> float:
        return sum(map(self._weights.__getitem__, words))
