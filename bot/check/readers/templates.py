"""Go and Jinja templates that were not rendered: their text without the actions, and what their branches test."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from bot.check.usage import Branch, Condition

PLACEHOLDER = "__templated__"

_COMMENT = re.compile(r"\{\{-? ?/\*(?:(?!\*/|\{\{-? ?/\*).)*+\*/ ?-?\}\}|(?<!\$)\{#(?:(?!#\}|\{#).)*+#\}", re.S)
_ACTION = re.compile(r"\{\{[^{}]*+\}\}|\{%[^{}%]*+%\}|<%[^<%]*+%>")
_CONTROL = re.compile(
    r"(?:\{[{%]|<%)[-+]?\s*+(?:(?P<start>if|with|range|define|block|for)"
    r"|(?P<end>end(?:if|with|block|for)?)|else(?: if)?|elif)\b"
)
_ASKS_VERSION = re.compile(r"Capabilities|semver|version", re.I)
_CLUSTER_VERSION = re.compile(r"(?:kube|k8s)\w{0,12}version|Capabilities|apiVersion", re.I)
_WORD = re.compile(r'"[^"]*+"|[()|]|[^\s()|"]++')
_RANGE = re.compile(r'"([\d\s.,<>=!~^|vxX*-]{1,60})"')
_API = re.compile(r'"((?:[a-z0-9.]{1,60}/)?v\d\w{0,10}(?:/[A-Za-z]{1,60})?)"')
# As Ansible has it: `kube_version is version('v1.25.0', '<')`.
_JINJA_TEST = re.compile(
    r"""(\w++) ?(?:is|\|) ?version(?:_compare)?\(\s*+["'](v?[\d.]{1,12})["'],\s*+["']([<>]=?|[=!]=)["']\s*+\)"""
)
_ASSIGNMENT = re.compile(r"\{\{-?\s*+(\$\w++)\s*+(:?=)(.*?)-?\}\}", re.S)
_VARIABLE = re.compile(r"\$\w++")
_COMPARISONS = {"ge": ">=", "gt": ">", "le": "<=", "lt": "<"}
_LONGEST_TEST = 500  # Characters. This also bounds how deep its brackets nest.
_MOST_OPEN = 50  # Blocks around one line, or branches of one block. Further ones are not followed.
_UNKNOWN = Condition("unknown")

_Call = list["str | _Call"]  # A function of a Go template, and its arguments.


def without_actions(text: str) -> str:
    """Takes every branch, with a placeholder for each value. No text moves to another line."""
    return _ACTION.sub(_stand_in, text)


def without_comments(text: str) -> str:
    """It comes before a text is split into documents, since a comment may show an example of one."""
    return _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)


def _stand_in(action: re.Match[str]) -> str:
    control, before = _CONTROL.match(action[0]), action.string[action.start() - 1 : action.start()]
    # The two branches of `a{{ else }}b` must not read as one word.
    joins_words = control and not (control["start"] or control["end"]) and before.isalnum()
    return (PLACEHOLDER if joins_words or not control else "") + "\n" * action[0].count("\n")


@dataclass(slots=True)
class _Block:
    tests: list[Condition]  # Those of its branches so far. The last branch is the open one.
    asks_version: bool = False
    start: int = 0  # The line on which the open branch starts.
    shares_line: bool = False  # Other text stands before it there.

    def branch(self, end: int, shares_line: bool) -> Branch:
        *earlier, own = self.tests[-_MOST_OPEN:]
        condition = Condition("and", operands=(own, *(Condition("not", operands=(test,)) for test in earlier)))
        return Branch(self.start, end, self.start + self.shares_line, end - shares_line, condition)


def version_branches(text: str) -> Iterator[Branch]:
    """The branches that are rendered only for some versions. One may span several documents."""
    blocks: list[_Block] = []
    values: dict[str, str] = {}  # Of the variables that are given one value only.
    line, position = 1, 0
    for action in _ACTION.finditer(text):
        if assignment := _ASSIGNMENT.fullmatch(action[0]):
            name, operator, value = assignment.groups()
            values[name] = f"({_filled_in(value, values)})" if operator == ":=" else name
        if not (control := _CONTROL.match(action[0])):
            continue
        line += text.count("\n", position, action.end())
        position = action.end()
        block = blocks.pop() if blocks and not control["start"] else _Block([])
        if block.asks_version and len(blocks) < _MOST_OPEN:
            following = text[position : position + _LONGEST_TEST].partition("\n")[0]
            yield block.branch(line, bool(_ACTION.sub("", following).strip()))
        if not control["end"]:
            test = _filled_in(action[0][control.end() : -2].strip("-+ \t\n"), values)
            before = text[max(action.start() - _LONGEST_TEST, 0) : action.start()].rpartition("\n")[2]
            block.tests.append(_condition(test) if control["start"] in ("if", None) else _UNKNOWN)
            block.asks_version |= bool(_ASKS_VERSION.search(test))
            block.start, block.shares_line = line, bool(_ACTION.sub("", before).strip())
            blocks.append(block)
    last_line = line + text.count("\n", position)
    yield from (block.branch(last_line, False) for block in blocks[:_MOST_OPEN] if block.asks_version)


def _filled_in(expression: str, values: dict[str, str]) -> str:
    """Puts in the variables that come from the cluster's version. A longer test than is read gets cut short."""

    def value_of(variable: re.Match[str]) -> str:
        value = values.get(variable[0], "")
        return value if _CLUSTER_VERSION.search(value) else variable[0]

    return _VARIABLE.sub(value_of, expression[: _LONGEST_TEST + 1])[: _LONGEST_TEST + 1]


def _condition(test: str) -> Condition:
    if not test:  # A plain `else` holds whenever it is reached.
        return Condition("and")
    if len(test) > _LONGEST_TEST:
        return _UNKNOWN
    if (jinja := _JINJA_TEST.fullmatch(test)) and _CLUSTER_VERSION.search(jinja[1]):
        return Condition("version", jinja[3].replace("==", "=") + jinja[2])
    return _call_condition(_nested(iter(_WORD.findall(test))))


def _nested(words: Iterator[str]) -> _Call:
    """Takes words up to the closing bracket."""
    call: _Call = []
    for word in words:
        if word == ")":
            break
        call.append(_nested(words) if word == "(" else word)
    return call


def _call_condition(call: "str | _Call") -> Condition:
    match call:
        case [*words] if "|" in words:  # `a | f b` means `f b (a)`.
            pipe = len(words) - 1 - words[::-1].index("|")
            return _call_condition([*words[pipe + 1 :], words[:pipe]])
        case [list() as inner]:
            return _call_condition(inner)
        case [("and" | "or" | "not") as operator, *operands] if operands:
            return Condition(operator, operands=tuple(map(_call_condition, operands)))
        case ["semverCompare", str() as quoted, version] if _CLUSTER_VERSION.search(str(version)):
            if allowed := _RANGE.fullmatch(quoted):
                return Condition("version", allowed[1])
        case [str() as operator, minor, str() as number] if operator in _COMPARISONS and "Version.Minor" in str(minor):
            if number.strip('"').isdecimal():
                return Condition("version", _COMPARISONS[operator] + "1." + number.strip('"'))
        case [str() as function, str() as quoted] if function.endswith(".APIVersions.Has"):
            if api := _API.fullmatch(quoted):
                return Condition("serves", api[1])
    return Condition("unknown version") if _CLUSTER_VERSION.search(str(call)) else _UNKNOWN
