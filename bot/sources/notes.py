"""Makes a `Note` from one entry of a changelog, or of a release's `release-notes.json`.

It separates the text from its citation and SIG suffix, and removes what was left in it by a pull request's template,
by YAML quoting or by hand-written HTML.
"""

import re
from collections.abc import Iterable
from typing import TypeVar

import msgspec

from bot.model.change import Note, ReleaseNotes
from bot.model.sig import parse_sig
from bot.model.version import Version
from bot.sources.formats import load_json

_TEMPLATE = re.compile(
    r"(?:^[ *-]{0,12}(?:#{1,4} |\*\*)?|#{2,4} )"
    r"(?:Additional documentation,? e\.g\.|Special notes for your reviewer|Does this PR introduce a user-facing)"
    r"|^ {0,12}<!--",
    re.M,
)
_HTML = {"<code>": "`", "</code>": "`", "<strong>": "**", "</strong>": "**", "<em>": "*", "</em>": "*", "&#35;": "#"}
_HTML_TAG = re.compile("|".join(_HTML) + r"|<img [^<>]{0,500}>|<!--[^<>]{0,500}-->")
_BLANK_LINES = re.compile(r"\n{3,}")
_ESCAPED_BREAK = re.compile(r"`[^`]{0,500}`|(?<![\w\\\"'])((?:\\n)+)")
# What authors write where they have no note: `NONE`, `N/A`, `TBD` and the like.
_PLACEHOLDER = re.compile(r"(?:non[ew]|no[et]?|note|na|tbd|todo|nil|releasenotes?)*")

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
_BRACKET = re.compile(r"[(\[]")  # A citation starts with one, and this is far quicker to look for.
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


def _is_placeholder(text: str) -> bool:
    return len(text) < 40 and _PLACEHOLDER.fullmatch(re.sub(r"[\W_]", "", text.lower())) is not None


def _tidy(text: str) -> str:
    if "<" in text or "&#" in text:
        text = _HTML_TAG.sub(lambda tag: _HTML.get(tag[0], ""), text.replace(" </code>", "</code> "))
    if ("\n" in text or "##" in text or "<!--" in text) and (template := _TEMPLATE.search(text)):
        text = text[: template.start()]
    if "\\n" in text:
        text = _ESCAPED_BREAK.sub(lambda found: found[0].replace("\\n", "\n") if found[1] else found[0], text)
    if "\n" in text:
        text = _BLANK_LINES.sub("\n\n", "\n".join(line.rstrip() for line in text.split("\n")))
    text = text.strip()
    if text.count("```") % 2:  # One end of the template's `release-note` block.
        text = text.removesuffix("```").removeprefix("```release-note").strip()
    if text.endswith("..") and not text.endswith("..."):
        text = text[:-1]  # A full stop on each side of the citation.
    return _unquoted(text)


def _unquoted(text: str) -> str:
    """Undoes the YAML quoting that the release team's edits sometimes leave in."""
    if text.startswith(("|\n", "|-\n", ">-\n")):
        return text.partition("\n")[2].strip()
    quote = text[:1]
    if quote not in ("'", '"'):
        return text
    inner = text[1:].removesuffix(f"{quote}.").removesuffix(quote)
    escaped = "''" if quote == "'" else '\\"'
    # If the next quotation mark closes a quotation, as in `"kubectl get" now...`, the first one is the author's.
    following = re.search(rf"(?<![\w{quote}]){quote}|{quote}(?!\w)", inner.replace(escaped, "_"))
    if following and following.string[following.start() - 1] not in " \n(=":
        return text
    return inner.replace(escaped, quote).strip()


def is_cited(text: str) -> bool:
    return ("://" in text or "(#" in text) and _CITATION.search(text) is not None


def make_note(markdown: str, labels: Note) -> Note | None:
    """The note, with the labels that its heading or its JSON entry gives it. None for a placeholder."""
    bracket = _BRACKET.search(markdown)
    citations = list(_CITATION.finditer(markdown, bracket.start())) if bracket else []
    # Beside a citation with an author, a link with none only mentions another PR or issue.
    with_author = [citation for citation in citations if "@" in citation[0]]
    citations = with_author or [citation for citation in citations if _PR.search(citation[0])]
    # The generator's link comes first, since a bare number that the author typed before it is often an issue.
    cited = " ".join(sorted((citation[0] for citation in citations), key=lambda found: "](" not in found))
    text, sigs = _without_sigs(_without(markdown, citations))
    text = _tidy(text)
    if _is_placeholder(text):
        return None
    return msgspec.structs.replace(
        labels,
        text=text,
        prs=_unique([*labels.prs, *map(int, _PR.findall(cited))]),
        authors=_unique([*labels.authors, *_HANDLE.findall(cited)]),
        sigs=_unique([*sigs, *labels.sigs]),
        urgent=labels.urgent or ("required" in text.lower() and _ACTION.search(text) is not None),
        deprecation=labels.deprecation or _DEPRECATION.match(text) is not None,
    )


def _unique(values: Iterable[_T]) -> tuple[_T, ...]:
    return tuple(dict.fromkeys(values))


def _without(text: str, matches: list[re.Match[str]]) -> str:
    """Cuts the matches out. Their links to issues and other repositories stay, as nothing else would show them."""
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


class _Entry(msgspec.Struct):
    text: str
    pr_number: int
    author: str | None = None
    sigs: list[str] | None = None
    kinds: list[str] | None = None
    areas: list[str] | None = None
    action_required: bool | None = None
    do_not_publish: bool | None = None


def read_notes(text: str, version: Version) -> ReleaseNotes:
    entries = load_json(text, dict[str, _Entry], "release notes")
    notes = (make_note(entry.text.replace("\r\n", "\n"), _labels(entry)) for entry in entries.values())
    return ReleaseNotes(version, tuple(note for note in notes if note))


def _labels(entry: _Entry) -> Note:
    kinds = tuple(entry.kinds or ())
    return Note(
        text="",
        prs=(entry.pr_number,),
        authors=(entry.author,) if entry.author else (),
        sigs=tuple(parse_sig(sig) or sig for sig in entry.sigs or ()),
        kinds=kinds,
        areas=tuple(entry.areas or ()),
        urgent=bool(entry.action_required),
        deprecation="deprecation" in kinds,
        unpublished=bool(entry.do_not_publish),
    )
