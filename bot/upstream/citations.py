"""One note's raw Markdown into a Note: its citation, SIG suffix and markers, and the debris around them."""

import re
from collections.abc import Iterable
from typing import TypeVar

from bot.model.note import Note
from bot.model.sig import parse_sig

_T = TypeVar("_T")

_PR = r"\[ ?#?\d{1,7}\] ?\(https://github\.com/kubernetes/kubernetes/pull/\d{1,7}[/\w#-]{0,40}\)"
_AUTHOR = r"\[ ?@[\w\[\]-]{1,45}\]\(https://github\.com/[\w/-]{1,60}\)"
_LINKED = rf"\( ?{_PR}(?:[,;\s]{{0,12}}(?:and )?(?:{_PR}|{_AUTHOR}|@[\w-]{{1,40}})){{0,60}}(?:,? ?\)|,?(?= ?\[SIG |$))"
_BARE = r"\(#\d{1,7}, @[\w-]{1,40}\)"  # Some patch releases of 1.18 to 1.22 have no links.
_CITATION = re.compile(f"{_LINKED}|{_BARE}", re.M)
_NUMBER = re.compile(r"(?:/pull/|\(#)(\d+)")
_HANDLE = re.compile(r"@([\w-]+)")
_SIG_SUFFIX = re.compile(r"\[SIG ([\w ,-]{1,400})\](?![(\[:])|Courtesy of SIG ([\w ,-]{1,200})$", re.M)
_SIG_JOINER = re.compile(r",|\band\b")
_TEMPLATE = re.compile(
    r"(?:^[ *-]{0,12}(?:```\s{1,12})?(?:#{1,4} |\*\*)?|#{2,4} )"
    r"(?:Additional documentation,? e\.g\.|Special notes for your reviewer|Does this PR introduce a user-facing)",
    re.M,
)
_PLACEHOLDER = re.compile(r"(?:non[ew]|noe?|na|tbd|todo|nil|releasenotes?)*")
_ACTION = re.compile(r"(?<!no )(?<!no user )(?<!no further )\baction[ _-]required\b(?! (?:to|by|for|is|from)\b)", re.I)
_DEPRECATION = re.compile(
    r"\W{0,4}(?:action required\W{1,5})?(?:deprecation(?: notice| warning)?|deprecated)\*{0,2}[:\]]", re.I
)
_HTML = {"<code>": "`", "</code>": "`", "<strong>": "**", "</strong>": "**", "<em>": "*", "</em>": "*", "&#35;": "#"}
_HTML_TAG = re.compile("|".join(_HTML) + r"|<img [^<>]{0,500}>")
_BLANK_LINES = re.compile(r"\n{3,}")


def is_cited(text: str) -> bool:
    return "(" in text and _CITATION.search(text) is not None


def make_note(markdown: str, labels: Note) -> Note | None:
    """The note, with the labels that its heading or its JSON entry gives it. None for a placeholder."""
    citations = list(_CITATION.finditer(markdown))
    # Beside a citation with an author, a lone PR link only mentions another PR.
    citations = [citation for citation in citations if "@" in citation[0]] or citations
    cited = " ".join(citation[0] for citation in citations)
    text, sigs = _without_sigs(_without(markdown, citations))
    text = _tidy(text)
    if len(text) < 60 and _PLACEHOLDER.fullmatch(re.sub(r"[\W_]", "", text.lower())):
        return None
    return Note(
        text=text,
        prs=_unique([*labels.prs, *map(int, _NUMBER.findall(cited))]),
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
    pieces, position = [], 0
    for match in matches:
        pieces.append(text[position : match.start()].rstrip(" "))
        position = match.end()
    return "".join(pieces) + text[position:]


def _without_sigs(text: str) -> tuple[str, list[str]]:
    if "SIG " not in text:
        return text, []
    suffixes = list(_SIG_SUFFIX.finditer(text))
    names = (name for suffix in suffixes for name in _SIG_JOINER.split(suffix[1] or suffix[2]))
    return _without(text, suffixes), [sig for name in names if (sig := parse_sig(name))]


def _tidy(text: str) -> str:
    if "<" in text or "&#" in text:
        text = _HTML_TAG.sub(lambda tag: _HTML.get(tag[0], ""), text)
    if ("\n" in text or "##" in text) and (template := _TEMPLATE.search(text)):
        text = text[: template.start()]
    if "\n" in text:
        text = _BLANK_LINES.sub("\n\n", "\n".join(line.rstrip() for line in text.split("\n")))
    text = text.strip()
    if text.count("```") % 2:
        text = text.removesuffix("```").rstrip()  # The end of the template's `release-note` block.
    if text.endswith("..") and not text.endswith("..."):
        text = text[:-1]  # One full stop on each side of the citation.
    return _unquoted(text)


def _unquoted(text: str) -> str:
    """Undoes the YAML quoting that the release team's edits sometimes leave in."""
    if text.startswith(("|\n", "|-\n", ">-\n")):
        return text.partition("\n")[2].strip()
    body = text.removesuffix(".")
    quote = body[:1]
    if quote in ("'", '"') and len(body) > 2 and body.endswith(quote):
        inner = body[1:-1]
        escaped = "''" if quote == "'" else '\\"'
        if not re.search(rf"(?<!\w){quote}|{quote}(?!\w)", inner.replace(escaped, "")):
            return inner.replace(escaped, quote).strip()
    return text
