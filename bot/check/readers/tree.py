"""YAML and JSON as a tree that knows its lines.

The tree is built from libyaml's events. Its own trees recurses in C, and so would crash on deep input before
any limit could apply.
"""

from collections.abc import Callable, Iterator
from textwrap import dedent
from typing import Any

import yaml
from msgspec import Struct

from bot.check.readers import limits

_Parser: Any = getattr(getattr(yaml, "cyaml", None), "CParser", yaml.BaseLoader)  # PyYAML may lack libyaml.
_CHARACTERS_PER_VALUE = 16  # A long string costs as much to scan as many short ones.


class Scalar(Struct, gc=False):
    text: str
    line: int
    spread: bool = False  # Its line breaks are the file's own and not escapes, so each moves to the next line.
    reference: str = ""  # What supplies the text in Terraform, as `var.chart_version`.

    def line_at(self, offset: int) -> int:
        return self.line + self.text.count("\n", 0, offset) if self.spread else self.line

    def line_after(self, breaks: int) -> int:
        return self.line + breaks if self.spread else self.line


class Items(Struct, gc=False):
    items: list["Node"]


class Mapping(Struct, gc=False):
    pairs: list[tuple[Scalar, "Node"]]  # Keys may repeat, as in the two branches of a template.

    def get(self, name: str) -> "Node | None":
        for key, value in self.pairs:
            if key.text == name:
                return value
        return None

    def text(self, name: str) -> str:
        value = self.get(name)
        return value.text if isinstance(value, Scalar) else ""


Node = Scalar | Items | Mapping
# A collection that is still open: its earlier siblings, its anchor, and the size and the values before it.
_Open = tuple[list[Node], str | None, int, int]


class NotYaml(Exception):
    """Carries nothing, since the parser's own message quotes the input."""


def scalars(node: Node | None) -> list[Scalar]:
    """A string, or the strings of a list."""
    items = node.items if isinstance(node, Items) else [node]
    return [item for item in items if isinstance(item, Scalar)]


def mappings(node: Node | None) -> list[Mapping]:
    """A mapping, or the mappings of a list."""
    items = node.items if isinstance(node, Items) else [node]
    return [item for item in items if isinstance(item, Mapping)]


def mapping_at(mapping: Mapping, *keys: str) -> Mapping:
    """The mapping under those keys, or an empty one."""
    for key in keys:
        inner = mapping.get(key)
        mapping = inner if isinstance(inner, Mapping) else Mapping([])
    return mapping


class TreeBuilder:
    """Builds the trees of one file, whose documents share one allowance for aliases."""

    def __init__(self) -> None:
        self._aliased = 0

    def compose(
        self, text: str, first_line: int, spread: bool = True, take: Callable[[Node], None] | None = None
    ) -> Node | None:
        """One document. Unless it is `spread` over lines of the file, all of it is on `first_line`.

        If it is a list of objects, `take` gets each as a list of one, and the tree is spared their memory.
        """
        try:
            return self._build(_Source(text, first_line, spread), take)
        except yaml.YAMLError as error:
            if getattr(error, "problem", None) == "exceeded maximum nesting depth":  # libyaml looks ahead.
                raise limits.DEPTH.error() from None
            raise NotYaml from None

    def _build(self, source: "_Source", take: Callable[[Node], None] | None) -> Node | None:
        anchors: dict[str, tuple[Node, int]] = {}
        parents: list[_Open] = []
        children: list[Node] = []
        size = 0  # What the document would take to read with its aliases expanded.
        values = 0  # Those that are held in memory.
        scalar, most_values = source.scalar, limits.VALUES.most
        for event in source.events():
            kind = type(event)
            node: Node
            values += 1
            if values > most_values:
                raise limits.VALUES.error()
            if kind is yaml.ScalarEvent:
                node, anchor, before = scalar(event), event.anchor, size
                size += 1 + len(node.text) // _CHARACTERS_PER_VALUE
            elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
                parents.append((children, event.anchor, size, values))
                limits.DEPTH.enforce(len(parents))
                children = []
                size += 1
                continue
            elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
                node = _mapping(children) if kind is yaml.MappingEndEvent else Items(children)
                children, anchor, before, values_before = parents.pop()
                if take and len(parents) < 3 and not (children or anchor) and (single := _list_of(node, parents)):
                    take(single)
                    values = values_before - 1
                    continue
            elif kind is yaml.AliasEvent:
                node, weight = self._expand(anchors.get(event.anchor))
                anchor = None
                size += weight
            else:
                continue
            if anchor:
                anchors[anchor] = node, size - before
            children.append(node)
        return children[0] if children else None

    def _expand(self, anchored: tuple[Node, int] | None) -> tuple[Node, int]:
        if anchored is None:  # Undefined, or inside the value that it names.
            raise NotYaml
        self._aliased += anchored[1]
        limits.ALIASED.enforce(self._aliased)
        return anchored


class _Source:
    def __init__(self, text: str, first_line: int, spread: bool) -> None:
        self._text = text
        self._first_line = first_line
        self._spread = spread
        self._lines: list[str] = []

    def events(self) -> Iterator[Any]:
        return iter(_Parser(self._text).get_event, None)

    def scalar(self, event: Any) -> Scalar:
        if not self._spread:
            return Scalar(event.value, self._first_line)
        start, end = event.start_mark, event.end_mark
        line = self._first_line + start.line
        if start.line == end.line or event.style in ('"', "'"):
            return Scalar(event.value, line)
        if event.style == "|":
            return Scalar(event.value, line + 1, True)
        # Folding loses the line breaks, so take the lines as they were written.
        self._lines = self._lines or self._text.split("\n")
        lines = self._lines[start.line : end.line + 1]
        lines[-1:] = [last[: end.column] if start.line + len(lines) > end.line else last for last in lines[-1:]]
        if event.style == ">":
            return Scalar(dedent("\n".join(lines[1:])).rstrip(), line + 1, True)
        return Scalar("\n".join(lines)[start.column :], line, True)


def _list_of(item: Node, parents: list[_Open]) -> Node | None:
    """The document as if it had this item alone; None if that cannot be read before the rest is."""
    if not isinstance(item, Mapping) or not parents:
        return None
    if len(parents) == 1:
        return Items([item]) if item.get("kind") else None
    head = parents[1][0]  # The root's keys and values so far: a few pairs, and then the key `items`.
    if len(head) not in range(1, 10, 2) or not isinstance(head[-1], Scalar) or head[-1].text != "items":
        return None
    single = _mapping([*head, Items([item])])
    return single if item.get("kind") or single.get("kind") else None


def _mapping(children: list[Node]) -> Mapping:
    """Pairs up keys and values, and applies YAML's `<<` merges."""
    pairs = []
    merged: list[Node] = []
    nodes = iter(children)
    for key in nodes:
        value = next(nodes)
        if type(key) is not Scalar:  # YAML reads a template's `{{ x }}` as a mapping keyed by a mapping.
            raise NotYaml
        if key.text == "<<":
            merged += value.items if isinstance(value, Items) else [value]
        else:
            pairs.append((key, value))
    own_keys = {key.text for key, _ in pairs} if merged else set()
    for base in merged:
        for key, value in base.pairs if isinstance(base, Mapping) else ():
            if key.text not in own_keys:  # Its own keys win, and then those of earlier bases.
                own_keys.add(key.text)
                pairs.append((key, value))
    return Mapping(pairs)
