"""What a note's first sentence does to the feature gates that it names."""

import re
from typing import NamedTuple

from bot.analysis.text import plain
from bot.model.change import Change
from bot.text import split_sentences

_CUE = re.compile(r"by default|default-off|(?:to|now) (?:alpha|beta|ga|stable|general)|revert|^disable")
_NAME = re.compile(r"(?<![\w./-])[A-Z]+[a-z0-9]+[A-Z]\w+(?![\w/-])|(?<![\w./-])[A-Z]{3,}[a-z]\w+")
_ASIDE = re.compile(r"\([^()]*\)")
# What follows these gives a reason or a consequence, and may name other gates.
_TAIL = re.compile(r"[,;]? (?:to (?:follow|match|give|resolve)|in favou?r of|given|since|because|due to|which) .*")
_DEMOTED = re.compile(
    r"\b(?:revert|demot|back\b).{0,120}?\balpha\b|\brevert\w* (?:the )?(?:graduation|promotion)", re.I
)
_OFF = re.compile(
    r"\b(?:disabl(?:es|ing)|^disabled?)\b.{0,100}?\bby default|^disabled? the \w+ feature"
    r"|\b(?:revert|set|chang|switch)\w* .{0,120}?\b(?:default-off|(?:disabled|false|off) by default)",
    re.I,
)
_PROMOTED = re.compile(
    r"(?:\b(?:graduat|promot|mov)\w+.{0,100}?\bto|\b(?:is|are) now) (?:(?P<beta>beta)|GA|stable|general)", re.I
)
_ON = re.compile(r"\b(?:enabl(?:e|ed|es|ing)|turned on)\b.{0,80}?\bby default", re.I)
_STAYS_OFF = re.compile(r"\b(?:disabled|off|false) by default", re.I)
_OTHER_SUBJECT = re.compile(r"\b(?:fix\w*|metrics?|tests?|e2e|remov\w+)\b", re.I)


class Move(NamedTuple):
    names: tuple[str, ...]  # Anything shaped as a gate's name.
    stage: str  # Alpha if it went back there; Beta or GA, as gate lists spell them; or empty.
    default: bool | None
    back: bool = False  # It demotes the gate, or turns it off.


def read_move(change: Change) -> Move | None:
    opening = change.text[:300]
    if not (_CUE.search(opening.lower()) and _NAME.search(opening)):
        return None
    sentence = split_sentences(" ".join(plain(change.text[:600]).replace("`", "").split()))[0]
    said = _TAIL.sub("", _ASIDE.sub("", sentence))
    if not (names := tuple(dict.fromkeys(_NAME.findall(said)))):
        return None
    if _DEMOTED.search(said):
        return Move(names, "Alpha", False, back=True)
    promoted = _PROMOTED.search(said)
    if _OFF.search(said) and not promoted:
        return Move(names, "", False, back=True)
    on = _ON.search(said)
    subject = said[: promoted.end()] if promoted else on[0] if on else ""
    if not subject or _OTHER_SUBJECT.search(subject):
        return None
    stage = "" if not promoted else "Beta" if promoted["beta"] else "GA"
    if on or not _STAYS_OFF.search(change.text):
        return Move(names, stage, True if on or "by default" in change.text.lower() else None)
    return Move(names, stage, False)
