"""The name that someone probably meant."""

from collections.abc import Iterable

from rapidfuzz import fuzz, process

_CLOSE = 80  # Of 100: a slip or two, or one word of several.


def nearest(name: str, names: Iterable[str]) -> str | None:
    """Whatever its case. The dashes that start every flag make no two alike."""
    found = process.extractOne(name, sorted(names), scorer=fuzz.ratio, processor=_compared, score_cutoff=_CLOSE)
    return found[0] if found else None


def _compared(name: str) -> str:
    return name.lstrip("-").lower()
