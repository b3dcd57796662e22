"""A note in a few sentences of its own: what goes, and what to do."""

import re
from functools import lru_cache
from typing import NamedTuple

from bot.analysis.phrases import plain, sentences
from bot.analysis.wordings import WORDINGS
from bot.model.analysis import Effect

_MARKER = re.compile(r"^(?:\W{0,3}action[ _-]required\W{0,4}|\d\. |(?:please )?note(?: that|:) )", re.I)
_ADVICE = re.compile(
    r"^(?:(?:if|for|before|when|to|from) [^,]{1,120}, )?(?:please |instead,? )?"
    r"(?:use|migrate|remove|set|ensure|make sure|update|switch|upgrade|follow|consider|delete|contact|either|adapt)\b"
    r"|\b(?:must|should|needs? to|(?:encouraged|advised|recommended) to|alternative is|please)\b"
    r"|can be (?:temporarily )?(?:re-?enabled|restored|disabled|turned)",
    re.I,
)
_POINTER = re.compile(r"^(?:please )?(?:see|refer|for more|ref)\b|(?:file|open) an issue", re.I)
_ADDRESS = re.compile(r"(?<!\]\()(?<![`\[])https?://[^\s)>`]*[^\s)>.,:`/]/?")
_PLACE = re.compile(r"\ue000(\d+)\ue000")
_SPACED_STOP = re.compile(r" +([.,])(?= |$)")
_SHORT = 110  # Characters. A longer opening leaves no room for a second sentence.
_BARE = 60  # A shorter opening rarely says what follows from it.


class Gist(NamedTuple):
    """Both are Markdown."""

    news: str  # The note's first sentence or two. A later one may mean something else without those between.
    advice: str = ""
    buried: bool = False  # What marks the note as breaking stands further down, so it is not what the note is about.


@lru_cache(maxsize=2048)
def gist(markdown: str, effect: Effect | None) -> Gist:
    told = _sentences(markdown)
    if not told:
        return Gist(markdown)
    at = next((index for index, sentence in enumerate(told) if _tells_of(effect, sentence)), 0)
    first, *later = told
    is_bare = len(first) <= _BARE and bool(later) and not _ADVICE.search(later[0])
    news = f"{first} {later.pop(0)}" if is_bare or (at == 1 and len(first) <= _SHORT) else first
    advice = next(filter(_ADVICE.search, later), "")
    return Gist(news, advice, at > 1 and told[at] != advice)


def _sentences(markdown: str) -> list[str]:
    """With their bare addresses as links, since advice is often no more than "use this instead"."""
    markdown = markdown.replace("\ue000", "")
    addresses = _ADDRESS.findall(markdown)
    held = _ADDRESS.sub(lambda found: f"\ue000{addresses.index(found[0])}\ue000", markdown)
    found: list[str] = []
    lead_in = ""
    for sentence in sentences(plain(held)):
        tidy = _SPACED_STOP.sub(r"\1", " ".join(_MARKER.sub("", sentence).split()))
        if lead_in and tidy.startswith(lead_in):  # A list's items each come after its lead-in, and then alone.
            item = tidy.removeprefix(lead_in)
            found[-1] += item if found[-1].endswith((":", ".")) else f";{item}"
        elif " " in tidy and not (found and (_POINTER.search(tidy) or found[-1].endswith(tidy))):
            found.append(tidy)
            lead_in = tidy if tidy.endswith(":") else lead_in
    return [_PLACE.sub(lambda place: _link(addresses[int(place[1])]), sentence) for sentence in found]


def _link(address: str) -> str:
    name = re.split(r"[#?]", address)[0].rstrip("/").rpartition("/")[2]
    return f"[{name}]({address})"


def _tells_of(effect: Effect | None, sentence: str) -> bool:
    text = sentence.lower().replace("`", "")
    return any(wording.effect == effect and wording.found_in(text) for wording in WORDINGS)
