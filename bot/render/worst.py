"""The few words that name the worst thing in a digest or a warning. A phone's notification shows little more."""

import re
from textwrap import shorten
from typing import Literal, NamedTuple

from bot.model.change import Change
from bot.model.support import Cve
from bot.render.answer import plain
from bot.render.markdown import excerpt
from bot.text import split_sentences

# In characters.
_QUOTED_LENGTH = 110
_SEARCHED = 400

# As in "Kubeadm: Fixed a panic when…". In "Fixed a field's validation", what was fixed is not the bug.
_FIXED_A_BUG = re.compile(
    r"(?:(?P<program>[\w-]+): )?(?:fix|resolv)\w* (?P<bug>(?:(?!to |by |of |for )\S+ ){0,4}?"
    r"(?:bug|issue|regression|panic|crash|deadlock|race|leak|hang|failure)\b.*)",
    re.I,
)
_REMARK = re.compile(r" \([^()]*\)")


class Worst(NamedTuple):
    verb: Literal["fixes", "has"]  # What a release does with it.
    words: str

    def as_sentence(self, others: int) -> str:
        """Follows a release: `fixes a StatefulSet regression, and 2 more`."""
        return f"{self.verb} {self.words}{others_too(others)}"

    def as_noun(self, others: int) -> str:
        return f"{'a fix for ' if self.verb == 'fixes' else ''}{self.words}{others_too(others)}"


def others_too(count: int) -> str:
    return f", and {count:,} more" if count else ""


def name_risk(risk: Cve | Change) -> Worst:
    if isinstance(risk, Cve):
        title = _quoted(risk.title)
        return Worst("fixes", f"{risk.id} ({risk.severity or 'unrated'}){f': {title}' if title else ''}")
    if risk.analysis.serious and not (risk.urgent or risk.cves):
        return Worst("fixes", name_bug(risk))
    return Worst("has", f"{_kind_of_note(risk)}: {_quoted(risk.analysis.summary or risk.text)}")


def name_bug(change: Change) -> str:
    """Words that can follow "fixes" or "has": "a StatefulSet regression", or else the note's own for the bug."""
    fix = change.analysis.fix
    if fix and not change.known_issue and fix.harm.endswith(" regression") and fix.harm != "a regression":
        return fix.harm
    return describe_bug(change)


def describe_bug(change: Change) -> str:
    """Like `name_bug`, but always in the note's own words, which say what happens."""
    fix = change.analysis.fix
    if fix is None or change.known_issue:
        return f"a known issue: {_quoted(change.text)}"
    opening = split_sentences(plain(excerpt(change.text, _SEARCHED)))[0]
    described = _FIXED_A_BUG.match(_REMARK.sub("", opening))
    if described is None:
        return f"{fix.harm} (its fix: {_quoted(change.text)})"
    words = shortened(described["bug"])
    if words.removeprefix("v").startswith("1."):  # "Fixed 1.31 regression" leaves out the article.
        words = f"a {words}"
    program = (described["program"] or "").lower()
    return words if program in words.lower() else f"{words} ({program})"


def shortened(sentence: str) -> str:
    return shorten(sentence.rstrip(". "), _QUOTED_LENGTH, placeholder="…", break_on_hyphens=False)


def _kind_of_note(change: Change) -> str:
    if change.urgent:
        return "an urgent note"
    if change.security:
        return "a security note"
    if change.deprecation:
        return "a deprecation"
    return "a likely breaking change" if change.analysis.breaking else "a note"


def _quoted(markdown: str) -> str:
    text = plain(excerpt(markdown, _QUOTED_LENGTH)).rstrip(". ")
    return f"“{text}”" if text else ""
