"""A tree from text that is not valid YAML, going by its indentation alone."""

import re
from contextlib import suppress
from dataclasses import dataclass, field

from bot.check.readers import limits
from bot.check.readers.templates import PLACEHOLDER, without_actions
from bot.check.readers.tree import Items, Mapping, Node, NotYaml, Scalar, TreeBuilder

# Keys that hold prose, a schema or a tool's own records. Nothing under them configures Kubernetes.
IGNORED_KEYS = {"managedFields", "ownerReferences", "openAPIV3Schema", "description", "record", "sops"}

_DASH = re.compile(r"-(?: ++|$)")
_JSON_ITEM = re.compile(r"\{ *+$")
_KEY = re.compile(r"""(["']?)([A-Za-z_][\w./-]*+)\1 ?:(?: ++|$|(?<=["']:))""")
_COMMENT = re.compile(r"(?:^|\s)#")
_JSON = re.compile(r'(?:\s|//.*+)*+\[?\s*+\{\s*+(?:"|//)')
_JSON_COMMENT = re.compile(r"^[ \t]*+//.*", re.M)
_JSON_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"?|[][{},]', re.S)
_BLOCK = re.compile(r"[|>][-+\d]{0,2}")


@dataclass(slots=True)
class Outline:
    root: Mapping = field(default_factory=lambda: Mapping([]))
    rest: str = ""  # The lines that have no place in the tree, with the others left blank.


def outline(text: str, first_line: int, spread: bool, trees: TreeBuilder) -> Outline:
    result = Outline()
    if _JSON.match(text):  # JSON with comments, or that was cut off, may be mended.
        with suppress(NotYaml):
            mended = trees.compose(_close_json(_JSON_COMMENT.sub("", text)), first_line, spread)
            if not isinstance(mended, Mapping):
                mended = Mapping([(Scalar("items", 0), mended or Items([]))])
            return Outline(mended)
    limits.SCANNED_LINES.enforce(text.count("\n"))
    text = without_actions(text)
    result.rest = _read_lines(text.expandtabs(2).split("\n"), first_line, spread, _Builder(result.root), trees)
    return result


def _read_lines(lines: list[str], first_line: int, spread: bool, builder: "_Builder", trees: TreeBuilder) -> str:
    """Gives the builder each line's dashes, key and value. Returns the lines that have neither a dash nor a key."""
    rest = [""] * len(lines)
    index = 0
    while index < len(lines):
        line, number = lines[index], first_line + index if spread else first_line
        column = position = len(line) - len(line.lstrip())
        index += 1
        if position and _JSON_ITEM.match(line, position):
            builder.item(position)
            column, position = position, position + 1
        while dash := _DASH.match(line, position):
            builder.item(position)
            column, position = position, dash.end()
        if key := _KEY.match(line, position):
            builder.key(position, Scalar(key[2], number))
            column, position = position, key.end()
        if position == column:
            rest[index - 1] = line
            continue
        value = _COMMENT.split(line[position:], maxsplit=1)[0].strip().rstrip(",")
        if key and key[2] in IGNORED_KEYS:  # A wrapped sentence could pass for a command line.
            while index < len(lines) and _is_below(lines[index], key.start()):
                index += 1
        elif _BLOCK.fullmatch(value):  # After `|` or `>`, the lines that are indented further are one string.
            start = index
            while index < len(lines) and not lines[index][: column + 1].strip():
                index += 1
            builder.value(Scalar("\n".join(lines[start:index]), number + 1 if spread else number, spread))
        elif value not in ("", "{", "["):
            builder.value(_value(value, number, trees))
    return "\n".join(rest)


def _is_below(line: str, column: int) -> bool:
    """A template's action may stand in any column."""
    return not line[: column + 1].strip() or line.strip() == PLACEHOLDER


def _close_json(text: str) -> str:
    """Closes what a cut-off text has left open, after its last whole value."""
    closers: list[str] = []
    end = 0
    for token in _JSON_TOKEN.finditer(text):
        if token[0] in ("{", "["):
            closers.append("}" if token[0] == "{" else "]")
        elif token[0] in ("}", "]") and closers:
            closers.pop()
        if not token[0].startswith('"'):
            end = token.end()
    return text[:end] + "".join(reversed(closers)) if closers else text


def _value(text: str, line: int, trees: TreeBuilder) -> Node:
    if text[0] in "[{":
        with suppress(NotYaml):
            return trees.compose(text, line, spread=False) or Scalar("", line)
    return Scalar(text[1:-1] if text[0] in "\"'" and text[-1] == text[0] else text, line)


class _Builder:
    """Hangs each key or list item under the nearest one that is indented less."""

    def __init__(self, root: Mapping) -> None:
        self._root = root
        self._open: list[tuple[int, Mapping | Items]] = []

    def key(self, column: int, key: Scalar) -> None:
        parent = self._enter(column, Mapping([]))
        assert isinstance(parent, Mapping)
        parent.pairs.append((key, Scalar("", key.line)))

    def item(self, column: int) -> None:
        parent = self._enter(column, Items([]))
        assert isinstance(parent, Items)
        parent.items.append(Scalar("", 0))

    def value(self, node: Node) -> None:
        parent = self._open[-1][1]
        if isinstance(parent, Items):
            parent.items[-1] = node
        else:
            parent.pairs[-1] = parent.pairs[-1][0], node

    def _enter(self, column: int, fresh: Mapping | Items) -> Mapping | Items:
        """The collection that is open at this column, or else `fresh`, which is then hung in the tree."""
        # A list may stand at its key's own column, so it counts as half a step further in.
        level = 2 * column + (1 if isinstance(fresh, Items) else 0)
        while self._open and self._open[-1][0] > level:
            self._open.pop()
        if self._open and self._open[-1][0] == level:
            return self._open[-1][1]
        limits.DEPTH.enforce(len(self._open) + 1)
        if not self._open and isinstance(fresh, Mapping):
            fresh = self._root
        elif self._open and self._awaits_value():
            self.value(fresh)
        elif self._open and isinstance(fresh, Mapping) and isinstance(self._open[-1][1], Mapping):
            return self._open[-1][1]  # A sibling that is indented by mistake.
        else:  # It has no parent, so it goes under an empty key of the root.
            self._root.pairs.append((Scalar("", 0), fresh))
            self._open = self._open or [(level - 1, self._root)]
        self._open.append((level, fresh))
        return fresh

    def _awaits_value(self) -> bool:
        """Whether the last key or item has no value yet. An anchor, a tag or a placeholder is none."""
        parent = self._open[-1][1]
        last = parent.items[-1] if isinstance(parent, Items) else parent.pairs[-1][1]
        return isinstance(last, Scalar) and (last.text in ("", PLACEHOLDER) or last.text[0] in "&!")
