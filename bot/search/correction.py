"""Decides whether a word of a query is a slip, and for what."""

import re

from bot.search.index import SearchIndex
from bot.search.terms import PATH_PIECE, Word, stem


def corrected(word: Word, index: SearchIndex, *, wary: bool) -> str:
    """The word's text, or what it was meant to be. `wary` is for a sentence, which names many things of its own."""
    speller = index.speller
    slips = [part for part in word.parts if not speller.knows(part) and not index.frequency(stem(part))]
    if not slips or speller.knows(word.letters) or index.vocabulary.knows(word):
        return word.text
    if wary and not (word.text.islower() and len(word.parts) == 1):  # A program wrote it, or it is a name.
        return word.text
    if "." in word.text or "/" in word.text:
        return PATH_PIECE.sub(lambda piece: corrected(index.analyzer.word(piece[0]), index, wary=wary), word.text)
    text = word.text
    for part in slips:
        if meant := speller.correct(part, wary=wary) or (not wary and speller.unglue(part)):
            text = _respelt(text, part, meant)
    if word.shaped and not speller.knows(index.analyzer.word(text).letters):
        # It may be real though no note has it, so only another whole identifier will do.
        return speller.correct(word.letters, wary=True) or word.text
    return text


def _respelt(token: str, part: str, meant: str) -> str:
    slip = re.search(re.escape(part), token, re.I)
    return token.replace(slip[0], meant.capitalize() if slip[0].istitle() else meant, 1) if slip else token
