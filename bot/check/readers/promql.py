"""The metrics that a PromQL query selects, by name or with a regular expression."""

import re
from itertools import chain, islice, product

import promql_parser
from promql_parser import Expr, MatchOp, MatrixSelector, VectorSelector

_NESTING = re.compile(r"[-+*/%^(<>=\[]|\b(?:and|or|unless|atan2)\b", re.I)
_MOST_NESTING = 200  # The parser recurses in native code, where deep input would end the process.
# A name, perhaps followed by `_.*` for its series, or by `;` and the other labels of a relabelling rule.
_METRIC = re.compile(r"\^?([A-Za-z_:][\w:]*?)(?:_?\.[*+])?\$?(?:;.*)?", re.ASCII)
_PATTERN_PIECE = re.compile(r"\((?:\?:)?|\)\??|\||[^()|]+")
_MOST_NAMES = 500
_LONGEST_NAME = 200
_LONGEST_PATTERN = 20_000


def metric_names(query: str) -> list[str] | None:
    """None if it is not PromQL, as with a dashboard's variables. Labels, strings and comments name no metric."""
    if len(_NESTING.findall(query)) > _MOST_NESTING:
        return None
    try:
        root = promql_parser.parse(query)
    except ValueError:
        return None
    names: list[str] = []

    def visit(node: Expr) -> None:
        selector = node.vector_selector if isinstance(node, MatrixSelector) else node
        if isinstance(selector, VectorSelector):
            names.extend(_selected(selector))

    promql_parser.walk(root, visit)
    return list(dict.fromkeys(names))


def spelled_out(pattern: str) -> list[str]:
    """The names in a regular expression such as `etcd_(a|b)_total`. `a_seconds_.*` gives the histogram `a_seconds`."""
    # For each open bracket: the alternatives before its last `|`, and the spellings so far of the one after it.
    levels: list[tuple[list[str], list[str]]] = [([], [""])]
    for piece in _PATTERN_PIECE.findall(pattern[:_LONGEST_PATTERN]):
        endings = [piece]
        if piece[0] == "(":
            levels.append(([], [""]))
            continue
        if piece == "|":
            finished, started = levels.pop()
            levels.append(((finished + started)[:_MOST_NAMES], [""]))
            continue
        if piece[0] == ")" and len(levels) > 1:
            finished, started = levels.pop()
            endings = finished + started + ([""] if piece == ")?" else [])
        finished, started = levels.pop()
        joined = (a + b for a, b in islice(product(started, endings), _MOST_NAMES))
        levels.append((finished, [name for name in joined if len(name) <= _LONGEST_NAME]))
    finished, started = levels[0]
    return [name[1] for text in finished + started if (name := _METRIC.fullmatch(text))]


def _selected(selector: VectorSelector) -> list[str]:
    names = [selector.name] if selector.name else []
    for matcher in chain(selector.matchers.matchers, *selector.matchers.or_matchers):
        if matcher.name == "__name__" and matcher.op in (MatchOp.Equal, MatchOp.Re):
            names += spelled_out(matcher.value)
    return names
