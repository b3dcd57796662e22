"""Finds the flags, gates, metrics, API versions, labels and fields that a text names, by their shapes."""

import re

from bot.model.lifecycle import Category, Identifier

_SHAPES: dict[Category, str] = {
    "flag": r"--[a-zA-Z][a-zA-Z0-9]*(?:[-_][a-zA-Z0-9]+)*",
    "api": r"[a-z][a-z0-9]*(?:\.[a-z0-9]+)*/v\d+(?:(?:alpha|beta)\d+)?(?![\w-])",
    "label": r"(?:[a-z0-9-]+\.)*(?:kubernetes|k8s)\.io/[\w-]+(?:\.[\w-]+)*(?![\w/-])",
    "metric": r"[a-z][a-z0-9]*(?:_[a-z0-9]+){2,}\b",
    "field": r"\.?[a-z]+(?:[A-Z][a-z0-9]*)+\b",
    "gate": r"[A-Z]+[a-z0-9]+(?:[A-Z][a-z0-9]*)+\b",
}
_IDENTIFIER = re.compile(r"(?<![\w./-])(?:" + "|".join(f"(?P<{k}>{v})" for k, v in _SHAPES.items()) + ")")


def find_identifiers(text: str) -> list[Identifier]:
    """In order of appearance, with repeats."""
    return [
        Identifier(match[0], category, *match.span())
        for match in _IDENTIFIER.finditer(text)
        for category in _SHAPES
        if category == match.lastgroup
    ]
