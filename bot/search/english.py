"""How often people say each ordinary English word. It tells a typo from a word, and jargon from small talk."""

from collections import defaultdict
from functools import cache

from msgspec import Struct

_NEVER_SEEN = 50  # The word list gives this count to a word that is in a dictionary, but that nobody was heard to say.


class English(Struct, frozen=True):
    # By a word's first two letters: ` lunch:84794 lung:9000 `. A dict of the words would take ten times the memory.
    entries: dict[str, str]
    total: int

    def uses(self, word: str) -> int:
        """Zero for anything but an ordinary word in lower case."""
        entries = self.entries.get(word[:2], "")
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
            entries[word[:2]].append(f" {word}:{count}")
    return English({start: "".join(some) + " " for start, some in entries.items()}, counts.total_words)
