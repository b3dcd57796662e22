"""Decides whether a message is about something other than Kubernetes, so that its matches are chance.

It compares how often the notes use each word with how often everyday speech does. A message is off topic only on
evidence, since it is worse to turn a real search away than to answer small talk.
"""

import errno
import math
import os
import re
from statistics import fmean
from typing import Literal

from bot.model.projects import project_named
from bot.search.clauses import ParsedQuery
from bot.search.index import SearchIndex
from bot.search.terms import Word

# "jargon" belongs to Kubernetes, and "general" is jargon so common that it names no subject, as "pod" is.
# A "kind" is an API kind that is an everyday word too, such as "job". The notes hardly have a "foreign" word.
_Sort = Literal["jargon", "general", "kind", "plain", "foreign"]

# A word's leaning is the natural logarithm of how many times more often the notes use it than speech does.
_JARGON_LEANING = 4.5
_EVERYDAY_LEANING = 1.0
_SMALL_TALK_LEANING = -1.0  # The mean for a message. "Be right back" is far below it.
_SMALL_TALK_LEANING_OF_KEYWORDS = -3.0
_LEAST_SPOKEN_USES = 200  # Added to each count in speech, so that a word is not jargon just for being rare there.
_LEAST_NOTED_USES = 0.1
_JARGON_NOTES = 10  # At least so many notes have a word of jargon,
_FOREIGN_NOTES = 3  # and at most so many have a foreign one.
_GENERAL_SHARE = 0.05  # Of all notes.
_KEYWORDS = 2  # So few words, with no "the" or "my" among them, are a search.

_EVERYDAY_STEPS = frozenset({"added", "locked"})  # "The door is locked" asks nothing about a feature's life.
_SYSTEM_ERRORS = tuple(os.strerror(number).lower() for number in errno.errorcode)  # Such as "broken pipe".
_PERSONAL = re.compile(r"\b(?:i|me|my|you|your|who|someone|anyone|how much)\b", re.I)
_OWN_TROUBLE = re.compile(r"\b(?:why|my|our)\b", re.I)


def is_off_topic(text: str, query: ParsedQuery, index: SearchIndex, *, has_full_match: bool) -> bool:
    """`has_full_match` means that one note has all the words."""
    typed = len(text.split())
    if typed == 1 and len(query.words) == 1 and not _names_something(query):
        return _is_only_spoken(query.words[0], index) and not has_full_match
    if typed <= 1 or query.steps - _EVERYDAY_STEPS or _names_something(query) or not query.words:
        return False
    ignored = [word for word in query.words if index.vocabulary.is_ignored(word.text)]
    words = [word for word in query.words if word not in ignored and not index.vocabulary.is_slight(word)]
    words = words or query.words
    leaning = fmean(_leaning(word, index) for word in words)
    is_keywords = typed <= _KEYWORDS and not ignored
    if is_keywords and leaning >= _SMALL_TALK_LEANING_OF_KEYWORDS:
        return False
    sorts = {_sort(word, index) for word in words}
    if "jargon" in sorts or any(error in text.lower() for error in _SYSTEM_ERRORS):
        return False
    if is_keywords:
        return True
    if "general" in sorts or "kind" in sorts:  # "A haiku about pods" is off topic, and "why do my pods vanish" is not.
        is_trouble = query.about_failure or _OWN_TROUBLE.search(text)
        is_chat = bool(ignored) and not is_trouble and not has_full_match
        return is_chat and any(_is_only_spoken(word, index) for word in words)
    if leaning < _SMALL_TALK_LEANING:
        return True
    is_personal = _PERSONAL.search(text) is not None
    if has_full_match or (len(words) == 1 and "foreign" not in sorts):
        return is_personal and sorts == {"foreign"}
    return is_personal or "foreign" in sorts


def is_everyday(word: str, index: SearchIndex) -> bool:
    """Whether speech has about as much use for it as the notes do, as for "boss" and unlike "swap"."""
    read = index.analyzer.word(word)
    return _is_only_spoken(read, index) or bool(index.english.uses(word) and _leaning(read, index) < _EVERYDAY_LEANING)


def _names_something(query: ParsedQuery) -> bool:
    """Whether it has a flag, a path, a name in camel case, a release, a pull request or a CVE."""
    return bool(query.unknown_names) or any(each.tag or each.word.is_identifier for each in query.clauses)


def _sort(word: Word, index: SearchIndex) -> _Sort:
    if word.text.isdigit():  # The list of spoken words has no numbers, so any would look like jargon.
        return "plain"
    notes = index.phrase_frequency(word.stems)
    is_short_name = index.vocabulary.has_synonyms(word) and not index.english.uses(word.letters)
    if notes >= _JARGON_NOTES and _leaning(word, index) >= _JARGON_LEANING:
        return "general" if notes > _GENERAL_SHARE * len(index.catalog.changes) else "jargon"
    if is_short_name or project_named(word.text):
        return "jargon"
    if word.stems in index.kinds:
        return "kind"
    return "foreign" if notes <= _FOREIGN_NOTES else "plain"


def _leaning(word: Word, index: SearchIndex) -> float:
    noted = (index.speller.uses(word.letters) + _LEAST_NOTED_USES) / index.speller.total
    spoken = (index.english.uses(word.letters) + _LEAST_SPOKEN_USES) / index.english.total
    return math.log(noted / spoken)


def _is_only_spoken(word: Word, index: SearchIndex) -> bool:
    return bool(index.english.uses(word.letters)) and not index.phrase_frequency(word.stems)
