"""Putting the items of a list into groups."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

_Item = TypeVar("_Item")
_Key = TypeVar("_Key", bound=Hashable)


def grouped(items: Iterable[_Item], key: Callable[[_Item], _Key]) -> dict[_Key, list[_Item]]:
    """Unlike `itertools.groupby`, it needs no sorting. Groups and their items keep the order in which they came."""
    groups: dict[_Key, list[_Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def packed(pieces: Iterable[str], room: int, separator: str = "", size: Callable[[str], int] = len) -> list[str]:
    """Joins the pieces, in order, into texts that are as full as the room allows. No piece is cut."""
    texts: list[str] = []
    left = 0
    for piece in pieces:
        left -= size(separator + piece)
        if texts and left >= 0:
            texts[-1] += separator + piece
        else:
            texts.append(piece)
            left = room - size(piece)
    return texts
