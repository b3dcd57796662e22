"""The few words that name the worst thing in a digest or a warning. A phone's notification shows little more."""

from typing import Literal, NamedTuple

from bot.model.change import Change
from bot.model.support import Cve
from bot.render.answer import plain
from bot.render.markdown import excerpt

_QUOTED_LENGTH = 100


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
    """As in "a kubelet panic". Where the phrase has no subject, as in "a panic", the note's opening follows it."""
    fix = change.analysis.fix
    if fix is None or change.known_issue:
        return f"a known issue: {_quoted(change.text)}"
    names_subject = fix.harm.removeprefix("a ") not in (fix.serious, "regression", "bug", "vulnerability")
    return fix.harm if names_subject else f"{fix.harm}: {_quoted(change.text)}"


def _kind_of_note(change: Change) -> str:
    if change.urgent:
        return "an urgent note"
    if change.cves or change.advisory:
        return "a security note"
    if change.deprecation:
        return "a deprecation"
    return "a likely breaking change" if change.analysis.breaking else "a note"


def _quoted(markdown: str) -> str:
    text = plain(excerpt(markdown, _QUOTED_LENGTH)).rstrip(". ")
    return f"“{text}”" if text else ""
