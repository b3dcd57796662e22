"""A rule about a note's wording, kept beside the examples that test it."""

import re
from collections.abc import Iterable


class Phrase:
    """A pattern for text in lower case, with one example that it matches and one that it must ignore.

    `cues` are words, separated by commas. Looking for a word is much quicker than running a pattern, so the pattern is
    tried only on a text that holds one of them. Each branch of the pattern therefore needs a cue.
    """

    def __init__(self, cues: str, pattern: str, matches: str, ignores: str) -> None:
        self.cues = tuple(cues.split(","))
        self.pattern = re.compile(pattern)
        self.matches = matches
        self.ignores = ignores

    def found_in(self, text: str) -> bool:
        return has_any(text, self.cues) and self.pattern.search(text) is not None


def has_any(text: str, words: Iterable[str]) -> bool:
    for word in words:  # noqa: SIM110 (a sync calls this 200,000 times, and `any` takes twice as long)
        if word in text:
            return True
    return False
