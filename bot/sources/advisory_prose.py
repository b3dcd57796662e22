"""Reads the prose of an advisory: what the flaw is, how to mitigate it, and whether only Windows nodes have it."""

import re

from bot.text import split_statements

# Lengths in characters. Only the start of a body is searched, since anyone may have written it.
_SEARCHED = 12_000
_LONGEST_SUMMARY = 1200
_LONGEST_MITIGATION = 2000

# A Markdown heading, a line in bold, or a label in bold with text after it.
_HEADING = re.compile(r"(?P<level>#+) +(?P<title>.*)|\*\*(?P<bold>[^*]+)\*\*[: ]*$|\*\*(?P<label>[^*]+):\*\*")
_ABOUT_MITIGATION = re.compile(r"\W*(?:(?:possible )?mitigation|workaround|how .{1,20} mitigate)", re.I)
_OTHER_SECTION = re.compile(r"\W*(?:affected|fix|patched|detect|acknowledg|additional|how to upgrade|cvss)", re.I)
_COMMENT = re.compile(r"<!--.*?(?:-->|$)", re.S)
_FORM_FIELD = re.compile(r"CVSS|^ISSUE TITLE")
_BOT_COMMAND = re.compile(r"/(?:area|kind|sig|committee|label|triage|lifecycle|priority)\b")

_WINDOWS = re.compile(r"\b(?:(?:on|for|only) Windows\b|[Ww]indows (?:worker )?(?:node|host|container|workload|pod))")
_AFFECTED = re.compile(r"affect|impact|vulnerable", re.I)
_DENIAL = re.compile(r"\b(?:unaffected|(?:not|n't) (?!only)(?:\w+ ){0,2}(?:affect|impact|vulnerable))", re.I)
_ONLY = re.compile(r"(?<!not )\bonly\b", re.I)
_MORE_THAN_WINDOWS = re.compile(r"linux|non-windows|other than windows|not only|all (?:platforms|operating)", re.I)


def read_summary(body: str) -> str:
    """The first paragraph that describes the flaw, as opposed to a rating, a heading or a list."""
    paragraphs = (paragraph.strip() for paragraph in _COMMENT.sub("", body[:_SEARCHED]).split("\n\n"))
    prose = (text for text in paragraphs if text[:1].isalpha() and not _FORM_FIELD.search(text[:60]))
    return next(prose, "")[:_LONGEST_SUMMARY]


def read_mitigation(body: str) -> str:
    """The Markdown under the first heading on mitigation that has any text."""
    lines: list[str] = []
    is_inside = in_code = False
    for line in _COMMENT.sub("", body[:_SEARCHED]).splitlines():
        in_code ^= line.count("```") == 1
        heading = None if in_code else _HEADING.match(line.strip())
        title = heading and (heading["title"] or heading["bold"] or heading["label"] or "")
        if heading and title and _ABOUT_MITIGATION.match(title):
            is_inside = True
            lines.append(line.strip()[heading.end() :])
        elif _BOT_COMMAND.match(line) or (heading and _ends_section(heading, title or "")):
            if any(map(str.strip, lines)):
                break
            is_inside = False
        elif is_inside:
            lines.append(line)
    return "\n".join(lines).strip()[:_LONGEST_MITIGATION]


def _ends_section(heading: re.Match[str], title: str) -> bool:
    """A label such as **ACTION REQUIRED:** is part of the mitigation, while **Fixed Versions:** is not."""
    return not heading["label"] or _OTHER_SECTION.match(title) is not None


def is_windows_only(title: str, body: str) -> bool:
    """This holds back a page, so any word of another system having the flaw outweighs the title."""
    says_so = _WINDOWS.search(title) is not None
    for statement in split_statements(f"{title}\n\n{body[:_SEARCHED]}"):
        is_denial = _DENIAL.search(statement) is not None
        if _MORE_THAN_WINDOWS.search(statement):
            if not is_denial:
                return False
        elif _WINDOWS.search(statement) and _AFFECTED.search(statement):
            if is_denial and not re.search(r"\b(?:without|no|if|unless)\b", statement, re.I):
                return False  # "Windows nodes are not affected."
            says_so = says_so or _ONLY.search(statement) is not None
    return says_so
