"""Splits shell scripts, systemd units and environment files into statements, and finds the documents in them."""

import re
from bisect import bisect
from collections.abc import Callable, Iterator
from typing import NamedTuple

from bot.check.readers import limits
from bot.check.readers.tree import Scalar

# A part of a word: a variable, a quoted string, an escaped character or a plain one.
_WORD_PART = r"""
    \$\([\w.-]*+\)  # Kubernetes' own way to name a variable.
  | "(?:[^"\\]|\\.)*+"
  | (?<![A-Za-z])'[^']*+'
  | \\(?!\\?[ \t]*+\n).
  | (?!\$\()[^\s;|&`)\\]
"""
_SUBSTITUTION = r"\$\([^()\n]*+\)|(?<==)`[^`\n]*+`"  # In a flag's value, it does not end the command.
_TOKEN = re.compile(
    rf"""(?P<comment>\#[^\n]*+|^[ \t]*+;[^\n]*+)
      | (?P<continuation>(?:\\\\?|(?<=[ \t])[`^])[ \t]*+\n(?:[ \t]*+[#;][^\n]*+\n)*+)
      | (?P<end>[\n;|&`)]|\$\()
      | (?P<word>-(?:{_SUBSTITUTION}|{_WORD_PART})++|(?:{_WORD_PART})++)""",
    re.X | re.S | re.M,
)
_QUOTED = re.compile(r""""((?:[^"\\]|\\.)*+)"|(?<![A-Za-z])'([^']*+)'""", re.S)

_HEREDOC_START = re.compile(r"""(?<!<)<<(-?)[ \t]*+\\?["']?([A-Za-z_][\w.-]{0,40}+)""")
# An indented end belongs to a script within YAML, whose turn comes when its string is read.
_HEREDOC_END = re.compile(r"""^\t*+([A-Za-z_][\w.-]{0,40}+)[ \t]*+(?=["')]*+$)""", re.M)
# A manifest in the quoted argument of `echo`, `printf` or `<<<`.
_ECHOED = re.compile(
    r"""(?:\b(?:echo|printf)(?:\ -[neE]{1,3})?|<<<)\ *+(["'])(?=[\s{\\"-]{0,20}+(?:apiVersion|kind)\b)
        ((?:(?!\1)[^\\]|\\.)*+)\1""",
    re.X | re.S,
)
_UNINDENTED = re.compile(r"(?![\w.-]++:\s)[\w$]")  # Such a line is no part of YAML.
_TABS = re.compile(r"^\t+", re.M)
_APPLIES = re.compile(r"(?:kubectl|KUBECTL|\boc)\b.*?\b(?:apply|create|replace)\b")
_COMMAND_LENGTH = 300  # As much of a command as is looked at, on either side.


def statements(script: Scalar) -> Iterator[list[Scalar]]:
    """Comments and quotes are dropped. A word may hold spaces, and be a script itself."""
    words: list[Scalar] = []
    line, count = script.line, 0
    for token in _TOKEN.finditer(script.text):
        if token.lastgroup == "word":
            count += 1
            limits.SCRIPT_WORDS.enforce(count)
            text = token[0]
            if '"' in text or "'" in text:
                text = _QUOTED.sub(lambda quoted: (quoted[1] or quoted[2] or "").replace('\\"', '"'), text)
            words.append(Scalar(text, line, script.spread))
        elif token.lastgroup == "end" and words:
            yield words
            words = []
        if script.spread:
            line += token[0].count("\n")
    if words:
        yield words


class _Heredoc(NamedTuple):
    body: Scalar
    applied: bool  # It goes straight to the API server.


def lift_heredocs(script: Scalar, wanted: Callable[[str], object]) -> tuple[Scalar, list[_Heredoc]]:
    """Returns the script with its `wanted` heredocs and echoed documents left blank, and those documents."""
    text, lifted = script.text, []
    parts: list[str] = []
    position = breaks = 0
    for start, end, body, command in sorted([*_heredocs(text), *_echoed(text)]):
        if start >= position and wanted(body):
            breaks += text.count("\n", position, start)
            held = Scalar(body, script.line_after(breaks), script.spread)
            if "\n" not in body and not body.lstrip().startswith("{"):  # `printf` takes escapes for line breaks.
                held = Scalar(body.replace("\\n", "\n"), held.line)
            lifted.append(_Heredoc(held, bool(_APPLIES.search(command))))
            blank = "\n" * text.count("\n", start, end)
            parts += text[position:start], blank
            position, breaks = end, breaks + len(blank)
    return Scalar("".join(parts) + text[position:], script.line, script.spread), lifted


def _heredocs(text: str) -> Iterator[tuple[int, int, str, str]]:
    """Where each starts and ends, its body, and its command."""
    if "<<" not in text:
        return
    ends: dict[str, list[tuple[int, int]]] = {}
    for end in _HEREDOC_END.finditer(text):
        ends.setdefault(end[1], []).append(end.span())
    position = 0
    while ends and (opening := _HEREDOC_START.search(text, position)):
        position, candidates = opening.end(), ends.get(opening[2], [])
        if (index := bisect(candidates, (position, 0))) < len(candidates):
            start, (stop, position) = text.index("\n", position) + 1, candidates[index]
            body = _TABS.sub("", text[start:stop]) if opening[1] else text[start:stop]
            yield (
                start,
                position,
                body,
                _before(text, opening.start()) + text[opening.start() : start][:_COMMAND_LENGTH],
            )


def _echoed(text: str) -> Iterator[tuple[int, int, str, str]]:
    """The same as `_heredocs`, for a manifest in a quoted argument."""
    if "echo" not in text and "printf" not in text and "<<<" not in text:
        return
    for quoted in _ECHOED.finditer(text):
        before = _before(text, quoted.start()) + quoted[0][:4]
        if len(before) < _COMMAND_LENGTH and _UNINDENTED.match(before):
            after = text[quoted.end() : quoted.end() + _COMMAND_LENGTH].partition("\n")[0]
            body = quoted[2].replace('\\"', '"') if quoted[1] == '"' else quoted[2]
            yield *quoted.span(2), body, before + after


def _before(text: str, position: int) -> str:
    return text[max(position - _COMMAND_LENGTH, 0) : position].rpartition("\n")[2]
