"""The names that a note mentions while it says that something changes.

This is looser than `statements.py`, which needs to understand the sentence. `check` uses it to ask for a review.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from bot.analysis.phrases import has_any
from bot.analysis.text import NoteText
from bot.model.analysis import Mention, NoteAnalysis
from bot.model.lifecycle import Category
from bot.text import split_sentences

_SHAPES: dict[Category, str] = {
    "flag": r"--[a-zA-Z][a-zA-Z0-9]*(?:[-_][a-zA-Z0-9]+)*",
    "api": r"[a-z][a-z0-9]*(?:\.[a-z0-9]+)*/v\d+(?:(?:alpha|beta)\d+)?",
    # Bare `k8s.io/…` is a Go package.
    "label": r"(?:(?:[a-z0-9-]+\.)*kubernetes|(?:[a-z0-9-]+\.)+(?<!sigs\.)(?<!registry\.)k8s)"
    r"\.io/(?!v\d)[\w-]+(?:\.[\w-]+)*",
    "metric": r"[a-z][a-z0-9]*(?:_[a-z0-9]+)+",
    "field": r"\.?(?:[A-Za-z][A-Za-z0-9]*(?:\[\*?\])?\.)*[a-z]+[0-9]*[A-Z][A-Za-z0-9]*"
    r"|\.?(?:spec|status|metadata)(?:\.[A-Za-z][A-Za-z0-9]*(?:\[\*?\])?)+",
    "gate": r"[A-Z]{2,}[a-z][a-z0-9][A-Za-z0-9]*|[A-Z]+[a-z0-9]+[A-Z0-9][A-Za-z0-9]*|[A-Z]{2,}v\d",
}
_CATEGORIES = tuple(_SHAPES)
_SHAPE = re.compile("|".join(f"({shape})" for shape in _SHAPES.values()), re.ASCII)
_WORD = re.compile(r"(?:[\w./-]|\[\*?\])+")
_MAX_LENGTH = 160

_NAME = r"`[\w./-]{1,80}`|--[a-z][\w-]{0,80}"
_NAMES = rf"(?:{_NAME})(?:(?:,| and|, and) (?:{_NAME})){{0,8}}"
# "All but `--a`" or "only `--a` is kept".
_EXCEPTION = re.compile(
    rf",? (?:except(?: for)?|other than|apart from|but not|with the exception of) (?:the )?({_NAMES}),?"
    rf"|(?:[,;]? (?:and |but )?only |(?<=\()only |\bOnly )({_NAMES}) "
    r"(?:(?:is|are) (?:kept|retained|still \w+)|remains?|stays?)"
)
_EXCEPTION_CUES = ("except", "other than", "apart from", "but not", "nly `", "nly --")

_CHANGING = re.compile(
    r"\b(?:remov|renam|deprecat|drop(?:s|ped)?\b|no longer|replac|hidden|turned off|disabled|ignored|changed\b)", re.I
)
_RECOMMENDS = re.compile(r"\b(?:use|using|in favou?r of|replaced (?:it )?(?:by|with)|(?:migrate|switch) to)\b", re.I)
# After a name, these words make it the successor of what changes.
_IS_SUCCESSOR = re.compile(r"`?(?: \w+)? (?:(?:can|should) (?:now )?be used|instead|replaces|is added|has been added)")
_RENAMED_TO_ITSELF = re.compile(r"(\w+)`? -+> `?\1(?!\w)")  # A table of new names also lists those that stay.
_METRIC_SHAPE = re.compile(r"label|bucket|\btype\b|\bunits?\b|\bvalues?\b")
# The prefix of annotations that end in a container's name.
_ANNOTATION_PREFIX = re.compile(r"(?<![\w.-])((?:[a-z0-9-]++\.){2,9}?kubernetes\.io)(?!/?[\w-]|\.\w)")
_FLAG_AND_VALUE = re.compile(r"(--[\w-]+)(?:=[\"']?([\w./-]*\w))?")
_VOLUME_TYPE = re.compile(r"(?:volume|storage) (?:plugin|driver|type)")
_PROXY_MODE = re.compile(r"(\w+)\W{1,2}(?:proxy )?(?:mode|proxier)")


@lru_cache(maxsize=1 << 14)  # Most words come up again and again.
def category_of(word: str) -> Category | None:
    """What a word looks like. Only its context tells a gate from a kind or a Go type."""
    match = _SHAPE.fullmatch(word) if len(word) <= _MAX_LENGTH else None
    return _CATEGORIES[match.lastindex - 1] if match and match.lastindex else None


def without_exceptions(text: str) -> tuple[str, set[str]]:
    """The text without clauses such as "except `--a`", which would pass for a list, and the names in those clauses."""
    if not has_any(text, _EXCEPTION_CUES):
        return text, set()
    excepted: set[str] = set()
    for clause in _EXCEPTION.finditer(text):
        excepted.update(name.strip("`") for name in re.findall(_NAME, clause[0]))
    return _EXCEPTION.sub("", text), excepted


def find_mentions(note: NoteText, analysis: NoteAnalysis) -> tuple[Mention, ...]:
    """A metric counts in any note, since upstream seldom marks those. Other names count only in a note that warns."""
    change = note.change
    warns = bool(change.urgent or change.deprecation or analysis.breaking)
    if not warns and "metric" not in note.lower:
        return ()
    text, _ = without_exceptions(change.text)
    if "->" in text:
        text = _RENAMED_TO_ITSELF.sub("", text)

    found: list[Mention] = []
    for sentence in split_sentences(text):
        changing = _CHANGING.search(sentence)
        if changing and warns:
            found += _choices(sentence)
        if changing or change.urgent:
            # What the sentence goes on to recommend is not what changes.
            advice = _RECOMMENDS.search(sentence, changing.start() if changing else 0)
            found += _names(sentence[: advice.start()] if advice else sentence, note, says_change=bool(changing))
    return tuple(mention for mention in dict.fromkeys(found) if warns or mention.kind == "metric")


def _names(sentence: str, note: NoteText, says_change: bool) -> Iterator[Mention]:
    for word in _WORD.finditer(sentence):
        name = word[0].rstrip("./-")
        category = category_of(name)
        if category is None or _IS_SUCCESSOR.match(sentence, word.start() + len(name)):
            continue
        if category == "metric":
            yield Mention(name, category, reshaped=bool(_METRIC_SHAPE.search(note.lower)))
        elif category == "flag":
            values = [value for flag, value in _FLAG_AND_VALUE.findall(note.change.text) if flag == name]
            yield Mention(name, category, tuple(values) if all(values) else ())
        elif category == "label" or (category == "field" and says_change):
            yield Mention(name, category)
    if "kubernetes.io" in sentence:
        yield from (Mention(f"{prefix}/", "label") for prefix in _ANNOTATION_PREFIX.findall(sentence))


def _choices(sentence: str) -> Iterator[Mention]:
    """These have no shape of their own, so any word counts in a sentence about their kind."""
    lower = sentence.lower()
    if "admission" in lower:
        yield from (Mention(word.lower(), "admission plugin") for word in re.findall(r"\b[A-Z]\w+", sentence))
    if _VOLUME_TYPE.search(lower):  # `gitRepo` is also written `git-repo`.
        yield from (Mention(word, "volume type") for word in re.findall(r"\w+", lower.replace("-", "")))
    if "mode" in lower or "proxier" in lower:
        yield from (Mention(word, "proxy mode") for word in _PROXY_MODE.findall(lower))
