"""What a note's first sentence does to the feature gates that it names."""

import re
from typing import NamedTuple

from bot.analysis.phrases import has_any
from bot.analysis.text import plain
from bot.model.change import Change
from bot.model.version import MINOR_PATTERN
from bot.text import split_sentences

_CUES = (
    "by default", "default-off", "revert", "disable", "to alpha", "to beta", "to ga", "to stable", "to general",
    "now alpha", "now beta", "now ga", "now stable", "now general",
)  # fmt: skip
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
_STABLE_SINCE = re.compile(rf"\b(?:GA|stable|generally available) since (?:Kubernetes )?`?{MINOR_PATTERN}")
_ON = re.compile(r"\b(?:enabl(?:e|ed|es|ing)|turned on)\b.{0,80}?\bby default", re.I)
_STAYS_OFF = re.compile(r"\b(?:disabled|off|false) by default", re.I)
_OTHER_SUBJECT = re.compile(r"\b(?:fix\w*|metrics?|tests?|e2e|remov\w+)\b", re.I)
_OPENING = 300  # A note that moves a gate says so within this many characters.
_LONGEST_SENTENCE = 600


class GateMove(NamedTuple):
    names: tuple[str, ...]  # Anything shaped as a gate's name.
    stage: str  # Alpha if it went back there; Beta or GA, as gate lists spell them; or empty.
    default: bool | None
    backwards: bool = False  # It demotes the gate, or turns it off.


def read_gate_move(change: Change) -> GateMove | None:
    opening = change.text[:_OPENING]
    if not (has_any(opening.lower(), _CUES) and _NAME.search(opening)):
        return None
    sentence = split_sentences(" ".join(plain(change.text[:_LONGEST_SENTENCE]).replace("`", "").split()))[0]
    clause = _TAIL.sub("", _ASIDE.sub("", sentence))
    if not (names := tuple(dict.fromkeys(_NAME.findall(clause)))):
        return None
    if _DEMOTED.search(clause):
        return GateMove(names, "Alpha", False, backwards=True)
    promoted = _PROMOTED.search(clause)
    if _OFF.search(clause) and not promoted:
        return GateMove(names, "", False, backwards=True)
    turned_on = _ON.search(clause)
    if promoted:
        subject, stage = clause[: promoted.end()], "Beta" if promoted["beta"] else "GA"
    elif turned_on:
        subject, stage = turned_on[0], ""
    else:
        return None
    if _OTHER_SUBJECT.search(subject):  # "Promoted the metrics of X to beta" does not move X.
        return None
    return GateMove(names, stage, True if turned_on else _stated_default(change.text))


def _stated_default(text: str) -> bool | None:
    """A promotion often gives the default in a later sentence."""
    if _STAYS_OFF.search(text):
        return False
    return True if "by default" in text.lower() else None


def find_stable_since(change: Change) -> int | None:
    """The note that retires a gate may be the only one to say when its feature became stable."""
    found = _STABLE_SINCE.search(change.text) if " since " in change.text else None
    return int(found[1]) if found else None
