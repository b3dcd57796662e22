"""HCL as the tree that YAML gives, so that one walk reads both. Nothing is evaluated."""

import re
from collections.abc import Iterator
from contextlib import suppress
from textwrap import dedent
from typing import NamedTuple

import hcl2
from lark import LarkError, Token, Tree
from msgspec.structs import replace

from bot.check.readers import limits
from bot.check.readers.templates import PLACEHOLDER
from bot.check.readers.tree import Items, Mapping, Node, Scalar

_Tree = Tree[Token]
_LITERALS = ("int_lit", "float_lit", "literal_value")
_ESCAPE = re.compile(r"\\(.)")
_ESCAPED = {"n": "\n", "t": "\t", "r": ""}
_INTERPOLATION = re.compile(r"(?<!\$)\$\{[^{}]*+\}")
_DIRECTIVE = re.compile(r"(?<!%)%\{[^{}]*+\}")
# A rough reading of HCL, enough to tell which brackets and line breaks are inside strings and comments.
_TOKEN = re.compile(
    r"""<<-?(?P<marker>[\w.-]++)[ \t]*+\n(?:.*+\n)*?[ \t]*+(?P=marker)\b
      | (?:\#|//).*+ | /\*(?s:.*?)(?:\*/|\Z)
      | (?P<string>"(?:[^"\\\n$%]++|\\.|\$\$\{|%%\{|[$%]\{(?:[^{}]++|\{[^{}]*+\})*+\}|[$%])*+")
      | (?P<open>[{\[(]) | (?P<close>[}\])]) | (?P<newline>\n) | [\w-]++ | \S""",
    re.X,
)
_WORD_OR_MARK = re.compile(r"\w++|\S")
_PIECE_TOKENS = 5000  # The parser's tree takes about a kilobyte for each token.


class NotHcl(Exception):
    """Carries nothing, since the parser's own message quotes the input."""


class HclBlock(NamedTuple):
    type: Scalar
    labels: list[str]
    attributes: Mapping
    blocks: list["HclBlock"]


def parse_hcl(text: str) -> Iterator[HclBlock]:
    """The file, a few blocks at a time so that no large tree is held. Each part is a block with no type."""
    lines_before = 0
    for piece in _pieces(text):
        yield _parse(piece, lines_before)
        lines_before += piece.count("\n")


def parse_template(string: Scalar) -> Node:
    """The value of a string in Terraform's JSON syntax, where `${…}` holds an expression of HCL."""
    if string.text.startswith("${") and string.text.endswith("}") and "(" in string.text:
        expression = " ".join(string.text[2:-1].split("\n"))
        with suppress(NotHcl):
            (piece,) = _pieces(f"value = {expression}")
            return _parse(piece, string.line - 1).attributes.pairs[0][1]
    return Scalar(_without_templates(string.text), string.line)


def _pieces(text: str) -> Iterator[str]:
    """Cuts the text only at line breaks between top-level blocks and attributes."""
    start = depth = in_piece = in_block = 0
    for token in _TOKEN.finditer(text):
        # A string is one token, unless it holds expressions.
        count = 1 + len(_WORD_OR_MARK.findall(token[0].partition("{")[2])) if token["string"] else 1
        in_piece, in_block = in_piece + count, in_block + count
        limits.HCL_TOKENS.enforce(in_block)
        depth += bool(token["open"]) - bool(token["close"])
        if token["newline"] and depth == 0:
            in_block = 0
            if in_piece >= _PIECE_TOKENS:
                yield text[start : token.end()]
                start, in_piece = token.end(), 0
    yield text[start:]


def _parse(text: str, lines_before: int) -> HclBlock:
    try:
        tree = hcl2.parses_to_tree(text)
        for subtree in tree.iter_subtrees() if lines_before else ():
            if not subtree.meta.empty:
                subtree.meta.line += lines_before
        return _block(Scalar("", 1), [], _parts(tree)[0])
    except LarkError:
        raise NotHcl from None
    except RecursionError:
        raise limits.DEPTH.error() from None


def _parts(tree: _Tree) -> list[_Tree]:
    return [child for child in tree.children if isinstance(child, Tree) and child.data != "new_line_or_comment"]


def _block(name: Scalar, labels: list[str], body: _Tree) -> HclBlock:
    block = HclBlock(name, labels, Mapping([]), [])
    for entry in _parts(body):
        first, *middle, last = _parts(entry)
        if entry.data == "attribute":
            block.attributes.pairs.append((_key(first), _value(last)))
        else:
            block.blocks.append(_block(_key(first), [_key(label).text for label in middle], last))
    return block


def _key(tree: _Tree) -> Scalar:
    while tree.data in ("object_elem_key", "expr_term"):
        tree = _parts(tree)[0]
    if tree.data == "string":
        return _string(tree)
    return Scalar(str(tree.children[0]) if isinstance(tree.children[0], Token) else PLACEHOLDER, tree.meta.line)


def _value(tree: _Tree) -> Node:
    parts = _parts(tree)
    if tree.data == "for_object_expr" and [part.data for part in _parts(parts[-1])] == ["identifier"]:
        return _value(_parts(parts[0])[-1])  # `{for each in var.list : each.name => each}` only gives the items keys.
    if tree.data in ("expr_term", "for_tuple_expr", "for_object_expr"):
        return _value([part for part in parts if part.data != "for_cond"][-1])
    if tree.data in _LITERALS:
        return _key(tree)
    if tree.data == "string":
        return _string(tree)
    if tree.data in ("heredoc_template", "heredoc_template_trim"):
        return _heredoc(str(tree.children[0]), tree.meta.line)
    if tree.data == "object":
        return Mapping([(_key(key), _value(value)) for key, value in map(_parts, parts)])
    if tree.data == "tuple":
        return Items([_value(part) for part in parts])
    if tree.data == "conditional":
        return _either([_value(part) for part in parts[1:]], tree.meta.line)
    if tree.data == "function_call" and parts[-1].data == "arguments":
        return _call(_key(parts[0]).text, [_value(part) for part in _parts(parts[-1])], tree.meta.line)
    return Scalar(PLACEHOLDER, tree.meta.line, reference=_reference(tree))


def _reference(tree: _Tree) -> str:
    """Empty unless the expression is only names and dots."""
    names: list[str] = []
    while tree.data == "get_attr_expr_term":
        holder, attribute = _parts(tree)
        names.insert(0, _key(_parts(attribute)[0]).text)
        tree = _parts(holder)[0]
    return ".".join([_key(tree).text, *names]) if names and tree.data == "identifier" else ""


def _call(function: str, arguments: list[Node], line: int) -> Node:
    """Most functions, such as `yamlencode`, `trimspace` and `concat`, pass on what matters here unchanged."""
    if function == "merge":
        return Mapping([pair for argument in arguments if isinstance(argument, Mapping) for pair in argument.pairs])
    if function == "join" and len(arguments) == 2 and isinstance(separator := arguments[0], Scalar):
        words = list(_leaves(arguments[1]))
        return _joined(words, separator.text) if words and "\n" not in separator.text else arguments[1]
    if function in ("file", "templatefile", "filebase64"):
        return _either(arguments[1:], line)
    return _either(arguments, line)


def _joined(words: list[Scalar], separator: str) -> Scalar:
    """Each word stays on its line, as in a shell's continued command."""
    parts, line = [], words[0].line
    for word in words:
        parts.append("\\\n" * (word.line - line) + word.text)
        line = word.line + word.text.count("\n")
    return Scalar(separator.join(parts), words[0].line, spread=True)


def _either(nodes: list[Node], line: int) -> Node:
    """All that an expression may stand for, as both branches of a conditional."""
    known = [node for node in nodes if not isinstance(node, Scalar) or node.text not in ("", "null", PLACEHOLDER)]
    references = [node.reference for node in nodes if isinstance(node, Scalar) and node.reference]
    if len(known) > 1:
        return Items([item for node in known for item in (node.items if isinstance(node, Items) else [node])])
    only = known[0] if known else Scalar(PLACEHOLDER, line)
    return replace(only, reference=references[0]) if isinstance(only, Scalar) and len(references) == 1 else only


def _leaves(node: Node) -> Iterator[Scalar]:
    if isinstance(node, Scalar):
        yield node
    for item in node.items if isinstance(node, Items) else ():
        yield from _leaves(item)


def _string(tree: _Tree) -> Scalar:
    text = reference = ""
    for part in _parts(tree):
        piece = part.children[0]
        if isinstance(piece, Token):
            text += _ESCAPE.sub(lambda escape: _ESCAPED.get(escape[1], escape[1]), piece)
        elif piece.data == "interpolation":
            text += PLACEHOLDER
            inner = _value(_parts(piece)[0])
            reference = inner.reference if isinstance(inner, Scalar) else ""
    is_only_a_reference = text.removeprefix("v") == PLACEHOLDER  # As in `"v${var.version}"`.
    return Scalar(text, tree.meta.line, reference=reference if is_only_a_reference else "")


def _heredoc(token: str, line: int) -> Scalar:
    body = token.partition("\n")[2].rstrip().rpartition("\n")[0]
    return Scalar(dedent(_without_templates(body)) + "\n", line + 1, spread=True)


def _without_templates(text: str) -> str:
    """Puts a placeholder for each `${…}` and drops each `%{…}`. Every line stays where it was."""
    text = _INTERPOLATION.sub(lambda found: PLACEHOLDER + "\n" * found[0].count("\n"), text)
    return _DIRECTIVE.sub(lambda found: "\n" * found[0].count("\n"), text)
