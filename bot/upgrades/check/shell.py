"""Shell scripts, systemd units and environment files, split into statements of words."""

import re
from collections.abc import Iterator

from bot.upgrades.check.tree import Scalar

_PIECE = r"""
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
      | (?P<word>-(?:{_SUBSTITUTION}|{_PIECE})++|(?:{_PIECE})++)""",
    re.X | re.S | re.M,
)
_QUOTED = re.compile(r""""((?:[^"\\]|\\.)*+)"|(?<![A-Za-z])'([^']*+)'""", re.S)


def statements(script: Scalar) -> Iterator[list[Scalar]]:
    """Comments and quotes are dropped. A word may hold spaces, and be a script itself."""
    words: list[Scalar] = []
    line = script.line
    for token in _TOKEN.finditer(script.text):
        if token.lastgroup == "word":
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
