"""One note's raw Markdown into a Note: its text apart from its citation and SIG suffix, and the markers in it."""

import re
from collections.abc import Iterable
from typing import TypeVar

from bot.model.note import Note
from bot.model.sig import parse_sig
from bot.upstream.debris import is_placeholder, tidy

_T = TypeVar("_T")

# Hand-written citations have stray spaces, misspelt hosts and missing brackets.
_NUMBERED = r"\[ ?#?\d\w{0,8}\] ?\( ?https?://[^()\s]{1,200}\)"
_PERSON = (
    r"\[ ?@?[\w-]{1,45}(?:\[bot\])?\s?\]\( ?https://[\w.]{1,20}/(?:apps/)?[\w-]{1,45}/?\)"
    r"|\[@[\w.-]{1,45}\]\([^()\s]{1,200}\)"
)
_LINKED = (
    rf"(?:\( ?|(?<=\. )){_NUMBERED}(?>[,;\s()]{{0,12}}(?:and |by )?(?:{_NUMBERED}|{_PERSON}|@[\w-]{{1,40}})){{0,60}}"
    r"(?:,? ?\)|,?(?= ?\[SIG |$))"
)
_BARE = r"\(#\d{1,9}, @[\w-]{1,40}\)"  # Some patch releases of 1.18 to 1.22 have no links.
_CITATION = re.compile(f"(?=[(\\[])(?:{_LINKED}|{_BARE})", re.M)
_PR = re.compile(r"(?:/kubernetes/kubernetes/pull/|\(#)(\d{1,9})")
_OTHER_LINK = re.compile(r"\[ ?#?\d+\]\(https://github\.com/(?!kubernetes/kubernetes/pull/)[\w-]+/[^()\s]+\)")
_HANDLE = re.compile(r"@([\w-]+)")
_SIG_SUFFIX = re.compile(r"\[SIG ([\w ,-]{1,400})\](?![(\[:])\)?|Courtesy of SIG ([\w ,-]{1,200})$", re.M)
_SIG_JOINER = re.compile(r",|\band\b")
_ACTION = re.compile(
    r"(?<!\bno )(?<!no user )(?<!no further )(?<!see )\baction[ _-]required\b(?! (?:to|by|is|from|section)\b)", re.I
)
_DEPRECATION = re.compile(
    r"\W{0,4}(?:action required\W{1,5})?(?:deprecation(?: notice| warning)?|deprecated)\*{0,2}[:\]]", re.I
)


def is_cited(text: str) -> bool:
    return ("://" in text or "(#" in text) and _CITATION.search(text) is not None


def make_note(markdown: str, labels: Note) -> Note | None:
    """The note, with the labels that its heading or its JSON entry gives it. None for a placeholder."""
    citations = list(_CITATION.finditer(markdown)) if "](" in markdown or "(#" in markdown else []
    # Beside a citation with an author, a link with none only mentions another PR or issue.
    citations = [found for found in citations if "@" in found[0]] or [c for c in citations if _PR.search(c[0])]
    # The generator's link comes first, since a bare number that the author typed before it is often an issue.
    cited = " ".join(sorted((citation[0] for citation in citations), key=lambda found: "](" not in found))
    text, sigs = _without_sigs(_without(markdown, citations))
    text = tidy(text)
    if is_placeholder(text):
        return None
    return Note(
        text=text,
        prs=_unique([*labels.prs, *map(int, _PR.findall(cited))]),
        authors=_unique([*labels.authors, *_HANDLE.findall(cited)]),
        sigs=_unique([*sigs, *labels.sigs]),
        kinds=labels.kinds,
        areas=labels.areas,
        urgent=labels.urgent or ("required" in text.lower() and _ACTION.search(text) is not None),
        deprecation=labels.deprecation or _DEPRECATION.match(text) is not None,
        known_issue=labels.known_issue,
        unpublished=labels.unpublished,
    )


def _unique(values: Iterable[_T]) -> tuple[_T, ...]:
    return tuple(dict.fromkeys(values))


def _without(text: str, matches: list[re.Match[str]]) -> str:
    """Cuts the matches out, but for their links to issues and other repositories, which nothing else would show."""
    pieces, position = [], 0
    for match in matches:
        pieces.append(text[position : match.start()].rstrip(" "))
        if links := _OTHER_LINK.findall(match[0]):
            pieces.append(f" ({', '.join(links)})")
        position = match.end()
    return "".join(pieces) + text[position:]


def _without_sigs(text: str) -> tuple[str, list[str]]:
    if "SIG " not in text:
        return text, []
    suffixes = list(_SIG_SUFFIX.finditer(text))
    names = (name for suffix in suffixes for name in _SIG_JOINER.split(suffix[1] or suffix[2]))
    return _without(text, suffixes), [sig for name in names if (sig := parse_sig(name))]
