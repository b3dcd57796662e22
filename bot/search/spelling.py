"""Finds the word that a slip of the fingers was meant to be."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from string import ascii_lowercase

_SHORTEST = 4
_LONG = 8  # From here on a word may have two slips.
_COMMON = 20
_SWAP_ODDS = 8  # Two swapped letters are a likelier slip than any other,
_OMISSION_ODDS = 3  # and a letter left out comes next.


class Speller:
    def __init__(self, counts: Mapping[str, int]) -> None:
        self._counts = counts  # How often the notes have each word, and each identifier's letters.

    def knows(self, letters: str) -> bool:
        return letters in self._counts

    def correct(self, letters: str, *, wary: bool = False) -> str | None:
        """The nearest word of the notes. `wary` is for prose, whose unknown words are mostly names of other things."""
        if len(letters) < (6 if wary else _SHORTEST) or not letters.isalpha():
            return None
        slips = 2 if len(letters) >= _LONG and not wary else 1
        near = [
            (distance, -self._counts[word] * _odds(letters, word), word)
            for word, distance in _near(letters, slips, self._candidates(letters, slips))
            if _is_plausible(letters, word, distance) and (distance == 1 or len(word) > 10 or self._counts[word] > 4)
        ]
        return min(near)[-1] if near else None

    def common_neighbour(self, letters: str) -> str | None:
        """For a slip that a note's author made too: the far commoner word next to it."""
        if len(letters) < 6:
            return None
        near = _near(letters, 1, self._common_by_start.get(letters[:2], ()))
        return next((word for word, _ in near if len(word) >= len(letters)), None)

    def unglue(self, letters: str) -> str | None:
        """Two words whose space was left out."""
        halves = ((letters[:at], letters[at:]) for at in range(3, len(letters) - 2))
        count, words = max(
            (
                (min(self._counts.get(first, 0), self._counts.get(second, 0)), f"{first} {second}")
                for first, second in halves
            ),
            default=(0, ""),
        )
        return words if count >= _COMMON else None

    def _candidates(self, letters: str, slips: int) -> list[str]:
        """Words of a like length that start alike, and those that differ only in how they start."""
        starts = {start + rest for start in ascii_lowercase for rest in (letters, letters[1:])}
        starts |= {letters[1:], letters[1] + letters[0] + letters[2:]}
        words = [word for word in starts if word in self._counts]
        for length in range(len(letters) - slips, len(letters) + slips + 1):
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
            if count >= _COMMON:
                found.setdefault(word[:2], []).append(word)
        return found


def _near(letters: str, slips: int, words: Sequence[str]) -> list[tuple[str, int]]:
    from rapidfuzz import distance, process  # Slow to import, and most searches have no slip.

    found = process.extract(letters, words, scorer=distance.OSA.distance, score_cutoff=slips, limit=None)
    return [(word, int(apart)) for word, apart, _ in found]


def _odds(typed: str, word: str) -> int:
    return _SWAP_ODDS if sorted(word) == sorted(typed) else _OMISSION_ODDS if len(word) > len(typed) else 1


def _is_plausible(typed: str, word: str, distance: int) -> bool:
    """Short words lie so close together that nearly anything is one slip from one of them."""
    swapped = sorted(typed) == sorted(word)
    if len(typed) == _SHORTEST:
        return swapped or (len(word) > len(typed) and word[0] == typed[0])
    if distance == 2:
        return word[0] == typed[0] and (len(typed) >= 12 or len(set(typed) ^ set(word)) <= 2)
    return swapped or word[0] == typed[0] or len(typed) >= 7
