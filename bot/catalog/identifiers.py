"""Tells flags, gates, metrics, API versions, labels and fields by their shapes."""

import re

from bot.model.lifecycle import Category, Identifier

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


def category_of(word: str) -> Category | None:
    """What a word looks like. Only its context tells a gate from a kind or a Go type."""
    match = _SHAPE.fullmatch(word) if len(word) <= _MAX_LENGTH else None
    return _CATEGORIES[match.lastindex - 1] if match and match.lastindex else None


def find_identifiers(text: str) -> list[Identifier]:
    """In order of appearance, with repeats."""
    found = []
    for match in _WORD.finditer(text):
        word = match[0].rstrip("./-")
        if not (word.isalpha() and word[1:].islower()) and (category := category_of(word)):
            found.append(Identifier(word, category, match.start(), match.start() + len(word)))
    return found
